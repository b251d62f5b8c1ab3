//! Following the workloads, and the Jobs of those that run on a schedule.

use std::time::Duration;

use serde_json::value::RawValue;

use super::{follow_stored, scoped};
use crate::{
    api::{TargetKind, Time},
    cluster::watch::{Event, Start},
    detect::Origin,
    kinds,
    model::Object,
    operator::{
        Operator,
        caches::fleet::{Fleet, Listing},
        queue::Priority,
        tasks::Task,
    },
};

pub async fn watch(operator: &Operator, kind: TargetKind) {
    let url = scoped(operator, kinds::resource(kind));
    follow_stored(operator, url, Start::WithMetadataList, |event| on_workload(operator, kind, &event)).await;
}

fn on_workload(operator: &Operator, kind: TargetKind, event: &Event<Box<RawValue>>) {
    // Most workloads have no breaker, and only their metadata is worth parsing.
    let entry = |raw: &RawValue| {
        let Object { metadata } = serde_json::from_str(raw.get()).ok()?;
        Some((metadata.key(kind), Listing::of(&metadata)))
    };
    let mut fleet = operator.caches.fleet.lock();
    let (Event::Changed(raw) | Event::Deleted(raw)) = event else {
        fleet.workloads_of(kind).apply(event, |raw| entry(raw));
        return;
    };
    let Some((key, listing)) = entry(raw) else { return };
    let is_changed = matches!(event, Event::Changed(_));
    let labels = |fleet: &Fleet| fleet.listing(&key).map(|listing| listing.labels.clone());
    let before = labels(&fleet);
    let earlier_settings = fleet.listing(&key).map(|known| known.settings.clone()).unwrap_or_default();
    if is_changed && listing.settings != earlier_settings {
        operator.queue.push(Task::Settings(key.clone()), Duration::ZERO);
        operator.queue.look_at(&key);
    }
    fleet.workloads_of(kind).apply(event, |_| Some((key.clone(), listing.clone())));
    let is_relabelled = before != labels(&fleet);
    if is_relabelled {
        operator.queue.recount_policies();
    }
    let is_unchanged = |fingerprint| is_changed && kinds::fingerprint(kind, raw.get()) == Some(fingerprint);
    let has_news = fleet.has_breaker(&key)
        && !operator.caches.resting_fingerprint(&fleet, &key).is_some_and(is_unchanged);
    // Adding the ignore label, or replacing the workload, can give replicas back, so both are urgent.
    if is_relabelled && fleet.breakers_of(&key).any(|breaker| breaker.owes_replicas) {
        operator.queue.look_at_as(Priority::Urgent, &key);
    } else if is_relabelled || has_news || operator.caches.pods.lock().may_block_its_fix(&key) {
        operator.queue.look_at_as(fleet.priority(&key), &key);
    }
}

pub fn on_job(operator: &Operator, event: Event<kinds::Job>) {
    let (job, origin) = match event {
        Event::Listed(job) => (job, Origin::Listed),
        Event::Changed(job) => (job, Origin::Watched),
        _ => return,
    };
    if let Some((cron_job, lineage)) = job.success() {
        operator.caches.pods.lock().tracker.note_worked(&cron_job, &lineage, Time::now());
    }
    let Some(run) = job.failure() else { return };
    let key = run.workload.clone();
    if operator.caches.pods.lock().tracker.observe_run(run, origin, Time::now()) && origin == Origin::Watched
    {
        operator.queue.look_at(&key);
    }
}
