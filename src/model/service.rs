//! A Service and its EndpointSlices.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Meta, nullable};
use crate::api::Labels;

/// The label of a stand-in.
pub const MANAGED_BY: (&str, &str) = ("endpointslice.kubernetes.io/managed-by", "crashloopbreaker.io");
pub const SERVICE_LABEL: &str = "kubernetes.io/service-name";

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Service {
    pub metadata: Meta,
    pub spec: ServiceSpec,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceSpec {
    pub selector: Labels,
    #[serde(rename = "clusterIP")]
    pub cluster_ip: String,
    #[serde(rename = "clusterIPs")]
    pub cluster_ips: Vec<String>,
    pub external_name: Option<String>,
    pub ip_families: Vec<String>,
    pub ports: Vec<ServicePort>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServicePort {
    pub name: String,
    pub protocol: String,
    pub app_protocol: Option<String>,
    pub port: u16,
    pub target_port: Value,
}

impl Service {
    pub fn selects(&self, pod_labels: &Labels) -> bool {
        selects(&self.spec.selector, pod_labels)
    }
}

/// A Service with no selector selects no pods.
pub fn selects(selector: &Labels, pod_labels: &Labels) -> bool {
    !selector.is_empty() && selector.iter().all(|(key, value)| pod_labels.get(key) == Some(value))
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointSlice {
    pub metadata: Meta,
    pub address_type: String,
    #[serde(deserialize_with = "nullable")]
    pub endpoints: Vec<Endpoint>,
    #[serde(deserialize_with = "nullable")]
    pub ports: Vec<EndpointPort>,
}

impl EndpointSlice {
    /// Whether a pod of the Service's own is ready. `ready` alone is also true of pods that are not, where
    /// the Service publishes those.
    pub fn has_serving_endpoint(&self) -> bool {
        let is_stand_in =
            self.metadata.labels.get(MANAGED_BY.0).is_some_and(|manager| manager == MANAGED_BY.1);
        !is_stand_in && self.ready_endpoints().any(|endpoint| endpoint.conditions.serving != Some(false))
    }

    pub fn ready_endpoints(&self) -> impl Iterator<Item = &Endpoint> {
        self.endpoints.iter().filter(|endpoint| endpoint.conditions.ready != Some(false))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Endpoint {
    pub addresses: Vec<String>,
    pub conditions: EndpointConditions,
    pub node_name: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EndpointConditions {
    pub ready: Option<bool>,
    pub serving: Option<bool>,
    pub terminating: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct EndpointPort {
    pub name: String,
    pub port: u16,
    pub app_protocol: Option<String>,
}
