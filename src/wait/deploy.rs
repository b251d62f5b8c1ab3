//! A workload of any kind that can be waited for, and what its owner wants of its rollout.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use derive_more::Display;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    json::{all_containers, items},
    model::{ConfigKind, Counted, Headcount, Meta, PodTemplate, one_line},
};

#[derive(Clone, Copy, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Kind {
    Deployment,
    StatefulSet,
    DaemonSet,
    Job,
    Rollout,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::Deployment, Self::StatefulSet, Self::DaemonSet, Self::Job, Self::Rollout];

    /// A breaker can stop it.
    pub fn may_be_stopped(self) -> bool {
        !matches!(self, Self::DaemonSet | Self::Job)
    }

    pub fn group(self) -> &'static str {
        match self {
            Self::Deployment | Self::StatefulSet | Self::DaemonSet => "apps",
            Self::Job => "batch",
            Self::Rollout => "argoproj.io",
        }
    }
}

/// Which workload. It prints as kubectl takes it, such as `deployment/api`.
#[derive(Clone, Debug, Display, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[display("{}/{name}", kind.to_string().to_lowercase())]
pub struct Name {
    pub namespace: String,
    pub name: String,
    pub kind: Kind,
}

/// By the names of their containers.
pub type Images = BTreeMap<String, String>;

pub fn images(template: &Value) -> Images {
    let pair =
        |container: &Value| Some((container["name"].as_str()?.into(), container["image"].as_str()?.into()));
    all_containers(&template["spec"]).filter_map(pair).collect()
}

#[derive(Clone, Debug)]
pub struct Deploy {
    pub count: Headcount,
    pub generation: i64,
    /// Its controller has seen that generation.
    pub is_observed: bool,
    pub is_paused: bool,
    pub is_deleted: bool,
    pub template: Template,
    /// The label of its present revision's pods, for the kinds whose status gives that.
    pub present_label: Option<String>,
    /// The number of its present revision, once that has pods.
    pub present_number: Option<u64>,
    /// How many pods have been Ready for its `minReadySeconds`.
    pub available: u32,
    pub plan: Plan,
}

#[derive(Clone, Debug, Default)]
pub struct Template {
    pub hash: String,
    pub images: Images,
    pub configs: BTreeSet<(ConfigKind, String)>,
    /// The longest time from the report of one failed liveness probe to that of the next.
    pub liveness_period: Duration,
}

/// Which of its pods are to be replaced.
#[derive(Clone, Debug, PartialEq)]
pub enum Plan {
    All,
    OnDelete,
    /// The pods of a StatefulSet from this ordinal up.
    Partition(u64),
    Job {
        parallelism: u32,
        has_successes: bool,
    },
    Argo {
        step: ArgoStep,
        reference: Option<Reference>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub enum ArgoStep {
    Underway,
    PlannedPause,
    Promoted,
    Aborted(String),
    Invalid(String),
}

/// The Deployment that holds a Rollout's template.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    pub name: String,
    pub observed_generation: Option<i64>,
}

impl Deploy {
    pub fn parse(kind: Kind, object: &Value) -> Self {
        let (spec, status) = (&object["spec"], &object["status"]);
        let metadata = Meta::deserialize(&object["metadata"]).unwrap_or_default();
        let count = Counted::deserialize(object).map(|counted| counted.headcount(&kind.to_string()));
        let PodTemplate { hash, configs, .. } = spec["template"].clone().into();
        let label = status["updateRevision"].as_str().or(status["currentPodHash"].as_str());
        let available = status.get("availableReplicas").unwrap_or(&status["numberAvailable"]);
        Self {
            generation: metadata.generation,
            // A Job's template never changes. A status that cannot be read must not pass for one with no pods.
            is_observed: count.is_ok()
                && (kind == Kind::Job
                    || generation(&status["observedGeneration"]) >= Some(metadata.generation)),
            count: count.unwrap_or_else(|_| Headcount { uid: metadata.uid.clone(), ..Headcount::default() }),
            is_paused: spec["paused"] == true,
            is_deleted: metadata.is_deleting(),
            template: Template {
                hash,
                images: images(&spec["template"]),
                configs,
                liveness_period: liveness_period(&spec["template"]),
            },
            present_label: label.map(Into::into),
            present_number: metadata.revision().filter(|_| number(&status["updatedReplicas"]) > 0),
            available: number(available),
            plan: plan(kind, spec, status),
        }
    }

    /// How many of its pods run side by side.
    pub fn width(&self) -> u32 {
        match self.plan {
            Plan::Job { parallelism, .. } => parallelism.max(1),
            _ => self.count.wanted.max(1),
        }
    }
}

fn liveness_period(template: &Value) -> Duration {
    const REPORT_SECONDS: u64 = 2;
    let probes = all_containers(&template["spec"]).filter_map(|container| container.get("livenessProbe"));
    let seconds = |value: &Value, default| u64::from(u32::deserialize(value).unwrap_or(default));
    let periods =
        probes.map(|probe| seconds(&probe["periodSeconds"], 10) + seconds(&probe["timeoutSeconds"], 1));
    Duration::from_secs(periods.max().unwrap_or(0) + REPORT_SECONDS)
}

fn number(value: &Value) -> u32 {
    u32::deserialize(value).unwrap_or(0)
}

/// Argo Rollouts writes it as a string.
fn generation(value: &Value) -> Option<i64> {
    value.as_i64().or_else(|| value.as_str()?.parse().ok())
}

fn plan(kind: Kind, spec: &Value, status: &Value) -> Plan {
    let strategy = &spec["updateStrategy"];
    let partition = strategy["rollingUpdate"]["partition"].as_u64().filter(|partition| *partition > 0);
    let reference = &spec["workloadRef"];
    match (kind, partition) {
        (Kind::Job, _) => Plan::Job {
            parallelism: number(&spec["parallelism"]),
            has_successes: number(&status["succeeded"]) > 0,
        },
        (Kind::Rollout, _) => Plan::Argo {
            step: argo_step(status),
            reference: reference["name"].as_str().filter(|_| reference["kind"] == "Deployment").map(|name| {
                let observed_generation = generation(&status["workloadObservedGeneration"]);
                Reference { name: name.into(), observed_generation }
            }),
        },
        _ if strategy["type"] == "OnDelete" => Plan::OnDelete,
        (_, Some(partition)) => Plan::Partition(partition + u64::from(number(&spec["ordinals"]["start"]))),
        (_, None) => Plan::All,
    }
}

fn argo_step(status: &Value) -> ArgoStep {
    let message = one_line(status["message"].as_str().unwrap_or_default());
    let is_invalid =
        items(&status["conditions"]).any(|it| it["type"] == "InvalidSpec" && it["status"] == "True");
    let is_planned =
        |pause: &Value| pause["reason"] == "CanaryPauseStep" || pause["reason"] == "BlueGreenPause";
    let is_settled = status["phase"].as_str().is_none_or(|phase| phase == "Healthy");
    if is_invalid {
        ArgoStep::Invalid(message)
    } else if status["abort"] == true {
        ArgoStep::Aborted(message)
    } else if items(&status["pauseConditions"]).any(is_planned) {
        ArgoStep::PlannedPause
    } else if is_settled && status["stableRS"] == status["currentPodHash"] {
        ArgoStep::Promoted
    } else {
        ArgoStep::Underway
    }
}
