//! Which revision is guarded, and whether it still is.

use super::{Evidence, Timers, Transition};
use crate::{
    api::{BreakerStatus, Reason, Rollout},
    model::Workload,
};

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

/// The digest of the template that runs, which for a paused workload need not be the one in its spec.
fn running_template(evidence: &Evidence) -> String {
    let Some(paused_at) = evidence.current_revision().filter(|_| evidence.workload.is_paused) else {
        return evidence.workload.template.hash.clone();
    };
    match &evidence.status.rollout {
        // The revision may spell the same template another way, and pausing is no deploy.
        Some(known) if evidence.is_current(&paused_at.id) => known.template_hash.clone(),
        _ => paused_at.template_hash.clone(),
    }
}

pub fn begin(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    (evidence.status.since.is_none() || evidence.status.reason.is_obstacle()).then_some(Transition::Watch)
}

pub fn notice_deploy(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let known = evidence.status.rollout.as_ref()?;
    // The revisions are read after the workload, and may show a deploy that it does not.
    let revisions_show_it = evidence.current_revision().is_some_and(|revision| {
        is_later_revision(evidence.status, revision.number)
            || known.template_hash != running_template(evidence)
    });
    (is_deploy(evidence.status, evidence.workload) || revisions_show_it).then_some(Transition::Deploy)
}

pub fn follow(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let running = evidence.current_revision();
    let is_deployed = evidence.so_far.iter().any(|transition| matches!(transition, Transition::Deploy));
    (running.is_some() || is_deployed || evidence.status.rollout.is_none()).then(|| Transition::Follow {
        // A manifest exported from elsewhere can carry a higher number, which must count only once.
        number: running.and_then(|revision| revision.number.max(evidence.workload.revision)),
        rollout: Rollout::new(
            evidence.workload.kind,
            &evidence.workload.metadata.uid,
            running_template(evidence),
            running.map(|revision| revision.id.clone()),
        ),
    })
}

pub fn stop_enforcing(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    (!evidence.enforces() && evidence.status.is_tripped()).then_some(Transition::StandDown(Reason::Released))
}
