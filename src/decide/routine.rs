//! Which decisions may rest on facts that come from watches. All others need live reads.

use super::{Effect, Facts, Needs, Outcome, Transition, decide, settle, transition::Hold};
use crate::api::{BreakerStatus, CrashLoopBreaker, State};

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
    decision.events.is_empty()
        && (after == before || (decision.transitions.iter().all(only_counts) && says_the_same(before, after)))
}

fn has_what_it_needs(breaker: &CrashLoopBreaker, facts: &Facts) -> bool {
    let (Some(workload), Some(members)) = (&facts.workload, &facts.members) else { return false };
    let needs = Needs::of(breaker, workload, &facts.crashes);
    let is_probing = breaker.status.as_ref().is_some_and(|status| status.state == State::HalfOpen);
    // A closed breaker uses its surroundings and its right only to trip, which is not routine.
    needs.members
        && !is_probing
        && (facts.has_mask || !needs.mask)
        && (facts.config_hash.is_some() || !breaker.is_tripped())
        && Needs::pod_to_explain(breaker, members, facts.now).is_none()
}

fn only_counts(transition: &Transition) -> bool {
    match transition {
        // No watch shows how many replicas an earlier revision wants.
        Transition::Hold { why, .. } => !matches!(why, Hold::EarlierRevision { .. }),
        Transition::Count { .. }
        | Transition::Expire(_)
        | Transition::NoteServing
        | Transition::Follow { .. } => true,
        _ => false,
    }
}

fn says_the_same(before: &BreakerStatus, after: &BreakerStatus) -> bool {
    (before.state, after.state) == (State::Closed, State::Closed)
        && before.reason == after.reason
        && (&before.rollout, &before.revision) == (&after.rollout, &after.revision)
        && (&before.told, &before.notifications) == (&after.told, &after.notifications)
}
