//! What a dump holds beside its pods' status, and a diagnosis can use: specs, logs and the kubelet's Events.

use std::{collections::HashMap, path::PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::{Diagnosis, Time},
    diagnose::{self, Evidence, ProbeKind, Signatures, Spec},
    evidence::Failure,
    input::read_log,
    model::{KubeletEvent, Pod},
    redact::Literals,
};

/// As `namespace/name`.
pub fn pod_id(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

/// Each is by `pod_id`.
#[derive(Default)]
pub struct Clues {
    pub specs: HashMap<String, Value>,
    kills: HashMap<String, Vec<KubeletEvent>>,
    /// The logs that stood between the objects, by the container's name too.
    pub logs: HashMap<(String, String), String>,
    /// The logs that are files of their own.
    pub files: Vec<PathBuf>,
}

impl Clues {
    pub fn note_event(&mut self, event: &Value) {
        let text = |key: &str| event["involvedObject"][key].as_str().unwrap_or_default();
        if let Some(kill) = KubeletEvent::deserialize(event).ok().filter(|event| event.reason == "Killing") {
            self.kills.entry(pod_id(text("namespace"), text("name"))).or_default().push(kill);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.specs.extend(other.specs);
        self.kills.extend(other.kills);
        self.logs.extend(other.logs);
        self.files.extend(other.files);
    }

    /// Support bundles differ, but all name a log's folder or file after its pod.
    fn log_file(&self, pod: &Pod, container: &str) -> Option<String> {
        let is_of_pod = |path: &&PathBuf| {
            let has_part = |name: &str| path.iter().any(|part| part == name);
            let is_named = path.file_stem().is_some_and(|stem| *stem == *pod.metadata.name);
            is_named || (has_part(&pod.metadata.name) && has_part(&pod.metadata.namespace))
        };
        let has_restarted = pod.containers().any(|known| known.name == container && known.is_running());
        let fit = |path: &&PathBuf| {
            let text = path.to_string_lossy();
            let after_pod = text.rsplit(&pod.metadata.name).next().unwrap_or_default();
            (after_pod.contains(container), after_pod.contains("previous") == has_restarted)
        };
        read_log(self.files.iter().filter(is_of_pod).max_by_key(fit)?).ok().map(|log| log.text)
    }

    /// Also says whether there was a log to go by, where one was needed.
    pub fn diagnose(&self, pod: &Pod, now: Time, signatures: &Signatures) -> Option<(Diagnosis, bool)> {
        let (failure, id) = (Failure::of_pod(pod, now)?, pod_id(&pod.metadata.namespace, &pod.metadata.name));
        let spec = self.specs.get(&id).cloned().unwrap_or_default();
        let failure = Failure { secrets: Literals::of_pod_spec(&spec), ..failure };
        let container = failure.container();
        let log =
            self.logs.get(&(id.clone(), container.into())).cloned().or_else(|| self.log_file(pod, container));
        let evidence = Evidence {
            spec: Spec::new(spec, container),
            killed_by: self
                .kills
                .get(&id)
                .into_iter()
                .flatten()
                .find_map(|kill| ProbeKind::behind(&failure.crash, kill)),
            ..failure.evidence(failure.read(log.as_deref(), true, signatures))
        };
        Some((diagnose::diagnose(&evidence), log.is_some() || failure.cannot_start.is_some()))
    }
}
