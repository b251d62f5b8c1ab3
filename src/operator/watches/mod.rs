//! Which events lead to which work.

pub mod dependencies;
mod pods;
pub mod responder;
mod rollouts;

use std::time::Duration;

use futures::FutureExt;
use serde::de::DeserializeOwned;
use serde_json::{Value, value::RawValue};

use crate::{
    api::{Mode, TargetKind, Time},
    cluster::{
        breakers,
        urls::{BREAKERS, CONFIG_MAPS, JOBS, Kind, NAMESPACES, PODS, POLICIES, SECRETS, Url},
        watch::{Event, Start, watch},
    },
    detect::Origin,
    kinds,
    model::{ConfigKind, Object},
    operator::{
        Operator,
        caches::{
            fleet::{Breaker, Fleet, KeptSettings, Listing, Policy},
            interests::Interest,
        },
        queue::Priority,
        side_by_side,
        tasks::Task,
    },
};

/// No work starts before these are listed: a missing policy, for one, would have its breakers removed.
pub fn stored_kinds() -> impl Iterator<Item = Kind> {
    [BREAKERS, POLICIES, NAMESPACES, PODS, JOBS].into_iter().chain(TargetKind::BUILT_IN.map(kinds::resource))
}

impl Operator {
    pub async fn watch_everything(&self) {
        let namespaces = match &self.settings.watch_namespace {
            Some(only) => NAMESPACES.all().only(only),
            None => NAMESPACES.all(),
        };
        let secrets = async {
            if self.settings.controls.watches_secrets {
                self.watch_configs(SECRETS, ConfigKind::Secret).await;
            }
        };
        let watches = [
            self.follow_stored(self.scoped(BREAKERS), Start::WithList, |event| self.on_breaker(&event))
                .boxed_local(),
            self.follow_stored(POLICIES.all(), Start::WithList, |event| self.on_policy(&event)).boxed_local(),
            self.follow_stored(namespaces.metadata(), Start::WithList, |event| self.on_namespace(&event))
                .boxed_local(),
            self.watch_pods().boxed_local(),
            self.follow_stored(self.scoped(JOBS), Start::WithList, |event| self.on_job(event)).boxed_local(),
            self.watch_configs(CONFIG_MAPS, ConfigKind::ConfigMap).boxed_local(),
            secrets.boxed_local(),
            self.watch_services().boxed_local(),
            self.watch_responses().boxed_local(),
            self.caches.api_backends.keep_current().boxed_local(),
            self.watch_rollouts().boxed_local(),
        ];
        let workloads = TargetKind::BUILT_IN.map(|kind| self.watch_workloads(kind).boxed_local());
        side_by_side(workloads.into_iter().chain(watches)).await;
    }

    pub fn scoped(&self, kind: Kind) -> Url {
        kind.within(self.settings.watch_namespace.as_deref())
    }

    pub async fn follow<T: DeserializeOwned>(
        &self,
        name: &str,
        url: Url,
        start: Start<T>,
        mut on: impl FnMut(Event<T>),
    ) {
        let up = self.metrics.watch_up.with_label_values(&[name]);
        watch(&self.cluster, url, start, |event| match event {
            Event::Connected(is_up) => up.set(is_up.into()),
            event => on(event),
        })
        .await;
    }

    async fn follow_stored<T: DeserializeOwned>(
        &self,
        url: Url,
        start: Start<T>,
        mut on: impl FnMut(Event<T>),
    ) {
        let name = url.kind.plural;
        self.follow(name, url, start, |event| {
            let is_synced = matches!(event, Event::ListEnded);
            on(event);
            if is_synced {
                self.unsynced.send_if_modified(|unsynced| unsynced.remove(name));
                self.look_at_everything(None);
            }
        })
        .await;
    }

    fn on_breaker(&self, event: &Event<Value>) {
        let changed = self
            .caches
            .fleet
            .lock()
            .breakers
            .apply(event, |object| breakers::parse(object).as_ref().map(Breaker::entry));
        if let Some((key, _)) = changed {
            let priority = self.caches.fleet.lock().priority(&key);
            self.queue.look_at_as(priority, &key);
            self.queue.recount_policies();
            self.queue.review_masks();
        }
        if matches!(event, Event::Deleted(_)) {
            self.queue.push(Task::UnusedPorts, Duration::ZERO);
        }
        if let Event::Deleted(breaker) = event
            && breaker["status"]["incident"]
                .as_object()
                .is_some_and(|incident| !incident.contains_key("closedAt"))
        {
            self.recorder.tidy_soon();
        }
        let had_stand_in =
            matches!(event, Event::Deleted(breaker) if breaker["status"]["response"].is_object());
        if had_stand_in || matches!(event, Event::ListEnded) {
            self.queue.push(Task::OrphanedStandIns, Duration::ZERO);
        }
    }

    fn on_policy(&self, event: &Event<Value>) {
        let entry = |object: &Value| {
            let name = object["metadata"]["name"].as_str();
            let policy = serde_json::from_value(object.clone())
                .inspect_err(|error| tracing::error!(name, %error, "skipped an unreadable policy"));
            let mut policy = Policy::of(policy.ok()?)?;
            if self.settings.controls.observe_only {
                policy.spec.template.mode = Mode::Observe;
            }
            Some((policy.name.clone(), policy))
        };
        let mut fleet = self.caches.fleet.lock();
        let rules = |fleet: &Fleet| -> Vec<_> {
            fleet
                .policies
                .iter()
                .map(|(_, policy)| Policy { status: None, version: None, ..policy.clone() })
                .collect()
        };
        let before = rules(&fleet);
        let changed = fleet.policies.apply(event, entry).is_some();
        let rules_changed = changed && before != rules(&fleet);
        drop(fleet);
        if rules_changed {
            self.look_at_everything(None);
        } else if changed {
            self.queue.recount_policies();
        }
    }

    fn on_namespace(&self, event: &Event<Object>) {
        let entry = |Object { metadata }: &Object| Some((metadata.name.clone(), metadata.labels.clone()));
        let changed = self.caches.fleet.lock().namespaces.apply(event, entry);
        let settings =
            |Object { metadata }: &Object| Some((metadata.name.clone(), KeptSettings::of(metadata)));
        let retuned = self.caches.fleet.lock().namespace_settings.apply(event, settings);
        if let (Some(name), Event::Changed(Object { metadata })) = (&retuned, event)
            && metadata.annotations.settings.is_some()
        {
            self.queue.push(Task::NamespaceSettings(name.clone()), Duration::ZERO);
        }
        if let Some(namespace) = changed.or(retuned) {
            self.look_at_everything(Some(&namespace));
        }
    }

    pub(super) async fn watch_workloads(&self, kind: TargetKind) {
        let url = self.scoped(kinds::resource(kind));
        self.follow_stored(url, Start::WithMetadataList, |event| self.on_workload(kind, &event)).await;
    }

    fn on_workload(&self, kind: TargetKind, event: &Event<Box<RawValue>>) {
        // Most workloads have no breaker, and only their metadata is worth parsing.
        let entry = |raw: &RawValue| {
            let Object { metadata } = serde_json::from_str(raw.get()).ok()?;
            Some((metadata.key(kind), Listing::of(&metadata)))
        };
        let mut fleet = self.caches.fleet.lock();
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
            self.queue.push(Task::Settings(key.clone()), Duration::ZERO);
            self.queue.look_at(&key);
        }
        fleet.workloads_of(kind).apply(event, |_| Some((key.clone(), listing.clone())));
        let is_relabelled = before != labels(&fleet);
        if is_relabelled {
            self.queue.recount_policies();
        }
        let seen_gist = self.caches.interests.lock().get(&key).and_then(|interest| interest.seen_gist);
        let is_unchanged = |gist| is_changed && kinds::gist(kind, raw.get()) == Some(gist);
        let has_news =
            fleet.breakers_of(&key).any(|breaker| !breaker.calm || !seen_gist.is_some_and(is_unchanged));
        // Adding the ignore label, or replacing the workload, can give replicas back, so both are urgent.
        if is_relabelled && fleet.breakers_of(&key).any(|breaker| breaker.owes_replicas) {
            self.queue.look_at_as(Priority::Urgent, &key);
        } else if is_relabelled || has_news || self.may_block_its_fix(&key) {
            self.queue.look_at_as(fleet.priority(&key), &key);
        }
    }

    fn on_job(&self, event: Event<kinds::Job>) {
        let (job, origin) = match event {
            Event::Listed(job) => (job, Origin::Listed),
            Event::Changed(job) => (job, Origin::Watched),
            _ => return,
        };
        if let Some((cron_job, lineage)) = job.success() {
            self.caches.pods.lock().tracker.note_worked(&cron_job, &lineage, Time::now());
        }
        let Some(run) = job.failure() else { return };
        let key = run.workload.clone();
        if self.caches.pods.lock().tracker.observe_run(run, origin, Time::now()) && origin == Origin::Watched
        {
            self.queue.look_at(&key);
        }
    }

    async fn watch_configs(&self, kind: Kind, config_kind: ConfigKind) {
        self.follow(kind.plural, self.scoped(kind).metadata(), Start::FromNow, |event| match event {
            Event::Changed(Object { metadata }) | Event::Deleted(Object { metadata }) => {
                let config = (config_kind, metadata.name);
                self.wake(Some(&metadata.namespace), |interest| interest.configs.contains(&config));
            }
            Event::ListEnded => self.wake(None, |interest| !interest.configs.is_empty()),
            _ => {}
        })
        .await;
    }

    pub(super) fn wake(&self, namespace: Option<&str>, is_concerned: impl Fn(&Interest) -> bool) {
        self.caches
            .interests
            .lock()
            .concerned(namespace, is_concerned)
            .iter()
            .for_each(|key| self.queue.look_at(key));
    }
}
