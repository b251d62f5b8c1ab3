//! Finding what a tripped workload may be waiting for, and waking it when that comes back.

use std::{collections::BTreeSet, time::Duration};

use crate::{
    api::{CrashLoopBreaker, Labels, State, Time},
    cluster::{
        Result,
        urls::{ENDPOINT_SLICES, SERVICES},
        watch::{Event, Start},
    },
    decide::{Dependency, PEER},
    model::{EndpointSlice, Hosts, Key, Service, Workload, selects},
    operator::{
        Operator, Task,
        caches::services::{Entry, Seen},
    },
};

/// Beside the workload's own. Each costs two lists, and memory for its Services.
const MOST_NAMESPACES: usize = 8;
/// A Service that goes changes only what the status says, so a run of those is gathered.
const LOSS_DELAY: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct Notes {
    pub namespaces: BTreeSet<String>,
    peer_recovered_at: Option<Time>,
}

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
                && self.fleet.lock().namespaces.get(&namespace.into()).is_some()
            {
                namespaces.insert(namespace.into());
            }
        }
        // Noted before the reads, so that an event during them is not lost.
        let peer_recovered_at = {
            let mut notes = self.notes.lock();
            let notes = &mut notes.entry(key.clone()).or_default().dependencies;
            notes.namespaces.clone_from(&namespaces);
            notes.peer_recovered_at
        };
        let peer = peer_recovered_at.map(|time| Dependency {
            source: PEER.into(),
            is_named: true,
            is_ready: true,
            returned_at: Some(time),
        });
        let mut found = Vec::from_iter(peer);
        for namespace in &namespaces {
            self.list_services_once(namespace).await?;
            let is_own_namespace = *namespace == key.namespace;
            for (name, entry) in &self.directory.lock().open(namespace).by_name {
                let is_named = hosts.names(name, Some(namespace.as_str()).filter(|_| !is_own_namespace));
                let is_own_service =
                    |selector| is_own_namespace && selects(selector, &workload.template.labels);
                if (is_named || is_own_namespace)
                    && entry.selector.as_ref().is_some_and(|selector| !is_own_service(selector))
                {
                    let source = format!("{namespace}/{name}");
                    found.push(Dependency {
                        source,
                        is_named,
                        is_ready: entry.is_ready(),
                        returned_at: entry.returned_at,
                    });
                }
            }
        }
        Ok(found)
    }

    pub async fn services_selecting(&self, namespace: &str, pod_labels: &Labels) -> Result<Vec<String>> {
        self.list_services_once(namespace).await?;
        let mut directory = self.directory.lock();
        let is_selecting =
            |entry: &Entry| entry.selector.as_ref().is_some_and(|selector| selects(selector, pod_labels));
        let services = directory.open(namespace).by_name.iter();
        Ok(services.filter(|(_, entry)| is_selecting(entry)).map(|(name, _)| name.clone()).collect())
    }

    async fn list_services_once(&self, namespace: &str) -> Result<()> {
        while !self.directory.lock().open(namespace).is_listed {
            self.list_services(namespace).await?;
        }
        Ok(())
    }

    async fn list_services(&self, namespace: &str) -> Result<()> {
        let resets = self.directory.lock().resets;
        let (services, slices) = (SERVICES.of(namespace), ENDPOINT_SLICES.of(namespace));
        futures::try_join!(
            self.cluster.for_each(&services, |service| {
                self.directory.lock().note_service(&service, Seen::Listed);
            }),
            self.cluster.for_each(&slices, |slice| {
                self.directory.lock().note_slice(&slice, Seen::Listed, Time::now());
            }),
        )?;
        let mut directory = self.directory.lock();
        directory.open(namespace).is_listed |= directory.resets == resets;
        Ok(())
    }

    /// For dependencies and for stand-ins alike.
    pub async fn watch_services(&self) {
        let on_service = |service: &Service, seen| {
            if self.directory.lock().note_service(service, seen) {
                self.wake_dependents(&service.metadata.namespace, LOSS_DELAY);
            }
            self.republish_for_service(service);
        };
        let on_slice = |slice: &EndpointSlice, seen| {
            let change = self.directory.lock().note_slice(slice, seen, Time::now());
            if let Some(is_ready) = change {
                self.wake_dependents(
                    &slice.metadata.namespace,
                    if is_ready { Duration::ZERO } else { LOSS_DELAY },
                );
            }
            self.republish_for_slice(slice, seen);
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
                self.directory.lock().reset();
                self.wake_noted(None, |_, notes| !notes.dependencies.namespaces.is_empty());
                self.republish_all();
            }
            _ => {}
        }
    }

    fn wake_dependents(&self, namespace: &str, delay: Duration) {
        for (key, notes) in self.notes.lock().iter() {
            if notes.dependencies.namespaces.contains(namespace) {
                self.queue.push(Task::Workload(key.clone()), delay);
            }
        }
    }

    pub fn forget_unneeded_services(&self) {
        let notes = self.notes.lock();
        self.directory.lock().keep_only(|namespace| {
            notes.values().any(|notes| notes.dependencies.namespaces.contains(namespace))
        });
    }

    /// A workload that began to fail at `onset` is healthy again, so a cause outside the cluster may be gone.
    pub fn wake_peers(&self, recovered: &Key, onset: Time) {
        let fleet = self.fleet.lock();
        for (key, breaker) in
            fleet.breakers().filter(|(key, breaker)| *key != recovered && breaker.state != State::Closed)
        {
            if breaker.onset.is_some_and(|other| self.settings.outage.are_together(onset, other)) {
                self.notes.lock().entry(key.clone()).or_default().dependencies.peer_recovered_at =
                    Some(Time::now());
                self.look_at(key);
            }
        }
    }
}
