//! What has to be done to the cluster. It follows from the status, so it can be planned again at any time.

use super::{Facts, Transition, keda, phase::Phase};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, Reason, State},
    model::{Scale, Workload},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Pause the ScaledObjects of `status.keda` at this count.
    PauseKeda(i32),
    Scale(Scale),
    RestoreKeda,
}

/// The effects in the order to try them. What it takes to undo them goes into the status.
pub fn plan(
    status: &mut BreakerStatus,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    transitions: &[Transition],
) -> Vec<Effect> {
    let scale = facts.workload.as_ref().and_then(|workload| scale(status, workload));
    let is_moving = match Phase::of(status) {
        Phase::Open => scale.is_some() || transitions.iter().any(Transition::opens),
        phase => phase == Phase::Launching,
    };
    let pause = keda::plan_pause(status, facts.scaled_objects.as_deref().unwrap_or_default(), is_moving);
    if status.is_tripped() && breaker.spec.rules.response.enabled {
        status.response.get_or_insert_default();
    }
    let restores_keda = status.state == State::Closed && !status.keda.is_empty();
    [pause.map(Effect::PauseKeda), scale.map(Effect::Scale), restores_keda.then_some(Effect::RestoreKeda)]
        .into_iter()
        .flatten()
        .collect()
}

fn scale(status: &BreakerStatus, workload: &Workload) -> Option<Scale> {
    let probe_replicas = status.probe.as_ref().and_then(|probe| probe.replicas);
    match Phase::of(status) {
        Phase::Open => is_scaling_down(status, workload).then_some(Scale::Down),
        Phase::Launching if workload.capacity == 0 || workload.is_stalled => probe_replicas.map(Scale::Up),
        Phase::Restoring => {
            let saved = status.saved_replicas?;
            let left_by_probe =
                Some(workload.capacity) == probe_replicas && workload.capacity_manager.is_none();
            if workload.capacity == 0 || (left_by_probe && workload.capacity != saved) {
                return Some(Scale::Up(saved));
            }
            // Someone else's count is kept, but a change of count is what ends the controller's back-off.
            (workload.is_stalled && status.reason != Reason::Deployed).then_some(Scale::Up(workload.capacity))
        }
        _ => None,
    }
}

/// The breaker has decided on a scale-down of the workload as it is now, and that has not happened yet.
pub fn is_scaling_down(status: &BreakerStatus, workload: &Workload) -> bool {
    workload.capacity > 0
        && status.scale_down.as_ref().is_some_and(|down| down.generation == workload.metadata.generation)
}
