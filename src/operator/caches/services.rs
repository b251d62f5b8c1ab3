//! Which Services have a ready endpoint, for the namespaces that a tripped workload may depend on.
//!
//! A namespace is listed once, when it is first needed, and the watches keep it current from then on.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::{
    api::{Labels, Time},
    cluster::{
        Cluster, Result,
        urls::{ENDPOINT_SLICES, SERVICES},
    },
    model::{EndpointSlice, Meta, SERVICE_LABEL, Service, selects},
};

pub struct ServiceIndex {
    cluster: Cluster,
    directory: Mutex<Directory>,
}

impl ServiceIndex {
    pub fn new(cluster: Cluster) -> Self {
        Self { cluster, directory: Mutex::default() }
    }

    /// What `pick` makes of each Service in the namespace, given its name.
    pub async fn find<T>(
        &self,
        namespace: &str,
        pick: impl Fn(&str, &KnownService) -> Option<T>,
    ) -> Result<Vec<T>> {
        while !self.directory.lock().open(namespace).is_listed {
            self.list(namespace).await?;
        }
        let mut directory = self.directory.lock();
        Ok(directory
            .open(namespace)
            .by_name
            .iter()
            .filter_map(|(name, service)| pick(name, service))
            .collect())
    }

    pub async fn selecting(&self, namespace: &str, pod_labels: &Labels) -> Result<Vec<String>> {
        self.find(namespace, |name, service| {
            selects(service.selector.as_ref()?, pod_labels).then(|| name.into())
        })
        .await
    }

    async fn list(&self, namespace: &str) -> Result<()> {
        let resets = self.directory.lock().resets;
        let (services, slices) = (SERVICES.of(namespace), ENDPOINT_SLICES.of(namespace));
        futures::try_join!(
            self.cluster.for_each(&services, |service| _ = self.note_service(&service, Seen::Listed)),
            self.cluster.for_each(&slices, |slice| _ = self.note_slice(&slice, Seen::Listed)),
        )?;
        let mut directory = self.directory.lock();
        directory.open(namespace).is_listed |= directory.resets == resets;
        Ok(())
    }

    /// Returns whether the Service came or went.
    pub fn note_service(&self, service: &Service, seen: Seen) -> bool {
        let mut directory = self.directory.lock();
        let Service { metadata, spec } = service;
        if seen == Seen::Deleted {
            let services = directory.namespaces.get_mut(&metadata.namespace);
            return services.is_some_and(|services| services.by_name.remove(&metadata.name).is_some());
        }
        let selector = spec.external_name.is_none().then(|| spec.selector.clone());
        let version = metadata.resource_version.parse().unwrap_or_default();
        // The list and the watch can overtake each other.
        let Some(entry) = directory.entry(metadata, &metadata.name).filter(|entry| entry.version <= version)
        else {
            return false;
        };
        entry.version = version;
        std::mem::replace(&mut entry.selector, selector) != entry.selector
    }

    /// Returns whether its Service is ready, if the slice changes that.
    pub fn note_slice(&self, slice: &EndpointSlice, seen: Seen) -> Option<bool> {
        let (metadata, mut directory) = (&slice.metadata, self.directory.lock());
        let service = metadata.labels.get(SERVICE_LABEL)?;
        let entry = match seen {
            Seen::Deleted => directory.namespaces.get_mut(&metadata.namespace)?.by_name.get_mut(service)?,
            _ => directory.entry(metadata, service)?,
        };
        let was_ready = entry.is_ready();
        let version = metadata.resource_version.parse().unwrap_or_default();
        if entry.slices.get(&metadata.name).is_some_and(|(known, _)| *known > version) {
            return None;
        }
        match seen {
            Seen::Deleted => entry.slices.remove(&metadata.name),
            _ => entry.slices.insert(metadata.name.clone(), (version, slice.has_serving_endpoint())),
        };
        if seen == Seen::Changed && !was_ready && entry.is_ready() {
            entry.returned_at = Some(Time::now());
        }
        (entry.is_ready() != was_ready).then_some(!was_ready)
    }

    /// The other namespaces are listed again when they are next needed.
    pub fn keep_only(&self, is_needed: impl Fn(&str) -> bool) {
        let mut directory = self.directory.lock();
        directory.namespaces.retain(|namespace, _| is_needed(namespace));
        directory.resets += 1;
    }
}

#[derive(Default)]
struct Directory {
    namespaces: BTreeMap<String, Services>,
    /// How often namespaces were dropped. A list that began before that may have lost its first part.
    resets: u64,
}

#[derive(Default)]
struct Services {
    is_listed: bool,
    by_name: BTreeMap<String, KnownService>,
}

#[derive(Default)]
pub struct KnownService {
    /// None if no such Service is known, or if it is an alias that has no endpoints.
    pub selector: Option<Labels>,
    version: u64,
    /// By name, each slice's version and whether it has a ready endpoint.
    slices: BTreeMap<String, (u64, bool)>,
    pub returned_at: Option<Time>,
}

impl KnownService {
    pub fn is_ready(&self) -> bool {
        self.slices.values().any(|(_, is_ready)| *is_ready)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Seen {
    Listed,
    Changed,
    Deleted,
}

impl Directory {
    /// From now on the namespace's events are kept.
    fn open(&mut self, namespace: &str) -> &mut Services {
        self.namespaces.entry(namespace.into()).or_default()
    }

    fn entry(&mut self, of: &Meta, service: &str) -> Option<&mut KnownService> {
        Some(self.namespaces.get_mut(&of.namespace)?.by_name.entry(service.into()).or_default())
    }
}
