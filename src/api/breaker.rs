//! The spec of a CrashLoopBreaker, with its defaults and validation rules.

use kube::CustomResource;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use super::{
    BreakerStatus, GoDuration, KEDA_ANNOTATION, KedaPause, POLICY_ANNOTATION, SAVED_ANNOTATION, TargetKind,
    TargetRef, Time, between_durations, digest,
};

/// What to guard, and how.
#[derive(CustomResource, Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[kube(
    group = "crashloopbreaker.io",
    version = "v1alpha1",
    kind = "CrashLoopBreaker",
    shortname = "clb",
    namespaced,
    status = "BreakerStatus",
    doc = "Stops a workload that keeps crash-looping, until a deploy or a healthy probe.",
    printcolumn = r#"{"name":"Target","type":"string","jsonPath":".spec.targetRef.name"}"#,
    printcolumn = r#"{"name":"Kind","type":"string","jsonPath":".spec.targetRef.kind","priority":1}"#,
    printcolumn = r#"{"name":"Mode","type":"string","jsonPath":".spec.mode","priority":1}"#,
    printcolumn = r#"{"name":"State","type":"string","jsonPath":".status.state"}"#,
    printcolumn = r#"{"name":"Reason","type":"string","jsonPath":".status.reason"}"#,
    printcolumn = r#"{"name":"Bursts","type":"string","jsonPath":".status.burstCount"}"#,
    printcolumn = r#"{"name":"Container","type":"string","jsonPath":".status.lastCrash.container","priority":1}"#,
    printcolumn = r#"{"name":"Exit","type":"integer","jsonPath":".status.lastCrash.exitCode","priority":1}"#,
    printcolumn = r#"{"name":"Since","type":"date","jsonPath":".status.since"}"#,
    printcolumn = r#"{"name":"Next probe","type":"string","jsonPath":".status.nextProbeAt","priority":1}"#,
    printcolumn = r#"{"name":"Age","type":"date","jsonPath":".metadata.creationTimestamp"}"#,
    printcolumn = r#"{"name":"Cause","type":"string","jsonPath":".status.diagnosis.cause"}"#
)]
#[serde(rename_all = "camelCase")]
pub struct BreakerSpec {
    /// The workload to guard, in the breaker's namespace. Immutable.
    #[schemars(extend("x-kubernetes-validations" = [{
        "rule": "self == oldSelf",
        "message": "targetRef is immutable: create another breaker",
    }, {
        "rule": "self.apiVersion != 'batch/v1' || self.kind == 'CronJob'",
        "message": "batch/v1 goes only with kind CronJob",
    }, {
        "rule": "self.apiVersion != 'argoproj.io/v1alpha1' || self.kind == 'Rollout'",
        "message": "argoproj.io/v1alpha1 goes only with kind Rollout",
    }]))]
    pub target_ref: TargetRef,
    /// Enforce stops the workload. Notify only tells the owner. Observe only writes the status and Events.
    #[serde(default)]
    pub mode: Mode,
    #[serde(flatten)]
    pub rules: Rules,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Mode {
    #[default]
    Enforce,
    Observe,
    Notify,
}

impl Mode {
    pub fn tells_of_loops(self) -> bool {
        matches!(self, Self::Enforce | Self::Notify)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum BadRollout {
    #[default]
    Hold,
    Contain,
    Rollback,
}

impl BadRollout {
    pub fn may_contain(self) -> bool {
        matches!(self, Self::Contain | Self::Rollback)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum StopMethod {
    ScaleToZero,
    KeepCount,
}

// What a breaker's spec and a policy's template have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rules {
    /// What to do about a new revision that never worked. Hold treats it like any other loop. Contain stops its
    /// pods while earlier ones serve. Rollback puts the last good template back.
    pub bad_rollout: BadRollout,
    /// How the workload is stopped. KeepCount deletes its pods and refuses new ones, so other tools still show it as
    /// failing. They show one that is scaled to zero as healthy. If this is absent, a Deployment is scaled to zero and
    /// a StatefulSet keeps its count. An Argo Rollout, and a workload with a KEDA ScaledObject, always keep theirs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop: Option<StopMethod>,
    /// When the breaker trips.
    pub trip: Trip,
    /// What counts as healthy.
    pub health: Health,
    /// How a stopped workload is tried again. Such a trial run is called a probe.
    pub probe: Probe,
    /// What callers get while the workload is down.
    pub response: Response,
    /// Who is told about a loop.
    pub notify: Notify,
}

pub const MAX_RESTARTS_PER_BURST: usize = 10;
const MAX_PROBE_REPLICAS: i32 = 100;
const MAX_RESTORED_PAUSES: usize = 4;
const MAX_BURST_THRESHOLD: usize = 100;
const WINDOW_RULE: &str =
    "window is too short to hold its bursts: it must be longer than burstCooldown x (burstThreshold - 1)";

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": between_durations(["window", "burstCooldown"], "duration(self.window).getSeconds() > \
        duration(self.burstCooldown).getSeconds() * (self.burstThreshold - 1)"),
    "message": WINDOW_RULE,
    "fieldPath": ".window",
}]))]
pub struct Trip {
    /// How many bursts within the window trip the breaker.
    #[schemars(with = "i32", range(min = 1, max = MAX_BURST_THRESHOLD))]
    #[default(3)]
    pub burst_threshold: usize,
    /// How long a burst is remembered.
    #[default(GoDuration::hours(24))]
    pub window: GoDuration,
    /// The least time between two bursts. Crashes closer together are one burst.
    #[default(GoDuration::minutes(5))]
    pub burst_cooldown: GoDuration,
    /// How many failed starts in a row make a burst where CrashLoopBackOff is not shown.
    #[schemars(with = "i32", range(min = 1, max = MAX_RESTARTS_PER_BURST))]
    #[default(3)]
    pub restarts_per_burst: usize,
    /// A run that ends sooner than this is a failed start, whatever its exit code. So is a longer one
    /// that never passed its readiness or startup probe.
    #[default(GoDuration::minutes(10))]
    pub min_uptime: GoDuration,
    /// Names of containers whose crashes do not count.
    #[schemars(length(max = 64), inner(length(min = 1, max = 63)))]
    pub ignore_containers: Vec<String>,
    /// Exit codes that do not count.
    #[schemars(length(max = 64))]
    pub ignore_exit_codes: Vec<i32>,
    /// Count every run under minUptime as a failure, even one that did useful work or belongs to a sidecar. Also do
    /// not wait for a rollout's progress deadline.
    pub strict: bool,
    /// How long a revision that has worked before is left running, counted from when it began to fail. The chart's
    /// policies set 24h.
    pub grace: GoDuration<0>,
    /// Also stop a workload that might not come back, which is otherwise only reported. One whose volumes a
    /// scale-down would delete is never stopped.
    pub force: bool,
}

impl Trip {
    /// The least time from the first burst to a trip, and at least one cooldown.
    pub fn takes(&self) -> std::time::Duration {
        let cooldowns = self.burst_threshold.saturating_sub(1).max(1).try_into().unwrap_or(u32::MAX);
        self.burst_cooldown.get().saturating_mul(cooldowns)
    }

    pub fn ignores(&self, container: &str, exit_code: i32) -> bool {
        self.ignore_exit_codes.contains(&exit_code)
            || self.ignore_containers.iter().any(|ignored| ignored == container)
    }

    /// The schema's rules, for a spec that has not been through an API server.
    pub fn validate(&self) -> anyhow::Result<()> {
        for (field, value, max) in [
            ("burstThreshold", self.burst_threshold, MAX_BURST_THRESHOLD),
            ("restartsPerBurst", self.restarts_per_burst, MAX_RESTARTS_PER_BURST),
        ] {
            anyhow::ensure!((1..=max).contains(&value), "trip.{field} must be from 1 to {max}");
        }
        let needed = self.burst_cooldown.get() * (self.burst_threshold as u32 - 1);
        anyhow::ensure!(self.window.get() > needed, "trip.{WINDOW_RULE}");
        Ok(())
    }
}

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Health {
    /// How long a pod must be Ready without a restart. It must also run twice as long as the last failed start did.
    #[default(GoDuration::minutes(2))]
    pub stable_for: GoDuration,
    /// Bursts are dropped when a pod is seen healthy this long after the last one.
    #[default(GoDuration::hours(1))]
    pub forgive_after: GoDuration,
}

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(extend("x-kubernetes-validations" = [{
    "rule": between_durations(["minInterval", "maxInterval"], "duration(self.minInterval) <= duration(self.maxInterval)"),
    "message": "minInterval must not be longer than maxInterval",
    "fieldPath": ".minInterval",
}]))]
pub struct Probe {
    /// Whether probes start by themselves. A probe that you ask for always runs.
    #[default(true)]
    pub enabled: bool,
    /// Whether a probe grows to the saved count as soon as its pod serves. Every third probe then starts at that
    /// count.
    #[default(true)]
    pub escalate: bool,
    /// How many replicas a probe starts with.
    #[schemars(range(min = 1, max = MAX_PROBE_REPLICAS))]
    #[default(1)]
    pub replicas: i32,
    /// The shortest wait for a probe. The wait grows with the time that the workload has been failing, and depends
    /// on the cause.
    #[default(GoDuration::minutes(5))]
    pub min_interval: GoDuration,
    /// The longest wait for a probe, before jitter.
    #[default(GoDuration::hours(12))]
    pub max_interval: GoDuration,
    /// How long a probe may go without a Ready pod.
    #[default(GoDuration::minutes(10))]
    pub timeout: GoDuration,
    /// Services whose return starts a probe. Those in the workload's namespace, and those that its template or
    /// log names, need no entry.
    #[schemars(length(max = 16))]
    pub depends_on: Vec<ServiceRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ServiceRef {
    /// The Service's name.
    #[schemars(length(max = 63), pattern(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub name: String,
    /// Its namespace, if not the workload's.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 63), pattern(r"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"))]
    pub namespace: Option<String>,
}

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Response {
    /// Whether the responder stands in for the workload's Services.
    #[default(true)]
    pub enabled: bool,
    /// The HTTP status that callers get.
    #[schemars(with = "i32", range(min = 200, max = 599), extend("x-kubernetes-validations" = [{
        "rule": "self < 300 || self >= 400",
        "message": "statusCode cannot be a redirect",
    }]))]
    #[default(503)]
    pub status_code: u16,
    /// Public text for callers. Empty gives a generic sentence.
    #[schemars(length(max = 500))]
    pub message: String,
}

pub const DEFAULT_RECEIVER: &str = "default";
pub const MAX_RECEIVERS: usize = 10;

#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Notify {
    /// Names of receivers in the operator's configuration. The annotation crashloopbreaker.io/receivers,
    /// on the workload or else its namespace, replaces this list.
    #[schemars(length(max = MAX_RECEIVERS), inner(length(max = 63), pattern(r"^[a-zA-Z0-9][-_a-zA-Z0-9]*$")))]
    #[default(vec![DEFAULT_RECEIVER.into()])]
    pub receivers: Vec<String>,
    /// Whether they are also told of a loop that is left running.
    #[default(true)]
    pub holds: bool,
}

impl CrashLoopBreaker {
    /// The one that this policy makes.
    pub fn of_policy(policy: &str, namespace: &str, spec: BreakerSpec) -> Self {
        let mut breaker = Self::named(namespace, &Self::name_for_policy(&spec.target_ref), spec);
        breaker.metadata.annotations = Some([(POLICY_ANNOTATION.into(), policy.into())].into());
        breaker
    }

    pub fn named(namespace: &str, name: &str, spec: BreakerSpec) -> Self {
        let mut breaker = Self::new(name, spec);
        breaker.metadata.namespace = Some(namespace.into());
        breaker
    }

    /// The suffix keeps clear of the name an owner would pick: a clash would fail their `helm install`.
    pub fn name_for_policy(target: &TargetRef) -> String {
        let stem = target.name[..target.name.floor_char_boundary(247)].trim_end_matches(['.', '-']);
        // The first release knew only Deployments, and its breakers keep their names.
        let identity =
            if target.kind == TargetKind::Deployment { target.name.clone() } else { target.for_kubectl() };
        format!("{stem}-{:.5}", digest(&identity))
    }

    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    /// For the kind Other, the one that people know it by.
    pub fn kind_in_words(&self) -> String {
        let known = self.status.as_ref().and_then(|status| status.owner_kind.clone());
        known.unwrap_or_else(|| self.spec.target_ref.kind.to_string())
    }

    pub fn uid(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or_default()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    /// The policy that made this breaker. A renamed copy of such a breaker counts as written by hand.
    pub fn policy(&self) -> Option<&str> {
        self.annotation(POLICY_ANNOTATION)
            .filter(|_| self.name() == Self::name_for_policy(&self.spec.target_ref))
    }

    pub fn deleted_at(&self) -> Option<Time> {
        self.metadata.deletion_timestamp.as_ref().map(|at| Time(at.0.as_second()))
    }

    pub fn is_deleting(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    /// The count that a breaker which has lost its status still owes. Tenants can write the annotation,
    /// so it gets them no further than a probe would.
    pub fn restored_count(&self) -> Option<i32> {
        let has_lost_status = self.status.as_ref().is_none_or(|status| status.since.is_none());
        let count: i32 = self.annotation(SAVED_ANNOTATION).filter(|_| has_lost_status)?.parse().ok()?;
        (count > 0).then_some(count.min(MAX_PROBE_REPLICAS))
    }

    /// The pauses that go with `restored_count`. An owner's own pause is a count too, and has the same bound.
    pub fn restored_pauses(&self) -> Vec<KedaPause> {
        let copy = self.annotation(KEDA_ANNOTATION).and_then(|text| serde_json::from_str(text).ok());
        let mut pauses: Vec<KedaPause> = copy.unwrap_or_default();
        pauses.truncate(MAX_RESTORED_PAUSES);
        for pause in &mut pauses {
            pause
                .previous
                .take_if(|count| !count.parse().is_ok_and(|count: i32| count <= MAX_PROBE_REPLICAS));
        }
        pauses
    }

    pub fn has_undo(&self) -> bool {
        self.status.as_ref().is_some_and(BreakerStatus::has_undo) || self.restored_count().is_some()
    }

    pub fn is_tripped(&self) -> bool {
        self.status.as_ref().is_some_and(BreakerStatus::is_tripped)
    }
}
