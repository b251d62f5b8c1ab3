//! Lending a stopped workload's claims to a debug pod.
//!
//! The pod is made first, behind a scheduling gate, and is then named on the breaker. So the workload is parked only
//! for a pod that exists, and no end of this command can leave it parked for ever.

use anyhow::{Context, ensure};
use k8s_openapi::api::core::v1 as core;
use serde_json::json;

use crate::{
    api::{CrashLoopBreaker, DEBUG_PODS_ANNOTATION, MOST_DEBUG_PODS},
    cluster::{Cluster, breakers, urls::Url},
    model::Object,
};

const GATE: &str = "crashloopbreaker.io/until-parked";

pub fn add_gate(spec: &mut core::PodSpec) -> anyhow::Result<()> {
    spec.scheduling_gates = Some(vec![core::PodSchedulingGate { name: GATE.into() }]);
    // A pod with a gate cannot name its node.
    if let Some(node) = spec.node_name.take() {
        let term = json!({"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node]}]});
        let affinity =
            json!({"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}});
        spec.affinity.get_or_insert_default().node_affinity = Some(serde_json::from_value(affinity)?);
    }
    Ok(())
}

pub async fn lift_gate(cluster: &Cluster, pod: &Url) -> anyhow::Result<()> {
    let patch = json!({"spec": {"schedulingGates": [{"name": GATE, "$patch": "delete"}]}});
    cluster.strategic_merge::<Object>(pod, &patch).await.context("cannot let the pod start")?;
    Ok(())
}

/// The operator takes the name off again when the pod has ended.
pub async fn name_on_breaker(cluster: &Cluster, breaker: &CrashLoopBreaker, pod: &str) -> anyhow::Result<()> {
    loop {
        let latest = breakers::get(cluster, breaker.namespace(), breaker.name())
            .await?
            .context("the breaker is gone")?;
        let pods = [latest.debug_pods(), vec![pod]].concat();
        ensure!(
            pods.len() <= MOST_DEBUG_PODS,
            "{MOST_DEBUG_PODS} debug pods have its claims already. Delete one first"
        );
        let metadata = json!({"resourceVersion": breakers::version(&latest), "annotations": {DEBUG_PODS_ANNOTATION: pods.join(",")}});
        match cluster.merge::<Object>(&breakers::url(&latest), &json!({"metadata": metadata})).await {
            Err(error) if error.is_conflict() => {}
            written => return Ok(written.map(drop)?),
        }
    }
}
