//! The extra EndpointSlices that send a Service's traffic to the responder.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    Cluster, Result,
    urls::{ENDPOINT_SLICES, SERVICES, Url},
};
use crate::{
    api::{CrashLoopBreaker, digest},
    model::{Endpoint, EndpointPort, EndpointSlice, MANAGED_BY, Meta, Object, Owner, SERVICE_LABEL, Service},
};

pub const BREAKER_LABEL: &str = "crashloopbreaker.io/breaker-uid";

#[derive(Debug)]
pub struct StandIn {
    pub service: String,
    pub family: String,
    pub ports: Vec<EndpointPort>,
    pub endpoints: Vec<Endpoint>,
    /// The responder's namespace.
    pub owner: Owner,
}

impl StandIn {
    fn differs_from(&self, slice: &EndpointSlice) -> bool {
        let has_owner = slice.metadata.owner_references.iter().map(|owner| &owner.uid).eq([&self.owner.uid]);
        self.ports != slice.ports || self.endpoints != slice.endpoints || !has_owner
    }
}

/// Those of these names that exist.
pub async fn services(cluster: &Cluster, namespace: &str, names: &[String]) -> Result<Vec<Service>> {
    let mut found = Vec::new();
    for name in names {
        found.extend(cluster.list(&SERVICES.of(namespace).only(name)).await?);
    }
    Ok(found)
}

pub async fn has_own_endpoint(cluster: &Cluster, service: &Service) -> Result<bool> {
    let selector = format!("{SERVICE_LABEL}={},{}!={}", service.metadata.name, MANAGED_BY.0, MANAGED_BY.1);
    let url = ENDPOINT_SLICES.of(&service.metadata.namespace).with("labelSelector", selector);
    let slices: Vec<EndpointSlice> = cluster.list(&url).await?;
    Ok(slices.iter().any(|slice| slice.ready_endpoints().next().is_some()))
}

/// Deletes the slices of the breakers whose UIDs `is_gone` is true of.
pub async fn remove_orphans(cluster: &Cluster, slices: Url, is_gone: impl Fn(&str) -> bool) -> Result<()> {
    let mut orphans = Vec::new();
    let collect = |Object { metadata }| {
        if metadata.labels.get(BREAKER_LABEL).is_some_and(|uid| is_gone(uid)) {
            orphans.push((
                ENDPOINT_SLICES.of(&metadata.namespace).child(&metadata.name),
                metadata.resource_version,
            ));
        }
    };
    cluster.for_each(&slices.labelled(MANAGED_BY.0, MANAGED_BY.1).metadata(), collect).await?;
    for (url, version) in orphans {
        cluster.delete(&url, &version).await?;
    }
    Ok(())
}

/// Deletes the slices that lead to the responder in this namespace, where their Service has a ready endpoint.
pub async fn remove_needless(cluster: &Cluster, responders_namespace: &str) -> Result<()> {
    let mut by_namespace = BTreeMap::<String, Vec<Meta>>::new();
    let collect = |Object { metadata }| {
        if metadata.owner_references.iter().any(|owner| owner.name == responders_namespace) {
            by_namespace.entry(metadata.namespace.clone()).or_default().push(metadata);
        }
    };
    cluster.for_each(&ENDPOINT_SLICES.all().labelled(MANAGED_BY.0, MANAGED_BY.1).metadata(), collect).await?;
    let mut result = Ok(());
    for (namespace, stand_ins) in by_namespace {
        let (slices, mut served) = (ENDPOINT_SLICES.of(&namespace), BTreeSet::new());
        let note = |mut slice: EndpointSlice| {
            if slice.has_serving_endpoint() {
                served.extend(slice.metadata.labels.remove(SERVICE_LABEL));
            }
        };
        cluster.for_each(&slices, note).await?;
        for Meta { name, labels, resource_version, .. } in stand_ins {
            if labels.get(SERVICE_LABEL).is_some_and(|service| served.contains(service)) {
                // One that is refused must not keep the others in place.
                result = result.and(cluster.delete(&slices.clone().child(&name), &resource_version).await);
            }
        }
    }
    result
}

/// The garbage collector takes the slice when the responder's pods have gone with their namespace. It waits for
/// every owner, so the breaker cannot be a second one.
fn owners(stand_in: &StandIn) -> Value {
    let Owner { kind, name, uid, .. } = &stand_in.owner;
    json!([{"apiVersion": "v1", "kind": kind, "name": name, "uid": uid}])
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
            Some(stand_in) if stand_in.differs_from(&slice) => {
                let metadata = json!({"resourceVersion": version, "ownerReferences": owners(&stand_in)});
                let patch =
                    json!({"metadata": metadata, "ports": stand_in.ports, "endpoints": stand_in.endpoints});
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
                "ownerReferences": owners(&stand_in),
            },
            "addressType": stand_in.family,
            "ports": stand_in.ports,
            "endpoints": stand_in.endpoints,
        });
        cluster.create::<Object>(&slices, &slice).await?;
    }
    Ok(())
}
