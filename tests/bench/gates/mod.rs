//! `wait` beside other deploy gates, on the broken and the slow deploys in tests/fixtures/deploys.

mod case;
mod manifests;
mod readiness;
mod report;
mod tools;
mod trial;

use std::{convert::Infallible, env, path::PathBuf, sync::mpsc, thread, time::Duration};

use bytes::Bytes;
use http_body_util::Full;

use self::{readiness::Readiness, tools::Tool};
use crate::{
    gauge,
    support::{SYSTEM, inbox},
};

/// A small machine that starts every case at once delays the kubelet, and so every figure.
const PAUSE_BETWEEN_CASES: Duration = Duration::from_secs(2);

/// What hack/bench passes on in GATES_* variables.
pub struct Settings {
    tools: Vec<Tool>,
    /// It replaces each tool's time limit.
    timeout_seconds: Option<u64>,
    output: PathBuf,
}

impl Settings {
    fn from_environment() -> Self {
        let mut tools = vec![Tool::Wait];
        if setting("GATES_PEERS").is_none_or(|peers| peers != "no") {
            tools.extend([Tool::Helm, Tool::Kubectl]);
            tools.extend(setting("KUBEDOG").map(|_| Tool::Kubedog));
        }
        Self {
            tools,
            timeout_seconds: setting("GATES_TIMEOUT").map(|seconds| seconds.parse().expect("GATES_TIMEOUT")),
            output: setting("GATES_OUTPUT").unwrap_or_else(|| "target/gates".into()).into(),
        }
    }
}

fn setting(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

pub fn run() {
    let settings = Settings::from_environment();
    let mut cases = case::load();
    if let Some(words) = setting("GATES_CASES") {
        cases.retain(|case| words.split([' ', ',']).any(|word| case.title().contains(word)));
        assert!(!cases.is_empty(), "no case has one of these words in its name: {words}");
    }
    // The peers need up to ten minutes for a broken deploy, so those start early.
    cases.sort_by_key(|case| (!case.alone, case.fails.is_none(), case.before.is_empty()));

    let operator = gauge::start(&format!("$OPERATOR run -n {SYSTEM} --outage-workloads 0"));
    gauge::patiently(|| operator.log().contains("leading"));
    serve_empty_registry();
    let readiness = Readiness::watch();

    println!("\n## gates");
    let outcomes: Vec<_> = thread::scope(|scope| {
        let (settings, readiness) = (&settings, &readiness);
        let mut trials = Vec::new();
        for case in &cases {
            let (taking_steps, steps) = mpsc::channel();
            trials.push(scope.spawn(move || {
                let outcome = trial::run(case, settings, readiness, taking_steps);
                println!("{}", report::line(&outcome));
                outcome
            }));
            if case.alone {
                // This returns when the trial drops its end of the channel.
                let _ = steps.recv();
            }
            thread::sleep(PAUSE_BETWEEN_CASES);
        }
        trials.into_iter().filter_map(|trial| trial.join().ok()).collect()
    });
    report::print_totals(&outcomes);
    println!("Each tool's output is in {}.", settings.output.display());
    assert_eq!(outcomes.len(), cases.len(), "some cases could not be run, and are missing from the figures");
}

/// With no registry at all, a wrong tag would look like a fault of the network.
fn serve_empty_registry() {
    inbox::serve(5000, |_| async {
        Ok::<_, Infallible>(http::Response::builder().status(404).body(Full::<Bytes>::default()).unwrap())
    });
}
