//! Which decisions may rest on lists from the API server's cache. All others need live reads.

use super::{Decision, Effect, Facts, Outcome, Transition, settle};
use crate::api::{BreakerStatus, ConditionType, CrashLoopBreaker, State};

impl Decision {
    /// Whether it changes nothing, or only keeps count of a loop that is already known. It stops and starts nothing,
    /// and tells nobody anything.
    pub fn is_routine(&self, breaker: &CrashLoopBreaker, facts: &Facts) -> bool {
        let Some(before) = &breaker.status else { return false };
        let keeps_stand_in = Effect::StandIn { wanted: before.response.is_some() };
        if before.state == State::HalfOpen || !facts.refusals.is_empty() || self.effects != [keeps_stand_in] {
            return false;
        }
        let mut settled = self.clone();
        let as_it_is = before.response.clone().map_or(Outcome::Done, Outcome::Answering);
        settle(&mut settled, &[as_it_is], breaker, facts);
        let only_holds = matches!(self.transition, None | Some(Transition::Hold { .. }));
        settled.events.is_empty()
            && (settled.status == *before || (only_holds && only_counts(before, &settled.status)))
    }
}

fn only_counts(before: &BreakerStatus, after: &BreakerStatus) -> bool {
    let counted = BreakerStatus {
        bursts: after.bursts.clone(),
        burst_count: after.burst_count.clone(),
        last_crash: after.last_crash.clone(),
        served_at: after.served_at,
        spared_by: after.spared_by.clone(),
        grounds: after.grounds.clone(),
        statement: after.statement.clone(),
        message: after.message.clone(),
        conditions: after.conditions.clone(),
        ..before.clone()
    };
    let health = |status: &BreakerStatus| status.truth(ConditionType::Healthy);
    before.state == State::Closed && health(before) == health(after) && counted == *after
}
