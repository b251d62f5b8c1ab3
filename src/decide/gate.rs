//! The one place that keeps a pod from being taken, whatever the rules have decided.
//!
//! A pod stays if it serves, or if something would be lost with it. That holds for a scale-down and for every deletion.

use super::{Effect, case::Case};
use crate::model::{Pod, Scale};

/// The effects go together or not at all: with only some pods gone, a controller could make them again as they were.
pub fn gate(case: &Case, effects: Vec<Effect>) -> Vec<Effect> {
    let is_barred = |effect: &Effect| match effect {
        Effect::Scale(Scale::DOWN) => !case.may_take_all_pods(),
        Effect::DeletePod(doomed) => {
            case.serving().any(|serving| serving.pod == doomed.name)
                || case.pods().any(|pod| pod.metadata.uid == doomed.uid && case.is_at_risk(pod))
        }
        _ => false,
    };
    if effects.iter().any(is_barred) { Vec::new() } else { effects }
}

impl Case<'_> {
    /// Pods that were not read count as serving.
    pub fn may_take_all_pods(&self) -> bool {
        self.facts.members.is_some()
            && self.serving().next().is_none()
            && !self.pods().any(|pod| self.is_at_risk(pod))
    }

    /// An owner who parks a stopped workload has asked for its pods to go.
    fn is_at_risk(&self, pod: &Pod) -> bool {
        let is_asked_for = self.status.is_tripped() && self.is_parked();
        !is_asked_for && !pod.is_leaving() && self.risk_to(pod).is_some()
    }
}
