//! The trip.

use super::holds;
use crate::{
    api::Reason,
    decide::{Transition, case::Case, transition::Hold},
    detect::Crash,
};

pub fn trip_or_hold(case: &Case) -> Option<Transition> {
    let crash = deciding_crash(case)?.report.clone();
    match holds::first_that_applies(case) {
        // The status is written at a burst or a change, not at each crash.
        Some(why) => {
            (!holds::is_stated(case, &why) || case.news.bursts > 0).then_some(Transition::Hold { why, crash })
        }
        None => (!case.facts.lacks_right).then_some(Transition::Trip(crash)),
    }
}

/// A pod can stop serving long before the next crash.
pub fn restate_hold(case: &Case) -> Option<Transition> {
    let crash = case.status.last_crash.as_ref().filter(|_| case.status.reason == Reason::StillServing)?;
    let why = holds::serves_or_served(case).unwrap_or(Hold::NextCrash);
    (!holds::is_stated(case, &why)).then(|| Transition::Hold { why, crash: crash.clone() })
}

/// The crash at which the breaker has to trip or hold.
pub fn deciding_crash<'a>(case: &Case<'a>) -> Option<&'a Crash> {
    let (status, threshold) = (&case.status, case.rules.trip.burst_threshold);
    // Bursts from before a recovery count, but the one that starts a spell of failure never trips: at that
    // moment nobody can tell an outage from a loop. A threshold of 1 asks for just that, and gets it.
    let has_repeated = *status.bursts.last()? > status.failing_since? || threshold == 1;
    bursting_crash(case).filter(|_| status.bursts.len() >= threshold && has_repeated)
}

/// The latest crash after a burst, if the breaker is free to act on it.
pub fn bursting_crash<'a>(case: &Case<'a>) -> Option<&'a Crash> {
    let status = &case.status;
    let is_busy =
        case.awaits_restart() || status.reason == Reason::Snoozed || status.pending_rollback().is_some();
    case.confirmed_crash().filter(|_| !status.bursts.is_empty() && !is_busy && !case.workload.is_turned_off())
}
