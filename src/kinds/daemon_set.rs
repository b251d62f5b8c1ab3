//! A DaemonSet. It has no count to lower, so its loops are only reported.

use serde::Deserialize;

use super::{Claim, Mask, Resource, Target, history};
use crate::{
    api::{Selector, TargetKind},
    cluster::{
        Cluster, Result,
        urls::{CONTROLLER_REVISIONS, DAEMON_SETS, Kind},
    },
    model::{Members, Pod, PodTemplate, Unstoppable, Workload},
};

pub struct DaemonSet;

pub type Object = Resource<Spec, Status>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spec {
    selector: Selector,
    template: PodTemplate,
    update_strategy: Strategy,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Strategy {
    r#type: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Status {
    observed_generation: i64,
    desired_number_scheduled: i32,
    number_ready: i32,
}

impl From<Object> for Workload {
    fn from(Object { metadata, spec, status }: Object) -> Self {
        Self {
            kind: TargetKind::DaemonSet,
            unstoppable: Some(Unstoppable::PerNode),
            updates_on_delete: spec.update_strategy.r#type == "OnDelete",
            runs_template: status.observed_generation == metadata.generation,
            capacity: status.desired_number_scheduled,
            ready_pods: status.number_ready,
            selector: spec.selector,
            template: spec.template,
            metadata,
            ..Self::default()
        }
    }
}

impl Target for DaemonSet {
    const RESOURCE: Kind = DAEMON_SETS;
    const REVISIONS: Option<Kind> = Some(CONTROLLER_REVISIONS);
    const MASK: Option<Mask> = None;
    const IS_SCALED: bool = false;
    type Object = Object;

    fn claim(pod: &Pod) -> Option<Claim> {
        history::claim(TargetKind::DaemonSet, pod)
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
        let mut members =
            history::members(cluster, workload, |name| name.rsplit('-').next().unwrap_or(name)).await?;
        history::keep(&mut members, |_| workload.updates_on_delete);
        Ok(members)
    }

    /// Its pods are never refused.
    async fn wake(_: &Cluster, _: &Workload) -> Result<()> {
        Ok(())
    }
}
