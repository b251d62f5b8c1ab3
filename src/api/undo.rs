//! The parts of a status that last from a trip until the workload is back.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{EarlierProbe, EarlierScaleDown, Time};

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ProbeStatus {
    /// How many probes have failed.
    pub failures: i32,
    /// Why the latest of them did.
    pub last_failure: Option<String>,
    /// The replica count of the latest probe.
    pub replicas: Option<i32>,
    /// When it was started again, each time that someone scaled it to zero.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub relaunches: Vec<Time>,
    /// The value of the probe-requested-at annotation that was last acted on.
    pub request: Option<String>,
    /// A digest of the versions of the pods' ConfigMaps and Secrets when they last ran.
    pub config_hash: Option<String>,
    /// Where the mask alone stops the pods: a digest of the workload, without its count and its template, when they last ran.
    pub workload_hash: Option<String>,
    /// When the latest probe started.
    pub started_at: Option<Time>,
    /// The workload keeps its count, and that is zero. The probe waits until something wakes it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_asleep: bool,
    /// When it was last woken during this probe. The timeout runs from then.
    pub woken_at: Option<Time>,
    /// For a CronJob: the probe's Job runs, and those that are scheduled before this time are refused.
    pub others_wait_until: Option<Time>,
    /// Which schedule the timed probes follow.
    pub schedule: Option<Schedule>,
    /// Services, as namespace/name, that the workload names and that have no ready endpoint.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub waits_for: Vec<String>,
    /// Other Services in its namespace that have none. Their return starts a probe too.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub also_down: Vec<String>,
    /// The source of a raise of the replicas whose probe is still to come.
    pub untried_raise: Option<String>,
    /// What has started probes ahead of the schedule.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub signals: Vec<Signal>,
    #[serde(flatten)]
    pub earlier: EarlierProbe,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Schedule {
    AwaitsService,
    OutsideCause,
    NeedsDeploy,
    Usual,
}

impl ProbeStatus {
    pub fn knows_as_down(&self, service: &str) -> bool {
        self.waits_for.iter().chain(&self.also_down).any(|known| known == service)
    }

    pub fn signal(&self, source: &str) -> Option<&Signal> {
        self.signals.iter().find(|signal| signal.source == source)
    }
}

pub const CONFIG_SOURCE: &str = "config";
pub const WORKLOAD_SOURCE: &str = "workload";
pub const RAISE_SOURCE: &str = "raise";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Signal {
    /// A Service, as namespace/name, "peer" for the workloads that began to fail together with this one,
    /// "other" for the Services that came after the list was full, "config" for a change of configuration,
    /// "workload" for a change of the workload outside its template, or "raise" for a raise of the replicas. A raise by a field manager is "raise:NAME".
    pub source: String,
    /// How many probes it has started. A Service is trusted less with each.
    pub probes: i32,
    /// When it started the latest.
    pub probed_at: Time,
}

impl Signal {
    /// It comes from something that the owner did.
    pub fn is_owners(&self) -> bool {
        [CONFIG_SOURCE, WORKLOAD_SOURCE].contains(&self.source.as_str()) || is_raise(&self.source)
    }
}

pub fn is_raise(source: &str) -> bool {
    source.split(':').next() == Some(RAISE_SOURCE)
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Resize {
    /// The count that the workload had.
    pub from: i32,
    /// The count that it is to have. The same as `from` where the breaker has taken over a count as it was.
    pub to: i32,
    /// The workload's generation when the breaker last decided to write its count.
    pub generation: i64,
    /// The write has gone through, or there was none to make.
    pub is_done: bool,
    /// Until then a write that the breaker no longer wants may still be on its way, so the count stays owed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unsure_until: Option<Time>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct ScaleDown {
    /// The latest times at which someone else's scale-up was undone.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scale_backs: Vec<Time>,
    /// Since when the API server has refused that.
    pub refused_since: Option<Time>,
    /// A count that someone else has set since, and that has not been undone.
    pub raise: Option<Raise>,
    #[serde(flatten)]
    pub earlier: EarlierScaleDown,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Raise {
    /// The count.
    pub replicas: i32,
    /// Until when it stands, so that whoever waits for its pods sees a failure.
    pub until: Time,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct PodRemoval {
    /// None of the pods that are to be stopped is left.
    pub is_complete: bool,
    /// How often they have been deleted since the breaker opened.
    pub rounds: i32,
    /// The ids of the earlier revisions whose pods are stopped too, because they also loop.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub earlier_revisions: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KedaPause {
    /// The ScaledObject's name.
    pub name: String,
    /// The owner's own paused-replicas annotation, to put back.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub previous: Option<String>,
    /// The counts above zero that the breaker has paused it at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub counts: Vec<i32>,
    /// The latest pause is still to be written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pending: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ResponseStatus {
    /// The responder's port for this breaker.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub port: Option<i32>,
    /// The Services that the responder answers for now.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub services: Vec<String>,
    /// What it does not answer for, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub skipped: Vec<String>,
    /// Callers that the stand-in cannot reach, and why.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
}
