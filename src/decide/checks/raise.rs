//! A count that someone raises while the breaker is tripped.
//!
//! At zero replicas Helm, `rollout status` and Argo CD all report success. So the count stands for a
//! while, with the mask refusing its pods, and whoever waits for them sees a failure.

use std::time::Duration;

use super::{Evidence, Phase, Timers, Transition};
use crate::{
    api::{BreakerStatus, Raise, Reason},
    decide::effects::is_scaling_down,
    model::Pod,
};

const STANDS_FOR: Duration = Duration::from_mins(15);

pub fn note(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let (status, replicas) = (evidence.status, evidence.workload.capacity);
    let is_own_count = match evidence.phase() {
        Phase::Open => is_scaling_down(status, evidence.workload),
        Phase::Launching => true,
        // An apply of the very count that the probe has shows only in its manager.
        _ => status.probe.as_ref().is_some_and(|probe| {
            probe.replicas == Some(replicas)
                && (probe.adopted || evidence.workload.capacity_manager.is_none())
        }),
    };
    let is_new =
        replicas > 0 && !is_own_count && status.raise().is_none_or(|known| known.replicas != replicas);
    is_new.then_some(Transition::NoteRaise(Raise { replicas, until: evidence.now + STANDS_FOR }))
}

/// The deploy may have mended something that the operator cannot see, such as a Secret.
pub fn earns_probe(evidence: &Evidence) -> bool {
    let rules = &evidence.rules.probe;
    let last = evidence.status.probe.as_ref().and_then(|probe| probe.raise_probed_at);
    rules.enabled
        && evidence.so_far.iter().any(|transition| matches!(transition, Transition::NoteRaise(_)))
        && !evidence.status.is_contested()
        && last.is_none_or(|last| evidence.now.since(last) >= rules.min_interval.get())
}

pub fn stands(evidence: &Evidence, timers: &mut Timers) -> bool {
    let mask_holds = evidence.pods().all(|pod| pod.is_leaving() || is_left_by_probe(evidence.status, pod));
    mask_holds && evidence.status.raise().is_some_and(|raise| !timers.due_or_set(raise.until))
}

/// Made before the mask came back, so it does not show that the mask fails.
pub fn is_left_by_probe(status: &BreakerStatus, pod: &Pod) -> bool {
    let is_older =
        pod.metadata.creation_timestamp.zip(status.since).is_some_and(|(created, since)| created <= since);
    status.reason == Reason::ProbeFailed && is_older
}
