//! What has to be done to the cluster. It follows from the status, so it can be planned again at any time.

use super::{Facts, Transition, keda, phase::Phase, stand_in};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, Reason, ResponseStatus, State},
    model::{Refusal, Scale, Workload},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Pause the ScaledObjects of `status.keda` at this count.
    PauseKeda(i32),
    Scale(Scale),
    RestoreKeda,
    /// Have the responder stand in for the workload, or no longer.
    StandIn {
        wanted: bool,
    },
}

/// What became of one effect.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// The responder stands in, as far as this says.
    Answering(ResponseStatus),
    Refused(Refusal),
    /// A conflict or a lost answer. Deciding again mends it.
    Unsure,
}

/// What a breaker's metadata carries.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Marks {
    pub finalizer: bool,
    pub mask: bool,
}

impl Marks {
    pub fn of(status: &BreakerStatus) -> Self {
        // Pods that cannot be scaled away must still be replaced when they are lost.
        Self {
            finalizer: status.has_undo(),
            mask: status.has_undo() && status.scale_down_refused_since().is_none(),
        }
    }
}

/// The effects in the order to try them. What it takes to undo them goes into the status.
pub fn plan(
    status: &mut BreakerStatus,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    transitions: &[Transition],
) -> Vec<Effect> {
    let scale = facts.workload.as_ref().and_then(|workload| scale(status, workload));
    // A scale-down that has not asked whether a pod serves is not made.
    let scale = scale.filter(|scale| *scale != Scale::Down || facts.members.is_some());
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
        .chain([Effect::StandIn {
            wanted: stand_in::is_wanted(&breaker.spec, status, facts.workload.as_ref()),
        }])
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

/// The breaker has decided on a scale-down, which has not happened, and nobody has set another count since.
pub fn is_scaling_down(status: &BreakerStatus, workload: &Workload) -> bool {
    let Some(down) = status.scale_down.as_ref().filter(|_| workload.capacity > 0) else { return false };
    let changes = workload.metadata.generation - down.generation;
    // The scale-down and a raise back to the same count would be two changes.
    let never_went_through = down.refused_since.is_some() || changes == 1;
    changes == 0 || (never_went_through && down.pending_from == Some(workload.capacity))
}
