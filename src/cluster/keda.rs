//! KEDA's pause annotation. ScaledObjects are read live, so KEDA can be installed at any time.

use serde_json::{Value, json};

use super::{Cluster, Optional, Result, urls::SCALED_OBJECTS};
use crate::{
    api::{CrashLoopBreaker, MANAGER},
    decide::is_own_pause,
    model::{Key, ScaledObject},
};

const PAUSE: &str = "autoscaling.keda.sh/paused-replicas";

fn pause_of(object: &Value) -> Option<&str> {
    object["metadata"]["annotations"][PAUSE].as_str()
}

fn targets(object: &Value, key: &Key) -> bool {
    let target = &object["spec"]["scaleTargetRef"];
    let kind = target["kind"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("Deployment");
    target["name"] == key.name && kind == key.kind.to_string()
}

pub async fn targeting(cluster: &Cluster, key: &Key) -> Result<Vec<ScaledObject>> {
    let mut found = Vec::new();
    let collect = |object: Value| {
        if targets(&object, key) {
            let name = object["metadata"]["name"].as_str().unwrap_or_default().into();
            found.push(ScaledObject { name, paused_replicas: pause_of(&object).map(Into::into) });
        }
    };
    cluster.for_each(&SCALED_OBJECTS.of(&key.namespace), collect).await.optional()?;
    Ok(found)
}

pub async fn pause(cluster: &Cluster, breaker: &CrashLoopBreaker, count: i32) -> Result<()> {
    for pause in breaker.status.iter().flat_map(|status| &status.keda) {
        annotate(cluster, breaker, &pause.name, |_| Some(count.to_string())).await?;
    }
    Ok(())
}

/// Puts back the owner's value, unless they have set another since.
pub async fn restore(cluster: &Cluster, breaker: &CrashLoopBreaker) -> Result<()> {
    let Some(status) = &breaker.status else { return Ok(()) };
    for pause in &status.keda {
        let value = |current: Option<&str>| match is_own_pause(status, current) {
            true => pause.previous.clone(),
            false => current.map(Into::into),
        };
        annotate(cluster, breaker, &pause.name, value).await?;
    }
    Ok(())
}

async fn annotate(
    cluster: &Cluster,
    breaker: &CrashLoopBreaker,
    name: &str,
    value: impl Fn(Option<&str>) -> Option<String>,
) -> Result<()> {
    let url = SCALED_OBJECTS.of(breaker.namespace()).child(name);
    let Some(before) = cluster.get::<Value>(&url).await.optional()? else { return Ok(()) };
    // The name may come from an annotation, which tenants can write.
    if !targets(&before, &Key::guarded_by(breaker)) {
        return Ok(());
    }
    let value = value(pause_of(&before));
    let metadata = &before["metadata"];
    let mut managers = metadata["managedFields"].as_array().cloned().unwrap_or_default();
    let owned_before = managers.extract_if(.., |entry| entry["manager"] == MANAGER).count() > 0;
    let changes = pause_of(&before) != value.as_deref();
    if changes {
        let patch = json!({"resourceVersion": metadata["resourceVersion"], "annotations": {PAUSE: value}});
        cluster.merge::<Value>(&url, &json!({"metadata": patch})).await?;
    }
    // That write took the annotation from its manager, whose next server-side apply would then conflict.
    if (changes || owned_before) && !managers.is_empty() {
        let patch = json!([
            {"op": "test", "path": "/metadata/generation", "value": metadata["generation"]},
            {"op": "add", "path": "/metadata/managedFields", "value": managers},
        ]);
        cluster.json_patch::<Value>(&url, &patch).await?;
    }
    Ok(())
}
