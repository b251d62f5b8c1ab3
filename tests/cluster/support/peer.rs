//! Another project's real programs.

use super::{
    Space,
    shell::{Process, attempt, run},
    until,
};

/// A folder with a peer's programs, and its CRDs in `crds`.
pub struct Peer(String);

impl Peer {
    pub fn install(variable: &str) -> Self {
        let folder = std::env::var(variable).unwrap();
        run(&format!("kubectl apply --server-side --force-conflicts -f {folder}/crds"));
        // `kubectl wait` fails on a CRD that has no conditions yet.
        let wait = format!("kubectl wait --for=condition=Established -f {folder}/crds");
        until("the peer's CRDs", || attempt(&wait).is_ok());
        Self(folder)
    }

    pub fn start(&self, space: &Space, environment: &str, program: &str, flags: &str) -> Process {
        let log = space.file(&format!("{program}-{}.log", super::shell::free_port()));
        Process::start(&format!("env {environment} {}/{program} {flags}", self.0), &log)
    }
}
