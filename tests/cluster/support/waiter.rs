//! A `wait` that runs beside a test.

use super::{
    BINARY, Space, Value,
    shell::{Process, assert_has, free_port},
    until,
};

pub struct Waiter {
    pub process: Process,
    /// The file that has its standard output. The process's log has the rest.
    result: String,
}

impl Waiter {
    /// Its workloads have to be stable for only 2 seconds, unless the arguments say otherwise.
    pub fn start(space: &Space, arguments: &str) -> Self {
        Self::with(space, "", arguments)
    }

    pub fn with(space: &Space, environment: &str, arguments: &str) -> Self {
        let id = free_port();
        let result = space.write(&format!("wait-{id}.out"), "");
        let stable_for = if arguments.contains("--stable-for") { "" } else { "--stable-for 2s" };
        let flags = format!("-n {} {stable_for} {arguments}", space.name);
        let command = format!("env -u GITHUB_ACTIONS {environment} {BINARY} wait {flags} >{result}");
        Self { process: Process::start(&command, &space.file(&format!("wait-{id}.log"))), result }
    }

    #[track_caller]
    pub fn await_line(&self, words: &str) {
        until(&format!("wait to say {words:?}"), || self.process.log().contains(words));
    }

    pub fn is_running(&mut self) -> bool {
        self.process.child.try_wait().unwrap().is_none()
    }

    /// Returns all that it printed.
    #[track_caller]
    pub fn ends_with(&mut self, code: i32, parts: &[&str]) -> String {
        until("wait to end", || !self.is_running());
        let printed = self.process.log() + &self.output();
        assert_eq!(self.process.child.wait().unwrap().code(), Some(code), "{printed}");
        assert_has(&printed, parts);
        printed
    }

    pub fn output(&self) -> String {
        std::fs::read_to_string(&self.result).unwrap()
    }

    #[track_caller]
    pub fn rows(&mut self, code: i32) -> Vec<Value> {
        self.ends_with(code, &[]);
        serde_json::from_str(&self.output()).unwrap()
    }
}
