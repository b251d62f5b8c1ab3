//! Each policy's counts.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::{
    api::{ClusterCrashLoopPolicy, Counts, PolicyStatus, State},
    cluster::{Optional, Result, urls::POLICIES},
    model::Object,
    operator::{Operator, caches::fleet::Fleet},
};

pub async fn report_counts(Operator { cluster, caches, settings, .. }: &Operator) -> Result<()> {
    let patches = patches(&caches.fleet.lock(), settings.watch_namespace.as_deref());
    for (name, patch) in patches {
        let url = POLICIES.all().child(&name).child("status");
        cluster.json_patch::<Object>(&url, &patch).await.optional()?;
    }
    Ok(())
}

/// For the policies whose status is outdated. Each fails if another operator has written in the meantime.
fn patches(fleet: &Fleet, watched: Option<&str>) -> Vec<(String, Value)> {
    let counts = counts_by_policy(fleet);
    let patch = |(name, policy): (&String, &ClusterCrashLoopPolicy)| {
        let status = status_with(counts.get(name.as_str()).copied().unwrap_or_default(), policy, watched);
        let operations = json!([
            {"op": "replace", "path": "/metadata/resourceVersion", "value": policy.metadata.resource_version},
            {"op": "add", "path": "/status", "value": status},
        ]);
        (policy.status != Some(status)).then(|| (name.clone(), operations))
    };
    fleet.policies.iter().filter_map(patch).collect()
}

fn counts_by_policy(fleet: &Fleet) -> BTreeMap<&str, Counts> {
    let mut by_policy = BTreeMap::<_, Counts>::new();
    for key in fleet.workloads() {
        let Some(policy) = fleet.policy_covering(key) else { continue };
        let counts = by_policy.entry(policy.name()).or_default();
        counts.covered += 1;
        for breaker in fleet.breakers_of(key) {
            counts.failing += i32::from(breaker.failing);
            counts.held += i32::from(breaker.reason.is_hold());
            counts.tripped += i32::from(breaker.state != State::Closed);
        }
    }
    by_policy
}

fn status_with(own: Counts, policy: &ClusterCrashLoopPolicy, watched: Option<&str>) -> PolicyStatus {
    let observed_generation = policy.metadata.generation;
    let Some(namespace) = watched else {
        return PolicyStatus { total: own, namespaces: BTreeMap::new(), observed_generation };
    };
    let mut namespaces = policy.status.clone().unwrap_or_default().namespaces;
    namespaces.insert(namespace.into(), own);
    namespaces.retain(|_, counts| counts.covered > 0);
    let total = namespaces.values().fold(Counts::default(), Counts::plus);
    PolicyStatus { total, namespaces, observed_generation }
}
