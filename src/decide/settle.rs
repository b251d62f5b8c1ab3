//! Folding what became of each effect back into the status.

use std::time::Duration;

use super::{Decision, Effect, Facts, Outcome, case::Case, conditions, notices, observe, refused, words};
use crate::{
    api::{ConditionType, CrashLoopBreaker, State},
    model::{Event, EventReason},
};

/// How long a deleted breaker at least goes on trying what the API server refuses.
const DELETION_PATIENCE: Duration = Duration::from_secs(30);

/// `outcomes` are those of `decision.effects`, in their order, and then of any other write.
pub fn settle(decision: &mut Decision, outcomes: &[Outcome], breaker: &CrashLoopBreaker, facts: &Facts) {
    let mut case = Case::new(breaker, facts, std::mem::take(&mut decision.status));
    std::mem::swap(&mut case.timers, &mut decision.timers);
    let results: Vec<(&Effect, &Outcome)> = decision.effects.iter().zip(outcomes).collect();
    settle_stop(&mut case, &results);
    results.iter().for_each(|(effect, outcome)| settle_effect(&mut case, effect, outcome));

    let refusals = outcomes.iter().filter_map(|outcome| match outcome {
        Outcome::Refused(refusal) => Some(refusal),
        _ => None,
    });
    if let Some(refusal) = refusals.chain(&facts.refusals).next() {
        refused::set_refused(&mut case.status, refusal, facts.now);
        give_up_if_deleted(&mut case);
    } else if !outcomes.contains(&Outcome::Unsure) && case.status.pending_rollback().is_none() {
        conditions::set_unrefused(&mut case.status, breaker, facts);
    }
    // The diagnosis may have come since the decision.
    if case.status.state == State::Open && facts.members.is_some() {
        if decision.news.has_new_cause {
            case.begin_new_incident();
        }
        observe::note_next_probe(&mut case);
    }
    let Case { mut status, events, timers, .. } = case;
    if status.state == State::Closed && status.saved_replicas.is_none() && status.keda.is_empty() {
        (status.probe, status.resize) = (None, None);
    }
    decision.events.extend(events);
    decision.events.extend(notices::follow(&mut status, breaker, facts, &timers));
    conditions::summarise(&mut status, breaker, facts);
    for event in
        decision.events.iter_mut().filter(|event| event.reason == EventReason::Entered(status.reason))
    {
        event.message.clone_from(&status.message);
    }
    (decision.status, decision.timers) = (status, timers);
}

fn settle_effect(case: &mut Case, effect: &Effect, outcome: &Outcome) {
    match (effect, outcome) {
        (Effect::RestoreKeda, Outcome::Done) => {
            case.status.keda.clear();
            // KEDA may have acted on the pause since the count was read.
            case.timers.wake_at_once();
        }
        (Effect::DeletePod(pod), Outcome::Done) if !case.status.is_tripped() => {
            let message = words::pod_replaced(&pod.name);
            case.events.push(Event { warning: false, reason: EventReason::PodReplaced, message });
        }
        (Effect::RollBack(_), Outcome::Done) => case.finish_rollback(),
        // While it is pending, a write that seemed to fail may yet turn out to have gone through.
        (Effect::Disown, Outcome::Done) => {
            case.status.rollback.iter_mut().for_each(|rollback| rollback.owns_fields = rollback.is_pending)
        }
        (Effect::StandIn { .. }, Outcome::Done) => case.status.response = None,
        (Effect::StandIn { .. }, Outcome::Answering(response)) => {
            case.status.response = Some(response.clone())
        }
        _ => {}
    }
}

/// How far stopping or starting the workload has got.
fn settle_stop(case: &mut Case, results: &[(&Effect, &Outcome)]) {
    let mut moves = results.iter().filter(|(effect, _)| matches!(effect, Effect::Scale(_) | Effect::Wake));
    let written = moves.clone().filter_map(|(effect, _)| effect.count()).next_back();
    let failure = moves.find(|(_, outcome)| **outcome != Outcome::Done).map(|(_, outcome)| outcome);
    let mut deletions =
        results.iter().filter(|(effect, _)| matches!(effect, Effect::DeletePod(_))).peekable();
    let has_removed_pods =
        deletions.peek().is_some() && deletions.all(|(_, outcome)| **outcome == Outcome::Done);
    match case.status.state {
        // The deleted workload was not replaced in time. If one is created at zero this much later, its owner wants
        // zero.
        _ if case.facts.workload.is_none() => {
            (case.status.pod_removal, case.status.containment) = (None, None);
            if case.status.is_restoring() && case.is_due(case.since() + case.rules.trip.window.get()) {
                case.status.saved_replicas = None;
            }
        }
        // The count is restored once a read shows it, and no scale-down of ours can still be in flight.
        State::Closed
            if failure.is_none()
                && written.is_none()
                && case.status.keda.is_empty()
                && !case.may_scale_down_land() =>
        {
            (case.status.saved_replicas, case.status.pod_removal, case.status.containment) =
                (None, None, None);
        }
        State::HalfOpen if failure.is_none() && written != Some(0) => {
            case.status.resize.iter_mut().for_each(|resize| resize.is_done = true);
        }
        State::Closed | State::HalfOpen => {}
        State::Open => {
            if let Some(removal) = case.status.pod_removal.as_mut().filter(|_| has_removed_pods) {
                removal.rounds = removal.rounds.saturating_add(1);
            }
            let (Some(down), Some(resize)) = (&mut case.status.scale_down, &mut case.status.resize) else {
                return;
            };
            if case.workload.capacity == 0 || (written.is_some() && failure.is_none()) {
                (resize.to, resize.is_done) = (0, true);
                (down.refused_since, down.raise) = (None, None);
            } else if let Some(Outcome::Refused(_)) = failure {
                down.refused_since.get_or_insert(case.now);
            }
        }
    }
}

/// A refusal can last for ever. A deleted breaker keeps trying, unless its workload is being deleted too or an admin
/// runs `release`.
fn give_up_if_deleted(case: &mut Case) {
    let deleted_at = case.breaker.deleted_at();
    let Some((deleted_at, ready)) = deleted_at.zip(case.status.condition(ConditionType::Ready)) else {
        return;
    };
    let may_give_up = case.status.has_undo() && (case.facts.workload.is_none() || case.facts.is_release);
    if !may_give_up || !case.is_due(deleted_at.max(ready.last_transition_time) + DELETION_PATIENCE) {
        return;
    }
    case.warn(EventReason::Abandoned, words::abandoned(&case.status, case.breaker));
    let status = &mut case.status;
    (status.saved_replicas, status.response) = (None, None);
    (status.pod_removal, status.containment) = (None, None);
    status.keda.clear();
    // The workload may still be at zero, so no message says that it was given back.
    status.told.take_if(|_| case.facts.workload.is_some());
}
