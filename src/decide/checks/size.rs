//! How many pods a probe runs. One pod can neither form a quorum nor carry a whole service's load.

use std::time::Duration;

use super::{Evidence, Phase, Timers, Transition, signals::awaits_second_try};
use crate::{
    api::{BreakerStatus, LastCrash, Rules, Time},
    decide::transition::{ProbeCause, ProbeFailure},
    model::Pod,
};

const FULL_SIZE_EVERY: i32 = 3;
const MOST_RELAUNCHES: usize = 3;
/// By how much a pod with no probe must outlast the last failed start to count as serving.
const MARGIN: Duration = Duration::from_secs(5);

pub fn at_start(status: &BreakerStatus, rules: &Rules, cause: &ProbeCause) -> i32 {
    let Some(probe) = &status.probe else { return rules.probe.replicas };
    // What it waited for is back, and one pod was not enough.
    let is_second_try = matches!(cause, ProbeCause::Signals(sources) if probe.signals.iter().any(|signal| {
        sources.contains(&signal.source) && awaits_second_try(probe, signal)
    }));
    let is_full_size =
        rules.probe.escalate && (is_second_try || probe.failures % FULL_SIZE_EVERY == FULL_SIZE_EVERY - 1);
    status.saved_replicas.filter(|_| is_full_size).unwrap_or(rules.probe.replicas)
}

pub fn grow(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let workload = evidence.workload;
    // From a count that has a manager, the operator would become it, and the next apply would conflict.
    let may_grow = evidence.phase() == Phase::Probing
        && evidence.rules.probe.escalate
        // Only once: a count that is lowered afterwards is someone else's.
        && evidence.status.probe.as_ref()?.replicas != evidence.status.saved_replicas
        && workload.capacity_manager.is_none()
        && (1..evidence.status.saved_replicas?).contains(&workload.capacity);
    let serves_from =
        evidence.current_pods().filter(|_| may_grow).filter_map(|pod| serves_from(evidence, pod)).min()?;
    timers.due_or_set(serves_from).then_some(Transition::Grow)
}

/// A container with no probe is Ready from its start, also one that is about to crash.
fn serves_from(evidence: &Evidence, pod: &Pod) -> Option<Time> {
    let ready_since = evidence.facts.ready_clock.ready_since(pod)?;
    let main = pod.spec_of(&pod.main_container(&evidence.workload.template.main_container)?.name);
    if main.is_some_and(|main| main.readiness_probe.is_some() || main.startup_probe.is_some()) {
        return Some(ready_since);
    }
    let last_run = evidence.status.last_crash.as_ref().map(LastCrash::ran_for).unwrap_or_default();
    Some(ready_since + last_run + MARGIN)
}

/// A sync can write back the zero that it read before the probe began.
pub fn keep_running(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    if evidence.phase() != Phase::Probing || evidence.workload.capacity > 0 {
        return None;
    }
    let has_tries_left = evidence.status.probe.as_ref()?.relaunches.len() < MOST_RELAUNCHES;
    Some(if has_tries_left { Transition::Relaunch } else { Transition::Reopen(ProbeFailure::KeptAtZero) })
}
