//! What has to be done to the cluster. It follows from the status, so it can be planned again at any time.

use super::{
    Facts, Transition,
    case::Case,
    deliveries,
    gate::gate,
    rules,
    stop::{self, Stop},
};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, PARK_ANNOTATION, Park, Reason, ResponseStatus, State},
    model::{Marks, Pod, PodVersion, Precondition, Refusal, Scale},
};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Effect {
    Scale(Scale),
    /// End the back-off that the mask has put the workload's controller in.
    Wake,
    DeletePod(PodVersion),
    FailRollout,
    /// Go back to the revision with this id, by putting its template back or by aborting the update.
    RollBack(String),
    /// Stop being the manager of the fields that a rollback has written.
    Disown,
    /// End the pauses of `status.keda`.
    RestoreKeda,
    /// Have the responder stand in for the workload, or no longer.
    StandIn {
        wanted: bool,
    },
}

impl Effect {
    pub fn takes_pods(&self) -> bool {
        matches!(self, Self::Scale(Scale::DOWN) | Self::DeletePod(_))
    }

    /// The count that it writes.
    pub fn count(&self) -> Option<i32> {
        if let Self::Scale(scale) = self { Some(scale.to) } else { None }
    }
}

/// What became of one effect.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    Done,
    /// The responder stands in, as far as this says.
    Answering(ResponseStatus),
    Refused(Refusal),
    /// There was a conflict, or the answer was lost. The next pass decides again.
    Unsure,
}

/// What the breaker's metadata must say for this status.
pub fn marks(status: &BreakerStatus, breaker: &CrashLoopBreaker, facts: &Facts) -> Marks {
    // `release` sends no messages, and there may be no operator left that could send them.
    let stays_for_alert = !facts.is_release && deliveries::must_stay_for_alert(status, breaker);
    Marks {
        finalizer: status.has_undo() || stays_for_alert,
        // Pods that cannot be scaled away must still be replaced when they are lost.
        mask: (status.has_undo() && status.scale_down_refused_since().is_none())
            || status.mask_retry_at.is_some(),
        saved_replicas: status.saved_replicas,
        keda: (!status.keda.is_empty()).then(|| serde_json::json!(status.keda).to_string()),
        park: park_annotation(status, breaker),
        debug_pods: Some(facts.debug_pods(breaker).join(","))
            .filter(|pods| status.is_tripped() && !pods.is_empty()),
    }
}

/// The annotation says whether it is parked, so the operator keeps it true when it begins or ends a park itself.
fn park_annotation(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Option<String> {
    let before = breaker.status.clone().unwrap_or_default();
    let starts_probe = before.state == State::Open && status.state == State::HalfOpen;
    let is_scaled_away =
        status.reason == Reason::Parked && before.state == State::HalfOpen && breaker.debug_pods().is_empty();
    match breaker.park_request() {
        _ if !status.is_tripped() || starts_probe => None,
        Some(_) => breaker.annotation(PARK_ANNOTATION).map(Into::into),
        None => is_scaled_away.then(|| Park::ByScale.annotation()),
    }
}

/// The effects in the order to try them. What it takes to undo them goes into the status.
pub fn plan(case: &mut Case, transition: Option<&Transition>) -> Vec<Effect> {
    let stop = Stop::of(case);
    let moves = match case.status.state {
        _ if case.facts.workload.is_none() => Vec::new(),
        State::Open => stop.stop(case),
        _ if case.status.is_launching() || case.status.is_restoring() => stop.start(case),
        _ => Vec::new(),
    };
    let moves = gate(case, moves.into_iter().chain(clear_the_way_for_a_fix(case)).collect());
    // Each try is saved before it is sent, so that whoever closes the breaker knows what may still arrive.
    if case.status.state == State::Open && moves.contains(&Effect::Scale(Scale::DOWN)) {
        case.resize_to(0);
    }
    let awaits_no_pods =
        |effect: &Effect| matches!(effect, Effect::Scale(Scale { only_if: Precondition::IsEmptyAt(_), .. }));
    if case.is_never_scaled() && moves.iter().any(awaits_no_pods) {
        case.note_write_of_zero();
    }
    // The pause keeps the workload at zero, so it ends ahead of a write that raises the count.
    let is_pause_over =
        !case.status.keda.is_empty() && (case.status.state != State::Open || stop != Stop::Scale);
    let mut effects = Vec::from_iter(is_pause_over.then_some(Effect::RestoreKeda));
    effects.extend(moves);
    effects.extend(rolling_back(case, transition));
    let is_stopped = (case.status.is_tripped() && stop == Stop::Scale)
        || (case.status.state == State::Open && case.status.keeps_count());
    if is_stopped && case.rules.response.enabled {
        case.status.response.get_or_insert_default();
    }
    effects.push(Effect::StandIn { wanted: wants_stand_in(case) });
    effects
}

/// Some controllers wait for ever on a broken pod of an outdated revision. The gate keeps one with anything to lose.
fn clear_the_way_for_a_fix(case: &Case) -> Vec<Effect> {
    let may_go = |pod: &Pod| case.status.revision_id() != Some(&pod.revision) && case.is_broken(pod);
    let may_act = case.enforces() && !case.status.is_tripped() && case.pods_in_the_way().all(may_go);
    stop::delete(case.pods_in_the_way().filter(|_| may_act))
}

fn rolling_back(case: &Case, transition: Option<&Transition>) -> Vec<Effect> {
    let Some(rollback) = case.status.rollback.as_ref().filter(|_| case.facts.workload.is_some()) else {
        return Vec::new();
    };
    if matches!(transition, Some(Transition::AttemptRollback)) {
        [Effect::RollBack(rollback.to_id.clone())]
            .into_iter()
            .chain(rollback.owns_fields.then_some(Effect::Disown))
            .collect()
    } else if rules::must_fail_rollout(case) {
        vec![Effect::FailRollout]
    } else {
        Vec::from_iter((rollback.owns_fields && !rollback.is_pending).then_some(Effect::Disown))
    }
}

/// From the trip until the workload serves again, or is given back.
fn wants_stand_in(case: &Case) -> bool {
    let Case { status, workload, .. } = case;
    let is_coming_back = status.reason != Reason::Released
        && !status.reason.is_obstacle()
        && status.mask_retry_at.is_none()
        && (status.saved_replicas.is_some() || workload.capacity > 0)
        && workload.ready_pods == 0;
    // A call that is answered at once may wake nothing.
    let awaits_call = status.state == State::HalfOpen && case.is_asleep();
    case.enforces()
        && case.rules.response.enabled
        && status.response.is_some()
        && (status.is_tripped() || is_coming_back)
        && !awaits_call
}
