//! Which Services have a ready endpoint, for the namespaces that a tripped workload may depend on.
//!
//! A namespace is listed once, when it is first needed, and the watches keep it current from then on.

use std::collections::BTreeMap;

use crate::{
    api::{Labels, Time},
    model::{EndpointSlice, Meta, SERVICE_LABEL, Service},
};

#[derive(Default)]
pub struct Directory {
    namespaces: BTreeMap<String, Services>,
    /// How often namespaces were dropped. A list that began before that may have lost its first part.
    pub resets: u64,
}

#[derive(Default)]
pub struct Services {
    pub is_listed: bool,
    pub by_name: BTreeMap<String, Entry>,
}

#[derive(Default)]
pub struct Entry {
    /// None if no such Service is known, or if it is an alias that has no endpoints.
    pub selector: Option<Labels>,
    version: u64,
    /// By name, each slice's version and whether it has a ready endpoint.
    slices: BTreeMap<String, (u64, bool)>,
    pub returned_at: Option<Time>,
}

impl Entry {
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
    pub fn open(&mut self, namespace: &str) -> &mut Services {
        self.namespaces.entry(namespace.into()).or_default()
    }

    pub fn reset(&mut self) {
        self.namespaces.clear();
        self.resets += 1;
    }

    pub fn keep_only(&mut self, is_needed: impl Fn(&str) -> bool) {
        self.namespaces.retain(|namespace, _| is_needed(namespace));
        self.resets += 1;
    }

    fn entry(&mut self, of: &Meta, service: &str) -> Option<&mut Entry> {
        Some(self.namespaces.get_mut(&of.namespace)?.by_name.entry(service.into()).or_default())
    }

    /// Returns whether the Service came or went.
    pub fn note_service(&mut self, service: &Service, seen: Seen) -> bool {
        let Service { metadata, spec } = service;
        if seen == Seen::Deleted {
            let services = self.namespaces.get_mut(&metadata.namespace);
            return services.is_some_and(|services| services.by_name.remove(&metadata.name).is_some());
        }
        let selector = spec.external_name.is_none().then(|| spec.selector.clone());
        let version = metadata.resource_version.parse().unwrap_or_default();
        // The list and the watch can overtake each other.
        let Some(entry) = self.entry(metadata, &metadata.name).filter(|entry| entry.version <= version)
        else {
            return false;
        };
        entry.version = version;
        std::mem::replace(&mut entry.selector, selector) != entry.selector
    }

    /// Returns whether its Service is ready, if the slice changes that.
    pub fn note_slice(&mut self, slice: &EndpointSlice, seen: Seen, now: Time) -> Option<bool> {
        let metadata = &slice.metadata;
        let service = metadata.labels.get(SERVICE_LABEL)?;
        let entry = match seen {
            Seen::Deleted => self.namespaces.get_mut(&metadata.namespace)?.by_name.get_mut(service)?,
            _ => self.entry(metadata, service)?,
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
            entry.returned_at = Some(now);
        }
        (entry.is_ready() != was_ready).then_some(!was_ready)
    }
}
