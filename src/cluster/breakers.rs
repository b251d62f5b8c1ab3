//! Reading and writing breakers. Every write names the version that it was decided on.

use std::collections::BTreeMap;

use kube::api::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Cluster, Optional, Result,
    urls::{BREAKERS, Url},
};
use crate::{
    api::{
        BreakerSpec, BreakerStatus, CrashLoopBreaker, DEBUG_PODS_ANNOTATION, FINALIZER, KEDA_ANNOTATION,
        MASK_LABEL, PARK_ANNOTATION, POLICY_ANNOTATION, SAVED_ANNOTATION, SNOOZE_ANNOTATION,
    },
    model::Marks,
};

pub fn url(breaker: &CrashLoopBreaker) -> Url {
    BREAKERS.of(breaker.namespace()).child(breaker.name())
}

pub fn version(breaker: &CrashLoopBreaker) -> &str {
    breaker.metadata.resource_version.as_deref().unwrap_or_default()
}

/// One breaker that cannot be read, as one stored under another schema, must not stall the others.
pub fn parse(object: &Value) -> Option<CrashLoopBreaker> {
    let (namespace, name) = (object["metadata"]["namespace"].as_str(), object["metadata"]["name"].as_str());
    CrashLoopBreaker::deserialize(object)
        .inspect_err(|error| tracing::error!(namespace, name, %error, "skipped an unreadable breaker"))
        .ok()
}

pub async fn get(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<CrashLoopBreaker>> {
    Ok(cluster.get(&BREAKERS.of(namespace).child(name)).await.optional()?.as_ref().and_then(parse))
}

#[derive(Default)]
pub struct Listed {
    pub readable: Vec<CrashLoopBreaker>,
    /// As namespace/name: those that cannot be read, such as one on a kind from a later release, and that
    /// have something to undo.
    pub unreadable: Vec<String>,
}

pub async fn list(cluster: &Cluster, namespace: Option<&str>) -> Result<Listed> {
    let mut listed = Listed::default();
    let sort = |object: Value| {
        let metadata = ObjectMeta::deserialize(&object["metadata"]).unwrap_or_default();
        match parse(&object) {
            Some(breaker) => listed.readable.push(breaker),
            None if metadata.finalizers.iter().flatten().any(|finalizer| finalizer == FINALIZER) => {
                let ObjectMeta { namespace, name, .. } = metadata;
                listed.unreadable.push(format!(
                    "{}/{}",
                    namespace.unwrap_or_default(),
                    name.unwrap_or_default()
                ));
            }
            None => {}
        }
    };
    cluster.for_each(&BREAKERS.within(namespace), sort).await?;
    Ok(listed)
}

pub async fn create(cluster: &Cluster, breaker: &CrashLoopBreaker) -> Result<CrashLoopBreaker> {
    cluster.create(&BREAKERS.of(breaker.namespace()), &json!(breaker)).await
}

pub async fn delete(cluster: &Cluster, breaker: &CrashLoopBreaker) -> Result<()> {
    cluster.delete(&url(breaker), version(breaker)).await
}

pub async fn follow_policy(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    policy: &str,
    spec: BreakerSpec,
) -> Result<()> {
    if breaker.spec != spec || breaker.policy() != Some(policy) {
        let metadata =
            json!({"resourceVersion": version(breaker), "annotations": {POLICY_ANNOTATION: policy}});
        let mut patch = json!({"metadata": metadata, "spec": spec});
        // A merge patch removes a field only if it says null.
        patch["spec"]["stop"] = json!(spec.rules.stop);
        *breaker = cluster.merge(&url(breaker), &patch).await?;
    }
    Ok(())
}

pub async fn set_snooze(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    until: Option<String>,
) -> Result<()> {
    let metadata = json!({"resourceVersion": version(breaker), "annotations": {SNOOZE_ANNOTATION: until}});
    *breaker = cluster.merge(&url(breaker), &json!({"metadata": metadata})).await?;
    Ok(())
}

/// The one place that writes a breaker's status.
pub async fn save_status(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    status: &BreakerStatus,
) -> Result<()> {
    if breaker.status.as_ref() != Some(status) {
        let patch = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": version(breaker)},
            {"op": "add", "path": "/status", "value": status},
        ]);
        *breaker = cluster.json_patch(&url(breaker).child("status"), &patch).await?;
    }
    Ok(())
}

pub fn has_finalizer(breaker: &CrashLoopBreaker) -> bool {
    breaker.metadata.finalizers.iter().flatten().any(|finalizer| finalizer == FINALIZER)
}

/// Makes the breaker's metadata say what `marks` says.
pub async fn mark(cluster: &Cluster, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()> {
    let is_held = has_finalizer(breaker);
    // The API server refuses a new finalizer on an object that is being deleted.
    let holds = marks.finalizer && (is_held || !breaker.is_deleting());
    let label = breaker.metadata.labels.as_ref().and_then(|labels| labels.get(MASK_LABEL));
    let wanted_label = marks.mask.then_some("true");
    let annotations = [
        (SAVED_ANNOTATION, marks.saved_replicas.map(|count| count.to_string())),
        (KEDA_ANNOTATION, marks.keda),
        (PARK_ANNOTATION, marks.park),
        (DEBUG_PODS_ANNOTATION, marks.debug_pods),
    ];
    let is_annotated = annotations.iter().all(|(key, value)| breaker.annotation(key) == value.as_deref());
    if is_held == holds && is_annotated && label.map(String::as_str) == wanted_label {
        return Ok(());
    }
    let mut finalizers = breaker.metadata.finalizers.clone().unwrap_or_default();
    finalizers.retain(|finalizer| finalizer != FINALIZER);
    finalizers.extend(holds.then(|| FINALIZER.into()));
    let patch = json!({"metadata": {
        "resourceVersion": version(breaker),
        "finalizers": finalizers,
        "labels": {MASK_LABEL: wanted_label},
        "annotations": BTreeMap::from(annotations),
    }});
    *breaker = cluster.merge(&url(breaker), &patch).await?;
    Ok(())
}
