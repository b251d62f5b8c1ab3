//! Slim views of Kubernetes objects. They parse only the fields in use and accept their absence, which
//! is what keeps listing a large cluster cheap.

mod deployer;
mod event;
mod headcount;
mod helpers;
mod hosts;
mod http_ports;
pub mod log_tail;
mod marks;
mod namespaces;
mod node;
mod patterns;
mod pod;
mod quantity;
mod risk;
mod service;
mod template;
mod workload;

pub use event::*;
pub use headcount::*;
pub use hosts::*;
pub use http_ports::*;
pub use marks::*;
pub use namespaces::*;
pub use node::*;
pub use patterns::*;
pub use pod::*;
pub use quantity::*;
pub use risk::*;
pub use service::*;
pub use template::*;
pub use workload::*;

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de::IgnoredAny};

use crate::{
    api::{CrashLoopBreaker, IGNORE_LABEL, Labels, TargetKind, Time},
    redact::redact,
};

/// The longest name, less a dash and the longest `pod-template-hash`.
const STEM_LENGTH: usize = 253 - 11;

/// Which workload.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    pub namespace: String,
    pub kind: TargetKind,
    pub name: String,
}

impl Key {
    pub fn new(kind: TargetKind, namespace: &str, name: &str) -> Self {
        Self { namespace: namespace.into(), kind, name: name.into() }
    }

    pub fn guarded_by(breaker: &CrashLoopBreaker) -> Self {
        let target = &breaker.spec.target_ref;
        Self::new(target.kind, breaker.namespace(), &target.name)
    }

    /// Sorts before every workload of the namespace.
    pub fn first_in(namespace: &str) -> Self {
        Self { namespace: namespace.into(), ..Self::default() }
    }

    /// The part of the name that is sure to survive in the name of a pod's owner, which may be cut to fit.
    pub fn stem(&self) -> Self {
        Self::new(self.kind, &self.namespace, &self.name[..self.name.floor_char_boundary(STEM_LENGTH)])
    }

    pub fn may_be_cut(&self) -> bool {
        self.name.len() >= STEM_LENGTH
    }
}

impl std::fmt::Display for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    pub name: String,
    pub namespace: String,
    pub uid: String,
    pub resource_version: String,
    pub generation: i64,
    pub labels: Labels,
    pub annotations: Annotations,
    pub owner_references: Vec<Owner>,
    pub creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<IgnoredAny>,
    pub managed_fields: Vec<FieldManager>,
}

impl Meta {
    pub fn key(&self, kind: TargetKind) -> Key {
        Key::new(kind, &self.namespace, &self.name)
    }

    pub fn is_owned_by(&self, owner: &Meta) -> bool {
        self.owner_references.iter().any(|reference| reference.uid == owner.uid)
    }

    pub fn controller(&self) -> Option<&Owner> {
        self.owner_references.iter().find(|owner| owner.controller)
    }

    /// What wakes the workload from zero, if that is known and a stop does not work beside it.
    pub fn unsupported_waker(&self) -> Option<&'static str> {
        if self.controller().is_some_and(|owner| owner.group() == "serving.knative.dev") {
            return Some("Knative");
        }
        self.labels.get("sablier.enable").filter(|value| *value == "true").map(|_| "Sablier")
    }

    /// The field manager that owns `.spec.replicas`.
    pub fn replicas_manager(&self) -> Option<String> {
        let owner = self.managed_fields.iter().find(|entry| entry.fields.spec.replicas.is_some());
        owner.map(|entry| entry.manager.clone())
    }

    /// The latest write by whoever set its template. That write may have been to another field.
    pub fn template_written_at(&self) -> Option<Time> {
        let writers = self.managed_fields.iter().filter(|entry| entry.fields.spec.template.is_some());
        writers.filter_map(|entry| entry.time).max()
    }

    pub fn job_template_written_at(&self) -> Option<Time> {
        let writers = self.managed_fields.iter().filter(|entry| entry.fields.spec.job_template.is_some());
        writers.filter_map(|entry| entry.time).max()
    }

    /// The latest write by anyone, its controller included.
    pub fn written_at(&self) -> Option<Time> {
        self.managed_fields.iter().filter_map(|entry| entry.time).max()
    }

    /// Whether its status has this condition. The list of who wrote what shows that, so the status need not be read.
    pub fn shows_condition(&self, kind: &str) -> bool {
        let key = format!(r#"k:{{"type":"{kind}"}}"#);
        self.managed_fields.iter().any(|entry| entry.fields.status.conditions.contains_key(&key))
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn revision(&self) -> Option<u64> {
        self.annotations.argo_revision.as_ref().or(self.annotations.revision.as_ref())?.parse().ok()
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct FieldManager {
    manager: String,
    operation: String,
    #[serde(deserialize_with = "unless_unreadable")]
    time: Option<Time>,
    #[serde(rename = "fieldsV1")]
    fields: ManagedFields,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ManagedFields {
    #[serde(rename = "f:spec")]
    spec: ManagedSpec,
    #[serde(rename = "f:status")]
    status: ManagedStatus,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
struct ManagedStatus {
    #[serde(rename = "f:conditions")]
    conditions: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
struct ManagedSpec {
    #[serde(rename = "f:replicas")]
    replicas: Option<IgnoredAny>,
    #[serde(rename = "f:template")]
    template: Option<IgnoredAny>,
    #[serde(rename = "f:jobTemplate")]
    job_template: Option<IgnoredAny>,
}

pub fn opts_out(labels: &Labels) -> bool {
    labels.get(IGNORE_LABEL).is_some_and(|value| value == "true")
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Annotations {
    #[serde(rename = "deployment.kubernetes.io/revision")]
    pub revision: Option<String>,
    #[serde(rename = "rollout.argoproj.io/revision")]
    pub argo_revision: Option<String>,
    #[serde(rename = "crashloopbreaker.io/owner")]
    pub owner: Option<String>,
    #[serde(rename = "crashloopbreaker.io/receivers")]
    pub receivers: Option<String>,
    #[serde(rename = "crashloopbreaker.io/settings")]
    pub settings: Option<String>,
    #[serde(rename = "meta.helm.sh/release-name")]
    pub helm_release: Option<String>,
    #[serde(rename = "meta.helm.sh/release-namespace")]
    pub helm_namespace: Option<String>,
    #[serde(rename = "argocd.argoproj.io/tracking-id")]
    pub argo_cd_tracking_id: Option<String>,
    #[serde(rename = "crashloopbreaker.io/workload")]
    pub stands_in_for: Option<String>,
    #[serde(rename = "cronjob.kubernetes.io/instantiate")]
    pub started_by_hand: Option<IgnoredAny>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Owner {
    #[serde(deserialize_with = "nullable")]
    pub api_version: String,
    pub kind: String,
    pub name: String,
    pub uid: String,
    #[serde(deserialize_with = "nullable")]
    pub controller: bool,
}

impl Owner {
    /// Empty for the core group.
    pub fn group(&self) -> &str {
        self.api_version.split_once('/').unwrap_or_default().0
    }

    /// As kubectl takes it. None unless it is safe in a command, since the API server does not check a reference.
    pub fn for_kubectl(&self) -> Option<String> {
        let resource = format!("{}.{}", self.kind.to_lowercase(), self.group());
        let resource = resource.trim_end_matches('.');
        (is_valid_name(resource) && is_valid_name(&self.name)).then(|| format!("{resource}/{}", self.name))
    }

    /// Other projects have kinds of the same names as Kubernetes' own, and every group of theirs has a dot.
    pub fn is_built_in(&self, kind: &str) -> bool {
        self.kind == kind && !self.group().contains('.')
    }
}

/// Whether an object could have this name. Such a name is safe in a command.
pub fn is_valid_name(name: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    name.len() <= 253
        && name.starts_with(is_plain)
        && name.chars().all(|c| is_plain(c) || c == '-' || c == '.')
}

/// An object of which only the metadata matters.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Object {
    pub metadata: Meta,
}

/// For the fields where Go writes an empty list or map as `null`.
pub fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(input: D) -> Result<T, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

/// For a time in a workload's status. One that is out of range must not keep the workload from being given back.
pub fn unless_unreadable<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Time>, D::Error> {
    Ok(Time::deserialize(serde_json::Value::deserialize(input)?).ok())
}

/// A request that the API server turned down.
#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    pub code: u16,
    pub text: String,
}

impl Refusal {
    pub fn new(code: u16, text: &str) -> Self {
        Self { code, text: one_line(text) }
    }
}

/// For text from outside that goes into a status, such as the kubelet's or an admission webhook's.
pub fn one_line(text: &str) -> String {
    const MAX_BYTES: usize = 500;
    // More than is kept is redacted, since half of a secret would not be recognised.
    let text = redact(&text[..text.floor_char_boundary(2 * MAX_BYTES)]);
    text[..text.floor_char_boundary(MAX_BYTES)].replace(char::is_control, " ")
}

/// The kubelet reports a log that is gone in the body of a success, and so does a dump.
pub fn is_real_log(text: &str) -> bool {
    const EXCUSES: [&str; 4] = [
        "unable to retrieve container logs",
        "failed to try resolving symlinks",
        "failed to open log file",
        "Request log error: ",
    ];
    !text.trim().is_empty() && !EXCUSES.iter().any(|excuse| text.starts_with(excuse))
}
