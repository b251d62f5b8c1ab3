//! What must hold, judged from what happened and never from the rules' own account.

use super::{
    cluster::{Cluster, FIRST_COUNT, Manager, Pod, Setup, Template},
    pass::Write,
};
use crate::{
    api::{Notification, Topic},
    decide::Effect,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Promise {
    ServingPodsStay,
    DeploysStay,
    OwnersCountIsSaved,
    ToldIsTrue,
    EndsWell,
}

/// The least and the most that the workload's count has been since a pass began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub least: i32,
    pub most: i32,
}

/// A set of small counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Counts(u8);

impl Counts {
    pub fn only(count: i32) -> Self {
        Self(1 << count)
    }

    pub fn add(&mut self, count: i32) {
        self.0 |= 1 << count;
    }

    fn has(self, count: i32) -> bool {
        self.0 & (1 << count) != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Auditor {
    pub broken: Option<Promise>,
    /// Every count that an owner or an autoscaler has set.
    pub owners_counts: Counts,
    /// Those of them that the workload may end with.
    pub right_counts: Counts,
    /// A pod has served while the operator was the count's manager, which only a change to zero undoes.
    pub may_stay_manager: bool,
}

impl Auditor {
    pub fn new(setup: Setup) -> Self {
        let counts = Counts::only(if setup == Setup::Scheduled { 0 } else { FIRST_COUNT });
        Self { broken: None, owners_counts: counts, right_counts: counts, may_stay_manager: false }
    }

    /// For a write that has gone through.
    pub fn audit(&mut self, write: &Write, seen: Range, before: &Cluster, after: &Cluster) {
        let serving = |cluster: &Cluster| cluster.pods.iter().filter(|pod| pod.serves()).count();
        let broken = match write {
            Write::Effect(Effect::Scale(scale)) if scale.to == 0 && serving(before) > 0 => {
                Some(Promise::ServingPodsStay)
            }
            Write::Effect(Effect::Scale(scale)) if scale.to == 0 => {
                let passes_through_zero = before.workload.manager == Some(Manager::Operator);
                (before.workload.template != Template::Bad && !passes_through_zero)
                    .then_some(Promise::DeploysStay)
            }
            Write::Effect(Effect::DeletePod(_)) => {
                (serving(after) < serving(before)).then_some(Promise::ServingPodsStay)
            }
            // KEDA would do what the breaker itself has not been allowed to.
            Write::Effect(Effect::PauseKeda(count)) => {
                (*count < seen.least).then_some(Promise::ServingPodsStay)
            }
            Write::Status(status)
                if status.1.saved_replicas.is_some_and(|count| !self.owners_counts.has(count)) =>
            {
                Some(Promise::OwnersCountIsSaved)
            }
            Write::Status(status) => {
                let known = before.status().map_or(&[][..], |known| &known.notifications);
                let mut new =
                    status.1.notifications.iter().filter(|one| known.iter().all(|old| old.id != one.id));
                new.any(|message| !is_true(message, seen, before)).then_some(Promise::ToldIsTrue)
            }
            _ => None,
        };
        self.broken = self.broken.or(broken);
    }

    pub fn is_all_well(&self, cluster: &Cluster) -> bool {
        let workload = &cluster.workload;
        let runs = match cluster.setup {
            Setup::Scheduled => workload.succeeded_at.is_some(),
            _ => workload.count == 0 || cluster.current_pod().is_some_and(Pod::serves),
        };
        let is_let_go = cluster.breaker.as_ref().is_none_or(|breaker| breaker.marks == Default::default())
            && cluster.status().is_none_or(|status| !status.has_undo());
        runs && self.right_counts.has(workload.count)
            && is_let_go
            && cluster.keda_paused_at.is_none()
            && !cluster.has_stand_in
            && (workload.manager != Some(Manager::Operator) || self.may_stay_manager)
    }
}

fn is_true(message: &Notification, seen: Range, cluster: &Cluster) -> bool {
    match (Topic::of(message.reason), cluster.setup) {
        (Topic::Held, _) | (_, Setup::Scheduled | Setup::Contained) => true,
        (Topic::Tripped, _) => message.refusal.is_some() || seen.least == 0,
        (Topic::Recovered | Topic::Released, _) => seen.most > 0 || message.kept_replicas,
    }
}
