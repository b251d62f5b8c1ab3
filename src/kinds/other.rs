//! Any other owner of pods, or a bare pod. It is known by its pods alone, and is only ever reported.

use serde_json::Value;

use super::{Claim, Mask, Target};
use crate::{
    api::TargetKind,
    cluster::{
        Cluster, Result,
        urls::{Kind, PODS},
    },
    model::{Key, Members, Meta, Object, Owner, Pod, Revision, Unstoppable, Workload, is_valid_name},
    redact::Literals,
};

/// Its pods do not show a deploy, so they all count as one revision.
const REVISION: &str = "pods";

pub struct Other;

#[derive(Default, serde::Deserialize)]
struct WholePod {
    metadata: Meta,
    spec: Value,
}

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
        _ => super::owner(pod).map(|claim| {
            owner("argoproj.io/v1alpha1", &claim.workload.kind.to_string(), &claim.workload.name)
        }),
    };
    let known = above_controller
        .or(controller.cloned())
        .filter(|owner| is_valid_name(&owner.name) && is_valid_name(&owner.kind.to_lowercase()));
    known.unwrap_or_else(|| Owner { uid: pod.metadata.uid.clone(), ..owner("v1", "Pod", &pod.metadata.name) })
}

/// For a pod that no kind claims, or whose kind the operator does not guard.
pub fn adopt(pod: &mut Pod) -> Key {
    pod.revision = REVISION.into();
    Key::new(TargetKind::Other, &pod.metadata.namespace, &known_owner(pod).name)
}

/// No selector is known, so this goes through all pods of the namespace.
async fn pods(cluster: &Cluster, key: &Key) -> Result<Vec<Pod>> {
    let mut pods = Vec::new();
    let keep = |pod: Result<Pod>| {
        let foreign = pod
            .ok()
            .filter(|pod| super::owner(pod).is_none_or(|claim| claim.workload.kind == TargetKind::Rollout));
        pods.extend(foreign.and_then(|mut pod| (adopt(&mut pod) == *key).then_some(pod)));
    };
    cluster.for_each_pod(&PODS.of(&key.namespace), keep).await?;
    pods.sort_by_key(|pod| pod.metadata.creation_timestamp);
    Ok(pods)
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

    /// Its newest pod's labels and annotations stand for its own.
    async fn read(cluster: &Cluster, key: &Key) -> Result<Option<Workload>> {
        let pods = pods(cluster, key).await?;
        let Some(newest) = pods.last() else { return Ok(None) };
        let listed: Vec<WholePod> =
            cluster.list(&PODS.of(&key.namespace).only(&newest.metadata.name)).await?;
        let WholePod { metadata: Meta { labels, annotations, .. }, spec } =
            listed.into_iter().next().unwrap_or_default();
        let metadata = Meta {
            name: key.name.clone(),
            namespace: key.namespace.clone(),
            labels,
            annotations,
            ..Meta::default()
        };
        let capacity =
            pods.iter().filter(|pod| !pod.is_leaving()).count().max(1).try_into().unwrap_or(i32::MAX);
        let mut workload =
            Workload { capacity, known_as: Some(known_owner(newest)), ..Object { metadata }.into() };
        workload.template.secrets = Literals::of_pod_spec(&spec);
        Ok(Some(workload))
    }

    async fn whole_template(cluster: &Cluster, key: &Key) -> Result<Value> {
        let Some(newest) = pods(cluster, key).await?.pop() else { return Ok(Value::Null) };
        let listed: Vec<Value> = cluster.list(&PODS.of(&key.namespace).only(&newest.metadata.name)).await?;
        Ok(listed.into_iter().next().unwrap_or_default())
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let mut pods = pods(cluster, &workload.key()).await?;
        pods.retain(|pod| pod.status.phase != "Failed");
        let current = Revision { id: REVISION.into(), capacity: workload.capacity, ..Revision::default() };
        Ok(Members { current: Some(current), pods, ..Members::default() })
    }

    async fn wake(_: &Cluster, _: &Workload) -> Result<()> {
        Ok(())
    }
}
