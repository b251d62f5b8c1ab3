//! Turning a decision into writes. The status is saved first and the rest follows from it, so a crash
//! at any point is mended by deciding again.

use std::time::Duration;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, State},
    cluster::{Cluster, Result, breakers, events, keda, logs},
    decide::{Decision, Effect, Facts, settle},
    target::scale,
};

const LOG_PATIENCE: Duration = Duration::from_secs(2);
/// A trip that gets no log in this time keeps the one from its last burst.
const LOG_PATIENCE_AT_TRIP: Duration = Duration::from_millis(300);

/// Saves the decision and scales. Returns the status that is left to save once the rest is done too.
pub async fn carry_out(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    facts: &Facts,
    decision: &mut Decision,
    capture_logs: bool,
    on_saved: impl FnOnce(&Decision),
) -> Result<BreakerStatus> {
    let status = &decision.status;
    let marking =
        async { if status.has_undo() { breakers::mark(cluster, breaker, true).await } else { Ok(()) } };
    let logging = async {
        let crash = status.last_crash.as_ref().filter(|_| capture_logs && decision.has_new_crash())?;
        let pod = facts.members.as_ref()?.pods.iter().find(|pod| pod.metadata.name == crash.pod)?;
        let patience = if status.is_tripped() { LOG_PATIENCE_AT_TRIP } else { LOG_PATIENCE };
        logs::tail(cluster, pod, &crash.container, patience).await
    };
    let (marked, log_tail) = futures::join!(marking, logging);
    marked?;
    if let Some(log_tail) = log_tail {
        decision.attach_log(&log_tail);
    }
    let mut status = decision.status.clone();
    let mut early = None;
    if frees_new_template(breaker, &status)
        && let Some(effect @ Effect::Scale(_)) = decision.effects.first()
    {
        early = Some(perform(cluster, breaker, &status, facts, effect).await);
    }
    breakers::save_status(cluster, breaker, &status).await?;
    on_saved(decision);

    let mut result = Ok(());
    for effect in &decision.effects {
        let performed = match early.take() {
            Some(scaled) => scaled,
            None => perform(cluster, breaker, &status, facts, effect).await,
        };
        if let Err(error) = performed {
            // A refusal by KEDA may last for ever, and must not keep the workload from being scaled.
            let goes_on = matches!(effect, Effect::PauseKeda(_)) && error.is_refusal();
            result = Err(error);
            if !goes_on {
                break;
            }
        }
    }
    for event in &decision.events {
        events::emit(cluster, breaker, facts.workload.as_ref(), event).await;
    }
    result?;
    settle(&mut status);
    Ok(status)
}

/// The one case in which scaling need not wait for the status: the mask lets a new template pass, and
/// after a crash the template still differs from the saved one.
fn frees_new_template(breaker: &CrashLoopBreaker, next: &BreakerStatus) -> bool {
    let saved = breaker.status.as_ref().and_then(|status| status.rollout.as_ref());
    next.state == State::Closed
        && saved.zip(next.rollout.as_ref()).is_some_and(|(old, new)| old.template_hash != new.template_hash)
}

async fn perform(
    cluster: &Cluster,
    breaker: &CrashLoopBreaker,
    status: &BreakerStatus,
    facts: &Facts,
    effect: &Effect,
) -> Result<()> {
    match (effect, &facts.workload) {
        (Effect::PauseKeda(count), _) => keda::pause(cluster, breaker.namespace(), status, *count).await,
        (Effect::RestoreKeda, _) => keda::restore(cluster, breaker.namespace(), status).await,
        (Effect::Scale(wanted), Some(workload)) => scale::apply(cluster, workload, *wanted).await,
        (Effect::Scale(_), None) => Ok(()),
    }
}
