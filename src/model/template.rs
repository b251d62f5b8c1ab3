//! A pod template, reduced to what the breaker needs.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use super::{PodAnnotations, helpers};
use crate::{
    api::{Labels, digest},
    json::{all_containers, items},
    redact::Literals,
};

const RESTARTED_AT: &str = "kubectl.kubernetes.io/restartedAt";
const LONGEST_SETTING: usize = 2048;
const MOST_SETTINGS_BYTES: usize = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConfigKind {
    ConfigMap,
    Secret,
}

/// What the breaker needs of a pod template.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(from = "Value")]
pub struct PodTemplate {
    pub hash: String,
    /// See `lineage`.
    pub lineage: String,
    /// It has the mark of a `rollout restart`.
    pub is_restarted: bool,
    pub labels: Labels,
    pub main_container: String,
    /// The commands, arguments and plain environment values, which may name what the pods need.
    pub settings: String,
    pub configs: BTreeSet<(ConfigKind, String)>,
    #[serde(skip)]
    pub secrets: Literals,
    /// See `PodAnnotations::do_not_disturb`.
    #[serde(skip)]
    pub do_not_disturb: Option<&'static str>,
    /// It has a volume whose data goes with the pod.
    pub has_passing_volume: bool,
    /// The names of the volumes that a container may write to.
    pub written_volumes: BTreeSet<String>,
    /// One of those is a claim of the template's own.
    pub writes_to_claim: bool,
}

impl PodTemplate {
    /// Only a claim follows a pod to another node, and only one that it writes to can hold its data.
    pub fn has_data_in_pods(&self, claim_templates: &[String]) -> bool {
        let has_lasting_home =
            self.writes_to_claim || claim_templates.iter().any(|name| self.written_volumes.contains(name));
        self.has_passing_volume && !has_lasting_home
    }
}

impl From<Value> for PodTemplate {
    fn from(mut template: Value) -> Self {
        if let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") {
            labels.remove("pod-template-hash");
            labels.remove("rollouts-pod-template-hash");
        }
        // Servers before 1.34 write this as null. A cluster upgrade must not look like a deploy.
        if let Some(Value::Object(metadata)) = template.get_mut("metadata") {
            metadata.remove("creationTimestamp");
        }
        template.sort_all_objects();
        let mut configs = BTreeSet::new();
        collect_configs(&template["spec"], &mut configs);
        let volumes = || items(&template["spec"]["volumes"]);
        let written_volumes = written_volumes(&template["spec"]);
        let is_written =
            |volume: &&Value| volume["name"].as_str().is_some_and(|name| written_volumes.contains(name));
        let annotations = PodAnnotations::deserialize(&template["metadata"]["annotations"]);
        Self {
            hash: digest(&template.to_string()),
            lineage: lineage(&template),
            is_restarted: template["metadata"]["annotations"].get(RESTARTED_AT).is_some(),
            labels: Labels::deserialize(&template["metadata"]["labels"]).unwrap_or_default(),
            main_container: main_container(&template).unwrap_or_default().into(),
            settings: settings(&template["spec"]),
            secrets: Literals::of_pod_spec(&template["spec"]),
            configs,
            do_not_disturb: annotations.unwrap_or_default().do_not_disturb(),
            has_passing_volume: volumes().any(has_passing_data),
            writes_to_claim: volumes().filter(is_written).any(is_writable_claim),
            written_volumes,
        }
    }
}

/// The same for templates that run the same thing: they differ only in their labels, or by a `rollout restart`.
pub fn lineage(template: &Value) -> String {
    let mut annotations = template["metadata"]["annotations"].as_object().cloned().unwrap_or_default();
    annotations.remove(RESTARTED_AT);
    let mut what_runs = serde_json::json!([annotations, template["spec"]]);
    what_runs.sort_all_objects();
    digest(&what_runs.to_string())
}

fn written_volumes(spec: &Value) -> BTreeSet<String> {
    let uses = all_containers(spec)
        .flat_map(|container| items(&container["volumeMounts"]).chain(items(&container["volumeDevices"])));
    uses.filter(|used| used["readOnly"] != true)
        .filter_map(|used| Some(used["name"].as_str()?.into()))
        .collect()
}

fn is_writable_claim(volume: &Value) -> bool {
    volume.get("persistentVolumeClaim").is_some_and(|claim| claim["readOnly"] != true)
}

fn has_passing_data(volume: &Value) -> bool {
    volume.get("emptyDir").or(volume.get("ephemeral")).is_some()
}

fn main_container(template: &Value) -> Option<&str> {
    let containers = items(&template["spec"]["containers"]).filter_map(|container| {
        Some((container["name"].as_str()?, container["image"].as_str().unwrap_or_default()))
    });
    let annotated = template["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"].as_str();
    annotated.or_else(|| helpers::main_among(containers))
}

fn settings(spec: &Value) -> String {
    let values = all_containers(spec).flat_map(|container| {
        let environment = items(&container["env"]).map(|variable| &variable["value"]);
        environment.chain(items(&container["args"])).chain(items(&container["command"]))
    });
    // A value this long is a file or a certificate, and a template can hold a megabyte of those.
    let short =
        values.filter_map(Value::as_str).map(|value| &value[..value.floor_char_boundary(LONGEST_SETTING)]);
    let all: String = short.flat_map(|value| [value, "\n"]).collect();
    all[..all.floor_char_boundary(MOST_SETTINGS_BYTES)].into()
}

/// Volumes, projections, `env` and `envFrom` all name their source under one of these keys.
fn collect_configs(value: &Value, found: &mut BTreeSet<(ConfigKind, String)>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_configs(item, found)),
        Value::Object(fields) => {
            for (key, field) in fields {
                let kind = match key.as_str() {
                    "configMap" | "configMapRef" | "configMapKeyRef" => ConfigKind::ConfigMap,
                    "secret" | "secretRef" | "secretKeyRef" => ConfigKind::Secret,
                    _ => {
                        collect_configs(field, found);
                        continue;
                    }
                };
                let name = field["name"].as_str().or(field["secretName"].as_str());
                found.extend(name.map(|name| (kind, name.to_owned())));
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_template_hashes_alike_in_a_deployment_its_replica_set_and_every_server_version() {
        let hash = |metadata, image| {
            PodTemplate::from(json!({"metadata": metadata, "spec": {"containers": [{"image": image}]}})).hash
        };
        let plain = hash(json!({"labels": {"app": "a"}}), "a:1");
        let stamped = json!({"creationTimestamp": null, "labels": {"app": "a", "pod-template-hash": "x"}});
        assert_eq!(plain, hash(stamped, "a:1"));
        assert_ne!(plain, hash(json!({"labels": {"app": "a"}}), "a:2"));
        // Stored in status: another value would close every open breaker at an upgrade.
        assert_eq!(plain, "2562c6adc8a90dea");
    }

    #[test]
    fn a_restart_or_a_label_leaves_the_lineage_as_it_was() {
        let lineage = |metadata| PodTemplate::from(json!({"metadata": metadata, "spec": {}})).lineage;
        let plain = lineage(json!({}));
        assert_eq!(plain, lineage(json!({"annotations": {RESTARTED_AT: "now"}})));
        assert_eq!(plain, lineage(json!({"labels": {"helm.sh/chart": "shop-2"}})));
        assert_ne!(plain, lineage(json!({"annotations": {"checksum/config": "2"}})));
    }

    #[test]
    fn every_way_to_use_a_config_map_or_secret_is_found() {
        let template = PodTemplate::from(json!({"spec": {
            "initContainers": [{"envFrom": [{"configMapRef": {"name": "a"}}, {"secretRef": {"name": "x"}}]}],
            "containers": [{"env": [{"valueFrom": {"configMapKeyRef": {"name": "b"}}},
                                    {"valueFrom": {"secretKeyRef": {"name": "y"}}}]}],
            "volumes": [{"configMap": {"name": "c"}}, {"secret": {"secretName": "z"}},
                        {"projected": {"sources": [{"configMap": {"name": "d"}}]}}],
        }}));
        let names: Vec<_> = template.configs.iter().map(|(_, name)| name.as_str()).collect();
        assert_eq!(names, ["a", "b", "c", "d", "x", "y", "z"]);
    }
}
