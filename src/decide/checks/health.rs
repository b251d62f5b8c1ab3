//! Observed health: the only evidence that forgives bursts or closes a probe.

use super::{Evidence, Timers, Transition};
use crate::{
    api::{ConditionType, Truth},
    detect,
};

/// Whether a pod of the current revision is healthy. If one is on its way, a timer is set for it.
pub fn await_healthy_pod(evidence: &Evidence, timers: &mut Timers) -> bool {
    evidence.first_healthy_at().is_some_and(|time| timers.due_or_set(time))
}

pub fn follow(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let is_proven = await_healthy_pod(evidence, timers);
    let is_troubled = evidence.has_looping_pod()
        || evidence.status.cannot_start.is_some()
        || is_losing_pods(evidence, timers);
    if is_proven && is_troubled {
        await_end_of_loops(evidence, timers);
    }
    if is_proven && !is_troubled && !evidence.has_new_burst() {
        return Some(Transition::Recover);
    }
    let was_healthy = evidence.status.truth(ConditionType::Healthy) == Truth::True;
    let has_ready_pod = evidence.current_pods().any(|pod| pod.is_ready());
    (was_healthy && (is_troubled || !has_ready_pod)).then_some(Transition::Doubt)
}

/// No pod is left to show such a loop, so it counts as going on until its next burst is overdue.
fn is_losing_pods(evidence: &Evidence, timers: &mut Timers) -> bool {
    let overdue_after = evidence.rules.trip.burst_cooldown.get().saturating_mul(2);
    let lost = evidence
        .status
        .last_crash
        .as_ref()
        .filter(|crash| crash.pod_lost && evidence.status.failing_since.is_some());
    lost.is_some_and(|crash| !timers.due_or_set(crash.time + overdue_after))
}

/// No event marks the moment when a restarted pod stops counting as looping.
fn await_end_of_loops(evidence: &Evidence, timers: &mut Timers) {
    let loops = evidence.current_pods().flat_map(|pod| detect::looping(pod, evidence.rules, evidence.now));
    for (container, crash) in loops {
        if let Some(since) = container.running_since() {
            timers.set(since + detect::proof_period(evidence.rules, crash.ran_for()));
        }
    }
}

pub fn forgive(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let forgiven_at = *evidence.status.bursts.last()? + evidence.rules.health.forgive_after.get();
    (await_healthy_pod(evidence, timers) && timers.due_or_set(forgiven_at)).then_some(Transition::Watch)
}

/// A policy's breaker is made at the first burst, so it has only the pods' history to go by.
pub fn note_earlier(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    if evidence.status.was_healthy || !evidence.has_new_burst() {
        return None;
    }
    let has_run_well = evidence.failed_starts().any(|crash| crash.follows_a_good_run(evidence.rules))
        || evidence.current_pods().any(|pod| detect::has_run_long(pod, evidence.rules, evidence.now));
    has_run_well.then_some(Transition::NoteEarlierHealth)
}
