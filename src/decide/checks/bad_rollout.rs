//! A new revision that never worked, where the breaker would otherwise hold or trip.

use super::{Evidence, Timers, Transition, trip};
use crate::{
    api::{LastCrash, Reason},
    detect::Blockage,
};

pub fn stop(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let crash: Option<LastCrash> = trip::deciding_crash(evidence).map(|crash| crash.report.clone());
    let has_failed = crash.is_some() || evidence.status.reason == Reason::NeverStarts;
    if !has_failed || !evidence.rules.bad_rollout.may_contain() || !is_bad(evidence) {
        return None;
    }
    (evidence.facts.has_mask && evidence.earlier_revision_serves()).then_some(Transition::Contain(crash))
}

/// Nothing speaks for the revision, and nobody else is at work on it.
fn is_bad(evidence: &Evidence) -> bool {
    let may_yet_serve = |pod| evidence.is_starting(pod) && Blockage::of(pod).is_none();
    evidence.enforces()
        && !evidence.status.was_healthy
        && !evidence.workload.is_paused
        && evidence.status.held_until.is_none_or(|until| until <= evidence.now)
        && !evidence.current_revision_serves()
        && !evidence.current_pods().any(may_yet_serve)
}
