//! The CrashLoopIncident: what is left of a loop for a post-mortem or a report.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{CannotStart, Diagnosis, LastCrash, Mode, Reason, State, TargetRef, Time, digest};

/// A digest of the workload's kind and name, which can be too long for a label.
pub const WORKLOAD_LABEL: &str = "crashloopbreaker.io/workload-digest";
/// A copy of `endedAt` in Unix seconds, so that the metadata alone shows what has expired.
pub const ENDED_LABEL: &str = "crashloopbreaker.io/ended-at";

/// A copy of `spec.namespace`, to select by.
pub const NAMESPACE_LABEL: &str = "crashloopbreaker.io/deleted-namespace";

/// What happened. The operator writes it, and nothing acts on it.
#[skip_serializing_none]
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "crashloopbreaker.io",
    version = "v1alpha1",
    kind = "CrashLoopIncident",
    shortname = "clinc",
    namespaced,
    doc = "The record of one lasting loop. It outlives its breaker.",
    printcolumn = r#"{"name":"Target","type":"string","jsonPath":".spec.targetRef.name"}"#,
    printcolumn = r#"{"name":"Kind","type":"string","jsonPath":".spec.targetRef.kind","priority":1}"#,
    printcolumn = r#"{"name":"Owner","type":"string","jsonPath":".spec.owner","priority":1}"#,
    printcolumn = r#"{"name":"Mode","type":"string","jsonPath":".spec.mode"}"#,
    printcolumn = r#"{"name":"Trips","type":"integer","jsonPath":".spec.trips"}"#,
    printcolumn = r#"{"name":"Started","type":"date","jsonPath":".spec.startedAt"}"#,
    printcolumn = r#"{"name":"Ended by","type":"string","jsonPath":".spec.endedBy"}"#,
    printcolumn = r#"{"name":"Cause","type":"string","jsonPath":".spec.diagnosis.cause"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct IncidentSpec {
    /// The workload.
    pub target_ref: TargetRef,
    /// The workload's namespace, if that has been deleted. The record is then in the operator's, with its figures alone.
    pub namespace: Option<String>,
    /// The incident's id, as messages carry it.
    pub id: String,
    /// The crashloopbreaker.io/owner annotation.
    pub owner: Option<String>,
    /// The revision that failed.
    pub revision: Option<String>,
    /// The breaker's latest mode while the incident went on.
    pub mode: Mode,
    /// When the workload began to fail.
    pub started_at: Time,
    /// When the breaker closed, or its hold ended. The same revision can still continue the incident.
    pub ended_at: Option<Time>,
    /// What ended it. Absent where nobody saw the end.
    pub ended_by: Option<Reason>,
    /// Before it ended, someone edited its configuration or asked for a probe.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub was_helped: bool,
    /// How many pods were failing. Zero for a CronJob.
    #[serde(default)]
    pub pods: i32,
    /// How often it was stopped, contained or rolled back. Failed probes do not count.
    #[serde(default)]
    pub trips: i32,
    /// Enforce mode would have stopped it.
    #[serde(default)]
    pub would_trip: bool,
    /// It had worked, and so was left running for trip.grace.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub in_grace: bool,
    /// How many probes have failed.
    #[serde(default)]
    pub failed_probes: i32,
    /// How long it was in each condition, up to the timeline's last entry.
    #[serde(default)]
    pub seconds: Seconds,
    /// The latest crash, with its log.
    pub crash: Option<LastCrash>,
    /// The latest diagnosis.
    pub diagnosis: Option<Diagnosis>,
    /// The latest pod that could not start.
    pub cannot_start: Option<CannotStart>,
    /// The changes of the breaker's state or reason: the first 10 and the last 20.
    #[serde(default)]
    pub timeline: Vec<Moment>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Seconds {
    /// The seconds for which the whole workload was stopped. The time of its probes does not count.
    pub down: i64,
    /// The seconds for which only its bad revision was stopped.
    pub contained: i64,
    /// The seconds for which Enforce mode would have had it stopped.
    pub would_be_down: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Moment {
    /// When it happened.
    pub time: Time,
    /// The breaker's state from then on.
    pub state: State,
    /// Its reason.
    pub reason: Reason,
    /// Its message, without the advice.
    pub message: String,
}

pub fn record_name(target: &TargetRef, incident_id: &str) -> String {
    let stem = target.name[..target.name.floor_char_boundary(200)].trim_end_matches(['.', '-']);
    format!("{stem}-{incident_id:.8}")
}

pub fn workload_digest(target: &TargetRef) -> String {
    digest(&target.for_kubectl())
}

/// What a record's metadata says.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordStub {
    pub namespace: String,
    pub name: String,
    pub created_at: Time,
    pub ended_at: Option<Time>,
}
