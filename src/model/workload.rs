//! The one shape in which the rules see a workload of any kind. `kinds` fills it in.
//!
//! ```text
//! Workload ── a capacity and a pod template
//!    └─ Members ─┬─ the current Revision, and the earlier ones
//!                └─ pods, each with the id of its Revision
//! ```

use super::{Key, Meta, Owner, Pod, PodTemplate, Risk};
use crate::api::{Deployer, MANAGER, Selector, TargetKind, Time, digest_number};

#[derive(Clone, Debug, Default)]
pub struct Workload {
    pub kind: TargetKind,
    pub metadata: Meta,
    pub selector: Selector,
    pub template: PodTemplate,
    /// A digest of what a deploy can change outside the template and the count, such as a chart's label.
    pub outline_hash: String,
    pub deployer: Option<Deployer>,
    /// The number of its newest revision. It lags a change of the template.
    pub revision: Option<u64>,
    /// Its controller has seen the template, and runs pods of it under that number.
    pub runs_template: bool,
    /// A change of the template is not rolled out for now.
    pub is_paused: bool,
    pub progress: Progress,
    /// How many pods it is meant to run.
    pub capacity: i32,
    /// The field manager that set the capacity. One that was reached from zero through `/scale` has none.
    pub capacity_manager: Option<String>,
    pub ready_pods: i32,
    /// It has no pods because they were refused, so its controller is in a back-off of up to 17 minutes.
    pub is_stalled: bool,
    /// The API server's words, while it refuses pods of the workload.
    pub pod_refusal: Option<String>,
    /// Its pods are not interchangeable, so a probe runs all of them.
    pub needs_all_pods: bool,
    pub zero: Zero,
    /// Why it cannot be stopped, as far as its own settings show. `Members` can show further causes.
    pub unstoppable: Option<Unstoppable>,
    /// What a stop would put at risk, if it has worked.
    pub risk_once_worked: Option<Risk>,
    /// The names of the claims that each of its pods gets.
    pub claim_templates: Vec<String>,
    /// An earlier template can be put back with no harm to what its pods hold.
    pub can_roll_back: bool,
    /// A new template reaches a pod only when someone deletes that.
    pub updates_on_delete: bool,
    /// It starts runs that end, and its capacity is always zero. The mask alone stops it.
    pub schedule: Option<Schedule>,
    /// It is in an update that can be aborted, beside a stable revision.
    pub update: Option<Update>,
    /// For a workload that is known by its pods alone: what people know it as.
    pub known_as: Option<Owner>,
    /// For such a workload: the pods that stand for it, with the newest last.
    pub sampled_pods: Vec<String>,
}

/// Whether a kind is stopped by scaling it to zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Zero {
    #[default]
    ByDefault,
    /// It has no progress deadline, so a tool that is waiting for it would report success.
    OnlyIfAsked,
    /// Its controller acts on zero, as Argo Rollouts does when it takes an empty revision for a healthy one.
    Never,
}

#[derive(Clone, Debug, Default)]
pub struct Update {
    /// `Revision::label` of the two revisions.
    pub stable: String,
    pub new: String,
    pub is_aborted: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Schedule {
    pub is_suspended: bool,
    /// A run that is due ends the one before it.
    pub replaces_runs: bool,
    /// When a run last succeeded.
    pub succeeded_at: Option<Time>,
    /// The latest write by whoever set its template. That write may have been to another field.
    pub written_at: Option<Time>,
}

/// A scheduled run that its controller has given up on.
#[derive(Clone, Debug)]
pub struct FailedRun {
    pub workload: Key,
    /// What its pods carry in `Pod::revision`.
    pub name: String,
    pub container: String,
    pub began_at: Time,
    pub ended_at: Time,
    pub reason: String,
    pub message: String,
}

/// What a deploy tool that waits for the latest rollout is told.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Progress {
    /// It is complete, or has no deadline by which it could fail.
    #[default]
    Settled,
    Underway,
    Failed {
        at: Time,
    },
}

impl Workload {
    /// Its owner has turned it off.
    pub fn is_turned_off(&self) -> bool {
        self.schedule.map_or(self.capacity == 0, |schedule| schedule.is_suspended)
    }

    /// Someone else's field manager owns its count.
    pub fn is_count_claimed(&self) -> bool {
        self.capacity_manager.is_some() && !self.is_count_managed_by_operator()
    }

    pub fn is_count_managed_by_operator(&self) -> bool {
        self.capacity_manager.as_deref() == Some(MANAGER)
    }

    /// A digest of all that matters to the breaker of a healthy workload. Scaling and most annotations leave it as it is.
    pub fn fingerprint(&self) -> u64 {
        let Self { metadata, template, .. } = self;
        let identity = (&metadata.uid, metadata.is_deleting(), metadata.controller().map(|owner| &owner.uid));
        let deploy = (&template.hash, self.revision, self.is_paused, self.updates_on_delete, &self.deployer);
        digest_number(&format!("{:?}", (identity, deploy, self.ready_pods > 0)))
    }

    pub fn key(&self) -> Key {
        Key::new(self.kind, &self.metadata.namespace, &self.metadata.name)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Revision {
    /// What its pods carry in `Pod::revision`, and what the mask goes by.
    pub id: String,
    /// The value of the label that its controller gives its pods.
    pub label: Option<String>,
    pub number: Option<u64>,
    /// What people call it, such as `ReplicaSet bot-5d8f7c9b6`.
    pub title: String,
    pub template_hash: String,
    /// See `model::lineage`.
    pub lineage: String,
    /// Its template has the mark of a `rollout restart`.
    pub is_restarted: bool,
    /// When its template was first deployed. An undo leaves that as it was.
    pub created_at: Option<Time>,
    pub capacity: i32,
    /// It is outdated, and its pods are not going to be replaced. Their loops count as the current revision's.
    pub is_kept: bool,
    /// Its own template keeps data in its pods, whatever the newest one does.
    pub has_data_in_pods: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Members {
    /// None until the controller has made a revision of the template.
    pub current: Option<Revision>,
    pub earlier: Vec<Revision>,
    pub pods: Vec<Pod>,
    pub unstoppable: Option<Unstoppable>,
    /// The UIDs of the pods that keep its controller from going on, until they are Ready or gone.
    pub in_the_way: Vec<String>,
}

/// Why a workload cannot be stopped safely.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unstoppable {
    /// It has a pod on each node, and no count to lower.
    PerNode,
    LosesVolumes,
    KeepsOldPods,
    NoMask,
    /// Its own controller judges the update, and would promote or replace what is stopped.
    InUpdate,
    /// Its controller does nothing, so not even a deploy would start it again.
    Paused,
    ForeignKind,
    /// With the name of what wakes it. Its callers would not get the responder's answer, or it might not come back.
    Waker(&'static str),
}

impl Members {
    pub fn revisions(&self) -> impl Iterator<Item = &Revision> {
        self.earlier.iter().chain(&self.current)
    }

    pub fn revision(&self, id: &str) -> Option<&Revision> {
        self.revisions().find(|revision| revision.id == id)
    }
}

/// One write of a workload's count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scale {
    pub to: i32,
    pub only_if: Precondition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Precondition {
    /// The workload has not changed at all since it was read.
    Unchanged,
    CountIs(i32),
    /// The workload has this count, and no pod yet.
    IsEmptyAt(i32),
}

impl Scale {
    /// It fails if the workload has been deployed meanwhile, or has got a Ready pod.
    pub const DOWN: Self = Self { to: 0, only_if: Precondition::Unchanged };
}
