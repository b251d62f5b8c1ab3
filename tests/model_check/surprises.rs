//! What can go wrong with a request, and what others can do between two of them.

use std::time::Duration;

use super::{
    cluster::{Cluster, FIRST_COUNT, Manager, Setup, Template},
    promises::{Auditor, Counts},
};

const COUNT_OF_FIX: i32 = 3;
/// No owner sets 1, so that count is always a probe's.
const COUNT_BY_HAND: i32 = 2;
const FREEZE: Duration = Duration::from_secs(60);
const NO_MASK: Duration = Duration::from_mins(10);
const SNOOZE: Duration = Duration::from_mins(10);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Refused,
    /// The write goes through, and its answer is lost.
    AnswerLost,
    /// The caller gives up waiting, and the write reaches the store at any later moment or never.
    Delayed,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Act {
    DeployFix,
    DeployFixWithCount,
    Undo,
    ScaleByHand,
    /// A GitOps tool writes back a zero that it has read.
    ApplyZero,
    /// A GitOps tool puts back the count that is in Git.
    ApplyCount,
    Snooze,
    DeleteBreaker,
    Freeze,
    /// The kubelet starts a container, or the controller a run, sooner than usual.
    Start,
    /// The cause is gone, and that start works.
    StartAndWork,
    /// The mask's binding is deleted, and put back later.
    LoseMask,
}

impl Act {
    pub const ALL: [Self; 12] = [
        Self::DeployFix,
        Self::DeployFixWithCount,
        Self::Undo,
        Self::ScaleByHand,
        Self::ApplyZero,
        Self::ApplyCount,
        Self::Snooze,
        Self::DeleteBreaker,
        Self::Freeze,
        Self::Start,
        Self::StartAndWork,
        Self::LoseMask,
    ];

    pub fn is_possible(self, cluster: &Cluster) -> bool {
        let workload = &cluster.workload;
        let has_count = cluster.setup != Setup::Scheduled;
        let breaker = cluster.breaker.as_ref().filter(|breaker| breaker.deleted_at.is_none());
        match self {
            Self::DeployFix => workload.template != Template::Fix,
            Self::DeployFixWithCount => workload.template != Template::Fix && has_count,
            Self::Undo => {
                workload.template == Template::Fix
                    || cluster.setup == Setup::Contained && workload.template == Template::Bad
            }
            Self::ScaleByHand => has_count && workload.count != COUNT_BY_HAND,
            Self::ApplyZero | Self::ApplyCount => has_count,
            Self::Snooze => breaker.is_some_and(|breaker| breaker.snoozed_until.is_none()),
            Self::DeleteBreaker => breaker.is_some(),
            Self::Freeze => cluster.frozen_until.is_none(),
            Self::Start => cluster.next_start_at().is_some(),
            Self::StartAndWork => cluster.next_start_at().is_some() && cluster.failures_left > 0,
            Self::LoseMask => cluster.setup == Setup::KeptCount && cluster.unmasked_until.is_none(),
        }
    }

    pub fn happen(self, cluster: &mut Cluster, auditor: &mut Auditor) {
        match self {
            Self::DeployFix => cluster.deploy(Template::Fix),
            Self::DeployFixWithCount => {
                cluster.deploy(Template::Fix);
                apply(COUNT_OF_FIX, cluster, auditor);
                auditor.right_counts = Counts::only(COUNT_OF_FIX);
            }
            Self::Undo if cluster.workload.template == Template::Fix => cluster.deploy(Template::Bad),
            Self::Undo => cluster.deploy(Template::Earlier),
            Self::ScaleByHand => set(COUNT_BY_HAND, cluster, auditor),
            Self::ApplyZero => apply(0, cluster, auditor),
            Self::ApplyCount => apply(FIRST_COUNT, cluster, auditor),
            Self::Snooze => cluster
                .breaker
                .iter_mut()
                .for_each(|breaker| breaker.snoozed_until = Some(cluster.now + SNOOZE)),
            Self::DeleteBreaker => {
                cluster.breaker.iter_mut().for_each(|breaker| breaker.deleted_at = Some(cluster.now));
                cluster.remove_deleted_breaker();
            }
            Self::Freeze => cluster.frozen_until = Some(cluster.now + FREEZE),
            Self::Start => cluster.start(),
            Self::StartAndWork => {
                cluster.failures_left = 0;
                cluster.start();
            }
            Self::LoseMask => cluster.unmasked_until = Some(cluster.now + NO_MASK),
        }
    }
}

fn set(count: i32, cluster: &mut Cluster, auditor: &mut Auditor) {
    // A zero over a zero says nothing, and is never a count to give back.
    if count > 0 || cluster.workload.count > 0 {
        auditor.right_counts.add(count);
    }
    if count > 0 {
        auditor.owners_counts.add(count);
    } else {
        // The count before it may never have been seen.
        auditor.right_counts.add(FIRST_COUNT);
    }
    cluster.scale(count, Manager::Owner);
}

fn apply(count: i32, cluster: &mut Cluster, auditor: &mut Auditor) {
    set(count, cluster, auditor);
    cluster.workload.manager = Some(Manager::Owner);
}
