//! Which decisions may rest on facts that come from watches. All others need live reads.

use super::{
    Effect, Facts, Needs, Outcome, Transition, decide, needs::has_open_incident, revisions_to_try, settle,
    transition::Hold,
};
use crate::api::{BreakerStatus, ConditionType, CrashLoopBreaker, State};

/// Whether the decision changes nothing, or only keeps count of a loop that is already known. It stops
/// and starts nothing, and tells nobody anything.
pub fn is_routine(breaker: &CrashLoopBreaker, facts: &Facts) -> bool {
    let Some(before) = breaker.status.as_ref().filter(|_| has_what_it_needs(breaker, facts)) else {
        return false;
    };
    let mut decision = decide(breaker, facts);
    if decision.effects != [Effect::StandIn { wanted: before.response.is_some() }] {
        return false;
    }
    let as_it_is = before.response.clone().map_or(Outcome::Done, Outcome::Answering);
    settle(&mut decision, &[as_it_is], breaker, facts);
    let after = &decision.status;
    // No watch shows how many replicas an earlier revision wants, or that a quota is gone.
    let is_a_known_hold = |transition: &Transition| matches!(transition, Transition::Hold { why, .. } if !matches!(why, Hold::EarlierRevision { .. }) && facts.risk.is_none());
    decision.events.is_empty()
        && (after == before
            || (decision.transition.iter().all(is_a_known_hold) && only_counts(before, after)))
}

fn has_what_it_needs(breaker: &CrashLoopBreaker, facts: &Facts) -> bool {
    let (Some(workload), Some(members)) = (&facts.workload, &facts.members) else { return false };
    let needs = Needs::of(breaker, workload, &facts.crashes);
    let is_probing = breaker.status.as_ref().is_some_and(|status| status.state == State::HalfOpen);
    // A closed breaker uses its surroundings and its right only to trip, which is not routine.
    needs.members
        && !is_probing
        && (facts.has_mask || !needs.mask_beside(facts.has_scaled_object))
        && breaker.status.iter().all(|status| revisions_to_try(status, members).is_empty())
        && (facts.config_hash.is_some() || !breaker.status.as_ref().is_some_and(has_open_incident))
        && Needs::pod_to_explain(breaker, members, facts.now).is_none()
}

fn only_counts(before: &BreakerStatus, after: &BreakerStatus) -> bool {
    let counted = BreakerStatus {
        bursts: after.bursts.clone(),
        burst_count: after.burst_count.clone(),
        last_crash: after.last_crash.clone(),
        served_at: after.served_at,
        spared_by: after.spared_by.clone(),
        grounds: after.grounds.clone(),
        message: after.message.clone(),
        conditions: after.conditions.clone(),
        ..before.clone()
    };
    let health = |status: &BreakerStatus| status.truth(ConditionType::Healthy);
    before.state == State::Closed && health(before) == health(after) && counted == *after
}
