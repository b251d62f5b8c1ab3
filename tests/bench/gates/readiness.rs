//! When pods became Ready, as a watch shows it. Their own timestamps have whole seconds only.

use std::{
    collections::{HashMap, HashSet},
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

/// The default of `wait --stable-for`.
const STABLE_FOR: Duration = Duration::from_secs(15);
const COLUMNS: &str = r#"jsonpath={.metadata.namespace},{.metadata.uid},{.metadata.ownerReferences[0].kind},{.status.phase},{.status.conditions[?(@.type=="Ready")].status}{"\n"}"#;

pub struct Readiness {
    kubectl: Child,
    stable_at: Arc<Mutex<HashMap<String, Instant>>>,
}

impl Readiness {
    pub fn watch() -> Self {
        let mut kubectl = Command::new("kubectl");
        kubectl.args(["get", "pods", "--all-namespaces", "--watch", "-o", COLUMNS]).stdout(Stdio::piped());
        let mut readiness = Self { kubectl: kubectl.spawn().unwrap(), stable_at: Arc::default() };
        let lines = BufReader::new(readiness.kubectl.stdout.take().unwrap()).lines();
        let stable_at = readiness.stable_at.clone();
        std::thread::spawn(move || {
            let mut good_pods = HashSet::new();
            for line in lines.map_while(Result::ok) {
                let [namespace, pod, owner, phase, ready] = line.split(',').collect::<Vec<_>>()[..] else {
                    continue;
                };
                let (is_good, delay) = match owner {
                    "Job" => (phase == "Succeeded", Duration::ZERO),
                    _ => (ready == "True", STABLE_FOR),
                };
                if !is_good {
                    good_pods.remove(pod);
                } else if good_pods.insert(pod.to_owned()) {
                    let due = Instant::now() + delay;
                    let mut stable_at = stable_at.lock();
                    let latest = stable_at.entry(namespace.into()).or_insert(due);
                    *latest = due.max(*latest);
                }
            }
        });
        readiness
    }

    /// When the namespace's last pod had been Ready for `--stable-for`, and its last Job had succeeded.
    pub fn stable_at(&self, namespace: &str) -> Option<Instant> {
        self.stable_at.lock().get(namespace).copied()
    }
}

impl Drop for Readiness {
    fn drop(&mut self) {
        let _ = self.kubectl.kill();
        let _ = self.kubectl.wait();
    }
}
