//! How a probe goes on, and how it ends.

use std::time::Duration;

use crate::{
    api::{LastCrash, Schedule, State, Time},
    decide::{
        Transition,
        case::Case,
        serving::{How, Serving},
        stop::Stop,
        timers::NOTICEABLE,
        transition::{ProbeFailure, Reprieve},
    },
    detect,
    model::{Pod, one_line},
};

/// How often a probe tolerates a setback that is not the workload's fault: a lost pod, or a sync that writes zero.
const MOST_MISHAPS: usize = 3;
/// By how much a pod with no readiness probe must outlast the last failed start to count as serving.
const MARGIN: Duration = Duration::from_secs(5);

/// A Job that was started by hand and succeeded closes the breaker with no probe.
pub fn succeed(case: &Case) -> Option<Transition> {
    let stop = Stop::of(case);
    if case.status.state == State::Open && stop != Stop::MaskRuns {
        return None;
    }
    if stop.is_up(case) {
        return Some(Transition::Succeed);
    }
    let has_lasted = |serving: &Serving| lasts_from(case, serving).is_some_and(|time| case.is_due(time));
    let lasting = stop.serving_at_stake(case).into_iter().find(has_lasted)?;
    Some(Transition::GiveBack(Reprieve::Serving(lasting)))
}

/// When a pod that will never be healthy has served for long enough to be given back all the same.
fn lasts_from(case: &Case, serving: &Serving) -> Option<Time> {
    match &serving.how {
        How::Worked(_) => Some(case.now),
        How::MainIsUp { since, .. } => {
            Some(since.unwrap_or_default().max(case.since()) + case.rules.health.stable_for.get())
        }
        // Only a pod of an earlier revision gets this far: one of the current revision closes it as healthy.
        How::Ready => case.healthy_from(case.pods().find(|pod| pod.metadata.name == serving.pod)?),
    }
}

/// An earlier release may have left a workload at zero that is never scaled now, or a ScaledObject may have come
/// since. Its probe gives the whole count back for good.
pub fn stop_scaling(case: &Case) -> Option<Transition> {
    if Stop::of(case) != Stop::Scale || !case.is_never_scaled() || case.status.is_launching() {
        return None;
    }
    let has_its_count = case.workload.capacity > 0 || case.facts.has_scaled_object;
    let is_given_back = has_its_count && case.status.keda.is_empty() && !case.is_unsure();
    let owed = count_to_grow_to(case).filter(|_| !case.workload.is_count_claimed());
    owed.map(Transition::Grow).or(is_given_back.then_some(Transition::KeepCount))
}

/// A sync can write back the zero that it read before the probe began.
pub fn relaunch(case: &Case) -> Option<Transition> {
    if Stop::of(case) != Stop::Scale || case.status.is_launching() || case.workload.capacity > 0 {
        return None;
    }
    let has_tries_left = case.status.probe.as_ref()?.relaunches.len() < MOST_MISHAPS;
    Some(if has_tries_left { Transition::Relaunch } else { Transition::Reopen(ProbeFailure::KeptAtZero) })
}

pub fn fail(case: &Case) -> Option<Transition> {
    let stop = Stop::of(case);
    // A pod that serves soon proves itself, or stops serving.
    if !stop.serving_at_stake(case).is_empty() {
        return None;
    }
    // It is stopped by the mask next time, once `stop_scaling` may forget its count.
    if stop == Stop::Scale && case.is_never_scaled() && case.is_unsure() {
        return None;
    }
    let crash = if stop == Stop::MaskRuns { failed_run(case) } else { fatal_crash(case) };
    // The pods are read after the workload, and may show a launch that it does not.
    if let Some(crash) = crash.filter(|_| stop != Stop::Scale || case.workload.capacity > 0) {
        return Some(Transition::Reopen(ProbeFailure::Crashed(crash)));
    }
    // The kubelet ends a start that takes too long for its startup probe, and that is a crash.
    let may_take_longer = stop == Stop::MaskRuns || case.current_pods().any(Pod::is_starting_up);
    if may_take_longer || case.is_asleep() || !case.is_due(deadline(case)) {
        return None;
    }
    let hindrance = case.current_pods().find_map(Pod::hindrance).or(case.workload.pod_refusal.clone());
    Some(Transition::Reopen(ProbeFailure::TimedOut(hindrance.as_deref().map(one_line))))
}

fn failed_run(case: &Case) -> Option<LastCrash> {
    let started_at = case.status.probe.as_ref()?.started_at;
    let mut bursts = case.failed_starts().filter(|crash| crash.is_burst(&case.rules.trip));
    Some(bursts.find(|crash| Some(crash.began_at) >= started_at)?.report.clone())
}

/// Pods that need each other crash until all are up, and one bad member says nothing of the others. So a probe
/// of several fails only when each has had its burst.
fn fatal_crash(case: &Case) -> Option<LastCrash> {
    // A pod that has been Ready in its present run gets the whole timeout, even if the other pods crash.
    if case.current_pods().any(|pod| pod.last_ready_at().is_some()) {
        return None;
    }
    let was_meant_as_several = case.rules.probe.escalate && case.schedule() != Schedule::NeedsDeploy;
    let is_of_several = case.workload.capacity > 1 && (was_meant_as_several || case.status.keeps_count());
    let has_burst = |pod: &Pod| {
        pod.containers().any(|container| container.deaths() >= case.rules.trip.restarts_per_burst)
    };
    let have_all_failed = !is_of_several || case.current_pods().all(has_burst);
    let mut pods = case.current_pods().filter(|_| have_all_failed);
    let lost_in_probe = |times: &[Time]| times.iter().filter(|time| **time >= case.since()).count();
    let lost = case.failed_starts().find(|crash| lost_in_probe(&crash.pods_lost_at) > MOST_MISHAPS);
    pods.find_map(|pod| crash_of(case, pod)).or(lost.map(|crash| crash.report.clone()))
}

/// A pod that outlived a refused scale-down brings old crashes along, which say nothing about this probe.
fn crash_of(case: &Case, pod: &Pod) -> Option<LastCrash> {
    let is_new_pod = pod.metadata.creation_timestamp.is_some_and(|created| created >= case.since());
    let crashed_just_now = case.failed_starts().any(|crash| crash.live && crash.pod_uid == pod.metadata.uid);
    let mut crashes = detect::crashed(pod, &case.rules.trip).map(|(_, crash)| crash);
    crashes.find(|crash| {
        detect::is_failed_start(crash, &case.rules.trip)
            && (is_new_pod || crashed_just_now || crash.time > case.since())
    })
}

/// The timeout runs from when a pod was last Ready, or was made to replace one that was lost.
fn deadline(case: &Case) -> Time {
    let timeout = case.rules.probe.timeout.get();
    let probe = case.status.probe.as_ref();
    let restarted_at = probe.and_then(|probe| probe.woken_at.or(probe.relaunches.last().copied()));
    let started_at = restarted_at.unwrap_or(case.since());
    let newest_pod = case.current_pods().filter_map(|pod| pod.metadata.creation_timestamp).max();
    let replaced_at = newest_pod.map(|created| created.min(started_at + timeout * MOST_MISHAPS as u32));
    // After the operator restarts, only the nodes' timestamps say when a pod was last Ready.
    let by_nodes = case.current_pods().filter_map(Pod::last_ready_at).map(|time| time.min(case.now));
    let later_starts = replaced_at.into_iter().chain(case.facts.ready_clock.last_ready_at()).chain(by_nodes);
    later_starts.fold(started_at, Time::max) + timeout
}

pub fn go_on(case: &Case) -> Option<Transition> {
    match Stop::of(case) {
        Stop::Scale => grow(case),
        Stop::MaskPods => wake_again(case),
        Stop::MaskRuns => hold_other_runs(case),
    }
}

/// An API server may see the lifted mask late, and refuse the controller back into its back-off.
fn wake_again(case: &Case) -> Option<Transition> {
    let probe = case.status.probe.as_ref()?;
    let has_no_pod = !case.is_asleep() && case.current_pods().next().is_none();
    let may_wake = has_no_pod && !case.status.is_launching() && probe.relaunches.len() < MOST_MISHAPS;
    let woken_at = probe.relaunches.last().copied().unwrap_or(case.since());
    (may_wake && case.is_due(woken_at + NOTICEABLE)).then_some(Transition::Relaunch)
}

/// One pod can neither form a quorum nor carry a whole service's load.
fn grow(case: &Case) -> Option<Transition> {
    // Changing a count that has a field manager would make the operator its manager, and the next apply would conflict.
    let may_grow = case.rules.probe.escalate && case.workload.capacity_manager.is_none();
    let saved = count_to_grow_to(case).filter(|_| may_grow)?;
    let serves_from = case.current_pods().filter_map(|pod| serves_from(case, pod)).min()?;
    case.is_due(serves_from).then_some(Transition::Grow(saved))
}

fn count_to_grow_to(case: &Case) -> Option<i32> {
    let saved = case.status.saved_replicas?;
    let may_grow = !case.status.is_launching()
        // Only once: a count that is lowered afterwards is someone else's.
        && case.status.probe.as_ref()?.replicas != Some(saved)
        && (1..saved).contains(&case.workload.capacity);
    may_grow.then_some(saved)
}

/// A container with no readiness probe is Ready from its start, also one that is about to crash.
fn serves_from(case: &Case, pod: &Pod) -> Option<Time> {
    let ready_since = case.facts.ready_clock.ready_since(pod)?;
    let main = pod.spec_of(&pod.main_container(&case.workload.template.main_container)?.name);
    if main.is_some_and(|main| main.readiness_probe.is_some() || main.startup_probe.is_some()) {
        return Some(ready_since);
    }
    let last_run = case.status.last_crash.as_ref().map(LastCrash::ran_for).unwrap_or_default();
    Some(ready_since + last_run + MARGIN)
}

/// Bounded, so that neither a run that hangs nor an operator that is down stops the others for good.
fn hold_other_runs(case: &Case) -> Option<Transition> {
    // Its controller ends the probe's run before it asks for the next, and a refusal would leave none.
    if case.workload.schedule?.replaces_runs {
        return None;
    }
    let probe = case.status.probe.as_ref().filter(|probe| probe.others_wait_until.is_none())?;
    let has_started = case.current_pods().any(|pod| pod.metadata.creation_timestamp >= probe.started_at);
    has_started.then(|| Transition::HoldOtherRuns(case.now + case.rules.probe.timeout.get()))
}
