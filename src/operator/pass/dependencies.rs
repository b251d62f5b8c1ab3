//! What a tripped workload may be waiting for.

use std::collections::BTreeSet;

use crate::{
    api::{CrashLoopBreaker, State, Time},
    cluster::Result,
    decide::{Dependency, PEER},
    model::{Hosts, Key, Workload, selects},
    operator::{Operator, caches::services::KnownService},
};

/// Beside the workload's own. Each costs two lists, and memory for its Services.
const MOST_NAMESPACES: usize = 8;

pub async fn find(
    operator: &Operator,
    breaker: &CrashLoopBreaker,
    workload: &Workload,
) -> Result<Vec<Dependency>> {
    let (key, rules) = (workload.key(), &breaker.spec.rules.probe);
    let mut hosts = Hosts::default();
    let mut listed_namespaces = BTreeSet::new();
    for service in &rules.depends_on {
        let namespace = service.namespace.as_deref().unwrap_or(&key.namespace);
        hosts.add(&service.name, namespace);
        listed_namespaces.insert(namespace);
    }
    let crash = breaker.status.as_ref().and_then(|status| status.last_crash.as_ref());
    hosts.find_in(crash.and_then(|crash| crash.log_tail.as_deref()).unwrap_or_default());
    hosts.find_in(&workload.template.settings);

    let mut namespaces = BTreeSet::from([key.namespace.clone()]);
    for namespace in listed_namespaces.into_iter().chain(hosts.namespaces()) {
        if namespaces.len() <= MOST_NAMESPACES
            && operator.caches.fleet.lock().namespaces.get(&namespace.into()).is_some()
        {
            namespaces.insert(namespace.into());
        }
    }
    // Noted before the reads, so that an event during them is not lost.
    let peer_recovered_at = {
        let mut interests = operator.caches.interests.lock();
        let interest = interests.edit(&key);
        interest.service_namespaces.clone_from(&namespaces);
        interest.peer_recovered_at
    };
    let peer = peer_recovered_at.map(|time| Dependency {
        source: PEER.into(),
        is_named: true,
        is_ready: true,
        returned_at: Some(time),
    });
    let mut found = Vec::from_iter(peer);
    for namespace in &namespaces {
        let is_own_namespace = *namespace == key.namespace;
        let pick = |name: &str, service: &KnownService| {
            let is_named = hosts.names(name, Some(namespace.as_str()).filter(|_| !is_own_namespace));
            let selector = service.selector.as_ref()?;
            let is_own_service = is_own_namespace && selects(selector, &workload.template.labels);
            ((is_named || is_own_namespace) && !is_own_service).then(|| Dependency {
                source: format!("{namespace}/{name}"),
                is_named,
                is_ready: service.is_ready(),
                returned_at: service.returned_at,
            })
        };
        found.extend(operator.caches.services.find(namespace, pick).await?);
    }
    Ok(found)
}

/// A workload that began to fail at `onset` is healthy again, so a cause outside the cluster may be gone.
pub fn wake_peers(operator: &Operator, recovered: &Key, onset: Time) {
    let fleet = operator.caches.fleet.lock();
    for (key, breaker) in
        fleet.breakers().filter(|(key, breaker)| *key != recovered && breaker.state != State::Closed)
    {
        if breaker.onset.is_some_and(|other| operator.settings.outage.are_together(onset, other)) {
            operator.caches.interests.lock().edit(key).peer_recovered_at = Some(Time::now());
            operator.queue.look_at(key);
        }
    }
}
