//! Changing a workload's replicas through `/scale`.

use serde_json::json;

use crate::{
    cluster::{Cluster, Result, urls::Url},
    model::{Object, Precondition, Scale, Workload},
};

pub async fn apply(cluster: &Cluster, workload: &Workload, Scale { to, only_if }: Scale) -> Result<()> {
    let url = super::url(&workload.key()).child("scale");
    let (from, must_be_empty) = match only_if {
        Precondition::Unchanged => {
            return if_unchanged(cluster, &url, &workload.metadata.resource_version, to).await;
        }
        Precondition::CountIs(count) => (count, false),
        Precondition::IsEmptyAt(count) => (count, true),
    };
    let spec = |replicas| if replicas == 0 { json!({}) } else { json!({"replicas": replicas}) };
    let mut patch = vec![
        json!({"op": "test", "path": "/metadata/uid", "value": workload.metadata.uid}),
        json!({"op": "test", "path": "/spec", "value": spec(from)}),
    ];
    patch.extend(must_be_empty.then(|| json!({"op": "test", "path": "/status/replicas", "value": 0})));
    patch.push(json!({"op": "replace", "path": "/spec", "value": spec(to)}));
    cluster.json_patch::<Object>(&url, &patch.into()).await.map(drop)
}

async fn if_unchanged(cluster: &Cluster, scale: &Url, version: &str, count: i32) -> Result<()> {
    let patch = json!({"metadata": {"resourceVersion": version}, "spec": {"replicas": count}});
    cluster.merge::<Object>(scale, &patch).await.map(drop)
}
