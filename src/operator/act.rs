//! Turning a decision into writes. The status is saved first and the rest follows from it, so a crash
//! at any point is mended by deciding again.

use std::time::Duration;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, State},
    cluster::{Cluster, Result, breakers, events, keda, logs},
    decide::{Decision, Facts, settle},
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
    decision: &Decision,
    capture_logs: bool,
    on_saved: impl FnOnce(),
) -> Result<BreakerStatus> {
    let mut status = decision.status.clone();
    let (has_undo, is_tripped) = (status.has_undo(), status.is_tripped());
    let marking = async { if has_undo { breakers::mark(cluster, breaker, true).await } else { Ok(()) } };
    let logging = async {
        let crash = status.last_crash.as_ref().filter(|_| capture_logs && decision.new_crash)?;
        let pod = facts.members.pods.iter().find(|pod| pod.metadata.name == crash.pod)?;
        let patience = if is_tripped { LOG_PATIENCE_AT_TRIP } else { LOG_PATIENCE };
        logs::tail(cluster, pod, &crash.container, patience).await
    };
    let (marked, log_tail) = futures::join!(marking, logging);
    marked?;
    if log_tail.is_some() {
        let announced = status.notifications.iter_mut().filter(|notification| notification.time == facts.now);
        for crash in announced.flat_map(|notification| &mut notification.crash).chain(&mut status.last_crash)
        {
            crash.log_tail.clone_from(&log_tail);
        }
    }
    let early = if frees_new_template(breaker, &status) {
        Some(rescale(cluster, facts, decision).await)
    } else {
        None
    };
    breakers::save_status(cluster, breaker, &status).await?;
    on_saved();

    let changed = async {
        let paused = match decision.pause_keda_at {
            Some(count) => keda::pause(cluster, breaker.namespace(), &status, count).await,
            None => Ok(()),
        };
        // A refusal may last for ever, and must not keep the workload from being scaled.
        if paused.as_ref().is_err_and(|error| !error.is_refusal()) {
            return paused;
        }
        match early {
            Some(scaled) => scaled?,
            None => rescale(cluster, facts, decision).await?,
        }
        if status.state == State::Closed {
            keda::restore(cluster, breaker.namespace(), &status).await?;
        }
        paused
    }
    .await;
    for event in &decision.events {
        events::emit(cluster, breaker, facts.workload.as_ref(), event).await;
    }
    changed?;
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

async fn rescale(cluster: &Cluster, facts: &Facts, decision: &Decision) -> Result<()> {
    match (&facts.workload, decision.scale) {
        (Some(workload), Some(wanted)) => scale::apply(cluster, workload, wanted).await,
        _ => Ok(()),
    }
}
