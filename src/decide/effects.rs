//! What has to be done to the cluster. It follows from the status, so it can be planned again at any time.

use super::{Facts, Transition, keda, phase::Phase, stand_in};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, KedaPause, Reason, ResponseStatus, State},
    model::{PodVersion, Refusal, Scale, Workload},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Effect {
    /// Pause the ScaledObjects of `status.keda` at this count.
    PauseKeda(i32),
    Scale(Scale),
    /// End the back-off that the mask has put the workload's controller in.
    Wake,
    DeletePod(PodVersion),
    FailRollout,
    /// Put back the template of the revision with this id.
    RollBack(String),
    /// Stop being the manager of the fields that a rollback has written.
    Disown,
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
#[derive(Clone, Debug, PartialEq)]
pub struct Marks {
    pub finalizer: bool,
    pub mask: bool,
    pub saved_replicas: Option<i32>,
    pub keda: Option<String>,
}

impl Marks {
    pub fn of(status: &BreakerStatus) -> Self {
        let pauses: Vec<KedaPause> =
            status.keda.iter().map(|pause| KedaPause { pending: false, ..pause.clone() }).collect();
        // Pods that cannot be scaled away must still be replaced when they are lost.
        Self {
            finalizer: status.has_undo(),
            mask: status.has_undo() && status.scale_down_refused_since().is_none(),
            saved_replicas: status.saved_replicas,
            keda: (!pauses.is_empty()).then(|| serde_json::json!(pauses).to_string()),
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
    let scaling = facts.workload.as_ref().and_then(|workload| scaling(status, workload, facts));
    let is_moving = match Phase::of(status) {
        Phase::Open => scaling.is_some() || transitions.iter().any(Transition::opens),
        phase => phase == Phase::Launching,
    };
    let mut effects = Vec::new();
    let is_whole = status.containment.is_none();
    let scaled_objects = facts.scaled_objects.as_deref().filter(|_| is_whole).unwrap_or_default();
    let pause = keda::plan_pause(status, scaled_objects, is_moving);
    effects.extend(pause.map(Effect::PauseKeda));
    effects.extend(scaling);
    effects.extend(rolling_back(status, facts, transitions));
    effects.extend(transitions.iter().flat_map(Transition::pods_to_delete).cloned().map(Effect::DeletePod));
    if status.state == State::Closed && !status.keda.is_empty() {
        effects.push(Effect::RestoreKeda);
    }
    let has_callers = facts.workload.as_ref().is_some_and(|workload| workload.schedule.is_none());
    if status.is_tripped() && is_whole && has_callers && breaker.spec.rules.response.enabled {
        status.response.get_or_insert_default();
    }
    effects.push(Effect::StandIn {
        wanted: stand_in::is_wanted(&breaker.spec, status, facts.workload.as_ref()),
    });
    effects
}

fn rolling_back(status: &BreakerStatus, facts: &Facts, transitions: &[Transition]) -> Vec<Effect> {
    let Some(rollback) = status.rollback.as_ref().filter(|_| facts.workload.is_some()) else {
        return Vec::new();
    };
    if transitions.iter().any(|transition| matches!(transition, Transition::AttemptRollback)) {
        vec![Effect::RollBack(rollback.to_id.clone()), Effect::Disown]
    } else if transitions.iter().any(|transition| matches!(transition, Transition::FailRollout)) {
        vec![Effect::FailRollout]
    } else {
        Vec::from_iter((rollback.owns_fields && !rollback.is_pending).then_some(Effect::Disown))
    }
}

fn scaling(status: &BreakerStatus, workload: &Workload, facts: &Facts) -> Option<Effect> {
    let probe_replicas = status.probe.as_ref().and_then(|probe| probe.replicas);
    let grown_from = status.probe.as_ref().and_then(|probe| probe.grown_from);
    let is_own = |count| Some(workload.capacity) == count && workload.capacity_manager.is_none();
    let scale_up = |count| Effect::Scale(Scale::Up(count));
    match Phase::of(status) {
        Phase::Launching | Phase::Restoring
            if workload.schedule.is_some() || status.containment.is_some() =>
        {
            Some(Effect::Wake)
        }
        // A scale-down that has not asked whether a pod serves is not made.
        Phase::Open if facts.members.is_some() && is_scaling_down(status, workload) => {
            Some(Effect::Scale(Scale::Down))
        }
        Phase::Launching if workload.capacity == 0 || is_own(grown_from) => probe_replicas.map(scale_up),
        Phase::Launching => workload.is_stalled.then_some(Effect::Wake),
        Phase::Restoring => {
            let saved = status.saved_replicas?;
            let left_by_probe = is_own(probe_replicas) || is_own(grown_from);
            if workload.capacity == 0 || (left_by_probe && workload.capacity != saved) {
                return Some(scale_up(saved));
            }
            // Someone else's count is kept.
            (workload.is_stalled && status.reason != Reason::Deployed).then_some(Effect::Wake)
        }
        _ => None,
    }
}

/// The breaker has decided on a scale-down, which has not happened, and nobody has set another count since.
pub fn is_scaling_down(status: &BreakerStatus, workload: &Workload) -> bool {
    let Some(down) = status.scale_down.as_ref().filter(|down| workload.capacity > 0 && down.raise.is_none())
    else {
        return false;
    };
    let changes = workload.metadata.generation - down.generation;
    // The scale-down and a raise back to the same count would be two changes.
    let never_went_through = down.refused_since.is_some() || changes == 1;
    changes == 0 || (never_went_through && down.pending_from == Some(workload.capacity))
}
