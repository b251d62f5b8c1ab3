//! What the watches have shown, and the part of it that belongs to each workload.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::deploy::{Deploy, Kind, Name, Plan};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, Time},
    cluster::breakers,
    kinds,
    model::{ClusterEvent, ConfigKind, Counted, Headcount, Meta, Pod},
};

/// What one watch follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Topic {
    Workloads(Kind),
    ReplicaSets,
    ControllerRevisions,
    Pods,
    Breakers,
    ConfigMaps,
    Events,
}

pub enum Item {
    Workload(Box<Deploy>),
    Revision(Box<Revision>),
    Pod(Box<Pod>),
    Breaker(Box<CrashLoopBreaker>),
    ConfigMap(ConfigMap),
    Liveness(Box<ClusterEvent>),
}

/// A ReplicaSet or a ControllerRevision.
pub struct Revision {
    owner_uid: String,
    /// What its pods carry in `Pod::revision_label`.
    pub label: String,
    pub number: Option<u64>,
    pub template_hash: String,
    /// Only a ReplicaSet has one.
    pub count: Option<Headcount>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigMap {
    pub version: String,
    pub written_at: Option<Time>,
}

impl Item {
    /// None for an object that has no bearing on a rollout.
    pub fn parse(topic: Topic, object: &Value) -> Option<Self> {
        let metadata = || Meta::deserialize(&object["metadata"]).ok();
        Some(match topic {
            Topic::Workloads(kind) => Self::Workload(Deploy::parse(kind, object).into()),
            Topic::ReplicaSets | Topic::ControllerRevisions => {
                Self::Revision(Revision::parse(topic, metadata()?, object)?.into())
            }
            Topic::Pods => Self::Pod(Pod::deserialize(object).ok()?.into()),
            Topic::Breakers => {
                Self::Breaker(breakers::parse(object).unwrap_or_else(|odd| odd.outline).into())
            }
            Topic::ConfigMaps => {
                let metadata = metadata()?;
                Self::ConfigMap(ConfigMap {
                    written_at: metadata.written_at(),
                    version: metadata.resource_version,
                })
            }
            Topic::Events => {
                let event = ClusterEvent::deserialize(object).ok();
                Self::Liveness(
                    event.filter(|it| it.message.to_lowercase().contains("liveness probe"))?.into(),
                )
            }
        })
    }
}

impl Revision {
    fn parse(topic: Topic, metadata: Meta, object: &Value) -> Option<Self> {
        const LABELS: [&str; 3] =
            ["rollouts-pod-template-hash", "pod-template-hash", "controller-revision-hash"];
        let is_replica_set = topic == Topic::ReplicaSets;
        let label = LABELS.iter().find_map(|key| metadata.labels.get(*key));
        Some(Self {
            owner_uid: metadata.controller()?.uid.clone(),
            // The pods of a StatefulSet carry the whole name.
            label: label.unwrap_or(&metadata.name).clone(),
            number: metadata.revision().filter(|_| is_replica_set),
            template_hash: kinds::template_of_revision(object).hash,
            count: Counted::deserialize(object)
                .ok()
                .filter(|_| is_replica_set)
                .map(|it| it.headcount("ReplicaSet")),
        })
    }
}

/// The objects of one watch, by their names.
pub type Table = BTreeMap<String, Item>;

/// By namespace and topic. One that may not be read has no table.
#[derive(Default)]
pub struct Store(BTreeMap<(String, Topic), Table>);

/// All that is known of one workload.
pub struct View<'a> {
    pub deploy: &'a Deploy,
    /// It is `deploy`, unless that is a Rollout which takes its template from a Deployment.
    pub template_holder: &'a Deploy,
    pub revisions: Vec<&'a Revision>,
    pub pods: Vec<&'a Pod>,
    /// Of the breaker that has stopped it, or is giving it back.
    pub breaker: Option<&'a BreakerStatus>,
    /// Those of its template that exist. None if they cannot be read.
    pub config_maps: Option<Vec<&'a ConfigMap>>,
    /// The failures of its pods' liveness probes, and the kills for them.
    pub liveness: Vec<&'a ClusterEvent>,
}

/// The store's objects by the UID of what they belong to.
pub struct Index<'a> {
    store: &'a Store,
    owned: BTreeMap<&'a str, Vec<&'a Item>>,
}

impl Store {
    pub fn replace(&mut self, namespace: &str, topic: Topic, table: Option<Table>) {
        match table {
            Some(table) => self.0.insert((namespace.into(), topic), table),
            None => self.0.remove(&(namespace.into(), topic)),
        };
    }

    pub fn table_mut(&mut self, namespace: &str, topic: Topic) -> &mut Table {
        self.0.entry((namespace.into(), topic)).or_default()
    }

    pub fn table(&self, namespace: &str, topic: Topic) -> Option<&Table> {
        self.0.get(&(namespace.into(), topic))
    }

    fn deploy(&self, namespace: &str, kind: Kind, name: &str) -> Option<&Deploy> {
        match self.table(namespace, Topic::Workloads(kind))?.get(name)? {
            Item::Workload(deploy) => Some(deploy),
            _ => None,
        }
    }

    pub fn index(&self) -> Index<'_> {
        let mut owned = BTreeMap::<&str, Vec<&Item>>::new();
        for item in self.0.values().flat_map(Table::values) {
            let owner = match item {
                Item::Revision(revision) => Some(&revision.owner_uid),
                Item::Pod(pod) => pod.controller().map(|owner| &owner.uid),
                Item::Liveness(event) => Some(&event.involved_object.uid),
                Item::Workload(_) | Item::Breaker(_) | Item::ConfigMap(_) => None,
            };
            owner.into_iter().for_each(|uid| owned.entry(uid).or_default().push(item));
        }
        Index { store: self, owned }
    }
}

impl<'a> Index<'a> {
    /// None if the workload does not exist.
    pub fn view(&self, name @ Name { namespace, kind, .. }: &Name) -> Option<View<'a>> {
        let deploy = self.store.deploy(namespace, *kind, &name.name)?;
        let referenced = match &deploy.plan {
            Plan::Argo { reference: Some(it), .. } => {
                self.store.deploy(namespace, Kind::Deployment, &it.name)
            }
            _ => None,
        };
        let template_holder = referenced.unwrap_or(deploy);
        let revisions = Vec::from_iter(self.owned_by(&deploy.count.uid).filter_map(|item| match item {
            Item::Revision(revision) => Some(&**revision),
            _ => None,
        }));
        let replica_sets = revisions.iter().filter_map(|revision| revision.count.as_ref());
        let of_pods = replica_sets.chain([&deploy.count]).flat_map(|owner| self.owned_by(&owner.uid));
        let pods = Vec::from_iter(of_pods.filter_map(|item| match item {
            Item::Pod(pod) => Some(&**pod),
            _ => None,
        }));
        let of_events = pods.iter().flat_map(|pod| self.owned_by(&pod.metadata.uid));
        let liveness = Vec::from_iter(of_events.filter_map(|item| match item {
            Item::Liveness(event) => Some(&**event),
            _ => None,
        }));
        let (breaker, config_maps) = (self.breaker(name), self.config_maps(namespace, template_holder));
        Some(View { deploy, template_holder, revisions, pods, breaker, config_maps, liveness })
    }

    fn owned_by(&self, uid: &str) -> impl Iterator<Item = &'a Item> {
        self.owned.get(uid).into_iter().flatten().copied()
    }

    fn breaker(&self, name: &Name) -> Option<&'a BreakerStatus> {
        self.store.table(&name.namespace, Topic::Breakers)?.values().find_map(|item| {
            let Item::Breaker(breaker) = item else { return None };
            let target = &breaker.spec.target_ref;
            let is_own = target.name == name.name && target.kind.to_string() == name.kind.to_string();
            breaker.status.as_ref().filter(|status| is_own && (status.is_tripped() || status.is_restoring()))
        })
    }

    fn config_maps(&self, namespace: &str, holder: &Deploy) -> Option<Vec<&'a ConfigMap>> {
        let mut found = Vec::new();
        for (_, name) in holder.template.configs.iter().filter(|(kind, _)| *kind == ConfigKind::ConfigMap) {
            if let Some(Item::ConfigMap(map)) = self.store.table(namespace, Topic::ConfigMaps)?.get(name) {
                found.push(map);
            }
        }
        Some(found)
    }
}
