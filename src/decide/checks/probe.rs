//! How a probe ends.

use super::{Evidence, Timers, Transition, health::await_healthy_pod};
use crate::{
    api::{LastCrash, Time},
    decide::{
        serving::{How, Serving},
        transition::{ProbeFailure, Reprieve},
    },
    detect,
    model::{Pod, one_line},
};

const MOST_EXTRA_TIMEOUTS: u32 = 3;
/// A pod can be lost for a cause that is not its own.
const MOST_LOST_PODS: usize = 3;

pub fn judge(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if !evidence.phase().is_probe() {
        return None;
    }
    if await_healthy_pod(evidence, timers) {
        return Some(Transition::Succeed { troubled: evidence.has_looping_pod() });
    }
    // The pods that a containment is there for are not on trial.
    let is_on_trial =
        |serving: &Serving| evidence.status.containment.is_none() || evidence.is_current(&serving.revision);
    let serving: Vec<Serving> = evidence.serving().filter(is_on_trial).collect();
    if !serving.is_empty() {
        // A pod that serves soon proves itself, or stops serving.
        let lasting = serving
            .into_iter()
            .find(|serving| lasts_from(evidence, serving).is_some_and(|time| timers.due_or_set(time)));
        return lasting.map(|serving| Transition::GiveBack(Reprieve::Serving(serving)));
    }
    if let Some(crash) = fatal_crash(evidence) {
        return Some(Transition::Reopen(ProbeFailure::Crashed(crash)));
    }
    // The kubelet ends a start that takes too long for its startup probe, and that is a crash.
    let is_timed_out =
        !evidence.current_pods().any(Pod::is_starting_up) && timers.due_or_set(deadline(evidence));
    is_timed_out.then(|| Transition::Reopen(ProbeFailure::TimedOut(hindrance(evidence))))
}

/// Pods that need each other crash until all are up, so a probe of several fails only at a burst.
fn fatal_crash(evidence: &Evidence) -> Option<LastCrash> {
    // A pod that has been Ready in its present run is owed the timeout, whatever its siblings do.
    if evidence.current_pods().any(|pod| pod.last_ready_at().is_some()) {
        return None;
    }
    let is_of_several = evidence.rules.probe.escalate && evidence.workload.capacity > 1;
    let has_burst = |pod: &Pod| {
        pod.containers().any(|container| container.deaths() >= evidence.rules.trip.restarts_per_burst)
    };
    let mut pods = evidence.current_pods().filter(|pod| !is_of_several || has_burst(pod));
    pods.find_map(|pod| crash_of(evidence, pod)).or_else(|| last_of_too_many_lost_pods(evidence))
}

fn last_of_too_many_lost_pods(evidence: &Evidence) -> Option<LastCrash> {
    let in_probe = |times: &[Time]| times.iter().filter(|time| **time >= evidence.since()).count();
    let crash = evidence.failed_starts().find(|crash| in_probe(&crash.pods_lost_at) > MOST_LOST_PODS)?;
    Some(crash.report.clone())
}

/// The timeout runs from when a pod was last Ready, or was made to replace one that was lost.
fn deadline(evidence: &Evidence) -> Time {
    let timeout = evidence.rules.probe.timeout.get();
    let relaunched_at = evidence.status.probe.as_ref().and_then(|probe| probe.relaunches.last().copied());
    let started_at = relaunched_at.unwrap_or(evidence.since());
    let newest_pod = evidence.current_pods().filter_map(|pod| pod.metadata.creation_timestamp).max();
    let replaced_at = newest_pod.map(|created| created.min(started_at + timeout * MOST_EXTRA_TIMEOUTS));
    // After a restart the operator has only the nodes' word.
    let by_nodes = evidence.current_pods().filter_map(Pod::last_ready_at).map(|time| time.min(evidence.now));
    let later_starts =
        replaced_at.into_iter().chain(evidence.facts.ready_clock.last_ready_at()).chain(by_nodes);
    later_starts.fold(started_at, Time::max) + timeout
}

/// When a pod that will never be healthy has served for long enough to be given back all the same.
fn lasts_from(evidence: &Evidence, serving: &Serving) -> Option<Time> {
    match &serving.how {
        How::Worked(_) => Some(evidence.now),
        How::MainIsUp { since, .. } => {
            let up_since = since.map_or(evidence.since(), |since| since.max(evidence.since()));
            Some(up_since + evidence.rules.health.stable_for.get())
        }
        // Only a pod of an earlier revision gets this far: one of the current revision closes it as healthy.
        How::Ready => evidence.healthy_from(evidence.pods().find(|pod| pod.metadata.name == serving.pod)?),
    }
}

/// A pod that outlived a refused scale-down brings old crashes along, which say nothing about this probe.
fn crash_of(evidence: &Evidence, pod: &Pod) -> Option<LastCrash> {
    let is_new_pod = pod.metadata.creation_timestamp.is_some_and(|created| created >= evidence.since());
    let crashed_just_now =
        evidence.failed_starts().any(|crash| crash.live && crash.pod_uid == pod.metadata.uid);
    let mut crashes = detect::crashed(pod, &evidence.rules.trip).map(|(_, crash)| crash);
    crashes.find(|crash| {
        detect::is_failed_start(crash, &evidence.rules.trip)
            && (is_new_pod || crashed_just_now || crash.time > evidence.since())
    })
}

fn hindrance(evidence: &Evidence) -> Option<String> {
    let of_pods = evidence.current_pods().find_map(Pod::hindrance);
    of_pods.or_else(|| evidence.workload.pod_refusal.clone()).map(|text| one_line(&text))
}
