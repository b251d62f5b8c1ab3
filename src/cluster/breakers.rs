//! Reading and writing breakers. Every write names the version that it was decided on.

use std::collections::BTreeMap;

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json};

use super::{
    Cluster, Error, Optional, Result,
    urls::{BREAKERS, Url},
};
use crate::{
    api::{
        BreakerSpec, BreakerStatus, CrashLoopBreaker, DEBUG_PODS_ANNOTATION, FINALIZER, Incident,
        KEDA_ANNOTATION, MASK_LABEL, PARK_ANNOTATION, POLICY_ANNOTATION, SAVED_ANNOTATION, SNOOZE_ANNOTATION,
        State, TargetKind, TargetRef,
    },
    model::Marks,
};

pub fn url(breaker: &CrashLoopBreaker) -> Url {
    BREAKERS.of(breaker.namespace()).child(breaker.name())
}

pub fn version(breaker: &CrashLoopBreaker) -> &str {
    breaker.metadata.resource_version.as_deref().unwrap_or_default()
}

/// A breaker with a value that this release does not know. It is left untouched, and never taken for deleted.
pub struct Unreadable {
    /// Only its metadata, its target, and the parts of its status that show what it holds.
    pub outline: CrashLoopBreaker,
    pub error: Error,
}

pub fn parse(object: &Value) -> std::result::Result<CrashLoopBreaker, Box<Unreadable>> {
    fn part<T: DeserializeOwned + Default>(value: &Value) -> T {
        T::deserialize(value).unwrap_or_default()
    }
    serde_path_to_error::deserialize(object).map_err(|cause| {
        let (target, status) = (&object["spec"]["targetRef"], &object["status"]);
        let kind = Option::deserialize(&target["kind"]).map_or(TargetKind::Other, Option::unwrap_or_default);
        let target_ref = TargetRef::new(kind, target["name"].as_str().unwrap_or_default());
        let outline = CrashLoopBreaker {
            metadata: part(&object["metadata"]),
            spec: BreakerSpec { target_ref, ..BreakerSpec::default() },
            status: Some(BreakerStatus {
                // In a state that is not known, it may have stopped its workload.
                state: Option::deserialize(&status["state"]).map_or(State::Open, Option::unwrap_or_default),
                reason: part(&status["reason"]),
                incident: status["incident"]["id"]
                    .as_str()
                    .map(|id| Incident { id: id.into(), ..Incident::default() }),
                response: part(&status["response"]),
                ..BreakerStatus::default()
            }),
        };
        let object = format!("the breaker {}/{}", outline.namespace(), outline.name());
        Box::new(Unreadable { outline, error: Error::OfLaterRelease { object, cause: cause.to_string() } })
    })
}

pub async fn get(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<CrashLoopBreaker>> {
    let object = cluster.get(&BREAKERS.of(namespace).child(name)).await.optional()?;
    object.map(|object| parse(&object).map_err(|unreadable| unreadable.error)).transpose()
}

/// One breaker that cannot be read must not stall the others.
#[derive(Default)]
pub struct Listed {
    pub readable: Vec<CrashLoopBreaker>,
    pub unreadable: Vec<Unreadable>,
}

pub async fn list(cluster: &Cluster, namespace: Option<&str>) -> Result<Listed> {
    let mut listed = Listed::default();
    let sort = |object: Value| match parse(&object) {
        Ok(breaker) => listed.readable.push(breaker),
        Err(unreadable) => listed.unreadable.push(*unreadable),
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

/// For an owner's request, which holds whatever has changed since the breaker was read. Null removes one.
pub async fn annotate(cluster: &Cluster, breaker: &CrashLoopBreaker, annotations: Value) -> Result<()> {
    cluster.merge::<Value>(&url(breaker), &json!({"metadata": {"annotations": annotations}})).await.map(drop)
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
