//! A StatefulSet. Its revisions are known by the `controller-revision-hash` of their pods.

use serde::Deserialize;

use super::{Claim, Mask, Resource, Target, history, url, wake};
use crate::{
    api::{Selector, TargetKind},
    cluster::{
        Cluster, Result,
        urls::{CONTROLLER_REVISIONS, Kind, STATEFUL_SETS},
    },
    model::{self, Members, Pod, PodTemplate, Risk, Unstoppable, Workload, Zero},
};

pub struct StatefulSet;

pub type Object = Resource<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    replicas: i32,
    selector: Selector,
    template: PodTemplate,
    pod_management_policy: String,
    update_strategy: Strategy,
    persistent_volume_claim_retention_policy: Retention,
    ordinals: Ordinals,
    volume_claim_templates: Vec<model::Object>,
}

impl Spec {
    fn claim_templates(&self) -> Vec<String> {
        self.volume_claim_templates.iter().map(|claim| claim.metadata.name.clone()).collect()
    }

    fn risk_once_worked(&self) -> Option<Risk> {
        if self.template.has_data_in_pods(&self.claim_templates()) {
            return Some(Risk::DataInPods);
        }
        (self.replicas > 1 && self.pod_management_policy != "Parallel").then_some(Risk::NeedsPeers)
    }
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Strategy {
    r#type: String,
    rolling_update: Option<RollingUpdate>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct RollingUpdate {
    partition: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Retention {
    when_scaled: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Ordinals {
    start: usize,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    observed_generation: i64,
    replicas: i32,
    ready_replicas: i32,
    /// The last revision that was rolled out to every pod.
    current_revision: String,
}

impl From<Object> for Workload {
    fn from(Object { metadata, spec, status }: Object) -> Self {
        let loses_volumes = spec.persistent_volume_claim_retention_policy.when_scaled == "Delete";
        Self {
            kind: TargetKind::StatefulSet,
            unstoppable: loses_volumes
                .then_some(Unstoppable::LosesVolumes)
                .or(metadata.unsupported_waker().map(Unstoppable::Waker)),
            risk_once_worked: spec.risk_once_worked(),
            claim_templates: spec.claim_templates(),
            updates_on_delete: spec.update_strategy.r#type == "OnDelete",
            needs_all_pods: true,
            zero: Zero::OnlyIfAsked,
            runs_template: status.observed_generation == metadata.generation,
            capacity: spec.replicas,
            capacity_manager: metadata.replicas_manager(),
            ready_pods: status.ready_replicas,
            is_stalled: spec.replicas > 0 && status.replicas == 0,
            selector: spec.selector,
            template: spec.template,
            metadata,
            ..Self::default()
        }
    }
}

impl Target for StatefulSet {
    const RESOURCE: Kind = STATEFUL_SETS;
    const REVISIONS: Option<Kind> = Some(CONTROLLER_REVISIONS);
    const MASK: Option<Mask> = Some(Mask {
        name: "crashloop-breaker-mask-statefulsets",
        revision_label: Some("controller-revision-hash"),
    });
    const IS_SCALED: bool = true;
    const CAN_BLOCK_ITS_FIX: bool = true;
    type Object = Object;

    fn claim(pod: &Pod) -> Option<Claim> {
        history::claim(TargetKind::StatefulSet, pod)
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let url = url(&workload.key());
        let (set, mut members) = futures::try_join!(
            cluster.get::<Object>(&url),
            history::members(cluster, workload, |name| name)
        )?;
        let keeps_old_pods = history::keep(&mut members, |pod| !set.updates(pod));
        members.unstoppable = keeps_old_pods.then_some(Unstoppable::KeepsOldPods);
        if set.metadata.generation == workload.metadata.generation {
            members.in_the_way = set.waits_for(&members).iter().map(|pod| pod.metadata.uid.clone()).collect();
        }
        Ok(members)
    }

    async fn wake(cluster: &Cluster, workload: &Workload) -> Result<()> {
        wake::await_lifted_mask().await;
        wake::mark_as_unobserved(cluster, url(&workload.key())).await
    }
}

impl Object {
    /// Counted from zero, wherever its ordinals start.
    fn position(&self, pod: &Pod) -> usize {
        let ordinal: Option<usize> =
            pod.metadata.name.rsplit('-').next().and_then(|digits| digits.parse().ok());
        ordinal.unwrap_or_default().saturating_sub(self.spec.ordinals.start)
    }

    /// Whether the owner wants this pod to get the newest template.
    fn updates(&self, pod: &Pod) -> bool {
        let strategy = &self.spec.update_strategy;
        let partition = strategy.rolling_update.as_ref().map_or(0, |rolling| rolling.partition);
        strategy.r#type != "OnDelete" && self.position(pod) >= partition
    }

    /// Under OrderedReady the controller neither scales down nor updates past a pod that is not Ready.
    /// In Kubernetes 1.35.0 to 1.35.3 it does not update past one under Parallel either.
    fn waits_for<'a>(&self, members: &'a Members) -> Vec<&'a Pod> {
        let mut unready: Vec<&Pod> =
            members.pods.iter().filter(|pod| !pod.is_ready() && !pod.is_leaving()).collect();
        if self.spec.replicas == 0 {
            unready.retain(|_| self.spec.pod_management_policy != "Parallel");
            return unready;
        }
        unready.sort_by_key(|pod| self.position(pod));
        let (Some(current), Some(&first)) = (&members.current, unready.first()) else { return Vec::new() };
        // No further pod is replaced while a new pod is not Ready, because the new revision may be broken too.
        let is_busy =
            members.pods.iter().any(Pod::is_leaving) || unready.iter().any(|pod| pod.revision == current.id);
        if is_busy || !self.updates(first) {
            return Vec::new();
        }
        // With no `rollingUpdate` block, a pod comes back outdated if its position is below the number of
        // pods that are left at `currentRevision`.
        let comes_back_new = |gone: &[&Pod]| {
            let is_gone = |pod: &Pod| gone.iter().any(|gone| gone.metadata.uid == pod.metadata.uid);
            let left = members
                .pods
                .iter()
                .filter(|pod| pod.revision == self.status.current_revision && !is_gone(pod));
            self.spec.update_strategy.rolling_update.is_some()
                || self.status.current_revision == current.id
                || self.position(first) >= left.count()
        };
        // One at a time if that is enough, so that a bad fix costs one pod.
        [vec![first], unready].into_iter().find(|gone| comes_back_new(gone)).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{detect::testing::*, model::Revision};

    #[test]
    fn only_a_writable_claim_is_a_lasting_home_for_data() {
        let claim =
            |is_read_only| json!({"persistentVolumeClaim": {"claimName": "a", "readOnly": is_read_only}});
        let (writable, read_only) = (json!({"name": "other"}), json!({"name": "other", "readOnly": true}));
        for (mut volume, mount, is_lasting) in [
            (claim(false), &writable, true),
            (Value::Null, &writable, true),
            (claim(true), &writable, false),
            (claim(false), &read_only, false),
            (Value::Null, &read_only, false),
            (json!({"hostPath": {"path": "/etc/localtime"}}), &writable, false),
            (json!({"csi": {"driver": "secrets", "readOnly": true}}), &writable, false),
        ] {
            // With no volume, the mount is of a claim template.
            let templates = Vec::from_iter(volume.is_null().then(|| json!({"metadata": {"name": "other"}})));
            volume["name"] = if templates.is_empty() { "other" } else { "unused" }.into();
            let pod = json!({"volumes": [{"name": "data", "emptyDir": {}}, volume], "containers": [{"volumeMounts": [mount]}]});
            let spec = json!({"replicas": 1, "template": {"spec": pod}, "volumeClaimTemplates": templates});
            let risk = serde_json::from_value::<Spec>(spec).unwrap().risk_once_worked();
            assert_eq!(risk, (!is_lasting).then_some(Risk::DataInPods), "{pod}");
        }
    }

    #[test]
    fn a_parallel_set_waits_for_an_outdated_broken_pod_only_while_its_controller_does_nothing() {
        let spec = json!({"replicas": 2, "podManagementPolicy": "Parallel", "updateStrategy": {"rollingUpdate": {}}});
        let set: Object = serde_json::from_value(json!({"spec": spec})).unwrap();
        for (revision_of_other, in_the_way) in [("old", 1), ("new", 0)] {
            let broken =
                |name, revision| pod(name, revision, None, &container(3, &backing_off(), &Value::Null));
            let current = Some(Revision { id: "new".into(), ..Revision::default() });
            let members = Members {
                current,
                pods: vec![broken("db-0", "old"), broken("db-1", revision_of_other)],
                ..Members::default()
            };
            assert_eq!(set.waits_for(&members).len(), in_the_way);
        }
    }
}
