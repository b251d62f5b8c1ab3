//! Grace: a revision that has worked is left to the kubelet for a while.
//!
//! A restart in place needs no admission and no scheduling, and keeps the pod's volumes. Stopping gives that up.

use std::time::Duration;

use super::case::Case;
use crate::{api::Time, detect::Served, model::Revision};

/// A pod that passes its readiness probe for this long has worked.
const PASSED_PROBE: Duration = Duration::from_secs(10);

impl Case<'_> {
    /// How long a pod must be Ready to show that it works. With no probe it is Ready also on its way to a crash.
    pub fn proof_of_work(&self, has_readiness_probe: bool) -> Duration {
        let stable_for = self.rules.health.stable_for.get();
        if has_readiness_probe { stable_for.min(PASSED_PROBE) } else { stable_for }
    }

    pub fn is_known_to_have_worked(&self, revision: &Revision) -> bool {
        let is_remembered = [&self.status.worked, &self.facts.worked]
            .into_iter()
            .flatten()
            .any(|known| *known == revision.lineage);
        if let Some(schedule) = self.workload.schedule {
            // A policy's breaker is made at the first failure, and has not seen the deploy before it.
            let deployed_at = self.status.deployed_at.max(schedule.written_at);
            return is_remembered || schedule.succeeded_at.is_some_and(|at| Some(at) >= deployed_at);
        }
        let has_served = |served: &Served| {
            (served.revision == revision.id || (served.label.is_some() && served.label == revision.label))
                && served.ready_for >= self.proof_of_work(served.has_readiness_probe)
        };
        let crashes = self.facts.crashes.iter().filter(|crash| crash.revision == revision.id);
        let mut runs = crashes.flat_map(|crash| &crash.runs);
        is_remembered
            || (self.status.was_healthy && self.status.revision_id() == Some(&revision.id))
            || self.status.last_good.as_ref().is_some_and(|good| good.id == revision.id)
            || self.facts.served.iter().any(has_served)
            || runs.any(|(run, _)| run.passed_probe_for() >= Some(self.proof_of_work(true)))
    }

    /// A revision counts as having worked unless it is known not to have. A CronJob's status shows whether it has.
    pub fn has_worked(&self, revision: &Revision) -> bool {
        if self.is_scheduled() {
            return self.is_known_to_have_worked(revision);
        }
        !self.status.never_worked.contains(&revision.lineage)
    }

    pub fn current_revision_has_worked(&self) -> bool {
        (self.status.was_healthy && !self.is_scheduled())
            || self.current_revision().is_none_or(|revision| self.has_worked(revision))
    }

    /// None if it gets no grace, or if that is over. The time in which other pods served does not count.
    pub fn end_of_grace(&self) -> Option<Time> {
        let grace = self.rules.trip.grace.get();
        let until = self.status.failing_since.max(self.status.served_at)? + grace;
        (!grace.is_zero() && self.current_revision_has_worked() && until > self.now).then_some(until)
    }
}
