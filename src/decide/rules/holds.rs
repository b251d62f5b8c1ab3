//! Why a workload with enough bursts is left running.

use crate::{
    decide::{case::Case, timers::NOTICEABLE, transition::Hold},
    model::{Progress, Revision},
};

/// The first that applies is the one that the status names.
pub fn first_that_applies(case: &Case) -> Option<Hold> {
    let blocks_fix =
        case.pod_for_owner_to_delete().map(|pod| Hold::BlocksFix { pod: pod.metadata.name.clone() });
    let outage = case.status.held_until.filter(|until| *until > case.now).map(|until| Hold::Outage { until });
    // Refusing the next run takes nothing down.
    let of_replicas = || still_serves(case).or_else(|| served_lately(case)).or_else(|| rolling_out(case));
    blocks_fix
        .or_else(|| if case.is_scheduled() { None } else { of_replicas() })
        .or(outage)
        .or(case.unstoppable().map(Hold::Unstoppable))
        .or(case.end_of_grace().map(|until| Hold::Grace { until }))
        .or((!case.enforces()).then_some(Hold::NotEnforcing))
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
    let is_same_template =
        case.current_revision().is_some_and(|current| current.lineage() == earlier.lineage());
    earlier.capacity > 0 && (!loops() || (case.has_worked(earlier) && !is_same_template))
}

fn served_lately(case: &Case) -> Option<Hold> {
    let at = case.status.served_at?;
    (*case.status.bursts.first()? <= at).then_some(Hold::ServedLately { at })
}

pub fn rolling_out(case: &Case) -> Option<Hold> {
    let is_awaited = match case.workload.progress {
        Progress::Settled => false,
        Progress::Underway => true,
        Progress::Failed { at } => !case.is_due(at + NOTICEABLE),
    };
    let is_upgrade = case.earlier_revisions().next().is_some();
    (is_awaited && is_upgrade && !case.rules.trip.strict).then_some(Hold::RollingOut)
}
