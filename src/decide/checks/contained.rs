//! Keeping a bad revision stopped while the earlier ones serve.

use std::time::Duration;

use super::{Evidence, Phase, Timers, Transition, open, outage, pods::MASK_DELAY, trip};
use crate::{
    api::Containment,
    decide::transition::{ProbeCause, Reprieve},
    model::{Pod, PodVersion, Progress},
};

/// So that a mask which does not hold costs a few pods, not a storm of them.
const BETWEEN_REMOVALS: Duration = Duration::from_secs(10);
/// A revision whose pods never start is put on the mask's list only as it is contained.
const MASK_DELAY_IF_UNLISTED: Duration = Duration::from_secs(4);
const MOST_REMOVALS: i32 = 4;
const BLIP: Duration = Duration::from_secs(10);

fn while_open<'a>(evidence: &Evidence<'a>) -> Option<&'a Containment> {
    evidence.status.containment.as_ref().filter(|_| evidence.phase() == Phase::Open)
}

pub fn follow_earlier_pods(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let known = evidence.status.containment.as_ref()?.unserved_since;
    let since = (!evidence.earlier_revision_serves()).then(|| known.unwrap_or(evidence.now));
    (since != known).then_some(Transition::NoteUnserved(since))
}

/// At zero the earlier revision is lost for good, so its pods get as long as any trip takes.
pub fn end_if_nothing_serves(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let since = while_open(evidence)?.unserved_since?;
    // Nothing is scaled for pods that cannot start, and the kubelet starts them the moment the cause is gone.
    if evidence.status.cannot_start.is_some() {
        return timers.due_or_set(since + BLIP).then_some(Transition::GiveBack(Reprieve::NothingServes));
    }
    // No event marks the end of these two holds.
    timers.set(since + evidence.facts.outage.hold_for);
    if let Progress::Failed { at } = evidence.workload.progress {
        timers.set(at + trip::TIME_TO_NOTICE);
    }
    if evidence.workload.is_parked() || trip::must_keep_replicas(evidence) || outage::holds(evidence, since) {
        return None;
    }
    let has_earlier_pods =
        evidence.pods().any(|pod| !pod.is_leaving() && !evidence.is_current(&pod.revision));
    let has_crashed =
        evidence.facts.crashes.iter().any(|crash| crash.live && crash.is_burst(&evidence.rules.trip));
    if has_earlier_pods && !(has_crashed && evidence.now.since(since) >= evidence.rules.trip.takes()) {
        return None;
    }
    let may_trip = evidence.unstoppable().is_none();
    Some(match evidence.status.last_crash.clone().filter(|_| may_trip) {
        Some(crash) => {
            Transition::Trip { crash, strictly: evidence.serving_unless_strict().next().is_some() }
        }
        None => Transition::GiveBack(Reprieve::NothingServes),
    })
}

pub fn try_again(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    while_open(evidence)?;
    if evidence.current_revision_serves() {
        return Some(Transition::Probe(ProbeCause::FoundServing));
    }
    open::probe_cause(evidence, timers).map(Transition::Probe)
}

pub fn remove_pods(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let containment = while_open(evidence)?;
    let pods: Vec<PodVersion> = evidence.current_pods().map(Pod::version).collect();
    let delay = if evidence.status.cannot_start.is_some() { MASK_DELAY_IF_UNLISTED } else { MASK_DELAY };
    let due_at = containment.removed_at.map_or(evidence.since() + delay, |last| last + BETWEEN_REMOVALS);
    if pods.is_empty() {
        (!containment.is_complete).then_some(Transition::NoteContained)
    } else if containment.removals >= MOST_REMOVALS {
        Some(Transition::GiveBack(Reprieve::MaskFails))
    } else {
        timers.due_or_set(due_at).then_some(Transition::RemovePods(pods))
    }
}
