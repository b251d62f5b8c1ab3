//! Reading and writing incident records.

use serde_json::{json, value::RawValue};

use super::{
    Cluster, Optional, Result, items,
    urls::{INCIDENTS, Url},
};
use crate::{
    api::{
        CrashLoopIncident, ENDED_LABEL, NAMESPACE_LABEL, RecordStub, TargetRef, Time, WORKLOAD_LABEL,
        record_name, workload_digest,
    },
    model::Object,
};

fn url(namespace: &str, name: &str) -> Url {
    INCIDENTS.of(namespace).child(name)
}

pub async fn get(cluster: &Cluster, namespace: &str, name: &str) -> Result<Option<CrashLoopIncident>> {
    let record: Option<Box<RawValue>> = cluster.get(&url(namespace, name)).await.optional()?;
    record.map(|record| items::read(INCIDENTS, record.get().as_bytes(), None)).transpose()
}

pub async fn of_workload(
    cluster: &Cluster,
    namespace: &str,
    target: &TargetRef,
) -> Result<Vec<CrashLoopIncident>> {
    let selector = format!("{WORKLOAD_LABEL}={},!{NAMESPACE_LABEL}", workload_digest(target));
    cluster.list(&INCIDENTS.of(namespace).with("labelSelector", selector)).await
}

/// Makes it, or replaces the version that was read.
pub async fn save(cluster: &Cluster, namespace: &str, mut record: CrashLoopIncident) -> Result<()> {
    let spec = &record.spec;
    let name = record_name(&spec.target_ref, &spec.id);
    let labels = record.metadata.labels.get_or_insert_default();
    labels.insert(WORKLOAD_LABEL.into(), workload_digest(&spec.target_ref));
    labels.extend(spec.namespace.clone().map(|deleted| (NAMESPACE_LABEL.into(), deleted)));
    match spec.ended_at {
        Some(Time(seconds)) => labels.insert(ENDED_LABEL.into(), seconds.to_string()),
        None => labels.remove(ENDED_LABEL),
    };
    record.metadata.name = Some(name.clone());
    match record.metadata.resource_version {
        Some(_) => cluster.replace::<Object>(&url(namespace, &name), &json!(record)).await.map(drop),
        None => cluster.create::<Object>(&INCIDENTS.of(namespace), &json!(record)).await.map(drop),
    }
}

pub async fn stubs(cluster: &Cluster, namespace: Option<&str>) -> Result<Vec<RecordStub>> {
    let mut stubs = Vec::new();
    let collect = |Object { metadata }| {
        stubs.push(RecordStub {
            ended_at: metadata.labels.get(ENDED_LABEL).and_then(|seconds| seconds.parse().ok()).map(Time),
            created_at: metadata.creation_timestamp.unwrap_or_default(),
            namespace: metadata.namespace,
            name: metadata.name,
        });
    };
    cluster.for_each(&INCIDENTS.within(namespace).metadata(), collect).await?;
    Ok(stubs)
}

pub async fn delete(cluster: &Cluster, record: &RecordStub) -> Result<()> {
    cluster.delete_if(&url(&record.namespace, &record.name), &json!({})).await
}
