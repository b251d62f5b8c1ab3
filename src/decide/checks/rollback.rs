//! Going back to the last good revision, once for each bad one.

use std::time::Duration;

use super::{Evidence, Timers, Transition, bad_rollout, trip::TIME_TO_NOTICE};
use crate::{
    api::{BadRollout, Rollback, Time},
    detect::Blockage,
    model::{Progress, Revision},
};

/// How long a rollback waits at most for the rollout to show as failed.
const LONGEST_NOTICE: Duration = Duration::from_secs(20);
const BETWEEN_ATTEMPTS: Duration = Duration::from_secs(3);
const MOST_ATTEMPTS: usize = 8;
/// Nothing else is done about the loop while a rollback is pending.
const LONGEST_PENDING: Duration = Duration::from_mins(2);
const REMEMBERED_FOR: Duration = Duration::from_hours(7 * 24);

fn is_allowed(evidence: &Evidence) -> bool {
    evidence.rules.bad_rollout == BadRollout::Rollback
        && evidence.workload.can_roll_back
        && evidence.facts.controls.rollback
}

/// For a revision that is bad.
pub fn destination<'a>(evidence: &Evidence<'a>) -> Option<&'a Revision> {
    let status = evidence.status;
    let good = status.earlier_good().filter(|_| is_allowed(evidence))?;
    let has_had_one = status
        .rollback
        .as_ref()
        .is_some_and(|earlier| earlier.bad_templates.contains(&evidence.workload.template.hash));
    // A rollout that completed, and failed only much later, may have served while nobody watched.
    let failing_since = status.cannot_start.as_ref().map(|pod| pod.since).or(status.failing_since)?;
    let came_at = evidence.current_revision()?.created_at?;
    let never_worked = evidence.workload.progress != Progress::Settled
        || failing_since <= came_at + evidence.rules.trip.min_uptime.get();
    let mut earlier = evidence.earlier_revisions();
    earlier.find(|revision| revision.id == good.id).filter(|_| never_worked && !has_had_one)
}

/// The answer to the write was lost. It must not be taken for the owner's deploy.
pub fn notice_done(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let rollback = evidence.status.pending_rollback().filter(|rollback| !rollback.attempts.is_empty())?;
    (evidence.workload.template.hash == rollback.to_template_hash).then_some(Transition::FinishRollback)
}

pub fn advance(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let rollback = evidence.status.pending_rollback()?;
    if !is_allowed(evidence)
        || !evidence.enforces()
        || evidence.status.was_healthy
        || evidence.current_pods().any(|pod| pod.is_ready() && !evidence.is_looping(pod))
        || timers.due_or_set(rollback.planned_at + LONGEST_PENDING)
    {
        return Some(Transition::CancelRollback);
    }
    let is_bad = bad_rollout::is_bad(evidence) && still_fails(evidence);
    if !timers.due_or_set(due_at(evidence, rollback)) {
        let looks_alive = rollback.attempts.is_empty() && evidence.workload.progress == Progress::Underway;
        return (is_bad && looks_alive).then_some(Transition::FailRollout);
    }
    if rollback.attempts.len() >= MOST_ATTEMPTS {
        return Some(Transition::CancelRollback);
    }
    timers.set(evidence.now + BETWEEN_ATTEMPTS);
    is_bad.then_some(Transition::AttemptRollback)
}

/// Whoever waits for the rollout gets the time to see it fail.
fn due_at(evidence: &Evidence, rollback: &Rollback) -> Time {
    let latest = rollback.planned_at + LONGEST_NOTICE;
    match (rollback.attempts.last(), evidence.workload.progress) {
        (Some(last), _) => *last + BETWEEN_ATTEMPTS,
        (None, Progress::Settled) => rollback.planned_at,
        (None, Progress::Failed { at }) => latest.min(at + TIME_TO_NOTICE),
        (None, Progress::Underway) => latest,
    }
}

fn still_fails(evidence: &Evidence) -> bool {
    evidence.has_looping_pod()
        || evidence.current_pods().any(|pod| Blockage::of(pod).is_some())
        || evidence.status.last_crash.as_ref().is_some_and(|crash| crash.pod_lost)
}

pub fn forget(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let rollback = evidence.status.rollback.as_ref()?;
    let has_work_left = rollback.is_pending || rollback.is_untold || rollback.owns_fields;
    let is_outdated = evidence.status.was_healthy && !evidence.is_current(&rollback.to_id);
    let is_over = is_outdated
        || rollback.bad_templates.is_empty()
        || timers.due_or_set(rollback.planned_at + REMEMBERED_FOR);
    (is_over && !has_work_left).then_some(Transition::ForgetRollback)
}
