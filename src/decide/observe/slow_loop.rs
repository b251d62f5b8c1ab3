//! A container that keeps dying after long runs. It is told once, and never stopped.

use crate::{
    api::Reason,
    decide::{case::Case, words},
};

pub fn note(case: &mut Case) {
    let status = &case.status;
    let is_held = status.reason == Reason::SlowLoop;
    let is_free = status.failing_since.is_none()
        && (is_held || !status.reason.is_hold())
        && status.snoozed_until(case.now).is_none()
        && !case.awaits_restart();
    let mut crashes =
        case.facts.crashes.iter().filter(|crash| crash.live && case.is_current(&crash.revision));
    if let Some(crash) = crashes.rfind(|crash| is_free && crash.is_of_slow_loop(&case.rules.trip)) {
        case.record_crash(&crash.report);
        case.status.was_healthy = true;
        case.hold(Reason::SlowLoop, words::slow_loop(&crash.report, case.rules));
    } else if is_held
        && status.last_crash.as_ref().is_none_or(|crash| case.is_due(crash.time + case.window()))
    {
        case.resume();
    }
}
