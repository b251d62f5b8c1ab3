//! KEDA's ScaledObjects. They are read live, so KEDA can be installed at any time.

use serde_json::{Value, json};

use super::{Cluster, Optional, Result, urls::SCALED_OBJECTS};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, KedaPause, MANAGER},
    model::Key,
};

const PAUSE: &str = "autoscaling.keda.sh/paused-replicas";

fn targets(object: &Value, key: &Key) -> bool {
    let target = &object["spec"]["scaleTargetRef"];
    let kind = target["kind"].as_str().filter(|kind| !kind.is_empty()).unwrap_or("Deployment");
    target["name"] == key.name && kind == key.kind.to_string()
}

pub async fn has_scaled_object(cluster: &Cluster, key: &Key) -> Result<bool> {
    let mut is_found = false;
    let note = |object: Value| is_found |= targets(&object, key);
    cluster.for_each(&SCALED_OBJECTS.of(&key.namespace), note).await.optional()?;
    Ok(is_found)
}

/// Ends the pauses that formats up to 3 stored.
pub async fn restore(cluster: &Cluster, breaker: &CrashLoopBreaker) -> Result<()> {
    let Some(status) = &breaker.status else { return Ok(()) };
    for pause in &status.keda {
        end_pause(cluster, breaker, status, pause).await?;
    }
    Ok(())
}

/// Whether the annotation has a value that the breaker wrote. Any other is the owner's.
fn is_own_pause(status: &BreakerStatus, pause: &KedaPause, value: Option<&str>) -> bool {
    let Some(count) = value.and_then(|value| value.parse::<i32>().ok()) else { return false };
    count == 0
        || pause.counts.contains(&count)
        || status.probe.as_ref().is_some_and(|probe| probe.replicas == Some(count))
}

/// Puts back the owner's value, unless they have set another since.
async fn end_pause(
    cluster: &Cluster,
    breaker: &CrashLoopBreaker,
    status: &BreakerStatus,
    pause: &KedaPause,
) -> Result<()> {
    let url = SCALED_OBJECTS.of(breaker.namespace()).child(&pause.name);
    let Some(before) = cluster.get::<Value>(&url).await.optional()? else { return Ok(()) };
    // The name may come from an annotation, which tenants can write.
    if !targets(&before, &Key::guarded_by(breaker)) {
        return Ok(());
    }
    let metadata = &before["metadata"];
    let current = metadata["annotations"][PAUSE].as_str();
    let mut managers = metadata["managedFields"].as_array().cloned().unwrap_or_default();
    let owned_before = managers.extract_if(.., |entry| entry["manager"] == MANAGER).count() > 0;
    let changes = is_own_pause(status, pause, current) && current != pause.previous.as_deref();
    if changes {
        let patch =
            json!({"resourceVersion": metadata["resourceVersion"], "annotations": {PAUSE: pause.previous}});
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
