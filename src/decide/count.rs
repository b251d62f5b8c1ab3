//! Telling whether the breaker or someone else set the workload's replica count, from the record in `status.resize`.

use std::time::Duration;

use super::case::Case;
use crate::{
    api::{BreakerStatus, Resize, State},
    model::{Precondition, Scale, Workload},
};

/// This many scale-backs within the window make a contest.
pub const CONTESTED_AFTER: usize = 3;
pub const CONTEST_WINDOW: Duration = Duration::from_hours(1);
/// A pass sends its writes within 15 seconds of its reads, and the API server gives up on one after 34.
const LONGEST_WRITE: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Count {
    /// The breaker's write has not happened yet, and nobody else has set a count since it was decided on.
    Unwritten,
    /// The breaker has written it, or has taken it over.
    Accounted,
    /// Someone else has set it.
    Foreign,
}

impl Count {
    pub fn of(status: &BreakerStatus, workload: &Workload) -> Self {
        let Some(Resize { from, to, generation, is_done, .. }) = status.resize else { return Self::Foreign };
        // If someone applies the same count that the breaker wrote, only the field's manager changes.
        let is_applied = is_done && to > 0 && to != from && workload.is_count_claimed();
        if workload.capacity == to && !is_applied {
            return Self::Accounted;
        }
        let is_as_it_was = !is_done && workload.capacity == from;
        let is_unwritten = if to == 0 {
            // A scale-down followed by a raise to the same count would have increased the generation twice.
            let changes = workload.metadata.generation - generation;
            changes == 0 || (is_as_it_was && (changes == 1 || status.scale_down_refused_since().is_some()))
        } else {
            is_as_it_was && (from == 0 || !workload.is_count_claimed())
        };
        if is_unwritten { Self::Unwritten } else { Self::Foreign }
    }
}

impl Case<'_> {
    pub fn count(&self) -> Count {
        Count::of(&self.status, self.workload)
    }

    /// The breaker is closed, and what it stopped is still to be started.
    pub fn awaits_restart(&self) -> bool {
        owed(&self.status, self.workload).is_some() || self.status.is_stopped_by_mask()
    }

    /// Decides on a write of the count.
    pub fn resize_to(&mut self, to: i32) {
        let from = self.workload.capacity;
        let generation = self.workload.metadata.generation;
        self.status.resize =
            Some(Resize { from, to, generation, is_done: from == 0 && to == 0, unsure_until: None });
        self.status.scale_down.iter_mut().for_each(|down| down.raise = None);
    }

    /// A write that has been sent cannot be called back, and another process may be about to send one.
    pub fn withdraw_writes(&mut self) {
        let is_writing = self.status.pending_scale_down().is_some();
        if let Some(resize) = self.status.resize.as_mut().filter(|_| is_writing) {
            resize.unsure_until = Some(self.now + LONGEST_WRITE);
        }
    }

    /// A count that someone else has set by the end of a trip is the one to give back.
    pub fn keep_others_count(&mut self) {
        let count = self.workload.capacity;
        let is_raised = self.status.raise().is_some_and(|raise| raise.replicas == count);
        if count > 0 && (is_raised || self.workload.is_count_claimed()) {
            self.status.saved_replicas = self.status.saved_replicas.and(Some(count));
        }
    }

    /// A scale-down fails once the workload has changed.
    pub fn may_scale_down_land(&self) -> bool {
        let is_unchanged =
            self.status.resize.is_some_and(|resize| resize.generation == self.workload.metadata.generation);
        is_unchanged && self.workload.capacity > 0 && self.is_unsure()
    }

    /// A write of zero that waits for an empty workload would still apply after the pods of a failed probe are deleted.
    pub fn note_write_of_zero(&mut self) {
        let until = self.now + LONGEST_WRITE;
        self.status.resize.iter_mut().for_each(|resize| resize.unsure_until = Some(until));
    }

    pub fn is_unsure(&self) -> bool {
        self.status.resize.and_then(|resize| resize.unsure_until).is_some_and(|until| !self.is_due(until))
    }

    /// Takes the count over as it is.
    pub fn adopt_count(&mut self, is_done: bool) {
        let count = self.workload.capacity;
        self.withdraw_writes();
        let earlier = self.status.resize.unwrap_or_default();
        self.status.resize = Some(Resize { from: count, to: count, is_done, ..earlier });
        self.status.scale_down.iter_mut().for_each(|down| down.refused_since = None);
    }
}

/// The count that is still to be written to start a probe, or to give the workload back.
pub fn owed(status: &BreakerStatus, workload: &Workload) -> Option<i32> {
    let wanted = match status.state {
        State::HalfOpen if status.is_launching() => status.resize?.to,
        State::Closed => status.saved_replicas?,
        _ => return None,
    };
    let is_own = |resize: Resize| {
        workload.capacity == resize.to || (workload.capacity == resize.from && !resize.is_done)
    };
    // A count that someone else has set is kept, unless it is zero.
    let may_change =
        workload.capacity == 0 || (status.resize.is_some_and(is_own) && !workload.is_count_claimed());
    (workload.is_count_managed_by_operator() || (may_change && workload.capacity != wanted)).then_some(wanted)
}

impl Case<'_> {
    /// The next writes towards this count. They leave the field with no manager.
    ///
    /// The API server records no manager for a change to zero, nor for any change of a count that has none. Any
    /// other write makes the operator the manager, and the owner's next server-side apply would fail.
    pub fn writes_up_to(&self, count: i32) -> Vec<Scale> {
        let workload = self.workload;
        let write = |to, only_if| Scale { to, only_if };
        // A deploy causes a run of changes to the workload's status, and its replicas must not wait for those.
        let is_urgent = workload.capacity == 0 && !self.status.is_tripped();
        let first = write(count, if is_urgent { Precondition::CountIs(0) } else { Precondition::Unchanged });
        // Scaling a pod away could delete its volumes.
        let may_pass_through_zero = workload.unstoppable.is_none();
        if workload.capacity == 0 && workload.capacity_manager.is_some() && may_pass_through_zero {
            vec![first, write(0, Precondition::IsEmptyAt(count))]
        } else if workload.is_count_managed_by_operator() && may_pass_through_zero && self.may_take_all_pods()
        {
            vec![Scale::DOWN]
        } else {
            Vec::from_iter((workload.capacity != count).then_some(first))
        }
    }
}
