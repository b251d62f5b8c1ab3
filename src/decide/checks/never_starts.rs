//! Reporting pods that cannot start. Nothing is scaled for them.

use super::{Evidence, Phase, Timers, Transition};
use crate::{
    api::{CannotStart, Reason},
    detect::Blockage,
};

pub fn end(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let is_blocked = || evidence.current_pods().any(|pod| Blockage::of(pod).is_some());
    (evidence.status.reason == Reason::NeverStarts && !is_blocked()).then_some(Transition::Resume)
}

pub fn begin(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if evidence.phase() != Phase::Watching {
        return None;
    }
    let mut blockages: Vec<Blockage> = evidence.current_pods().filter_map(Blockage::of).collect();
    blockages.retain(|blockage| timers.due_or_set(blockage.lasting_from(&evidence.rules.trip)));
    blockages.into_iter().find_map(|blockage| explain(evidence, blockage)).map(Transition::Block)
}

/// A pod that is being set up, and that the kubelet has not complained of, is merely slow.
fn explain(evidence: &Evidence, blockage: Blockage) -> Option<CannotStart> {
    if !blockage.is_unexplained() {
        return Some(blockage.report);
    }
    let warning =
        evidence.facts.setup_warning.as_ref().filter(|warning| warning.pod == blockage.report.pod)?;
    Some(CannotStart { reason: warning.reason.clone(), message: warning.message.clone(), ..blockage.report })
}
