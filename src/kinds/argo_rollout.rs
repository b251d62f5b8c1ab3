//! A Rollout of Argo Rollouts. Like a Deployment it has a ReplicaSet for each revision.
//!
//! Argo takes a revision at zero replicas for a healthy one, and acts on that. So a Rollout always keeps its count.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Claim, Mask, Outlined, Resource, Target,
    deployment::{self, ARGO_TEMPLATE_HASH},
    url,
};
use crate::{
    api::{Selector, TargetKind},
    cluster::{
        Cluster, Optional, Result,
        urls::{DEPLOYMENTS, Kind, REPLICA_SETS, ROLLOUTS, Url},
    },
    model::{self, Key, Members, Meta, Pod, PodTemplate, Unstoppable, Update, Workload, Zero},
};

pub struct Rollout;

pub type Object = Resource<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    replicas: Option<i32>,
    paused: bool,
    selector: Option<Selector>,
    template: PodTemplate,
    workload_ref: Option<Reference>,
}

#[derive(Deserialize)]
struct Reference {
    kind: String,
    name: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    observed_generation: String,
    workload_observed_generation: String,
    current_pod_hash: String,
    #[serde(rename = "stableRS")]
    stable_hash: String,
    abort: bool,
    replicas: i32,
    ready_replicas: i32,
    conditions: Vec<Condition>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Condition {
    r#type: String,
    message: String,
}

/// The Deployment that a `workloadRef` names.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Referenced {
    metadata: Meta,
    spec: Spec,
}

impl Object {
    /// A Rollout that refers to another kind has no template that the breaker knows, and is only reported.
    fn referenced(&self) -> Option<Url> {
        let reference = self.spec.workload_ref.as_ref().filter(|reference| reference.kind == "Deployment")?;
        Some(DEPLOYMENTS.of(&self.metadata.namespace).child(&reference.name))
    }
}

impl From<Object> for Workload {
    fn from(Object { metadata, mut spec, status }: Object) -> Self {
        let is_in_update = !status.stable_hash.is_empty() && status.stable_hash != status.current_pod_hash;
        let refusal = status.conditions.into_iter().find(|condition| condition.r#type == "ReplicaFailure");
        let capacity = spec.replicas.unwrap_or(1);
        // Its controller adds this label to the selectors of its Services.
        spec.template.labels.insert(ARGO_TEMPLATE_HASH.into(), status.stable_hash.clone());
        Self {
            kind: TargetKind::Rollout,
            revision: metadata.revision(),
            runs_template: status.observed_generation == metadata.generation.to_string(),
            capacity,
            capacity_manager: metadata.replicas_manager(),
            ready_pods: status.ready_replicas,
            is_stalled: capacity > 0 && status.replicas == 0,
            pod_refusal: refusal.map(|condition| condition.message),
            zero: Zero::Never,
            unstoppable: is_in_update
                .then_some(Unstoppable::InUpdate)
                .or(spec.paused.then_some(Unstoppable::Paused)),
            update: is_in_update.then_some(Update {
                stable: status.stable_hash,
                new: status.current_pod_hash,
                is_aborted: status.abort,
            }),
            selector: spec.selector.unwrap_or_default(),
            template: spec.template,
            metadata,
            ..Self::default()
        }
    }
}

impl Target for Rollout {
    const RESOURCE: Kind = ROLLOUTS;
    const REVISIONS: Option<Kind> = Some(REPLICA_SETS);
    const MASK: Option<Mask> =
        Some(Mask { name: "crashloop-breaker-mask-rollouts", revision_label: Some(ARGO_TEMPLATE_HASH) });
    const IS_SCALED: bool = true;
    const IS_FOLLOWED: bool = false;
    type Object = Object;

    fn claim(pod: &Pod) -> Option<Claim> {
        deployment::claim(TargetKind::Rollout, pod, pod.metadata.labels.argo_template_hash.as_deref()?)
    }

    async fn read(cluster: &Cluster, key: &Key) -> Result<Option<Workload>> {
        let Some(mut outlined) = cluster.get::<Outlined<Object>>(&url(key)).await.optional()? else {
            return Ok(None);
        };
        let rollout = &mut outlined.object;
        let mut is_known = rollout.spec.workload_ref.is_none();
        let mut is_observed = true;
        if let Some(url) = rollout.referenced()
            && let Some(Referenced { metadata, spec }) = cluster.get(&url).await.optional()?
        {
            is_known = true;
            is_observed = rollout.status.workload_observed_generation == metadata.generation.to_string();
            rollout.spec.template = spec.template;
            rollout.spec.selector = rollout.spec.selector.take().or(spec.selector);
        }
        let mut workload = outlined.into_workload();
        workload.runs_template &= is_observed;
        workload.unstoppable = workload.unstoppable.or((!is_known).then_some(Unstoppable::ForeignKind));
        Ok(Some(workload))
    }

    async fn whole_template(cluster: &Cluster, key: &Key) -> Result<Value> {
        let holder = cluster.get::<Object>(&url(key)).await?.referenced().unwrap_or_else(|| url(key));
        Ok(cluster.get::<Value>(&holder).await?["spec"]["template"].clone())
    }

    /// A ReplicaSet's template has the API server's defaults and a Rollout's has not, so only the status links them.
    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let (mut earlier, pods) = deployment::replica_sets(cluster, workload).await?;
        let stable = workload.template.labels.get(ARGO_TEMPLATE_HASH).filter(|hash| !hash.is_empty());
        let wanted = workload.update.as_ref().map(|update| &update.new).or(stable);
        let place =
            earlier.iter().rposition(|revision| wanted.is_none() || revision.label.as_ref() == wanted);
        let current = place.filter(|_| workload.runs_template).map(|place| earlier.remove(place));
        // After an abort the stable pods are the ones that are meant to run.
        let is_aborted = workload.update.as_ref().is_some_and(|update| update.is_aborted);
        earlier
            .iter_mut()
            .for_each(|revision| revision.is_kept = is_aborted && revision.label.as_ref() == stable);
        Ok(Members { current, earlier, pods, ..Members::default() })
    }

    async fn wake(cluster: &Cluster, workload: &Workload) -> Result<()> {
        deployment::Deployment::wake(cluster, workload).await
    }
}

/// What `kubectl argo rollouts abort` does. It fails if another revision has been deployed since the decision.
pub async fn abort(cluster: &Cluster, workload: &Workload, update: &Update) -> Result<()> {
    let patch = json!([
        {"op": "test", "path": "/metadata/generation", "value": workload.metadata.generation},
        {"op": "test", "path": "/status/currentPodHash", "value": update.new},
        {"op": "add", "path": "/status/abort", "value": true},
    ]);
    cluster.json_patch::<model::Object>(&url(&workload.key()).child("status"), &patch).await.map(drop)
}
