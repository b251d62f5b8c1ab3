//! Changing a workload's replicas through `/scale`.

use serde_json::{Value, json};

use crate::{
    cluster::{
        Cluster, Error, Result,
        urls::{ACCESS_REVIEWS, Url},
    },
    model::{Key, Object, Precondition, Scale, Workload},
};

fn url(key: &Key) -> Url {
    super::url(key).child("scale")
}

pub async fn apply(cluster: &Cluster, workload: &Workload, scale: Scale) -> Result<()> {
    match scale.only_if {
        Precondition::Unchanged => down(cluster, workload).await,
        Precondition::CountIs(count) => {
            from(cluster, &workload.key(), &workload.metadata.uid, count, scale.to).await
        }
    }
}

/// A crash makes the workload's status change just now, so a conflict over status alone is tried again.
async fn down(cluster: &Cluster, decided_on: &Workload) -> Result<()> {
    let key = decided_on.key();
    let conflict = match to_zero(cluster, &url(&key), &decided_on.metadata.resource_version).await {
        Err(error) if error.is_conflict() => error,
        other => return other,
    };
    let unchanged = super::read(cluster, &key).await?.filter(|now| {
        (&now.metadata.uid, now.metadata.generation)
            == (&decided_on.metadata.uid, decided_on.metadata.generation)
            && now.ready_pods == 0
    });
    to_zero(cluster, &url(&key), &unchanged.ok_or(conflict)?.metadata.resource_version).await
}

/// Fails if the workload has changed at all since `version`, so a deploy is never scaled to zero.
pub async fn to_zero(cluster: &Cluster, scale: &Url, version: &str) -> Result<()> {
    let patch = json!({"metadata": {"resourceVersion": version}, "spec": {"replicas": 0}});
    cluster.merge::<Object>(scale, &patch).await.map(drop)
}

/// Fails only if the count has changed. A version would not do: a deploy causes a run of status writes.
async fn from(cluster: &Cluster, key: &Key, uid: &str, current: i32, count: i32) -> Result<()> {
    let spec = |replicas| if replicas == 0 { json!({}) } else { json!({"replicas": replicas}) };
    let patch = json!([
        {"op": "test", "path": "/metadata/uid", "value": uid},
        {"op": "test", "path": "/spec", "value": spec(current)},
        {"op": "replace", "path": "/spec", "value": spec(count)},
    ]);
    cluster.json_patch::<Object>(&url(key), &patch).await.map(drop)
}

pub(super) async fn check_right(cluster: &Cluster, key: &Key) -> Result<()> {
    let resource = super::resource(key.kind).plural;
    let review = json!({"spec": {"resourceAttributes": {
        "verb": "patch", "group": "apps", "resource": resource, "subresource": "scale",
        "namespace": key.namespace, "name": key.name,
    }}});
    if cluster.create::<Value>(&ACCESS_REVIEWS.all(), &review).await?["status"]["allowed"] == true {
        return Ok(());
    }
    let message =
        format!("RBAC does not let the operator patch {resource}/scale in namespace {}", key.namespace);
    Err(Error::Api { code: 403, message })
}
