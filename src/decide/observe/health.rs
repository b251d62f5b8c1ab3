//! Observed health: the only evidence that forgives bursts.

use crate::{
    api::{ConditionType, Reason, State, Truth},
    decide::{case::Case, conditions::Health, stop::Stop, words},
    detect,
};

pub fn note(case: &mut Case) {
    let is_up = Stop::of(case).is_up(case);
    let is_troubled = case.status.cannot_start.is_some()
        || case.status.reason == Reason::SlowLoop
        || (!case.is_scheduled() && is_looping(case, is_up));
    if is_up && !is_troubled {
        case.news.has_recovered = true;
        case.set_health(Health::Stable);
        case.status.suspect_since = None;
        if case.status.failing_since.is_some() {
            case.forget_onset();
            case.enter(State::Closed, Reason::Recovered, words::recovered(case.rules));
        }
    } else if !case.is_scheduled() {
        let shows_health = !is_troubled && case.current_pods().any(|pod| pod.is_ready());
        if case.status.truth(ConditionType::Healthy) == Truth::True && !shows_health {
            case.set_health(Health::Unknown);
        }
        case.status.was_healthy |= has_run_well(case);
    }
}

fn is_looping(case: &Case, has_healthy_pod: bool) -> bool {
    // No event marks the moment when a restarted pod stops counting as looping.
    let loops = case.current_pods().flat_map(|pod| detect::looping(pod, case.rules, case.now));
    for (container, crash) in loops.filter(|_| has_healthy_pod) {
        let proof = detect::proof_period(case.rules, crash.ran_for());
        container.running_since().into_iter().for_each(|since| case.timers.set(since + proof));
    }
    // Failed pods are replaced, so no live pod shows such a loop. It counts as going on until its next burst is
    // overdue.
    let lost =
        case.status.last_crash.as_ref().filter(|crash| crash.pod_lost && case.status.failing_since.is_some());
    let overdue_after = case.rules.trip.burst_cooldown.get().saturating_mul(2);
    case.news.bursts > 0
        || case.has_looping_pod()
        || lost.is_some_and(|crash| !case.is_due(crash.time + overdue_after))
}

/// A policy's breaker is made at the first burst, so it has only the pods' history to go by.
fn has_run_well(case: &Case) -> bool {
    case.news.bursts > 0
        && !case.counts_earlier_pods()
        && (case.failed_starts().any(|crash| crash.follows_a_good_run(case.rules))
            || case.current_pods().any(|pod| detect::has_run_long(pod, case.rules, case.now)))
}
