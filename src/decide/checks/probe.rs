//! How a probe ends.

use super::{Evidence, Timers, Transition, health::await_healthy_pod};
use crate::{
    api::{LastCrash, Time},
    decide::{
        serving::{How, Serving},
        transition::{ProbeFailure, Reprieve},
    },
    detect,
    model::Pod,
};

pub fn judge(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if !evidence.phase().is_probe() {
        return None;
    }
    if await_healthy_pod(evidence, timers) {
        return Some(Transition::Succeed { troubled: evidence.has_looping_pod() });
    }
    let serving: Vec<Serving> = evidence.serving().collect();
    if !serving.is_empty() {
        // A pod that serves soon proves itself, or stops serving.
        let lasting = serving
            .into_iter()
            .find(|serving| lasts_from(evidence, serving).is_some_and(|time| timers.due_or_set(time)));
        return lasting.map(|serving| Transition::GiveBack(Reprieve::Serving(serving)));
    }
    if let Some(crash) = evidence.current_pods().find_map(|pod| crash_of(evidence, pod)) {
        return Some(Transition::Reopen(ProbeFailure::Crashed(crash)));
    }
    let is_timed_out = timers.due_or_set(evidence.since() + evidence.rules.probe.timeout.get());
    is_timed_out.then(|| Transition::Reopen(ProbeFailure::TimedOut(waiting_reason(evidence))))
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

fn waiting_reason(evidence: &Evidence) -> Option<String> {
    let mut containers = evidence.current_pods().next()?.containers();
    containers.find_map(|container| Some(container.state.waiting.as_ref()?.reason.clone()))
}
