//! Pods that are not Ready although nothing crashes. They go on by themselves the moment the cause is gone.

use std::time::Duration;

use crate::{
    api::{CannotStart, Stage, Time, Trip},
    model::{Container, Headcount, Pod, one_line, quantity},
};

use super::Run;

const WAITING_REASONS: [&str; 9] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
    "CreateContainerConfigError",
    "CreateContainerError",
];
/// What the scheduler says of nodes that will have room when other pods have ended.
const NODES_ARE_BUSY: [&str; 4] = ["Insufficient ", "Too many pods", "free ports", "anti-affinity"];
/// A healthy pod can spend this long at any one stage.
pub const USUAL_WAIT: Duration = Duration::from_mins(1);
/// A startup probe can allow days, and then hides a dead pod.
const LONGEST_STARTUP: Duration = Duration::from_hours(1);

#[derive(Clone, Debug)]
pub struct Blockage {
    pub report: CannotStart,
    /// How long a healthy pod may be in this state.
    pub usual_for: Duration,
    /// It is work that runs once, and may only be waiting for its turn.
    pub may_be_queued: bool,
}

impl Blockage {
    pub fn of(pod: &Pod) -> Option<Self> {
        if pod.is_leaving() {
            return never_leaves(pod);
        }
        if pod.is_ready() || pod.gated_since().is_some() {
            return None;
        }
        let last_ran_at = pod.containers().filter_map(|container| container.latest_end()?.finished_at).max();
        let since = pod.unready_since().or(pod.metadata.creation_timestamp).max(last_ran_at)?;
        refused_by_kubelet(pod, since)
            .or_else(|| unschedulable(pod, since))
            .or_else(|| being_set_up(pod, since))
            .or_else(|| not_ready(pod, since))
    }

    /// See `CannotStart::is_lack`.
    pub fn lack_of(pod: &Pod) -> Option<Self> {
        Self::of(pod).filter(|blockage| blockage.report.is_lack())
    }

    /// Also for a pod that has no status at all. The operator takes such a pod to be in a queue.
    pub fn even_if_unseen(pod: &Pod) -> Option<Self> {
        let is_unseen = pod.status.phase == "Pending"
            && pod.unmet("PodScheduled").is_none()
            && pod.unmet("Ready").is_none()
            && pod.containers().next().is_none()
            && !pod.is_ready()
            && !pod.is_leaving();
        if !is_unseen {
            return Self::of(pod);
        }
        let may_be_queued = pod.runs_once() && pod.other_scheduler().is_some();
        Some(Self {
            may_be_queued,
            ..Self::new(pod, CannotStart::PENDING, "", pod.metadata.creation_timestamp?)
        })
    }

    /// For a workload whose controller has not created the pods that it should.
    pub fn of_workload(count: &Headcount) -> Option<Self> {
        let report = CannotStart {
            pod: String::new(),
            container: None,
            reason: CannotStart::NO_PODS.into(),
            message: String::new(),
            since: count.lacks_pods_since?,
        };
        let unexplained = Self { report, usual_for: USUAL_WAIT, may_be_queued: count.kind == "Job" };
        Some(match &count.refusal {
            Some(refusal) => unexplained.explained(CannotStart::REFUSED, refusal),
            None => unexplained,
        })
    }

    fn new(pod: &Pod, reason: &str, message: &str, since: Time) -> Self {
        let (pod, reason, message) = (pod.metadata.name.clone(), reason.into(), one_line(message));
        let report = CannotStart { pod, container: None, reason, message, since };
        Self { report, usual_for: USUAL_WAIT, may_be_queued: false }
    }

    /// With what an Event says of it.
    pub fn explained(mut self, reason: &str, message: &str) -> Self {
        self.may_be_queued &= waits_for_quota(message);
        (self.report.reason, self.report.message) = (one_line(reason), one_line(message));
        self
    }

    pub fn is_unexplained(&self) -> bool {
        self.report.is_unexplained()
    }

    /// A breaker's own mask refuses the pods, so the cause is the one that the breaker has found.
    pub fn is_of_mask(&self) -> bool {
        self.report.stage() == Stage::Creation && self.report.message.contains("so CrashLoopBreaker ")
    }

    pub fn may_be_usual(&self) -> bool {
        !self.usual_for.is_zero()
    }

    pub fn worth_a_look_from(&self) -> Time {
        self.report.since + self.usual_for
    }

    /// When it has lasted as long as a trip would take.
    pub fn lasting_from(&self, trip: &Trip) -> Time {
        self.worth_a_look_from().max(self.report.since + trip.takes())
    }
}

/// A StatefulSet replaces a pod only once that is gone, and on a node that is down it never goes.
fn never_leaves(pod: &Pod) -> Option<Blockage> {
    let due_at = pod
        .metadata
        .deletion_timestamp
        .filter(|_| pod.controlled_by("StatefulSet").is_some() && !pod.has_ended())?;
    Some(Blockage::new(pod, CannotStart::NOT_READY, "it is still Terminating", due_at))
}

fn refused_by_kubelet(pod: &Pod, since: Time) -> Option<Blockage> {
    pod.containers().find_map(|container| {
        let waiting = container.state.waiting.as_ref()?;
        WAITING_REASONS.contains(&waiting.reason.as_str()).then(|| {
            let mut blockage = Blockage::new(pod, &waiting.reason, &waiting.message, since);
            blockage.report.container = Some(container.name.clone());
            Blockage { usual_for: Duration::ZERO, ..blockage }
        })
    })
}

fn unschedulable(pod: &Pod, since: Time) -> Option<Blockage> {
    let message = &pod.unmet("PodScheduled")?.message;
    let are_nodes_busy = NODES_ARE_BUSY.iter().any(|words| message.contains(words));
    let blockage = Blockage::new(pod, CannotStart::UNSCHEDULABLE, message, since);
    // Batch schedulers keep queues of their own.
    let has_queue = are_nodes_busy || (pod.other_scheduler().is_some() && !blockage.report.is_lack());
    Some(Blockage { may_be_queued: pod.runs_once() && has_queue, ..blockage })
}

fn being_set_up(pod: &Pod, since: Time) -> Option<Blockage> {
    const SANDBOX: &str = "PodReadyToStartContainers";
    let has_never_run = pod.containers().all(|container| container.latest_end().is_none());
    let only_waits = || {
        pod.containers().next().is_some()
            && pod.containers().all(|container| container.state.waiting.is_some())
    };
    // A kubelet before 1.29 does not report that condition.
    let lacks_sandbox = pod.unmet(SANDBOX).is_some() || (pod.condition(SANDBOX).is_none() && only_waits());
    (has_never_run && lacks_sandbox).then(|| Blockage::new(pod, CannotStart::BEING_SET_UP, "", since))
}

fn not_ready(pod: &Pod, since: Time) -> Option<Blockage> {
    let has_crashed = |container: &Container| {
        let is_to_blame = Run::latest(pod, container).is_some_and(|run| run.length.is_some());
        container.is_backing_off() || (is_to_blame && !container.is_running())
    };
    let is_reported = |Container { state, .. }: &Container| {
        state.running.is_some() || state.waiting.is_some() || state.terminated.is_some()
    };
    // Work that runs once serves nobody, so once it has begun it need not be Ready.
    let has_begun =
        pod.status.container_statuses.iter().any(|app| app.is_running() || app.latest_end().is_some());
    if (pod.runs_once() && has_begun)
        || !pod.containers().any(is_reported)
        || pod.containers().any(has_crashed)
    {
        return None;
    }
    let unready = || pod.containers().filter(|container| !container.ready);
    let running = unready().find(|container| container.is_running());
    let has_finished =
        |container: &Container| container.state.terminated.as_ref().is_some_and(|end| end.exit_code == 0);
    let culprit = running.or_else(|| unready().find(|container| !has_finished(container)));
    // With every container Ready, a readiness gate or a lost node is the cause.
    let message = pod.unmet("Ready").filter(|_| culprit.is_none()).map_or("", |ready| &ready.message);
    let started_at = running.and_then(Container::running_since).filter(|started_at| *started_at >= since);
    let mut blockage = Blockage::new(pod, CannotStart::NOT_READY, message, started_at.unwrap_or(since));
    blockage.report.container = culprit.map(|container| container.name.clone());
    if let Some(spec) =
        running.filter(|_| started_at.is_some()).and_then(|container| pod.spec_of(&container.name))
    {
        let startup = spec.startup_probe.map(|probe| probe.allowance().min(LONGEST_STARTUP));
        let delay = spec.readiness_probe.map(|probe| probe.initial_delay().min(LONGEST_STARTUP));
        blockage.usual_for += startup.max(delay).unwrap_or_default();
    }
    // Its init containers may be doing part of the work.
    Some(if pod.runs_once() { Blockage { usual_for: LONGEST_STARTUP, ..blockage } } else { blockage })
}

/// Whether a quota would admit the pod once other pods have ended.
pub fn waits_for_quota(refusal: &str) -> bool {
    let amounts = |title: &str| {
        let list =
            refusal.split_once(title).and_then(|(_, rest)| rest.split(", ").next()).unwrap_or_default();
        list.split(',').filter_map(|pair| quantity(pair.split_once('=')?.1))
    };
    refusal.contains("exceeded quota")
        && amounts("requested: ").zip(amounts("limited: ")).all(|(requested, limit)| requested <= limit)
}
