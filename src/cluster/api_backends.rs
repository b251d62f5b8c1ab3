//! The Services that the API server itself calls.

use std::collections::BTreeMap;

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

pub type Backends = BTreeMap<ServiceName, ApiRole>;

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
    let mut backends = Backends::new();
    for (resource, kind) in SOURCES {
        let note = |Source { metadata, webhooks, spec }| {
            let webhooks = webhooks.into_iter().chain(spec.conversion.webhook);
            for service in webhooks.filter_map(|webhook| webhook.client_config.service).chain(spec.service) {
                backends.insert(service, ApiRole { kind, name: metadata.name.clone() });
            }
        };
        cluster.for_each(&resource.all(), note).await.if_allowed()?;
    }
    Ok(backends)
}
