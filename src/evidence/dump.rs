//! What a dump holds beside its pods' status, and a diagnosis can use: specs, logs and the kubelet's Events.

use std::{collections::HashMap, path::PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::{
    input::read_log,
    model::{KubeletEvent, Pod, log_tail::Log},
};

/// As `namespace/name`.
pub fn pod_id(namespace: &str, name: &str) -> String {
    format!("{namespace}/{name}")
}

fn id_of(pod: &Pod) -> String {
    pod_id(&pod.metadata.namespace, &pod.metadata.name)
}

/// Each is by `pod_id`.
#[derive(Default)]
pub struct Dump {
    pub specs: HashMap<String, Value>,
    kills: HashMap<String, Vec<KubeletEvent>>,
    /// The logs that stood between the objects, by the container's name too.
    pub logs: HashMap<(String, String), String>,
    /// The logs that are files of their own.
    pub files: Vec<PathBuf>,
}

impl Dump {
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
    fn log_file(&self, pod: &Pod, container: &str) -> Option<Log> {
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
        read_log(self.files.iter().filter(is_of_pod).max_by_key(fit)?).ok()
    }

    pub(super) fn spec(&self, pod: &Pod) -> Value {
        self.specs.get(&id_of(pod)).cloned().unwrap_or_default()
    }

    pub(super) fn kills(&self, pod: &Pod) -> Vec<KubeletEvent> {
        self.kills.get(&id_of(pod)).cloned().unwrap_or_default()
    }

    pub(super) fn log(&self, pod: &Pod, container: &str) -> Option<Log> {
        let inline = self.logs.get(&(id_of(pod), container.into()));
        inline.map(|text| Log::from(text.clone())).or_else(|| self.log_file(pod, container))
    }
}
