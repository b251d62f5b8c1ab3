//! Ways to a Service on which a stand-in cannot take effect.

use serde_json::Value;

use super::{
    Cluster, Optional, Result,
    urls::{PEER_AUTHENTICATIONS, ROUTES},
};
use crate::{api::Labels, model::selects};

/// Where Istio keeps the settings of the whole mesh, unless it is told otherwise.
const MESH_NAMESPACE: &str = "istio-system";

/// OpenShift's router looks for that port among the endpoints, and the responder listens on another.
pub async fn routes(cluster: &Cluster, namespace: &str, services: &[String]) -> Result<Vec<String>> {
    let warning = |route: Value| {
        let service =
            route["spec"]["to"]["name"].as_str().filter(|name| services.iter().any(|own| own == name))?;
        let (name, port) =
            (route["metadata"]["name"].as_str()?, route["spec"]["port"]["targetPort"].as_u64()?);
        Some(format!(
            "Route {name} passes the stand-in of Service {service} by, because its targetPort is the number {port}. Use the port's name"
        ))
    };
    Ok(cluster.list_as(&ROUTES.of(namespace), warning).await.if_allowed()?.unwrap_or_default())
}

/// The policy that is most specific decides: the workload's, then the namespace's, then the mesh's.
pub async fn strict_mesh(cluster: &Cluster, namespace: &str, pod_labels: &Labels) -> Result<Option<String>> {
    for namespace in [namespace, MESH_NAMESPACE] {
        let applicable = |policy: Value| {
            let selector: Labels =
                serde_json::from_value(policy["spec"]["selector"]["matchLabels"].clone()).unwrap_or_default();
            let mode = policy["spec"]["mtls"]["mode"].as_str().filter(|mode| *mode != "UNSET")?;
            let name = policy["metadata"]["name"].as_str()?.to_owned();
            (selector.is_empty() || selects(&selector, pod_labels))
                .then(|| (!selector.is_empty(), mode == "STRICT", name))
        };
        let policies = cluster.list_as(&PEER_AUTHENTICATIONS.of(namespace), applicable).await.if_allowed()?;
        if let Some((_, is_strict, name)) = policies.into_iter().flatten().max() {
            return Ok(is_strict.then(|| {
                format!("PeerAuthentication {namespace}/{name} demands mTLS, which the responder does not speak, so callers in the mesh may get no answer from it")
            }));
        }
    }
    Ok(None)
}
