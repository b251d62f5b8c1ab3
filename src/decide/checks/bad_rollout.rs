//! A new revision that never worked, where the breaker would otherwise hold or trip.

use super::{Evidence, Timers, Transition, outage, rollback, trip};
use crate::{
    api::{LastCrash, Reason},
    detect::Blockage,
};

pub fn stop(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let crash: Option<LastCrash> = trip::deciding_crash(evidence).map(|crash| crash.report.clone());
    let has_failed = crash.is_some() || evidence.status.reason == Reason::NeverStarts;
    let is_free = evidence.rules.bad_rollout.may_contain() && evidence.status.pending_rollback().is_none();
    if !has_failed || !is_free || !is_bad(evidence) {
        return None;
    }
    if let Some(to) = rollback::destination(evidence) {
        return Some(Transition::PlanRollback { to: to.clone(), crash });
    }
    (evidence.facts.has_mask && evidence.earlier_revision_serves()).then_some(Transition::Contain(crash))
}

/// Nothing speaks for the revision, and nobody else is at work on it.
pub fn is_bad(evidence: &Evidence) -> bool {
    let may_yet_serve = |pod| evidence.is_starting(pod) && Blockage::of(pod).is_none();
    evidence.enforces()
        && !evidence.status.was_healthy
        && !evidence.workload.is_paused
        && evidence.status.held_until.is_none_or(|until| until <= evidence.now)
        && evidence.status.cannot_start.as_ref().is_none_or(|pod| !outage::holds(evidence, pod.since))
        && !is_undo(evidence)
        && !evidence.current_revision_serves()
        && !evidence.current_pods().any(may_yet_serve)
}

/// The owner has gone back past the last good revision, to one whose health nobody remembers.
fn is_undo(evidence: &Evidence) -> bool {
    let good_id = evidence.status.earlier_good().map(|good| &good.id);
    let good = evidence.earlier_revisions().find(|revision| Some(&revision.id) == good_id);
    evidence.current_revision().zip(good).is_some_and(|(current, good)| current.created_at < good.created_at)
}
