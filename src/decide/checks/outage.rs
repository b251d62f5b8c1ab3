//! Many workloads that fail together are one outage, whose cause lies elsewhere.

use std::time::Duration;

use super::{Evidence, Timers, Transition};

#[derive(Clone, Copy, Debug)]
pub struct OutageRule {
    /// Zero turns the hold off.
    pub workloads: usize,
    pub within: Duration,
    pub hold_for: Duration,
}

impl Default for OutageRule {
    fn default() -> Self {
        Self { workloads: 10, within: Duration::from_mins(15), hold_for: Duration::from_hours(2) }
    }
}

/// The hold is saved as soon as it is known, so it outlasts the recovery of the other workloads.
pub fn note(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let (status, rule) = (evidence.status, evidence.facts.outage);
    let is_part_of_one = |onset: &crate::api::Time| {
        let others = evidence.facts.onsets.iter();
        let together = others.filter(|other| onset.since(**other).max(other.since(*onset)) <= rule.within);
        rule.workloads > 0 && (status.held_until.is_some() || together.count() + 1 >= rule.workloads)
    };
    let until = status.onset().filter(is_part_of_one).map(|onset| onset + rule.hold_for);
    (until != status.held_until).then_some(Transition::NoteOutage(until))
}
