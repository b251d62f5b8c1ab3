//! How a probe ends.

use super::{Evidence, Timers, Transition, health::await_healthy_pod};
use crate::{api::LastCrash, decide::transition::ProbeFailure, detect, model::Pod};

pub fn judge(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if !evidence.phase().is_probe() {
        return None;
    }
    if await_healthy_pod(evidence, timers) {
        return Some(Transition::Succeed { troubled: evidence.has_looping_pod() });
    }
    // A Ready pod that has not crashed lately is serving. It soon proves itself or stops being either.
    if evidence.current_pods().any(|pod| pod.is_ready() && crash_of(evidence, pod).is_none())
        || evidence.is_serving_again()
    {
        return None;
    }
    if let Some(crash) = evidence.current_pods().find_map(|pod| crash_of(evidence, pod)) {
        return Some(Transition::Reopen(ProbeFailure::Crashed(crash)));
    }
    let is_timed_out = timers.due_or_set(evidence.since() + evidence.rules.probe.timeout.get());
    is_timed_out.then(|| Transition::Reopen(ProbeFailure::TimedOut(waiting_reason(evidence))))
}

fn crash_of(evidence: &Evidence, pod: &Pod) -> Option<LastCrash> {
    let is_new_pod = pod.metadata.creation_timestamp.is_some_and(|created| created >= evidence.since());
    let of_new_pod = detect::crashed(pod, &evidence.rules.trip).filter(|_| is_new_pod);
    of_new_pod.chain(detect::looping(pod, evidence.rules, evidence.now)).map(|(_, crash)| crash).next()
}

fn waiting_reason(evidence: &Evidence) -> Option<String> {
    let mut containers = evidence.current_pods().next()?.containers();
    containers.find_map(|container| Some(container.state.waiting.as_ref()?.reason.clone()))
}
