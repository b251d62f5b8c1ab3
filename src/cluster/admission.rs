//! What might refuse a pod that was admitted before, as far as reading shows.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::{
    Cluster, Optional, Result,
    urls::{NAMESPACES, RESOURCE_QUOTAS},
};
use crate::{
    api::Time,
    model::{Meta, Risk, quantity},
};

const POD_SECURITY: &str = "pod-security.kubernetes.io/enforce";

#[derive(Default, Deserialize)]
#[serde(default)]
struct Object {
    metadata: History,
    spec: Amounts,
    status: Amounts,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Amounts {
    hard: BTreeMap<String, String>,
    used: BTreeMap<String, String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct History {
    name: String,
    creation_timestamp: Option<Time>,
    managed_fields: Vec<Write>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Write {
    time: Option<Time>,
    fields_v1: Value,
}

impl History {
    /// The latest write by a manager of such fields. It may have been to another of its fields.
    fn written_at(&self, owns: impl Fn(&Value) -> bool) -> Option<Time> {
        let writes = self.managed_fields.iter().filter(|write| owns(&write.fields_v1));
        writes.filter_map(|write| write.time).chain(self.creation_timestamp).max()
    }
}

/// `admitted_at` is when the workload's newest pod was made.
pub async fn risk(cluster: &Cluster, namespace: &Meta, admitted_at: Time) -> Result<Option<Risk>> {
    let quotas = cluster.list::<Object>(&RESOURCE_QUOTAS.of(&namespace.name)).await.if_allowed()?;
    if let Some(risk) = quotas.iter().flatten().find_map(|quota| of_quota(quota, admitted_at)) {
        return Ok(Some(risk));
    }
    let Some(level) = namespace.labels.get(POD_SECURITY).filter(|level| *level != "privileged") else {
        return Ok(None);
    };
    let Object { metadata, .. } = cluster.get(&NAMESPACES.all().child(&namespace.name).metadata()).await?;
    let owns_level = |fields: &Value| {
        let labels = &fields["f:metadata"]["f:labels"];
        ["", "-version"].iter().any(|suffix| labels.get(format!("f:{POD_SECURITY}{suffix}")).is_some())
    };
    Ok((metadata.written_at(owns_level) > Some(admitted_at)).then(|| Risk::NewerPodSecurity(level.clone())))
}

fn of_quota(quota: &Object, admitted_at: Time) -> Option<Risk> {
    let limits: Vec<_> = quota.spec.hard.iter().filter(|(resource, _)| is_used_by_pods(resource)).collect();
    let is_exceeded = |(resource, hard): &(&String, &String)| {
        quota.status.used.get(*resource).is_some_and(|used| quantity(used) > quantity(hard))
    };
    let name = quota.metadata.name.clone();
    if limits.iter().any(is_exceeded) {
        return Some(Risk::ExceededQuota(name));
    }
    let is_newer = quota.metadata.written_at(|fields| fields.get("f:spec").is_some()) > Some(admitted_at);
    (is_newer && !limits.is_empty()).then_some(Risk::NewerQuota(name))
}

fn is_used_by_pods(resource: &str) -> bool {
    let is_compute = ["requests.", "limits.", "hugepages-"].iter().any(|prefix| resource.starts_with(prefix));
    (is_compute && resource != "requests.storage")
        || ["pods", "count/pods", "cpu", "memory", "ephemeral-storage"].contains(&resource)
}
