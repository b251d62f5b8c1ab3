//! Folding what became of each effect back into the status.

use std::time::Duration;

use super::{
    Decision, Effect, Event, Facts, Outcome, case::Case, conditions, notices, timers::Timers,
    transition::EventReason, words,
};
use crate::{
    api::{BreakerStatus, ConditionType, CrashLoopBreaker, State, Time},
    model::Refusal,
};

/// How long a deleted breaker goes on trying what the API server refuses.
const DELETION_PATIENCE: Duration = Duration::from_secs(30);

/// `outcomes` are those of `decision.effects`, in their order, and then of any other write.
pub fn settle(decision: &mut Decision, outcomes: &[Outcome], breaker: &CrashLoopBreaker, facts: &Facts) {
    let Decision { status, effects, events, timers, .. } = decision;
    let mut scaled: Option<(&Effect, &Outcome)> = None;
    for (effect, outcome) in effects.iter().zip(outcomes) {
        match (effect, outcome) {
            (Effect::Scale(_) | Effect::Wake, _)
                if scaled.is_none_or(|(_, earlier)| *earlier == Outcome::Done) =>
            {
                scaled = Some((effect, outcome))
            }
            (Effect::PauseKeda(_), Outcome::Done) => {
                status.keda.iter_mut().for_each(|pause| pause.pending = false)
            }
            (Effect::DeletePod(pod), Outcome::Done) if !status.is_tripped() => events.push(Event {
                warning: false,
                reason: EventReason::PodReplaced,
                message: words::pod_replaced(&pod.name),
            }),
            (Effect::RollBack(_), Outcome::Done) => {
                let mut case = Case::new(breaker, facts, std::mem::take(status));
                case.finish_rollback();
                *status = case.status;
                events.extend(case.events);
            }
            (Effect::Disown, Outcome::Done) => {
                // While it is pending, a write that seemed to fail may yet turn out to have gone through.
                status.rollback.iter_mut().for_each(|rollback| rollback.owns_fields = rollback.is_pending);
            }
            (Effect::RestoreKeda, Outcome::Done) => status.keda.clear(),
            (Effect::StandIn { .. }, Outcome::Done) => status.response = None,
            (Effect::StandIn { .. }, Outcome::Answering(response)) => {
                status.response = Some(response.clone())
            }
            _ => {}
        }
    }
    let has_removed_pods =
        effects.iter().zip(outcomes).any(|done| matches!(done, (Effect::DeletePod(_), Outcome::Done)));
    if let Some(containment) = status.containment.as_mut().filter(|_| has_removed_pods) {
        containment.removals = containment.removals.saturating_add(1);
        containment.removed_at = Some(facts.now);
    }
    status.containment.take_if(|_| facts.workload.is_none());
    if facts.workload.is_some() {
        settle_scaling(status, scaled, facts);
    } else if status.saved_replicas.is_some()
        && timers.is_due(status.since.unwrap_or(facts.now) + breaker.spec.rules.trip.window.get())
    {
        // No successor has come. One that comes at zero this much later means it.
        status.saved_replicas = None;
    }

    let refusals = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Refused(refusal) => Some(refusal),
        _ => None,
    });
    let refusal: Option<&Refusal> = refusals.chain(&facts.refusals).next();
    if let Some(refusal) = refusal {
        conditions::set_refused(status, refusal, facts.now);
        events.extend(give_up_if_deleted(status, breaker, timers));
    } else if !outcomes.contains(&Outcome::Unsure) && status.pending_rollback().is_none() {
        conditions::set_unrefused(status, breaker, facts);
    }
    if status.state == State::Closed && status.saved_replicas.is_none() && status.keda.is_empty() {
        status.probe = None;
        status.resize = None;
    }
    events.extend(notices::follow(status, breaker, facts, timers));
    conditions::summarise(status, breaker, facts);
    for event in events.iter_mut().filter(|event| event.reason == EventReason::Entered(status.reason)) {
        event.message.clone_from(&status.message);
    }
}

/// `outcome` is None if the count needed no change.
fn settle_scaling(status: &mut BreakerStatus, scaled: Option<(&Effect, &Outcome)>, facts: &Facts) {
    let outcome = scaled.map(|(_, outcome)| outcome);
    let has_written = matches!(scaled, Some((Effect::Scale(_), _)));
    let is_at_zero_again = matches!(scaled, Some((Effect::Scale(scale), _)) if scale.to == 0);
    let is_done = outcome.is_none_or(|outcome| *outcome == Outcome::Done);
    match status.state {
        // Only a later read shows that nobody has undone a write, or has made the operator its manager.
        State::Closed if is_done && !has_written => {
            status.saved_replicas = None;
            status.containment = None;
        }
        State::HalfOpen if is_done && !is_at_zero_again => {
            status.resize.iter_mut().for_each(|resize| resize.is_done = true)
        }
        State::Closed | State::HalfOpen => {}
        State::Open => {
            let (Some(down), Some(resize)) = (&mut status.scale_down, &mut status.resize) else { return };
            let was_at_zero = facts.workload.as_ref().is_some_and(|workload| workload.capacity == 0);
            if was_at_zero || outcome == Some(&Outcome::Done) {
                (resize.to, resize.is_done) = (0, true);
                (down.refused_since, down.raise) = (None, None);
            } else if let Some(Outcome::Refused(_)) = outcome {
                down.refused_since.get_or_insert(facts.now);
            }
        }
    }
}

/// A refusal can last for ever, and must not keep a breaker or its namespace from going.
fn give_up_if_deleted(
    status: &mut BreakerStatus,
    breaker: &CrashLoopBreaker,
    timers: &Timers,
) -> Option<Event> {
    let deleted_at = Time(breaker.metadata.deletion_timestamp.as_ref()?.0.as_second());
    let refused_since = status.condition(ConditionType::Ready)?.last_transition_time;
    if !status.has_undo() || !timers.is_due(deleted_at.max(refused_since) + DELETION_PATIENCE) {
        return None;
    }
    let message = words::abandoned(status, breaker);
    status.saved_replicas = None;
    status.containment = None;
    status.keda.clear();
    status.response = None;
    Some(Event { warning: true, reason: EventReason::Abandoned, message })
}
