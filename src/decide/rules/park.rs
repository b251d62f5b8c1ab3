//! An owner who is at work on a stopped workload must not have it started under them.

use crate::{
    api::{Park, Reason, Resize},
    decide::{Transition, case::Case, stop::Stop, transition::ProbeCause},
};

/// The field managers that are a person at a keyboard. `kubectl scale` to zero leaves no manager at all.
const BY_HAND: [&str; 2] = ["kubectl-edit", "kubectl-patch"];

/// A containment has no probe to end while it is Open, and keeps its reason.
pub fn park(case: &Case) -> Option<Transition> {
    let is_asked = case.is_parked() && !matches!(case.status.reason, Reason::Parked | Reason::Contained);
    let is_free = Stop::of(case).serving_at_stake(case).is_empty();
    (is_asked && is_free).then_some(Transition::Park)
}

/// The owner has scaled a probe to zero. Its pods are about to go, even if they still serve.
pub fn scaled_away(case: &Case) -> Option<Transition> {
    // While the probe is being grown, a later zero can be the breaker's own, on its way to the new count.
    let is_first_change = |resize: Resize| {
        0 < resize.from
            && resize.from < resize.to
            && case.workload.metadata.generation <= resize.generation + 1
    };
    let was_up = !case.status.is_launching() || case.status.resize.is_some_and(is_first_change);
    // KEDA scales in the same way as a person does.
    let is_by_hand = case.status.keda.is_empty()
        && case.workload.capacity_manager.as_deref().is_none_or(|manager| BY_HAND.contains(&manager));
    (Stop::of(case) == Stop::Scale && was_up && case.workload.capacity == 0 && is_by_hand)
        .then_some(Transition::Park)
}

/// Why a workload that was parked is to be tried now.
pub fn cause_to_probe(case: &Case) -> Option<ProbeCause> {
    let is_scaled_up = case.news.has_raise && !case.workload.is_count_claimed();
    let has_ended = match case.breaker.park_request() {
        None => case.status.reason == Reason::Parked && case.rules.probe.enabled,
        Some(park) => park == Park::ByScale && is_scaled_up,
    };
    has_ended.then_some(ProbeCause::Unparked)
}

/// Where probes are off, it only waits for a deploy again.
pub fn unpark(case: &Case) -> Option<Transition> {
    let has_ended = case.status.reason == Reason::Parked && !case.is_parked();
    (has_ended && !case.rules.probe.enabled).then_some(Transition::Unpark)
}
