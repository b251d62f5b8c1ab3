//! The ways of stopping a workload. The rules are the same for all of them, and ask here for what differs.

use super::{
    Effect,
    case::Case,
    count::{self, Count},
    mask::MaskTrial,
    serving::Serving,
    timers::PROPAGATION,
};
use crate::{
    api::{Reason, Rules, StopMethod},
    model::{Pod, Scale, Workload, Zero},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stop {
    /// The workload is scaled to zero.
    Scale,
    /// Pods are deleted, and the mask refuses new ones. In a containment, earlier revisions go on serving.
    MaskPods,
    /// The mask refuses the workload's scheduled runs.
    MaskRuns,
}

impl Stop {
    pub fn of(case: &Case) -> Self {
        if case.is_scheduled() {
            Self::MaskRuns
        } else if case.status.is_stopped_by_mask() {
            Self::MaskPods
        } else {
            Self::Scale
        }
    }

    /// What is left to do while the breaker is Open.
    pub fn stop(self, case: &Case) -> Vec<Effect> {
        match self {
            Self::Scale if case.workload.capacity > 0 && case.is_never_scaled() => Vec::new(),
            Self::Scale if case.count() == Count::Unwritten => vec![Effect::Scale(Scale::DOWN)],
            // Some controllers do not scale down past a broken pod.
            Self::Scale if case.workload.capacity == 0 => delete(case.pods_in_the_way()),
            Self::Scale if case.status.raise().is_some() && case.is_due(case.since() + PROPAGATION) => {
                delete(case.current_pods().filter(|pod| case.is_left_by_probe(pod)))
            }
            Self::MaskPods if case.facts.mask_trial == Some(MaskTrial::Refuses) => {
                delete(case.pods_to_remove().into_iter())
            }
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
            Self::MaskPods if case.is_contained() => case.is_current(&serving.revision),
            Self::Scale | Self::MaskPods => true,
            Self::MaskRuns => false,
        };
        case.serving().filter(is_at_stake).collect()
    }
}

/// Whether a trip would leave the count as it is, going by the spec and the kind.
pub fn is_to_keep_count(rules: &Rules, workload: &Workload) -> bool {
    match (workload.zero, rules.stop) {
        _ if workload.schedule.is_some() => false,
        (Zero::Never, _) | (Zero::OnlyIfAsked, None) => true,
        (_, method) => method == Some(StopMethod::KeepCount),
    }
}

pub fn delete<'a>(pods: impl Iterator<Item = &'a Pod>) -> Vec<Effect> {
    pods.map(|pod| Effect::DeletePod(pod.version())).collect()
}

impl Case<'_> {
    /// Whether it is stopped with its count left as it is, or would be by a trip.
    pub fn keeps_count(&self) -> bool {
        if self.status.is_tripped() && !self.is_contained() {
            return self.status.keeps_count();
        }
        is_to_keep_count(self.rules, self.workload) || self.is_never_scaled()
    }

    /// It is stopped with its count kept, and an autoscaler or its owner has set that to zero.
    pub fn is_asleep(&self) -> bool {
        self.status.keeps_count() && self.workload.capacity == 0
    }

    /// Argo Rollouts acts on zero, and KEDA undoes it.
    pub fn is_never_scaled(&self) -> bool {
        self.workload.zero == Zero::Never || self.facts.has_scaled_object || !self.status.keda.is_empty()
    }

    /// Only the bad revision is stopped.
    pub fn is_contained(&self) -> bool {
        self.status.containment.is_some()
    }
    /// Made before the mask came back, so it does not show that the mask fails.
    pub fn is_left_by_probe(&self, pod: &Pod) -> bool {
        let is_older = pod.metadata.creation_timestamp.is_some_and(|created| created <= self.since());
        self.status.reason == Reason::ProbeFailed && is_older
    }
}
