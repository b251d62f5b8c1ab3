//! An owner who is at work on a stopped workload must not have it started under them.

use crate::{
    api::{Park, Reason, State},
    decide::{Transition, case::Case, stop::Stop, transition::ProbeCause},
};

/// The field managers that are a person at a keyboard. `kubectl scale` to zero leaves no manager at all.
const BY_HAND: [&str; 2] = ["kubectl-edit", "kubectl-patch"];

/// A containment has no probe to end while it is Open, and keeps its reason.
pub fn park(case: &Case) -> Option<Transition> {
    let is_asked = case.is_parked() && !matches!(case.status.reason, Reason::Parked | Reason::Contained);
    let is_free = Stop::of(case).serving_at_stake(case).is_empty();
    ((is_asked || is_probe_scaled_away(case)) && is_free).then_some(Transition::Park)
}

/// KEDA scales in the same way as a person does.
fn is_probe_scaled_away(case: &Case) -> bool {
    case.status.state == State::HalfOpen
        && Stop::of(case) == Stop::Scale
        && !case.status.is_launching()
        && case.workload.capacity == 0
        && case.status.keda.is_empty()
        && case.workload.capacity_manager.as_deref().is_none_or(|manager| BY_HAND.contains(&manager))
}

/// Why a workload that was parked is to be tried now.
pub fn cause_to_probe(case: &Case) -> Option<ProbeCause> {
    let is_scaled_up = case.news.has_raise && !case.workload.is_count_claimed();
    let has_ended = match case.facts.park(case.breaker) {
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
