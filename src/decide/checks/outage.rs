//! Many workloads that fail together are one outage, whose cause lies elsewhere.

use std::{collections::BTreeMap, time::Duration};

use super::{Evidence, Timers, Transition};
use crate::api::Time;

/// So that one team's previews hold only that team.
const MOST_OF_ANOTHER_NAMESPACE: usize = 3;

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

impl OutageRule {
    pub fn are_together(&self, onset: Time, other: Time) -> bool {
        onset.since(other).max(other.since(onset)) <= self.within
    }

    /// Those of the other workloads that count towards an outage in `own_namespace`, up to as many as make one.
    pub fn counted<'a>(
        &self,
        own_namespace: &str,
        others: impl Iterator<Item = (&'a str, Time)>,
    ) -> impl Iterator<Item = (&'a str, Time)> {
        let mut by_namespace = BTreeMap::<&str, usize>::new();
        let counts = move |(namespace, _): &(&'a str, Time)| {
            let count = by_namespace.entry(namespace).or_default();
            *count += 1;
            *namespace == own_namespace || *count <= MOST_OF_ANOTHER_NAMESPACE
        };
        others.filter(counts).take(self.workloads)
    }
}

/// When another workload began to fail.
#[derive(Clone, Debug)]
pub struct Onset {
    pub namespace: String,
    pub at: Time,
}

/// The hold is saved as soon as it is known. So it outlasts the recovery of the other workloads, and of
/// this one: a dependency that flaps is one outage.
pub fn note(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let (status, rule) = (evidence.status, evidence.facts.outage);
    let until = match status.onset() {
        _ if rule.workloads == 0 => None,
        Some(onset) if failing_together(evidence, onset) >= rule.workloads => Some(onset + rule.hold_for),
        _ => status.held_until.filter(|until| status.failing_since.is_some() || !timers.due_or_set(*until)),
    };
    (until != status.held_until).then_some(Transition::NoteOutage(until))
}

/// For a failure that the status does not record as an onset.
pub fn holds(evidence: &Evidence, onset: Time) -> bool {
    let rule = evidence.facts.outage;
    rule.workloads > 0
        && failing_together(evidence, onset) >= rule.workloads
        && evidence.now < onset + rule.hold_for
}

/// This workload among them.
fn failing_together(evidence: &Evidence, onset: Time) -> usize {
    let rule = &evidence.facts.outage;
    let together = evidence.facts.onsets.iter().filter(|other| rule.are_together(onset, other.at));
    let others = together.map(|other| (other.namespace.as_str(), other.at));
    1 + rule.counted(evidence.breaker.namespace(), others).count()
}
