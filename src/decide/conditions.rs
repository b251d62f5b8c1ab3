//! The status's conditions, and its other fields that only sum up the rest.

use super::words;
use crate::api::{BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, LastCrash, Time, Truth};
use crate::model::Refusal;

const FORBIDDEN: &str = "Forbidden";
const REFUSED: &str = "Refused";

#[derive(Clone, Copy)]
pub enum Health<'a> {
    Stable,
    Crashing(&'a LastCrash),
    Blocked(&'a CannotStart),
    Unknown,
}

pub fn set_health(status: &mut BreakerStatus, health: Health, now: Time) {
    let (truth, reason, message) = match health {
        Health::Stable => (Truth::True, "Stable", "A pod has stayed Ready.".into()),
        Health::Crashing(crash) => (Truth::False, "Crashing", words::crashed(crash)),
        Health::Blocked(pod) => (Truth::False, "CannotStart", format!("{pod}.")),
        Health::Unknown => {
            (Truth::Unknown, "NoEvidence", "No pod has been seen to stay Ready for long enough.".into())
        }
    };
    status.set_condition(ConditionType::Healthy, truth, reason, &message, now);
}

/// Sets the Ready condition, given what the API server refused in the latest attempt.
pub fn set_ready(status: &mut BreakerStatus, refusal: Option<&Refusal>, now: Time) {
    let (truth, reason, message) = match refusal {
        Some(Refusal { code: 403, text }) => (Truth::False, FORBIDDEN.into(), text.clone()),
        Some(Refusal { text, .. }) => (Truth::False, REFUSED.into(), text.clone()),
        None if status.reason.is_obstacle() => {
            (Truth::False, status.reason.to_string(), status.message.clone())
        }
        None => (Truth::True, "Guarding".into(), "The breaker can do its job.".into()),
    };
    status.set_condition(ConditionType::Ready, truth, &reason, &message, now);
}

pub fn is_refused(status: &BreakerStatus) -> bool {
    status
        .condition(ConditionType::Ready)
        .is_some_and(|ready| [FORBIDDEN, REFUSED].contains(&ready.reason.as_str()))
}

pub fn summarise(status: &mut BreakerStatus, breaker: &CrashLoopBreaker, now: Time) {
    if let Some(message) = words::open(status, breaker) {
        status.message = message;
    }
    let truth = if status.is_tripped() { Truth::True } else { Truth::False };
    let message = format!("The breaker is {}.", status.state);
    status.set_condition(ConditionType::Tripped, truth, &status.reason.to_string(), &message, now);
    if status.condition(ConditionType::Healthy).is_none() {
        set_health(status, Health::Unknown, now);
    }
    // Only an attempt that goes through can show that a refusal is over.
    if !is_refused(status) {
        set_ready(status, None, now);
    }
    status.burst_count = format!("{}/{}", status.bursts.len(), breaker.spec.rules.trip.burst_threshold);
    status.observed_generation = breaker.metadata.generation;
}
