//! Stopping a bad revision, and leaving the rest of the workload running.

use super::Edit;
use crate::{
    api::{Containment, LastCrash, Reason, State},
    decide::checks::schedule,
};

impl Edit<'_> {
    pub(super) fn containment(&mut self) -> &mut Containment {
        self.status.containment.get_or_insert_default()
    }

    pub(super) fn contain(&mut self, crash: Option<&LastCrash>) {
        match crash {
            Some(crash) => {
                self.record_crash(crash);
                self.status.cannot_start = None;
            }
            // The schedule of probes goes by that time. It is no crash, and so no part of an outage.
            None => {
                self.status.failing_since = self.status.cannot_start.as_ref().map(|pod| pod.since);
                self.status.failing_when_first_seen = true;
            }
        }
        self.begin_trip();
        self.open_contained();
    }

    /// The message is left to `words::open`, since it depends on how the removal of the pods goes.
    pub(super) fn open_contained(&mut self) {
        let unserved_since = self.containment().unserved_since;
        self.status.containment = Some(Containment { unserved_since, ..Containment::default() });
        self.enter(State::Open, Reason::Contained, String::new());
        self.status.next_probe_at = schedule::next_probe_at(self.status, self.breaker);
    }

    pub(super) fn note_removal(&mut self) {
        if let Some(containment) = &mut self.status.containment {
            containment.is_complete = false;
        }
    }
}
