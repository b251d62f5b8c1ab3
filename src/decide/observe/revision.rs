//! Which revision is guarded: deploys, and what became of a rollback.

use std::time::Duration;

use crate::{
    api::{BreakerStatus, ConditionType, LastGood, Reason, Rollout, Truth},
    decide::{case::Case, conditions::Health, refused, words},
    model::{EventReason, Workload},
};

const MOST_ROLLBACK_ATTEMPTS: usize = 8;
/// Nothing else is done about the loop while a rollback is pending.
const LONGEST_PENDING_ROLLBACK: Duration = Duration::from_mins(2);
const ROLLBACK_IS_KEPT_FOR: Duration = Duration::from_hours(7 * 24);

/// The template is compared because the revision's number lags the owner's write. The number catches a
/// deploy and its undo that both happened unseen.
pub fn is_deploy(status: &BreakerStatus, workload: &Workload) -> bool {
    let Some(rollout) = &status.rollout else { return false };
    rollout.workload_uid != workload.metadata.uid
        || (!workload.is_paused && rollout.template_hash != workload.template.hash)
        || is_later_revision(status, workload.revision)
}

fn is_later_revision(status: &BreakerStatus, number: Option<u64>) -> bool {
    number.zip(status.revision_number()).is_some_and(|(number, known)| number > known)
}

pub fn note(case: &mut Case) {
    let workload = case.workload;
    if case.status.since.is_none() || case.status.reason.is_obstacle() {
        case.watch();
    }
    // The rollback was written but its answer was lost. The changed template must not be mistaken for the owner's
    // deploy.
    let attempted = case.status.pending_rollback().filter(|rollback| !rollback.attempts.is_empty());
    let is_aborted = workload.update.as_ref().is_some_and(|update| update.is_aborted);
    if attempted.is_some_and(|rollback| is_aborted || rollback.to_template_hash == workload.template.hash) {
        case.finish_rollback();
    }
    let running = case.current_revision();
    // The revisions are read after the workload, and may show a deploy that it does not.
    let revisions_show_it = running.zip(case.status.rollout.as_ref()).is_some_and(|(running, known)| {
        is_later_revision(&case.status, running.number) || known.template_hash != running_template(case)
    });
    let is_deployed = is_deploy(&case.status, workload) || revisions_show_it;
    if is_deployed {
        note_deploy(case);
    }
    if running.is_some() || is_deployed || case.status.rollout.is_none() {
        // A manifest exported from elsewhere can carry a higher number, which must count only once.
        let number = running.and_then(|revision| revision.number.max(workload.revision));
        let id = running.map(|revision| revision.id.clone());
        case.status.rollout =
            Some(Rollout::new(workload.kind, &workload.metadata.uid, running_template(case), id));
        case.status.revision = number.map(|number| number.to_string());
    }
}

/// The digest of the template that runs, which for a paused workload need not be the one in its spec.
fn running_template(case: &Case) -> String {
    let Some(paused_at) = case.current_revision().filter(|_| case.workload.is_paused) else {
        return case.workload.template.hash.clone();
    };
    match &case.status.rollout {
        // The revision may spell the same template another way, and pausing is no deploy.
        Some(known) if case.is_current(&paused_at.id) => known.template_hash.clone(),
        _ => paused_at.template_hash.clone(),
    }
}

fn note_deploy(case: &mut Case) {
    // A revision that was failing when it was replaced is nothing to go back to.
    if case.status.earlier_good().is_none() {
        let is_failing = case.status.truth(ConditionType::Healthy) == Truth::False;
        let good = case.status.last_good.take().filter(|_| !is_failing);
        case.status.last_good = good.map(|good| LastGood { served_until: case.now, ..good });
    }
    let config = case
        .status
        .diagnosis
        .as_ref()
        .filter(|diagnosis| diagnosis.undo_is_useless)
        .and_then(|diagnosis| diagnosis.config.as_ref());
    let message = config.map_or(words::DEPLOYED.into(), |config| words::deployed_over(config));
    case.status.suspect_since = config.and(case.status.failing_since);
    case.close(Reason::Deployed, message);
    case.status.containment = None;
    case.status.deployed_at = Some(case.now);
    case.status.last_crash = None;
    case.status.was_healthy = false;
    case.set_health(Health::Unknown);
}

/// Gives a pending rollback up if it is no longer wanted or does not go through, and forgets an old one.
pub fn note_end_of_rollback(case: &mut Case) {
    let Some(mut rollback) = case.status.rollback.take() else { return };
    let is_unwanted = || {
        !case.may_roll_back()
            || case.status.was_healthy
            || case.current_pods().any(|pod| pod.is_ready() && !case.is_looping(pod))
            || case.is_due(rollback.planned_at + LONGEST_PENDING_ROLLBACK)
            || rollback.attempts.len() >= MOST_ROLLBACK_ATTEMPTS
    };
    if rollback.is_pending && is_unwanted() {
        rollback.is_pending = false;
        if !rollback.attempts.is_empty() {
            let message = words::rollback_failed(&rollback, refused::refusal(&case.status));
            case.warn(EventReason::RollbackFailed, message);
        }
    }
    let has_work_left = rollback.is_pending || rollback.is_untold || rollback.owns_fields;
    let is_over = (case.status.was_healthy && !case.is_current(&rollback.to_id))
        || rollback.bad_templates.is_empty()
        || case.is_due(rollback.planned_at + ROLLBACK_IS_KEPT_FOR);
    case.status.rollback = (has_work_left || !is_over).then_some(rollback);
}
