//! Letting go of a workload with no evidence of its health. These rules do without the pods.

use crate::{
    api::{LastCrash, Reason},
    decide::{Transition, case::Case, transition::Reprieve},
    detect::{self, Run},
};

pub fn give_back(case: &Case) -> Option<Transition> {
    let is_spec_new = case.status.observed_generation != case.breaker.metadata.generation;
    // The scale-down after a failed probe would do the harm that the hold is there to prevent.
    let unstoppable = case.unstoppable().filter(|_| !case.is_contained());
    let risk = || if case.is_contained() { case.risk_to_current_pods() } else { case.risk() };
    let reprieve = match unstoppable {
        _ if !case.status.is_tripped() => return None,
        _ if !case.enforces() => Reprieve::NotEnforcing,
        _ if case.has_lent_its_claims() => return None,
        Some(cause) => Reprieve::Unstoppable(cause),
        None if case.is_parked() => return None,
        None if let Some(risk) = risk() => Reprieve::Risk(risk),
        None if is_spec_new && !would_still_trip(case) => Reprieve::SpecChanged,
        None => return None,
    };
    Some(Transition::GiveBack(reprieve))
}

fn would_still_trip(case: &Case) -> bool {
    let (status, trip) = (&case.status, &case.rules.trip);
    let Some(tripped_at) = status.tripped_at else { return true };
    let bursts = status.bursts.iter().filter(|burst| tripped_at.since(**burst) < case.window());
    let is_work = |crash: &LastCrash| {
        let is_main = crash.container == case.workload.template.main_container;
        is_main && !trip.strict && Run::reported(crash).work(case.rules).is_some()
    };
    (!case.is_contained() || case.rules.bad_rollout.may_contain())
        && (status.cannot_start.is_some() || bursts.count() >= trip.burst_threshold)
        && status
            .last_crash
            .as_ref()
            .is_none_or(|crash| detect::is_failed_start(crash, trip) && !is_work(crash))
        && (trip.strict || !status.tripped_strictly)
        && !(status.was_healthy && case.end_of_grace().is_some())
}

/// Bursts are still counted during a snooze, so a loop that outlasts it trips at its next crash.
pub fn snooze(case: &Case) -> Option<Transition> {
    case.status
        .snoozed_until(case.now)
        .filter(|_| case.status.reason != Reason::Snoozed && !case.has_lent_its_claims())
        .map(Transition::Snooze)
}
