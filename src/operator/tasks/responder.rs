//! What the operator knows of the responder: its pods, and the ConfigMap that holds its answers.

use std::ops::RangeInclusive;

use parking_lot::Mutex;

use crate::{
    cluster::{Cluster, Result, responder_config::ResponderConfigWriter, urls::NAMESPACES, watch::Event},
    model::{Endpoint, EndpointConditions, EndpointSlice, Object, Owner},
    operator::caches::store::{Store, Stored},
};

/// The responder's Service and its ConfigMap, which share a name.
pub struct Responder {
    pub namespace: String,
    pub name: String,
    owner: tokio::sync::OnceCell<Owner>,
    conditions: EndpointConditions,
    pub config: ResponderConfigWriter,
    /// Each of the Service's slices, as its address type and ready endpoints.
    slices: Mutex<Store<String, (String, Vec<Endpoint>)>>,
}

impl Stored for (String, Vec<Endpoint>) {}

impl Responder {
    /// kube-proxy uses a terminating endpoint only as a last resort, but ingress controllers not at all.
    pub fn new(namespace: &str, name: &str, ports: RangeInclusive<u16>, last_resort: bool) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
            conditions: EndpointConditions {
                ready: Some(!last_resort),
                serving: Some(true),
                terminating: Some(last_resort),
            },
            config: ResponderConfigWriter::new(namespace, name, ports),
            slices: Mutex::default(),
            owner: tokio::sync::OnceCell::new(),
        }
    }

    pub(super) async fn owner(&self, cluster: &Cluster) -> Result<Owner> {
        let read = async || {
            let Object { metadata } =
                cluster.get(&NAMESPACES.all().child(&self.namespace).metadata()).await?;
            Ok(Owner { kind: "Namespace".into(), name: metadata.name, uid: metadata.uid, ..Owner::default() })
        };
        self.owner.get_or_try_init(read).await.cloned()
    }

    /// Returns whether its ready pods may have changed.
    pub fn note_slice(&self, event: &Event<EndpointSlice>) -> bool {
        let changed = self.slices.lock().apply(event, |slice| {
            let endpoints = slice.ready_endpoints().cloned().collect();
            Some((slice.metadata.name.clone(), (slice.address_type.clone(), endpoints)))
        });
        changed.is_some() || matches!(event, Event::ListEnded)
    }

    pub(super) fn endpoints(&self, family: &str) -> Vec<Endpoint> {
        let slices = self.slices.lock();
        let endpoints =
            slices.iter().filter(|(_, (of, _))| of == family).flat_map(|(_, (_, endpoints))| endpoints);
        endpoints.map(|endpoint| Endpoint { conditions: self.conditions, ..endpoint.clone() }).collect()
    }
}
