//! Telling a pod that is down from one that is only slow.

use std::time::Duration;

use super::{
    Evidence, ProbeKind,
    checks::{failing_probe, is_miswired, probe_answer},
    placement::Placement,
};
use crate::{
    api::{CannotStart, Cause, Diagnosis, Stage},
    detect::{Blockage, USUAL_WAIT},
    model::ClusterEvent,
};

/// A new node, a large image or a slow replica beside others that serve can take this long. It is also a Deployment's
/// usual progress deadline.
pub const LONG_WAIT: Duration = Duration::from_mins(10);
/// The kubelet writes 25 Events of a pod at once, and then only one in 5 minutes.
const NEARLY_ALL_EVENTS: u32 = 20;

/// How long an ordinary start can look like this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    For(Duration),
    /// It waits for its turn, however long that takes.
    Queued,
}

/// What the workload's other pods are doing.
#[derive(Clone, Copy, Default)]
pub struct Circumstances {
    /// Some serve, and no rollout is past its deadline.
    pub serves: bool,
    /// One is ending, and will leave room.
    pub has_leaving_pod: bool,
    /// The present is only known from the newest timestamp.
    pub is_of_dump: bool,
}

pub fn patience(
    blockage: &Blockage,
    evidence: &Evidence,
    diagnosis: &Diagnosis,
    around: Circumstances,
) -> Patience {
    // Nothing shows since when such pods are missing, or that they should not be.
    if blockage.report.reason == CannotStart::NO_PODS && (blockage.may_be_queued || around.serves) {
        return Patience::For(Duration::MAX);
    }
    if blockage.may_be_queued && !Placement::of(evidence).outgrows_every_node() {
        return Patience::Queued;
    }
    let has_event = |reason: &str| evidence.events.iter().any(|event| event.reason == reason);
    let of_setup = ClusterEvent::latest_of_setup(&evidence.events);
    let is_claim_coming = evidence.claim.as_ref().is_some_and(|claim| claim.may_be_on_its_way());
    Patience::For(match blockage.report.stage() {
        _ if diagnosis.cause == Cause::NodeUnfit => USUAL_WAIT,
        Stage::Creation if blockage.is_unexplained() && around.has_leaving_pod => LONG_WAIT,
        Stage::Creation | Stage::Scheduling if blockage.is_unexplained() || around.has_leaving_pod => {
            USUAL_WAIT
        }
        Stage::Scheduling if has_event("TriggeredScaleUp") || has_event("Nominated") => LONG_WAIT,
        Stage::Scheduling if blockage.report.reason == CannotStart::PENDING => USUAL_WAIT,
        Stage::Scheduling if is_claim_coming && blockage.report.is_lack() => USUAL_WAIT,
        Stage::Creation | Stage::Scheduling => Duration::ZERO,
        _ if !blockage.may_be_usual()
            || of_setup.is_some_and(|event| event.is_of_sandbox() && !evidence.is_running) =>
        {
            Duration::ZERO
        }
        _ if !evidence.is_running && of_setup.is_some_and(|event| !event.is_setup_failure()) => LONG_WAIT,
        Stage::Setup => USUAL_WAIT,
        Stage::Readiness => for_readiness(blockage, evidence, diagnosis, around),
    })
}

fn for_readiness(
    blockage: &Blockage,
    evidence: &Evidence,
    diagnosis: &Diagnosis,
    around: Circumstances,
) -> Duration {
    let probe = failing_probe(evidence);
    let answer = probe.and_then(|probe| probe_answer(evidence, probe));
    let has_fault =
        diagnosis.cause != Cause::NotReady || probe.is_some_and(|probe| is_miswired(evidence, probe));
    // Its owner has said how long the start may take, and any answer of the startup probe can be part of that.
    let is_past_start = probe == Some(ProbeKind::Readiness) && answer.is_some();
    let is_answered_wrongly =
        is_past_start && answer.is_some_and(|event| event.message.contains("statuscode: 40"));
    // The time of the dump may then be minutes later than its newest timestamp.
    let has_clock_stopped =
        around.is_of_dump && answer.is_some_and(|event| event.count >= Some(NEARLY_ALL_EVENTS));
    let delay = evidence.spec.timing_of(ProbeKind::Readiness).initial_delay();
    let once_asked = blockage.usual_for.min(USUAL_WAIT + delay);
    if has_fault || is_answered_wrongly {
        let wait = if has_fault { USUAL_WAIT } else { once_asked };
        return if has_clock_stopped { Duration::ZERO } else { wait };
    }
    let alone = if is_past_start { once_asked } else { blockage.usual_for };
    if around.serves { alone.max(LONG_WAIT) } else { alone }
}
