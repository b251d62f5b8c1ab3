//! The workload that people know a pod by.

use crate::{api::TargetKind, kinds, model::Pod};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Owner {
    pub namespace: String,
    pub name: String,
    pub kind: String,
    /// None for a kind that no breaker guards.
    pub target_kind: Option<TargetKind>,
}

impl Owner {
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
        // A static pod is owned by its node.
        let Some(controller) = pod.controller().filter(|controller| controller.kind != "Node") else {
            return owner("Pod", &pod.metadata.name, None);
        };
        let (annotations, labels) = (&pod.metadata.annotations, &pod.metadata.labels);
        let config = annotations.deployment_config.as_ref().or(labels.deployment_config.as_ref());
        if let Some(config) = config.filter(|_| controller.is_built_in("ReplicationController")) {
            return owner("DeploymentConfig", config, None);
        }
        let argo_hash = pod.metadata.labels.argo_template_hash.as_deref();
        match argo_hash.and_then(|hash| controller.name.strip_suffix(hash)?.strip_suffix('-')) {
            Some(rollout) => owner("Rollout", rollout, None),
            None => owner(&controller.kind, &controller.name, None),
        }
    }

    pub fn has_runs(&self) -> bool {
        self.target_kind == Some(TargetKind::CronJob)
    }
}
