//! Finding what a tripped workload may be waiting for, and waking it when that comes back.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    api::{CrashLoopBreaker, State, Time},
    cluster::{
        Result,
        urls::{ENDPOINT_SLICES, SERVICES},
        watch::{Event, Start},
    },
    decide::{Dependency, PEER},
    model::{EndpointSlice, Hosts, Key, Service, Workload, selects},
    operator::{
        Operator,
        caches::services::{KnownService, Seen},
        tasks::Task,
    },
};

/// Beside the workload's own. Each costs two lists, and memory for its Services.
const MOST_NAMESPACES: usize = 8;
/// A Service that goes changes only what the status says, so a run of those is gathered.
const LOSS_DELAY: Duration = Duration::from_secs(2);

impl Operator {
    pub async fn dependencies(
        &self,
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
                && self.caches.fleet.lock().namespaces.get(&namespace.into()).is_some()
            {
                namespaces.insert(namespace.into());
            }
        }
        // Noted before the reads, so that an event during them is not lost.
        let peer_recovered_at = {
            let mut interests = self.caches.interests.lock();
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
            found.extend(self.caches.services.find(namespace, pick).await?);
        }
        Ok(found)
    }

    /// For dependencies and for stand-ins alike.
    pub async fn watch_services(&self) {
        let on_service = |service: &Service, seen| {
            if self.caches.services.note_service(service, seen) {
                self.wake_dependents(&service.metadata.namespace, LOSS_DELAY);
            }
            self.stand_ins.republish_for_service(service);
        };
        let on_slice = |slice: &EndpointSlice, seen| {
            let change = self.caches.services.note_slice(slice, seen);
            if let Some(is_ready) = change {
                self.wake_dependents(
                    &slice.metadata.namespace,
                    if is_ready { Duration::ZERO } else { LOSS_DELAY },
                );
            }
            self.stand_ins.republish_for_slice(slice, seen);
        };
        tokio::join!(
            self.follow("services", self.scoped(SERVICES), Start::FromNow, |event| self
                .route(event, on_service)),
            self.follow("endpointslices", self.scoped(ENDPOINT_SLICES), Start::FromNow, |event| self
                .route(event, on_slice)),
        );
    }

    fn route<T>(&self, event: Event<T>, on: impl Fn(&T, Seen)) {
        match event {
            Event::Changed(object) => on(&object, Seen::Changed),
            Event::Deleted(object) => on(&object, Seen::Deleted),
            // Changes may have been missed.
            Event::ListEnded => {
                self.caches.services.keep_only(|_| false);
                self.wake(None, |interest| !interest.service_namespaces.is_empty());
                self.stand_ins.republish_all();
            }
            _ => {}
        }
    }

    fn wake_dependents(&self, namespace: &str, delay: Duration) {
        let waiting =
            self.caches.interests.lock().concerned(None, |it| it.service_namespaces.contains(namespace));
        waiting.into_iter().for_each(|key| self.queue.push(Task::Workload(key), delay));
    }

    pub fn forget_unneeded_services(&self) {
        let interests = self.caches.interests.lock();
        self.caches.services.keep_only(|namespace| {
            !interests.concerned(None, |it| it.service_namespaces.contains(namespace)).is_empty()
        });
    }

    /// A workload that began to fail at `onset` is healthy again, so a cause outside the cluster may be gone.
    pub fn wake_peers(&self, recovered: &Key, onset: Time) {
        let fleet = self.caches.fleet.lock();
        for (key, breaker) in
            fleet.breakers().filter(|(key, breaker)| *key != recovered && breaker.state != State::Closed)
        {
            if breaker.onset.is_some_and(|other| self.settings.outage.are_together(onset, other)) {
                self.caches.interests.lock().edit(key).peer_recovered_at = Some(Time::now());
                self.queue.look_at(key);
            }
        }
    }
}
