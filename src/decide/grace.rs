//! Grace: a revision that has worked is left to the kubelet for a while.
//!
//! A restart in place needs no admission and no scheduling, and keeps the pod's volumes. Stopping gives that up.

use super::case::Case;
use crate::{api::Time, model::Revision};

impl Case<'_> {
    pub fn was_seen_healthy(&self, revision: &Revision) -> bool {
        let stable_for = self.rules.health.stable_for.get();
        let mut served = self.facts.served.iter().filter(|served| served.revision == revision.id);
        (self.status.was_healthy && self.status.revision_id() == Some(&revision.id))
            || self.status.last_good.as_ref().is_some_and(|good| good.id == revision.id)
            || served.any(|served| served.ready_for >= stable_for)
    }

    /// A revision counts as having worked unless it is known not to have.
    pub fn has_worked(&self, revision: &Revision) -> bool {
        if self.is_scheduled() {
            return self.succeeded_at().is_some_and(|at| Some(at) >= self.status.deployed_at);
        }
        !self.status.never_worked.contains(revision.lineage())
    }

    pub fn current_revision_has_worked(&self) -> bool {
        self.status.was_healthy || self.current_revision().is_none_or(|revision| self.has_worked(revision))
    }

    /// None if it gets no grace, or if that is over. The time in which other pods served does not count.
    pub fn end_of_grace(&self) -> Option<Time> {
        let grace = self.rules.trip.grace.get();
        let until = self.status.failing_since.max(self.status.served_at)? + grace;
        (!grace.is_zero() && self.current_revision_has_worked() && until > self.now).then_some(until)
    }
}
