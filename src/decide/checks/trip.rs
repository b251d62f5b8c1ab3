//! The trip, the holds that come before it, and whether it still stands.

use std::{collections::BTreeSet, time::Duration};

use super::{Evidence, Phase, Timers, Transition};
use crate::{
    api::LastCrash,
    decide::{
        serving::How,
        transition::{Hold, Reprieve},
    },
    detect::{self, Crash, Run},
    model::{Pod, Progress, Unstoppable},
};

/// Long enough for a tool that polls to see a failed rollout.
pub const TIME_TO_NOTICE: Duration = Duration::from_secs(10);

/// What serves beside a loop gets a whole run of bursts of its own, or one blip would trip it.
pub fn note_serving(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let status = evidence.status;
    let latest_burst = *status.bursts.last()?;
    if status.served_at.is_some_and(|at| at >= latest_burst) || confirmed_crash(evidence).is_none() {
        return None;
    }
    // Being Ready for a moment shows nothing: a container with no probe is, between its crashes.
    let has_worked = evidence.serving().any(|serving| !matches!(serving.how, How::Ready));
    let is_healthy = |pod: &Pod| evidence.healthy_from(pod).is_some_and(|from| from <= evidence.now);
    (has_worked || evidence.pods().any(is_healthy)).then_some(Transition::NoteServing)
}

pub fn trip_or_hold(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let status = evidence.status;
    let crash = deciding_crash(evidence).filter(|_| status.pending_rollback().is_none())?.report.clone();
    let holds = if evidence.is_scheduled() { HOLDS_OF_RUNS } else { HOLDS };
    match holds.iter().find_map(|hold| hold(evidence)) {
        // The status is written at a burst or a change, not at each crash.
        Some(hold) => (status.reason != hold.reason() || evidence.has_new_burst())
            .then(|| Transition::Hold { why: hold, crash, nodes: looping_nodes(evidence) }),
        None if evidence.facts.lacks_right => None,
        None => {
            let strictly = !evidence.is_scheduled() && evidence.serving_unless_strict().next().is_some();
            Some(Transition::Trip { crash, strictly })
        }
    }
}

/// The crash at which the breaker has to trip or hold.
pub fn deciding_crash<'a>(evidence: &Evidence<'a>) -> Option<&'a Crash> {
    let is_due = has_repeated(evidence)
        && matches!(evidence.phase(), Phase::Watching | Phase::Held)
        && !evidence.workload.is_parked();
    confirmed_crash(evidence).filter(|_| is_due)
}

/// Whether the workload as a whole has to keep its replicas, whatever its bursts.
pub fn must_keep_replicas(evidence: &Evidence) -> bool {
    [serving, starting, earlier_revision, rolling_out].iter().any(|hold| hold(evidence).is_some())
}

fn looping_nodes(evidence: &Evidence) -> Vec<String> {
    let is_per_node = evidence.unstoppable() == Some(Unstoppable::PerNode);
    let pods = evidence.current_pods().filter(|pod| is_per_node && evidence.is_looping(pod));
    let nodes: BTreeSet<String> = pods.filter_map(|pod| pod.spec.node_name.clone()).collect();
    nodes.into_iter().collect()
}

/// Bursts from before a recovery count, but the one that starts a spell of failure never trips: at that
/// moment nobody can tell an outage from a loop. A threshold of 1 asks for just that, and gets it.
fn has_repeated(evidence: &Evidence) -> bool {
    let (bursts, threshold) = (&evidence.status.bursts, evidence.rules.trip.burst_threshold);
    let Some((latest, failing_since)) = bursts.last().zip(evidence.status.failing_since) else {
        return false;
    };
    bursts.len() >= threshold && (threshold == 1 || *latest > failing_since)
}

/// The latest crash that was seen as it happened, of a pod that is gone for good or that a live read still
/// shows looping.
fn confirmed_crash<'a>(evidence: &Evidence<'a>) -> Option<&'a Crash> {
    let still_loops =
        |uid: &str| evidence.current_pods().any(|pod| pod.metadata.uid == uid && evidence.is_looping(pod));
    evidence
        .failed_starts()
        .filter(|crash| crash.live && (crash.is_of_whole_pod() || still_loops(&crash.pod_uid)))
        .last()
}

/// The first that applies is the one that the status names.
const HOLDS: &[fn(&Evidence) -> Option<Hold>] = &[
    blocks_fix,
    serving,
    starting,
    earlier_revision,
    served_lately,
    rolling_out,
    outage,
    unstoppable,
    not_enforcing,
];

/// Refusing the next run takes nothing down.
const HOLDS_OF_RUNS: &[fn(&Evidence) -> Option<Hold>] = &[outage, unstoppable, not_enforcing];

fn blocks_fix(evidence: &Evidence) -> Option<Hold> {
    Some(Hold::BlocksFix { pod: evidence.pod_for_owner_to_delete()?.metadata.name.clone() })
}

fn serving(evidence: &Evidence) -> Option<Hold> {
    evidence.serving().next().map(Hold::Serving)
}

fn starting(evidence: &Evidence) -> Option<Hold> {
    let pod = evidence.pods().find(|pod| evidence.is_starting(pod))?;
    Some(Hold::Starting { pod: pod.metadata.name.clone() })
}

fn earlier_revision(evidence: &Evidence) -> Option<Hold> {
    let loops = |id: &str| evidence.pods().any(|pod| pod.revision == id && evidence.is_looping(pod));
    let earlier =
        evidence.earlier_revisions().find(|revision| revision.capacity > 0 && !loops(&revision.id))?;
    Some(Hold::EarlierRevision { title: earlier.title.clone() })
}

fn served_lately(evidence: &Evidence) -> Option<Hold> {
    let at = evidence.status.served_at?;
    (*evidence.status.bursts.first()? <= at).then_some(Hold::ServedLately { at })
}

fn rolling_out(evidence: &Evidence) -> Option<Hold> {
    let is_awaited = match evidence.workload.progress {
        Progress::Settled => false,
        Progress::Underway => true,
        Progress::Failed { at } => evidence.now < at + TIME_TO_NOTICE,
    };
    let is_upgrade = evidence.earlier_revisions().next().is_some();
    (is_awaited && is_upgrade && !evidence.rules.trip.strict).then_some(Hold::RollingOut)
}

fn outage(evidence: &Evidence) -> Option<Hold> {
    evidence.status.held_until.filter(|until| *until > evidence.now).map(|until| Hold::Outage { until })
}

fn unstoppable(evidence: &Evidence) -> Option<Hold> {
    evidence.unstoppable().map(Hold::Unstoppable)
}

fn not_enforcing(evidence: &Evidence) -> Option<Hold> {
    (!evidence.enforces()).then_some(Hold::NotEnforcing)
}

/// The scale-down after a failed probe would do the harm that the hold is there to prevent.
pub fn let_go_if_unstoppable(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let cause = evidence
        .unstoppable()
        .filter(|_| evidence.status.is_tripped() && evidence.status.containment.is_none())?;
    Some(Transition::GiveBack(Reprieve::Unstoppable(cause)))
}

/// Gives a tripped workload back if it would not have tripped under the spec as it is now.
pub fn review(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let (status, trip) = (evidence.status, &evidence.rules.trip);
    let is_spec_new = status.observed_generation != evidence.breaker.metadata.generation;
    let tripped_at = status.tripped_at.filter(|_| status.is_tripped() && is_spec_new)?;
    let bursts = status.bursts.iter().filter(|burst| tripped_at.since(**burst) < evidence.window());
    let is_allowed = status.containment.is_none() || evidence.rules.bad_rollout.may_contain();
    let still_counts = is_allowed
        && (status.cannot_start.is_some() || bursts.count() >= trip.burst_threshold)
        && status
            .last_crash
            .as_ref()
            .is_none_or(|crash| detect::is_failed_start(crash, trip) && !is_work(evidence, crash))
        && (trip.strict || !status.tripped_strictly);
    (!still_counts).then_some(Transition::GiveBack(Reprieve::SpecChanged))
}

fn is_work(evidence: &Evidence, crash: &LastCrash) -> bool {
    let is_main = crash.container == evidence.workload.template.main_container;
    is_main && !evidence.rules.trip.strict && Run::reported(crash).work(evidence.rules).is_some()
}
