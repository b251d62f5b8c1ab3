//! Each policy's counts.

use std::collections::BTreeMap;

use serde_json::json;

use crate::{
    api::{PolicyStatus, State},
    cluster::{Optional, Result, urls::POLICIES},
    model::Object,
    operator::{Operator, memory::fleet::Fleet},
};

impl Operator {
    pub async fn report_policies(&self) -> Result<()> {
        let changed = changed_counts(&self.fleet.lock());
        for (name, status) in changed {
            let url = POLICIES.all().child(&name).child("status");
            self.cluster.merge::<Object>(&url, &json!({"status": status})).await.optional()?;
        }
        Ok(())
    }
}

fn changed_counts(fleet: &Fleet) -> BTreeMap<String, PolicyStatus> {
    let mut counts: BTreeMap<String, PolicyStatus> = (fleet.policies.iter())
        .map(|(name, policy)| {
            (name.clone(), PolicyStatus { observed_generation: policy.generation, ..PolicyStatus::default() })
        })
        .collect();
    for key in fleet.workloads() {
        let Some(status) = fleet.policy_covering(key).and_then(|policy| counts.get_mut(&policy.name)) else {
            continue;
        };
        status.covered += 1;
        for breaker in fleet.breakers_of(key) {
            status.failing += i32::from(breaker.failing);
            status.held += i32::from(breaker.reason.is_hold());
            status.tripped += i32::from(breaker.state != State::Closed);
        }
    }
    counts.retain(|name, status| {
        fleet.policies.get(name).and_then(|policy| policy.status.as_ref()) != Some(status)
    });
    counts
}
