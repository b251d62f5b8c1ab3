//! Putting a Deployment's earlier template back, without getting in the way of the owner's next deploy.

use serde_json::{Value, json};

use super::{selected, url};
use crate::{
    api::{MANAGER, Time},
    cluster::{Cluster, Error, Optional, Result, urls::REPLICA_SETS},
    model::{Object, Workload},
};

/// Ends the progress deadline early. That is the one failure that deploy tools look for, and without it they
/// would take the good revision's pods for the success of their own.
pub async fn fail_rollout(cluster: &Cluster, workload: &Workload) -> Result<()> {
    let condition = json!({
        "type": "Progressing",
        "status": "False",
        "reason": "ProgressDeadlineExceeded",
        "message": "CrashLoopBreaker has ended the deadline early, because the newest revision does not work.",
        "lastUpdateTime": Time::now(),
        "lastTransitionTime": Time::now(),
    });
    let patch = json!({
        "metadata": {"resourceVersion": workload.metadata.resource_version},
        "status": {"conditions": [condition]},
    });
    cluster.strategic_merge::<Object>(&url(&workload.key()).child("status"), &patch).await.map(drop)
}

/// Fails if the spec has changed since the decision, so a deploy that races it wins.
pub async fn put_back(cluster: &Cluster, workload: &Workload, revision_id: &str) -> Result<()> {
    let mut template = Value::Null;
    let keep_wanted = |mut set: Value| {
        if set["metadata"]["uid"] == revision_id {
            template = set.pointer_mut("/spec/template").map(Value::take).unwrap_or_default();
        }
    };
    cluster.for_each(&selected(REPLICA_SETS, workload), keep_wanted).await?;
    let Some(Value::Object(labels)) = template.pointer_mut("/metadata/labels") else {
        return Err(Error::Api { code: 409, message: "the good revision's ReplicaSet is gone".into() });
    };
    labels.remove("pod-template-hash");
    let patch = json!([
        {"op": "test", "path": "/metadata/uid", "value": workload.metadata.uid},
        {"op": "test", "path": "/metadata/generation", "value": workload.metadata.generation},
        {"op": "replace", "path": "/spec/template", "value": template},
    ]);
    cluster.json_patch::<Object>(&url(&workload.key()), &patch).await.map(drop)
}

/// A rollback makes the operator the manager of what it changed, and a server-side apply would conflict.
pub async fn disown(cluster: &Cluster, workload: &Workload) -> Result<()> {
    let url = url(&workload.key());
    let Some(object) = cluster.get::<Value>(&url.clone().metadata()).await.optional()? else { return Ok(()) };
    let metadata = &object["metadata"];
    let entries = metadata["managedFields"].as_array().cloned().unwrap_or_default();
    let Some(entries) = handed_over(entries) else { return Ok(()) };
    let patch = json!([
        {"op": "test", "path": "/metadata/generation", "value": metadata["generation"]},
        {"op": "add", "path": "/metadata/managedFields", "value": entries},
    ]);
    cluster.json_patch::<Object>(&url, &patch).await.map(drop)
}

/// The operator's fields go to whoever applies the template, whose next apply can then remove them too.
/// None if it has none.
fn handed_over(mut entries: Vec<Value>) -> Option<Vec<Value>> {
    let own =
        entries.iter().position(|entry| entry["manager"] == MANAGER && entry["subresource"].is_null())?;
    let own = entries.remove(own);
    let applies_template = |entry: &&mut Value| {
        entry["operation"] == "Apply" && entry["fieldsV1"]["f:spec"]["f:selector"].is_object()
    };
    if let Some(applier) = entries.iter_mut().find(applies_template) {
        add_fields(&mut applier["fieldsV1"], &own["fieldsV1"]);
    }
    // The API server takes an empty list for no change, and one empty entry for none at all.
    Some(if entries.is_empty() { vec![json!({})] } else { entries })
}

fn add_fields(fields: &mut Value, more: &Value) {
    let (Value::Object(fields), Value::Object(more)) = (fields, more) else { return };
    for (key, below) in more {
        add_fields(fields.entry(key).or_insert_with(|| json!({})), below);
    }
}
