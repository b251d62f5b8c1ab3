//! The ways of stopping a workload. The rules are the same for all of them, and ask here for what differs.

use super::{
    Effect,
    case::Case,
    count::{self, Count},
    serving::Serving,
    timers::{NOTICEABLE, PROPAGATION},
};
use crate::{
    api::Reason,
    model::{Pod, Scale},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The workload is scaled to zero.
    Scale,
    /// The mask refuses the pods of a bad revision, and the earlier revisions go on serving.
    MaskRevision,
    /// The mask refuses the workload's scheduled runs.
    MaskRuns,
}

impl Stop {
    pub fn of(case: &Case) -> Self {
        if case.is_scheduled() {
            Self::MaskRuns
        } else if case.status.containment.is_some() {
            Self::MaskRevision
        } else {
            Self::Scale
        }
    }

    /// What is left to do while the breaker is Open.
    pub fn stop(self, case: &Case) -> Vec<Effect> {
        match self {
            Self::Scale if case.count() == Count::Unwritten => vec![Effect::Scale(Scale::DOWN)],
            // Some controllers do not scale down past a broken pod.
            Self::Scale if case.workload.capacity == 0 => delete(case.pods_in_the_way()),
            Self::Scale if case.status.raise().is_some() && case.is_due(case.since() + PROPAGATION) => {
                delete(case.current_pods().filter(|pod| case.is_left_by_probe(pod)))
            }
            Self::MaskRevision if is_removal_due(case) => delete(case.current_pods()),
            _ => Vec::new(),
        }
    }

    /// What is left to do to start a probe, or to give the workload back.
    pub fn start(self, case: &Case) -> Vec<Effect> {
        match count::owed(&case.status, case.workload) {
            Some(count) if self == Self::Scale => {
                case.writes_up_to(count).into_iter().map(Effect::Scale).collect()
            }
            _ if self == Self::Scale && !case.workload.is_stalled => Vec::new(),
            _ => vec![Effect::Wake],
        }
    }

    /// Whether what was stopped has shown that it works.
    pub fn is_up(self, case: &Case) -> bool {
        if self != Self::MaskRuns {
            return case.has_healthy_pod();
        }
        let crashed_at = case.status.last_crash.as_ref().map(|crash| crash.time);
        case.succeeded_at().is_some_and(|at| Some(at) >= crashed_at.max(case.status.deployed_at))
    }

    /// The serving pods that stopping would take.
    pub fn serving_at_stake(self, case: &Case) -> Vec<Serving> {
        let is_at_stake = |serving: &Serving| match self {
            Self::Scale => true,
            Self::MaskRevision => case.is_current(&serving.revision),
            Self::MaskRuns => false,
        };
        case.serving().filter(is_at_stake).collect()
    }
}

pub fn delete<'a>(pods: impl Iterator<Item = &'a Pod>) -> Vec<Effect> {
    pods.map(|pod| Effect::DeletePod(pod.version())).collect()
}

/// Pods are deleted only once the mask works, or they would be replaced. A mask that fails must not cost many pods.
fn is_removal_due(case: &Case) -> bool {
    // A revision whose pods never start is put on the mask's list only as it is contained.
    let mask_delay = if case.status.cannot_start.is_some() { PROPAGATION * 2 } else { PROPAGATION };
    let removed_at = case.status.containment.as_ref().and_then(|containment| containment.removed_at);
    case.is_due(removed_at.map_or(case.since() + mask_delay, |last| last + NOTICEABLE))
}

impl Case<'_> {
    /// Made before the mask came back, so it does not show that the mask fails.
    pub fn is_left_by_probe(&self, pod: &Pod) -> bool {
        let is_older = pod.metadata.creation_timestamp.is_some_and(|created| created <= self.since());
        self.status.reason == Reason::ProbeFailed && is_older
    }
}
