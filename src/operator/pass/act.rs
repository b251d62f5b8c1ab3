//! Turning a decision into writes. The status is saved first and the rest follows from it, so a crash
//! at any point is mended by deciding again. Each effect succeeds or fails on its own.

use std::time::Duration;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, ResponseStatus, State},
    cluster::{Cluster, Error, Result, breakers, events, keda, logs},
    decide::{Decision, Effect, Facts, Marks, Outcome, settle},
    kinds::{self, rollback, scale},
    model::{Pod, Refusal},
};

const LOG_PATIENCE: Duration = Duration::from_secs(2);
/// A trip that gets no log in this time keeps the one from its last burst.
const LOG_PATIENCE_AT_TRIP: Duration = Duration::from_millis(300);

/// What differs between the operator and `release`.
pub trait Actor {
    fn cluster(&self) -> &Cluster;

    fn captures_logs(&self) -> bool {
        false
    }

    /// Returns what the responder answers for, or None once the stand-in is gone.
    async fn stand_in(
        &self,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        wanted: bool,
    ) -> Result<Option<ResponseStatus>>;

    /// The decision is saved, and its effects are next.
    fn on_decided(&self, _breaker: &CrashLoopBreaker, _decision: &Decision) {}

    /// The outcomes are saved too.
    fn on_settled(&self, _breaker: &CrashLoopBreaker, _decision: &Decision) {}
}

/// Fails if any part did, once the rest has been done all the same.
pub async fn carry_out(
    actor: &impl Actor,
    breaker: &mut CrashLoopBreaker,
    facts: &Facts,
    decision: &mut Decision,
) -> Result<()> {
    let cluster = actor.cluster();
    // Each write replaces `breaker` by what the API server holds.
    let decided_on = breaker.clone();
    let (marked, log_tail) =
        futures::join!(mark_if_tripped(cluster, breaker, &decision.status), read_log(actor, facts, decision));
    let refused_mark = match marked {
        Ok(()) => None,
        Err(error) if error.refusal().is_some() && breakers::has_finalizer(breaker) => Some(Err(error)),
        // Without the finalizer, deleting the breaker would strand the workload.
        Err(error) => return Err(error),
    };
    if let Some(crash) = decision.status.last_crash.as_mut().filter(|_| log_tail.is_some()) {
        crash.log_tail = log_tail;
    }

    let mut results = Vec::new();
    if let Some(effect @ Effect::Scale(_)) = decision.effects.first()
        && frees_new_template(breaker, &decision.status)
    {
        results.push(perform(actor, breaker, facts, effect).await);
    }
    breakers::save_status(cluster, breaker, &decision.status).await?;
    actor.on_decided(&decided_on, decision);
    for effect in &decision.effects[results.len()..] {
        results.push(perform(actor, breaker, facts, effect).await);
    }

    let mut errors = Vec::new();
    let outcomes: Vec<Outcome> =
        results.into_iter().chain(refused_mark).map(|result| outcome(result, &mut errors)).collect();
    settle(decision, &outcomes, &decided_on, facts);
    let saved = breakers::save_status(cluster, breaker, &decision.status).await;
    if saved.is_ok() {
        actor.on_settled(&decided_on, decision);
    }
    for event in &decision.events {
        events::emit(cluster, breaker, facts.workload.as_ref(), event).await;
    }
    saved?;
    breakers::mark(cluster, breaker, Marks::of(&decision.status)).await?;
    errors.into_iter().next().map_or(Ok(()), Err)
}

async fn mark_if_tripped(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    next: &BreakerStatus,
) -> Result<()> {
    if next.is_tripped() { breakers::mark(cluster, breaker, Marks::of(next)).await } else { Ok(()) }
}

async fn read_log(actor: &impl Actor, facts: &Facts, decision: &Decision) -> Option<String> {
    let crash =
        decision.status.last_crash.as_ref().filter(|_| actor.captures_logs() && decision.news.has_crash)?;
    let namespace = &facts.workload.as_ref().filter(|_| crash.cause.is_none())?.metadata.namespace;
    let pod = facts.members.as_ref()?.pods.iter().filter(|pod| pod.metadata.name == crash.pod);
    let has_restarted = pod
        .flat_map(Pod::containers)
        .any(|container| container.name == crash.container && container.is_running());
    let patience = if decision.status.is_tripped() { LOG_PATIENCE_AT_TRIP } else { LOG_PATIENCE };
    logs::tail(actor.cluster(), namespace, crash, has_restarted, patience).await
}

/// The one case in which scaling need not wait for the status: the mask lets a new template pass, and
/// after a crash the template still differs from the saved one.
fn frees_new_template(breaker: &CrashLoopBreaker, next: &BreakerStatus) -> bool {
    let saved = breaker.status.as_ref().and_then(|status| status.rollout.as_ref());
    next.state == State::Closed
        && saved.zip(next.rollout.as_ref()).is_some_and(|(old, new)| old.template_hash != new.template_hash)
}

async fn perform(
    actor: &impl Actor,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    effect: &Effect,
) -> Result<Outcome> {
    let cluster = actor.cluster();
    match (effect, &facts.workload) {
        (Effect::StandIn { wanted }, _) => {
            return Ok(actor
                .stand_in(breaker, facts, *wanted)
                .await?
                .map_or(Outcome::Done, Outcome::Answering));
        }
        (Effect::PauseKeda(count), _) => keda::pause(cluster, breaker, *count).await?,
        (Effect::RestoreKeda, _) => keda::restore(cluster, breaker).await?,
        (Effect::Scale(wanted), Some(workload)) => scale::apply(cluster, workload, *wanted).await?,
        (Effect::Wake, Some(workload)) => kinds::wake(cluster, workload).await?,
        (Effect::FailRollout, Some(workload)) => rollback::fail_rollout(cluster, workload).await?,
        (Effect::RollBack(revision), Some(workload)) => {
            rollback::put_back(cluster, workload, revision).await?
        }
        (Effect::Disown, Some(workload)) => rollback::disown(cluster, workload).await?,
        (Effect::DeletePod(pod), _) => kinds::delete_pod(cluster, breaker.namespace(), pod).await?,
        (_, None) => {}
    }
    Ok(Outcome::Done)
}

fn outcome(result: Result<Outcome>, errors: &mut Vec<Error>) -> Outcome {
    result.unwrap_or_else(|error| {
        let outcome = match error {
            // The status was saved a moment ago, so it is this write that hangs, as behind a dead webhook.
            Error::TimedOut => {
                Outcome::Refused(Refusal::new(504, "the API server did not answer a write in time"))
            }
            _ => error.refusal().map_or(Outcome::Unsure, Outcome::Refused),
        };
        errors.push(error);
        outcome
    })
}
