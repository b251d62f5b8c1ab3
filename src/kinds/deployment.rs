//! A Deployment. Each of its ReplicaSets is a revision, known by its UID.

use serde::Deserialize;

use super::{Claim, Mask, Resource, Target, selected, selected_pods, wake};
use crate::{
    api::{Selector, TargetKind, Time},
    cluster::{
        Cluster, Result,
        urls::{DEPLOYMENTS, Kind, REPLICA_SETS},
    },
    model::{Key, Members, Pod, PodTemplate, Progress, Revision, Unstoppable, Workload, unless_unreadable},
};

const TEMPLATE_HASH: &str = "pod-template-hash";
/// What the ReplicaSets of an Argo Rollout carry in its place.
pub const ARGO_TEMPLATE_HASH: &str = "rollouts-pod-template-hash";

pub struct Deployment;

/// A Deployment or a ReplicaSet: the fields in use are the same.
pub type Object = Resource<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Spec {
    replicas: i32,
    paused: bool,
    selector: Selector,
    template: PodTemplate,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    observed_generation: i64,
    replicas: i32,
    ready_replicas: i32,
    updated_replicas: i32,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Condition {
    #[serde(rename = "type")]
    kind: String,
    reason: String,
    message: String,
    #[serde(deserialize_with = "unless_unreadable")]
    last_update_time: Option<Time>,
}

impl Status {
    fn condition(&self, kind: &str) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    fn is_refused(&self) -> bool {
        self.condition("ReplicaFailure").is_some()
    }

    fn progress(&self) -> Progress {
        let Some(condition) = self.condition("Progressing") else { return Progress::Settled };
        match condition.reason.as_str() {
            "NewReplicaSetAvailable" | "DeploymentPaused" => Progress::Settled,
            "ProgressDeadlineExceeded" => {
                Progress::Failed { at: condition.last_update_time.unwrap_or_default() }
            }
            _ => Progress::Underway,
        }
    }
}

impl From<Object> for Workload {
    fn from(Object { metadata, spec, status }: Object) -> Self {
        Self {
            kind: TargetKind::Deployment,
            revision: metadata.revision(),
            runs_template: status.observed_generation == metadata.generation && status.updated_replicas > 0,
            is_paused: spec.paused,
            can_roll_back: true,
            unstoppable: metadata.unsupported_waker().map(Unstoppable::Waker),
            capacity: spec.replicas,
            capacity_manager: metadata.replicas_manager(),
            ready_pods: status.ready_replicas,
            is_stalled: spec.replicas > 0 && status.replicas == 0 && status.is_refused(),
            pod_refusal: status.condition("ReplicaFailure").map(|condition| condition.message.clone()),
            progress: status.progress(),
            selector: spec.selector,
            template: spec.template,
            metadata,
            ..Self::default()
        }
    }
}

impl From<Object> for Revision {
    fn from(set: Object) -> Self {
        Self {
            number: set.metadata.revision(),
            title: format!("ReplicaSet {}", set.metadata.name),
            label: set
                .metadata
                .labels
                .get(ARGO_TEMPLATE_HASH)
                .or(set.metadata.labels.get(TEMPLATE_HASH))
                .cloned(),
            created_at: set.metadata.creation_timestamp,
            id: set.metadata.uid,
            template_hash: set.spec.template.hash,
            lineage: set.spec.template.lineage,
            is_restarted: set.spec.template.is_restarted,
            capacity: set.spec.replicas,
            is_kept: false,
            has_data_in_pods: false,
        }
    }
}

impl Target for Deployment {
    const RESOURCE: Kind = DEPLOYMENTS;
    const REVISIONS: Option<Kind> = Some(REPLICA_SETS);
    const MASK: Option<Mask> =
        Some(Mask { name: "crashloop-breaker-mask", revision_label: Some(TEMPLATE_HASH) });
    const IS_SCALED: bool = true;
    type Object = Object;

    fn claim(pod: &Pod) -> Option<Claim> {
        claim(TargetKind::Deployment, pod, pod.metadata.labels.template_hash.as_deref()?)
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let (mut revisions, pods) = replica_sets(cluster, workload).await?;
        // A paused Deployment runs its newest ReplicaSet, whatever its template says.
        let current = revisions.pop_if(|newest| workload.is_paused || has_template(newest, workload));
        Ok(Members { current, earlier: revisions, pods, ..Members::default() })
    }

    /// It is the ReplicaSets that back off.
    async fn wake(cluster: &Cluster, workload: &Workload) -> Result<()> {
        let if_refused = |Object { metadata, spec, status }| {
            let lacks_pods = status.replicas < spec.replicas;
            (lacks_pods && metadata.is_owned_by(&workload.metadata)).then_some(metadata.name)
        };
        let refused = cluster.list_as(&selected(REPLICA_SETS, workload), if_refused).await?;
        if !refused.is_empty() {
            wake::await_lifted_mask().await;
        }
        for name in refused {
            wake::mark_as_unobserved(cluster, REPLICA_SETS.of(&workload.metadata.namespace).child(&name))
                .await?;
        }
        Ok(())
    }
}

/// A ReplicaSet is named after its owner, with the hash of its template.
pub fn claim(kind: TargetKind, pod: &Pod, hash: &str) -> Option<Claim> {
    let set = pod.controlled_by("ReplicaSet")?;
    let name = set.name.strip_suffix(hash)?.strip_suffix('-')?;
    Some(Claim { workload: Key::new(kind, &pod.metadata.namespace, name), revision: set.uid.clone() })
}

/// Its revisions from the oldest to the newest, and their pods.
pub async fn replica_sets(cluster: &Cluster, workload: &Workload) -> Result<(Vec<Revision>, Vec<Pod>)> {
    let url = selected(REPLICA_SETS, workload);
    let if_own = |set: Object| set.metadata.is_owned_by(&workload.metadata).then(|| Revision::from(set));
    let (mut revisions, mut pods) =
        futures::try_join!(cluster.list_as(&url, if_own), selected_pods(cluster, workload))?;
    pods.retain_mut(|pod| {
        pod.revision = pod.controller().map(|set| set.uid.clone()).unwrap_or_default();
        revisions.iter().any(|revision| revision.id == pod.revision)
    });
    revisions.sort_by_key(|revision| revision.number);
    Ok((revisions, pods))
}

/// Equal templates can differ in their text, as `1Gi` and `1073741824` do. Then only the status tells.
fn has_template(revision: &Revision, workload: &Workload) -> bool {
    revision.template_hash == workload.template.hash
        || (workload.runs_template && revision.number == workload.revision)
}
