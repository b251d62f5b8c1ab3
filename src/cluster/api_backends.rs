//! The Services that the API server itself calls.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::{
    Cluster, Optional, Result,
    urls::{API_SERVICES, CRDS, Kind, MUTATING_WEBHOOKS, VALIDATING_WEBHOOKS},
};
use crate::model::{ApiRole, Meta};

pub const SOURCES: [(Kind, &str); 4] = [
    (VALIDATING_WEBHOOKS, "admission webhook"),
    (MUTATING_WEBHOOKS, "admission webhook"),
    (CRDS, "conversion webhook of"),
    (API_SERVICES, "APIService"),
];

#[derive(Default)]
pub struct Backends {
    pub roles: BTreeMap<ServiceName, ApiRole>,
    /// The API groups that CRDs and APIServices add.
    pub groups: BTreeSet<String>,
}

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
pub struct ServiceName {
    pub namespace: String,
    pub name: String,
}

/// An object of any of the four kinds. Each has its Services in one of these places.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    metadata: Meta,
    webhooks: Vec<Webhook>,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    group: Option<String>,
    service: Option<ServiceName>,
    conversion: Conversion,
}

#[derive(Default, Deserialize)]
struct Conversion {
    webhook: Option<Webhook>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Webhook {
    client_config: ClientConfig,
}

#[derive(Default, Deserialize)]
struct ClientConfig {
    service: Option<ServiceName>,
}

pub async fn read(cluster: &Cluster) -> Result<Backends> {
    let mut backends = Backends::default();
    for (resource, kind) in SOURCES {
        let note = |Source { metadata, webhooks, spec }| {
            backends.groups.extend(spec.group);
            let webhooks = webhooks.into_iter().chain(spec.conversion.webhook);
            for service in webhooks.filter_map(|webhook| webhook.client_config.service).chain(spec.service) {
                backends.roles.insert(service, ApiRole { kind, name: metadata.name.clone() });
            }
        };
        cluster.for_each(&resource.all(), note).await.if_allowed()?;
    }
    Ok(backends)
}
