//! Which events lead to which work.

mod pods;
pub mod responder;
mod rollouts;
mod services;
mod workloads;

use std::time::Duration;

use futures::FutureExt;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::{
    api::{ClusterCrashLoopPolicy, Mode, TargetKind},
    cluster::{
        breakers,
        urls::{BREAKERS, CONFIG_MAPS, JOBS, Kind, NAMESPACES, PODS, POLICIES, SECRETS, Url},
        watch::{Event, Start, watch},
    },
    kinds,
    model::{ConfigKind, Object},
    operator::{
        Operator,
        caches::{
            fleet::{Breaker, Fleet, KeptSettings},
            interests::Interest,
        },
        side_by_side,
        tasks::Task,
    },
};

/// No work starts before these are listed: a missing policy, for one, would have its breakers removed.
pub fn stored_kinds() -> impl Iterator<Item = Kind> {
    [BREAKERS, POLICIES, NAMESPACES, PODS, JOBS].into_iter().chain(TargetKind::BUILT_IN.map(kinds::resource))
}

pub async fn watch_everything(operator: &Operator) {
    let namespaces = match &operator.settings.watch_namespace {
        Some(only) => NAMESPACES.all().only(only),
        None => NAMESPACES.all(),
    };
    let secrets = async {
        if operator.settings.controls.watches_secrets {
            watch_configs(operator, SECRETS, ConfigKind::Secret).await;
        }
    };
    let watches = [
        follow_stored(operator, scoped(operator, BREAKERS), Start::WithList, |event| {
            on_breaker(operator, &event)
        })
        .boxed_local(),
        follow_stored(operator, POLICIES.all(), Start::WithList, |event| on_policy(operator, &event))
            .boxed_local(),
        follow_stored(operator, namespaces.metadata(), Start::WithList, |event| {
            on_namespace(operator, &event)
        })
        .boxed_local(),
        pods::watch(operator).boxed_local(),
        follow_stored(operator, scoped(operator, JOBS), Start::WithList, |event| {
            workloads::on_job(operator, &event)
        })
        .boxed_local(),
        watch_configs(operator, CONFIG_MAPS, ConfigKind::ConfigMap).boxed_local(),
        secrets.boxed_local(),
        services::watch(operator).boxed_local(),
        responder::watch(operator).boxed_local(),
        operator.caches.api_backends.keep_current().boxed_local(),
        rollouts::watch_while_installed(operator).boxed_local(),
    ];
    let workloads = TargetKind::BUILT_IN.map(|kind| workloads::watch(operator, kind).boxed_local());
    side_by_side(workloads.into_iter().chain(watches)).await;
}

fn scoped(operator: &Operator, kind: Kind) -> Url {
    kind.within(operator.settings.watch_namespace.as_deref())
}

async fn follow<T: DeserializeOwned>(
    operator: &Operator,
    name: &str,
    url: Url,
    start: Start<T>,
    mut on: impl FnMut(Event<T>),
) {
    let up = operator.metrics.watch_up.with_label_values(&[name]);
    watch(&operator.cluster, url, start, |event| match event {
        Event::Connected(connection) => up.set(connection.is_ok().into()),
        event => on(event),
    })
    .await;
}

async fn follow_stored<T: DeserializeOwned>(
    operator: &Operator,
    url: Url,
    start: Start<T>,
    mut on: impl FnMut(Event<T>),
) {
    let name = url.kind.plural;
    follow(operator, name, url, start, |event| {
        let is_synced = matches!(event, Event::ListEnded);
        on(event);
        if is_synced {
            operator.unsynced.send_if_modified(|unsynced| unsynced.remove(name));
            operator.look_at_everything(None);
        }
    })
    .await;
}

fn on_breaker(operator: &Operator, event: &Event<Value>) {
    let changed = operator.caches.fleet.lock().breakers.apply(event, |object| {
        // The outline keeps its mask, its stand-in and its record. The pass that follows logs the error.
        Some(Breaker::entry(&breakers::parse(object).unwrap_or_else(|unreadable| unreadable.outline)))
    });
    if let Some((key, _)) = changed {
        let priority = operator.caches.fleet.lock().priority(&key);
        operator.queue.look_at_as(priority, &key);
        operator.queue.recount_policies();
        operator.queue.review_masks();
    }
    if matches!(event, Event::Deleted(_)) {
        operator.queue.push(Task::UnusedPorts, Duration::ZERO);
    }
    if let Event::Deleted(breaker) = event
        && breaker["status"]["incident"]
            .as_object()
            .is_some_and(|incident| !incident.contains_key("closedAt"))
    {
        operator.recorder.tidy_soon();
    }
    let had_stand_in = matches!(event, Event::Deleted(breaker) if breaker["status"]["response"].is_object());
    if had_stand_in || matches!(event, Event::ListEnded) {
        operator.queue.push(Task::OrphanedStandIns, Duration::ZERO);
    }
}

fn on_policy(operator: &Operator, event: &Event<Value>) {
    let entry = |object: &Value| {
        let mut policy = read_policy(object)?;
        if operator.settings.controls.observe_only {
            policy.spec.template.mode = Mode::Observe;
        }
        Some((policy.name().to_owned(), policy))
    };
    let mut fleet = operator.caches.fleet.lock();
    let rules_of = |policy: &ClusterCrashLoopPolicy| (policy.metadata.uid.clone(), policy.spec.clone());
    let rules = |fleet: &Fleet| Vec::from_iter(fleet.policies.iter().map(|(_, policy)| rules_of(policy)));
    let before = rules(&fleet);
    let changed = fleet.policies.apply(event, entry).is_some();
    let rules_changed = changed && before != rules(&fleet);
    drop(fleet);
    if rules_changed {
        operator.look_at_everything(None);
    } else if changed {
        operator.queue.recount_policies();
    }
}

/// One with a value that this release does not know only observes, so that no other policy takes over its workloads.
fn read_policy(object: &Value) -> Option<ClusterCrashLoopPolicy> {
    let error = match ClusterCrashLoopPolicy::deserialize(object) {
        Ok(policy) => return Some(policy),
        Err(error) => error,
    };
    let name = object["metadata"]["name"].as_str();
    tracing::error!(name, %error, "cannot read this policy, so it stops nothing. Upgrade crashloop-breaker");
    let mut observing = object.clone();
    *observing.pointer_mut("/spec/template")? = json!({"mode": Mode::Observe});
    serde_json::from_value(observing).ok()
}

fn on_namespace(operator: &Operator, event: &Event<Object>) {
    let entry = |Object { metadata }: &Object| Some((metadata.name.clone(), metadata.labels.clone()));
    let changed = operator.caches.fleet.lock().namespaces.apply(event, entry);
    let settings = |Object { metadata }: &Object| Some((metadata.name.clone(), KeptSettings::of(metadata)));
    let retuned = operator.caches.fleet.lock().namespace_settings.apply(event, settings);
    if let (Some(name), Event::Changed(Object { metadata })) = (&retuned, event)
        && metadata.annotations.settings.is_some()
    {
        operator.queue.push(Task::NamespaceSettings(name.clone()), Duration::ZERO);
    }
    if let Some(namespace) = changed.or(retuned) {
        operator.look_at_everything(Some(&namespace));
    }
}

async fn watch_configs(operator: &Operator, kind: Kind, config_kind: ConfigKind) {
    follow(operator, kind.plural, scoped(operator, kind).metadata(), Start::FromNow, |event| match event {
        Event::Changed(Object { metadata }) | Event::Deleted(Object { metadata }) => {
            let config = (config_kind, metadata.name);
            wake(operator, Some(&metadata.namespace), |interest| interest.configs.contains(&config));
        }
        Event::ListEnded => wake(operator, None, |interest| !interest.configs.is_empty()),
        _ => {}
    })
    .await;
}

fn wake(operator: &Operator, namespace: Option<&str>, is_concerned: impl Fn(&Interest) -> bool) {
    let concerned = operator.caches.interests.lock().concerned(namespace, is_concerned);
    concerned.iter().for_each(|key| operator.queue.look_at(key));
}
