//! Why a workload with enough bursts is left running.

use crate::{
    decide::{
        case::Case,
        serving::{How, Serving},
        timers::NOTICEABLE,
        transition::Hold,
    },
    model::{Progress, Revision},
};

/// The first that applies is the one that the status names.
pub fn first_that_applies(case: &Case) -> Option<Hold> {
    let blocks_fix = case
        .pod_for_owner_to_delete()
        .map(|pod| Hold::BlocksFix { pod: pod.metadata.name.clone(), loss: case.loss_with(pod) });
    let outage = case.status.held_until.filter(|until| *until > case.now).map(|until| Hold::Outage { until });
    // Stopping a CronJob only refuses its next Job, so no running pod needs protection.
    let of_replicas = || serves_or_served(case).or_else(|| rolling_out(case));
    blocks_fix
        .or_else(|| if case.is_scheduled() { None } else { of_replicas() })
        .or(outage)
        .or_else(|| only_reported(case))
        .or(case.end_of_grace().map(|until| Hold::Grace { until, is_assumed: is_work_assumed(case) }))
        .or((!case.enforces()).then_some(Hold::NotEnforcing))
}

/// Why it would not be stopped even if no pod served.
pub fn only_reported(case: &Case) -> Option<Hold> {
    case.obstacle_to_trip().map(Hold::Unstoppable).or_else(|| case.risk().map(Hold::Risk))
}

fn is_work_assumed(case: &Case) -> bool {
    !case.status.was_healthy
        && case.current_revision().is_none_or(|revision| !case.is_known_to_have_worked(revision))
}

pub fn serves_or_served(case: &Case) -> Option<Hold> {
    still_serves(case).or_else(|| served_lately(case))
}

/// Whether the status says so already.
pub fn is_stated(case: &Case, hold: &Hold) -> bool {
    let status = &case.status;
    // A container with no probe is Ready between its crashes, and that is not worth a write each time.
    let is_passing = matches!(hold, Hold::Serving(Serving { how: How::Ready, pod: name, .. })
        if case.pods().any(|pod| pod.metadata.name == *name && case.is_looping(pod)));
    let has_same_cause = status.spared_by.as_deref().is_none_or(|stated| Some(stated) == hold.spared_by());
    status.reason == hold.reason()
        && status.grace_until == hold.end_of_grace()
        && (has_same_cause || is_passing)
}

pub fn still_serves(case: &Case) -> Option<Hold> {
    if let Some(serving) = case.serving().next() {
        return Some(Hold::Serving(serving));
    }
    if let Some(pod) = case.pods().find(|pod| case.is_starting(pod)) {
        return Some(Hold::Starting { pod: pod.metadata.name.clone() });
    }
    let earlier = case.earlier_revisions().find(|revision| is_worth_keeping(case, revision))?;
    Some(Hold::EarlierRevision { title: earlier.title.clone() })
}

/// From zero only the current revision is started, so an earlier one that loops in an outage would be lost.
fn is_worth_keeping(case: &Case, earlier: &Revision) -> bool {
    let loops = || case.pods().any(|pod| pod.revision == earlier.id && case.is_looping(pod));
    let is_same_template = case.current_revision().is_some_and(|current| current.lineage == earlier.lineage);
    earlier.capacity > 0 && (!loops() || (case.has_worked(earlier) && !is_same_template))
}

fn served_lately(case: &Case) -> Option<Hold> {
    let at = case.status.served_at?;
    let bursts_to_go = case.status.bursts.iter().filter(|burst| **burst <= at).count();
    (bursts_to_go > 0).then_some(Hold::ServedLately { at, bursts_to_go })
}

pub fn rolling_out(case: &Case) -> Option<Hold> {
    let is_awaited = match case.workload.progress {
        Progress::Settled => false,
        Progress::Underway => true,
        Progress::Failed { at } => !case.is_due(at + NOTICEABLE),
    };
    let is_upgrade = case.earlier_revisions().next().is_some();
    (is_awaited && is_upgrade && !case.rules.trip.strict && !case.keeps_count()).then_some(Hold::RollingOut)
}
