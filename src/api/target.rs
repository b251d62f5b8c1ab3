//! Which workload a breaker guards.

use derive_more::Display;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TargetRef {
    /// The workload's API version. It may be left out: the kind decides.
    #[serde(default)]
    pub api_version: TargetVersion,
    /// The workload's kind. Other stands for any other owner of pods, or for a bare pod.
    #[serde(default)]
    pub kind: TargetKind,
    /// The workload's name.
    #[schemars(length(max = 253), pattern(r"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum TargetVersion {
    #[default]
    #[serde(rename = "apps/v1")]
    AppsV1,
    #[serde(rename = "batch/v1")]
    BatchV1,
    #[serde(rename = "argoproj.io/v1alpha1")]
    Argo,
}

#[derive(
    Clone,
    Copy,
    Debug,
    Display,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
pub enum TargetKind {
    #[default]
    Deployment,
    StatefulSet,
    DaemonSet,
    CronJob,
    Rollout,
    Other,
}

impl TargetKind {
    /// Every cluster has these.
    pub const BUILT_IN: [Self; 4] = [Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::CronJob];
    pub const ALL: [Self; 6] =
        [Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::CronJob, Self::Rollout, Self::Other];

    pub fn api_version(self) -> TargetVersion {
        match self {
            Self::CronJob => TargetVersion::BatchV1,
            Self::Rollout => TargetVersion::Argo,
            _ => TargetVersion::AppsV1,
        }
    }

    /// For words and commands. The rules go by the workload.
    pub fn has_replicas(self) -> bool {
        self != Self::CronJob
    }
}

impl TargetRef {
    pub fn new(kind: TargetKind, name: &str) -> Self {
        Self { api_version: kind.api_version(), kind, name: name.into() }
    }

    /// As kubectl takes it, such as `deployment/bot`.
    pub fn for_kubectl(&self) -> String {
        format!("{}/{}", self.kind.to_string().to_lowercase(), self.name)
    }
}
