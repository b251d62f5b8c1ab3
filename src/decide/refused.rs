//! What the API server refuses, as the Ready condition records it.

use crate::{
    api::{BreakerStatus, ConditionType, Time, Truth},
    model::Refusal,
};

const FORBIDDEN: &str = "Forbidden";
const REFUSED: &str = "Refused";

pub fn set_refused(status: &mut BreakerStatus, refusal: &Refusal, now: Time) {
    let reason = if refusal.code == 403 { FORBIDDEN } else { REFUSED };
    status.set_condition(ConditionType::Ready, Truth::False, reason, &refusal.text, now);
}

/// The API server's words, while it refuses something.
pub fn refusal(status: &BreakerStatus) -> Option<&str> {
    let ready = status.condition(ConditionType::Ready)?;
    [FORBIDDEN, REFUSED].contains(&ready.reason.as_str()).then_some(&ready.message)
}

pub fn is_refused(status: &BreakerStatus) -> bool {
    refusal(status).is_some()
}

pub fn refused_in_this_state_since(status: &BreakerStatus) -> Option<Time> {
    let ready = status.condition(ConditionType::Ready).filter(|_| is_refused(status))?;
    Some(ready.last_transition_time.max(status.since?))
}
