//! Any other owner of pods, or a bare pod. It is known by its pods alone, and is only ever reported.

use futures::future::try_join_all;
use serde::Deserialize;
use serde_json::Value;

use super::{
    Claim, Mask, Target,
    sample::{PodOutline, Sample},
};
use crate::{
    api::TargetKind,
    cluster::{
        Cluster, Optional, Result,
        urls::{Kind, PODS, REPLICA_SETS},
    },
    model::{Key, Members, Meta, Object, Owner, Pod, Revision, Unstoppable, Workload, is_valid_name},
    redact::Literals,
};

/// Its pods do not show a deploy, so they all count as one revision.
const REVISION: &str = "pods";

pub struct Other;

impl From<Object> for Workload {
    fn from(Object { metadata }: Object) -> Self {
        Self {
            kind: TargetKind::Other,
            unstoppable: Some(Unstoppable::ForeignKind),
            metadata,
            ..Self::default()
        }
    }
}

/// The owner that people know the pod by, as far as the pod shows it. For a bare pod, that is the pod.
pub fn known_owner(pod: &Pod) -> Owner {
    let owner = |api_version: &str, kind: &str, name: &str| Owner {
        api_version: api_version.into(),
        kind: kind.into(),
        name: name.into(),
        ..Owner::default()
    };
    let (labels, annotations) = (&pod.metadata.labels, &pod.metadata.annotations);
    // A static pod is owned by its node.
    let controller = pod.controller().filter(|controller| !controller.is_built_in("Node"));
    let strimzi = labels.strimzi_kind.as_ref().zip(labels.strimzi_cluster.as_ref());
    let config = annotations.deployment_config.as_ref().or(labels.deployment_config.as_ref());
    let above_controller = match controller {
        Some(set) if set.kind == "StrimziPodSet" => {
            strimzi.map(|(kind, name)| owner(&set.api_version, kind, name))
        }
        Some(it) if it.is_built_in("ReplicationController") => {
            config.map(|name| owner("apps.openshift.io/v1", "DeploymentConfig", name))
        }
        _ => super::owner(pod).filter(|claim| claim.workload.kind == TargetKind::Rollout).map(|claim| {
            owner("argoproj.io/v1alpha1", &claim.workload.kind.to_string(), &claim.workload.name)
        }),
    };
    let known = above_controller
        .or(controller.cloned())
        .filter(|owner| is_valid_name(&owner.name) && is_valid_name(&owner.kind.to_lowercase()));
    known.unwrap_or_else(|| Owner { uid: pod.metadata.uid.clone(), ..owner("v1", "Pod", &pod.metadata.name) })
}

pub fn key_of(pod: &Pod) -> Key {
    Key::new(TargetKind::Other, &pod.metadata.namespace, &known_owner(pod).name)
}

/// For a pod that no kind claims, whose kind the operator does not guard, or whose workload does not exist.
pub fn adopt(pod: &mut Pod) -> Key {
    pod.revision = REVISION.into();
    key_of(pod)
}

/// For a command, which has no watch to tell it the names.
async fn sample_of_namespace(cluster: &Cluster, key: &Key) -> Result<Sample> {
    let mut pods = Vec::new();
    let keep = |pod: Result<Pod>| pods.extend(pod.ok().filter(|pod| key_of(pod) == *key));
    cluster.for_each_pod(&PODS.of(&key.namespace), keep).await?;
    Ok(Sample::of(pods.iter().map(|pod| (pod.metadata.name.as_str(), PodOutline::of(pod))).collect()))
}

/// From the oldest to the newest.
async fn pods_named(cluster: &Cluster, key: &Key, names: &[String]) -> Result<Vec<Pod>> {
    let reads = names.iter().map(async |name| cluster.list_pods(&PODS.of(&key.namespace).only(name)).await);
    let mut pods: Vec<Pod> = try_join_all(reads).await?.into_iter().flatten().collect();
    pods.retain_mut(|pod| adopt(pod) == *key);
    pods.sort_by_key(|pod| pod.metadata.creation_timestamp);
    Ok(pods)
}

/// Null if it is gone.
pub async fn whole_pod(cluster: &Cluster, namespace: &str, name: &str) -> Result<Value> {
    Ok(cluster.list(&PODS.of(namespace).only(name)).await?.pop().unwrap_or_default())
}

/// Whether the workload that the pod's names point to exists, and owns it. A Rollout counts as another owner where it
/// is not guarded.
async fn has_own_kind(cluster: &Cluster, pod: &Pod) -> Result<bool> {
    let Some(claim) = super::owner(pod).filter(|claim| claim.workload.kind != TargetKind::Rollout) else {
        return Ok(false);
    };
    let exists = cluster.get::<Object>(&super::url(&claim.workload).metadata()).await.optional()?.is_some();
    Ok(exists && !is_of_orphaned_replica_set(cluster, pod).await?)
}

/// Changing a Deployment's selector leaves such a ReplicaSet, beside a new Deployment of the same name.
pub async fn is_of_orphaned_replica_set(cluster: &Cluster, pod: &Pod) -> Result<bool> {
    let Some(set) = pod.controlled_by("ReplicaSet") else { return Ok(false) };
    let url = REPLICA_SETS.of(&pod.metadata.namespace).only(&set.name).metadata();
    let sets: Vec<Object> = cluster.list(&url).await?;
    Ok(sets.iter().any(|set| set.metadata.controller().is_none()))
}

/// Its newest pod's labels and annotations stand for its own.
pub async fn read(cluster: &Cluster, key: &Key, sample: Sample) -> Result<Option<Workload>> {
    let pods = pods_named(cluster, key, &sample.names).await?;
    let Some(newest) = pods.last() else { return Ok(None) };
    if has_own_kind(cluster, newest).await? {
        return Ok(None);
    }
    let whole = whole_pod(cluster, &key.namespace, &newest.metadata.name).await?;
    let Meta { labels, annotations, .. } = Meta::deserialize(&whole["metadata"]).unwrap_or_default();
    let metadata = Meta {
        name: key.name.clone(),
        namespace: key.namespace.clone(),
        labels,
        annotations,
        ..Meta::default()
    };
    let mut workload = Workload {
        capacity: sample.staying.max(1).try_into().unwrap_or(i32::MAX),
        known_as: Some(known_owner(newest)),
        sampled_pods: pods.iter().map(|pod| pod.metadata.name.clone()).collect(),
        ..Object { metadata }.into()
    };
    workload.template.secrets = Literals::of_pod_spec(&whole["spec"]);
    Ok(Some(workload))
}

impl Target for Other {
    const RESOURCE: Kind = PODS;
    const REVISIONS: Option<Kind> = None;
    const MASK: Option<Mask> = None;
    const IS_SCALED: bool = false;
    type Object = Object;

    fn claim(_: &Pod) -> Option<Claim> {
        None
    }

    async fn read(cluster: &Cluster, key: &Key) -> Result<Option<Workload>> {
        read(cluster, key, sample_of_namespace(cluster, key).await?).await
    }

    async fn whole_template(cluster: &Cluster, key: &Key) -> Result<Value> {
        match Self::read(cluster, key).await?.and_then(|mut workload| workload.sampled_pods.pop()) {
            Some(newest) => whole_pod(cluster, &key.namespace, &newest).await,
            None => Ok(Value::Null),
        }
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let mut pods = pods_named(cluster, &workload.key(), &workload.sampled_pods).await?;
        pods.retain(|pod| pod.status.phase != "Failed");
        let current = Revision { id: REVISION.into(), capacity: workload.capacity, ..Revision::default() };
        Ok(Members { current: Some(current), pods, ..Members::default() })
    }

    async fn wake(_: &Cluster, _: &Workload) -> Result<()> {
        Ok(())
    }
}
