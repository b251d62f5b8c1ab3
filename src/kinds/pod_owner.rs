//! The workload that people know a pod by.

use crate::{api::TargetKind, kinds, model::Pod};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PodOwner {
    pub namespace: String,
    pub name: String,
    pub kind: String,
    /// None for a kind that no breaker guards.
    pub target_kind: Option<TargetKind>,
}

impl PodOwner {
    pub fn of(pod: &Pod) -> Self {
        let owner = |kind: &str, name: &str, target_kind| Self {
            namespace: pod.metadata.namespace.clone(),
            name: name.into(),
            kind: kind.into(),
            target_kind,
        };
        if let Some(claim) = kinds::owner(pod) {
            return owner(&claim.workload.kind.to_string(), &claim.workload.name, Some(claim.workload.kind));
        }
        let known = kinds::other::known_owner(pod);
        owner(&known.kind, &known.name, None)
    }

    pub fn has_runs(&self) -> bool {
        self.target_kind == Some(TargetKind::CronJob)
    }
}
