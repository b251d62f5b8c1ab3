//! Which pods are deleted. Never one that serves.

use std::time::Duration;

use super::{Evidence, Phase, Timers, Transition, raise};
use crate::{
    detect::{self, Blockage},
    model::{Pod, PodVersion},
};

/// The API server sees a new status a moment late, and would let a replacement pod through.
pub const MASK_DELAY: Duration = Duration::from_secs(2);

/// A raised count keeps the pods of a failed probe, and some controllers do not scale past a broken pod.
pub fn remove_leftovers(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if evidence.phase() != Phase::Open {
        return None;
    }
    let pods: Vec<&Pod> = if evidence.workload.capacity == 0 {
        evidence.pods_in_the_way().collect()
    } else {
        let left = evidence.current_pods().filter(|pod| raise::is_left_by_probe(evidence.status, pod));
        left.filter(|_| evidence.status.raise().is_some() && timers.due_or_set(evidence.since() + MASK_DELAY))
            .collect()
    };
    let pods: Vec<PodVersion> =
        pods.into_iter().filter(|pod| !evidence.serves(pod)).map(Pod::version).collect();
    (!pods.is_empty()).then_some(Transition::RemovePods(pods))
}

/// All of them or none: with only some gone, the controller could make them again as they were.
pub fn replace_those_that_block_a_fix(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let pods: Vec<&Pod> = evidence.pods_in_the_way().collect();
    let may_go = |pod: &&Pod| {
        evidence.status.revision_id() != Some(&pod.revision)
            && is_broken(evidence, pod)
            && !evidence.serves(pod)
    };
    (evidence.enforces() && !evidence.status.is_tripped() && !pods.is_empty() && pods.iter().all(may_go))
        .then(|| Transition::ReplacePods(pods.into_iter().map(Pod::version).collect()))
}

fn is_broken(evidence: &Evidence, pod: &Pod) -> bool {
    let trip = &evidence.rules.trip;
    let mut loops = detect::looping(pod, evidence.rules, evidence.now);
    loops.any(|(container, _)| container.is_backing_off() || container.deaths() >= trip.restarts_per_burst)
        || Blockage::of(pod)
            .is_some_and(|blockage| !blockage.may_be_usual || blockage.lasting_from(trip) <= evidence.now)
}
