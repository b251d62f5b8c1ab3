//! The extra EndpointSlices that send a Service's traffic to the responder.

use std::collections::BTreeMap;

use serde_json::json;

use super::{
    Cluster, Result,
    kinds::{ENDPOINT_SLICES, SERVICES},
};
use crate::{
    api::{CrashLoopBreaker, Labels, digest},
    model::{Endpoint, EndpointPort, EndpointSlice, MANAGED_BY, Object, SERVICE_LABEL, Service},
};

const BREAKER_LABEL: &str = "crashloopbreaker.io/breaker-uid";

#[derive(Debug)]
pub struct StandIn {
    pub service: String,
    pub family: String,
    pub ports: Vec<EndpointPort>,
    pub endpoints: Vec<Endpoint>,
}

pub async fn services_selecting(
    cluster: &Cluster,
    namespace: &str,
    pod_labels: &Labels,
) -> Result<Vec<Service>> {
    let mut found = Vec::new();
    let collect = |service: Service| found.extend(service.selects(pod_labels).then_some(service));
    cluster.for_each(&SERVICES.of(namespace), collect).await?;
    Ok(found)
}

pub async fn has_own_endpoint(cluster: &Cluster, service: &Service) -> Result<bool> {
    let selector = format!("{SERVICE_LABEL}={},{}!={}", service.metadata.name, MANAGED_BY.0, MANAGED_BY.1);
    let url = ENDPOINT_SLICES.of(&service.metadata.namespace).with("labelSelector", selector);
    let slices: Vec<EndpointSlice> = cluster.list(&url).await?;
    Ok(slices.iter().any(|slice| slice.ready_endpoints().next().is_some()))
}

/// Makes the breaker's slices exactly `wanted`.
pub async fn publish(cluster: &Cluster, breaker: &CrashLoopBreaker, wanted: Vec<StandIn>) -> Result<()> {
    let slices = ENDPOINT_SLICES.of(breaker.namespace());
    // ingress-nginx finds a Service's slices by the start of their names.
    let name = |stand_in: &StandIn| {
        format!("{}-clb-{:.8}-{}", stand_in.service, digest(breaker.uid()), stand_in.family.to_lowercase())
    };
    let mut wanted: BTreeMap<String, StandIn> =
        wanted.into_iter().map(|stand_in| (name(&stand_in), stand_in)).collect();
    for slice in cluster.list::<EndpointSlice>(&slices.clone().labelled(BREAKER_LABEL, breaker.uid())).await?
    {
        let (url, version) = (slices.clone().child(&slice.metadata.name), &slice.metadata.resource_version);
        match wanted.remove(&slice.metadata.name) {
            None => cluster.delete(&url, version).await?,
            Some(StandIn { ports, endpoints, .. })
                if ports != slice.ports || endpoints != slice.endpoints =>
            {
                let patch =
                    json!({"metadata": {"resourceVersion": version}, "ports": ports, "endpoints": endpoints});
                cluster.merge::<Object>(&url, &patch).await?;
            }
            Some(_) => {}
        }
    }
    for (name, stand_in) in wanted {
        let slice = json!({
            "metadata": {
                "name": name,
                "labels": {SERVICE_LABEL: stand_in.service, MANAGED_BY.0: MANAGED_BY.1, BREAKER_LABEL: breaker.uid()},
                "annotations": {"crashloopbreaker.io/workload": breaker.spec.target_ref.name},
                // The garbage collector takes the slice if someone strips the breaker's finalizer.
                "ownerReferences": [{
                    "apiVersion": "crashloopbreaker.io/v1alpha1", "kind": "CrashLoopBreaker",
                    "name": breaker.name(), "uid": breaker.uid(),
                }],
            },
            "addressType": stand_in.family,
            "ports": stand_in.ports,
            "endpoints": stand_in.endpoints,
        });
        cluster.create::<Object>(&slices, &slice).await?;
    }
    Ok(())
}
