//! Passing on what a pass has decided: to the caches, the metrics, the records and the owner.

use std::time::Duration;

use tokio::sync::MutexGuard;

use super::{Pass, dependencies, objects::Objects, onsets};
use crate::{
    api::{CrashLoopBreaker, Time},
    cluster::{Result, breakers},
    decide::{Decision, Facts, Transition, notices, set_refused},
    model::{Key, Refusal},
    operator::{Operator, caches::fleet::Breaker, tasks::Task},
};

/// An outage has one message, so the breakers that might send it decide one after another.
pub async fn await_turn_to_tell_of_outage<'a>(
    pass: &Pass<'a>,
    breaker: &CrashLoopBreaker,
    objects: &Objects,
) -> Option<MutexGuard<'a, ()>> {
    let operator = pass.operator;
    let audience =
        operator.courier.receivers().audience(breaker, objects.workload.as_ref(), &objects.namespace);
    let may_tell = !audience.admins.is_empty()
        && notices::tells_of_holds(breaker)
        && onsets::is_outage_told(operator, breaker) == Some(false);
    if may_tell { Some(operator.outage_turn.lock().await) } else { None }
}

/// For a decision that is saved, and whose effects are next.
pub fn decision(
    pass: &Pass,
    before: &CrashLoopBreaker,
    saved: &CrashLoopBreaker,
    facts: &Facts,
    decision: &Decision,
) {
    let Pass { operator, key, receipt, .. } = pass;
    // Other passes learn of its burst from the fleet, once the tracker no longer has it as news.
    remember(operator, saved);
    // An incident that a deploy ends is gone from the status once that is settled.
    operator.recorder.note(before, &decision.status, facts);
    let tracker = &mut operator.caches.pods.lock().tracker;
    tracker.acknowledge(key, |revision| facts.covers(revision), *receipt);
    if let Some(lineage) = &decision.status.worked {
        tracker.note_worked(key, lineage, facts.now);
    }
    let onset = before.status.as_ref().and_then(|status| status.onset());
    if let Some(onset) = onset.filter(|_| decision.news.has_recovered) {
        dependencies::wake_peers(operator, key, onset);
    }
    count(operator, before.is_tripped(), decision);
}

fn count(Operator { metrics, .. }: &Operator, was_tripped: bool, decision: &Decision) {
    metrics.bursts.inc_by(decision.news.bursts as u64);
    match decision.transition {
        Some(Transition::Trip(_) | Transition::Contain(_)) if !was_tripped => metrics.trips.inc(),
        Some(Transition::Reopen(_)) => metrics.probes.with_label_values(&["failed"]).inc(),
        Some(Transition::Succeed) => metrics.probes.with_label_values(&["succeeded"]).inc(),
        _ => {}
    }
    if was_tripped && !decision.status.is_tripped() {
        metrics.resets.with_label_values(&[decision.status.reason.to_string()]).inc();
    }
}

/// For a decision whose outcomes are saved too. This sends the messages that it owes.
pub fn outcome(
    Pass { operator, key, .. }: &Pass,
    before: &CrashLoopBreaker,
    facts: &Facts,
    decision: &Decision,
) {
    operator.recorder.note(before, &decision.status, facts);
    if decision.news.has_new_cause {
        // That ends the record of the incident before.
        operator.recorder.tidy_soon();
    }
    let queue = operator.queue.clone();
    let candidates = operator.caches.fleet.lock().batch_candidates(key, &decision.status);
    let wake = move |key: &Key| queue.push(Task::Workload(key.clone()), Duration::ZERO);
    operator.courier.dispatch(key, before, &decision.status, &candidates, wake);
}

/// Puts an own write into the fleet without waiting for the watch.
pub fn remember(operator: &Operator, breaker: &CrashLoopBreaker) {
    let (key, summary) = Breaker::entry(breaker);
    let mut fleet = operator.caches.fleet.lock();
    // One that is missing here has been deleted since, unless it is new.
    let is_known = fleet.breakers.get(&key).is_some_and(|known| known.uid == summary.uid);
    if (is_known || breaker.status.is_none()) && fleet.breakers.insert(key, summary) {
        operator.queue.recount_policies();
        operator.queue.review_masks();
    }
}

/// For a refusal that kept a decision from being made or saved.
pub async fn refusal(
    Pass { operator, key, .. }: &Pass<'_>,
    names: &[String],
    refusal: &Refusal,
) -> Result<()> {
    for name in names {
        if let Some(mut breaker) = breakers::get(&operator.cluster, &key.namespace, name).await? {
            let mut status = breaker.status.clone().unwrap_or_default();
            set_refused(&mut status, refusal, Time::now());
            breakers::save_status(&operator.cluster, &mut breaker, &status).await?;
            remember(operator, &breaker);
        }
    }
    Ok(())
}
