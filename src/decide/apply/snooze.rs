//! The owner's pause.

use super::{Edit, Event, EventReason, Health, words};
use crate::api::{Reason, Snooze, Time};

impl Edit<'_> {
    pub(super) fn note_snooze(&mut self, snooze: Option<Snooze>) {
        if snooze.as_ref().is_some_and(|snooze| snooze.until.is_none()) {
            let message = words::INVALID_SNOOZE.into();
            self.events.push(Event { warning: true, reason: EventReason::InvalidSnooze, message });
        }
        self.status.snooze = snooze;
    }

    pub(super) fn snooze(&mut self, until: Time) {
        if self.status.cannot_start.is_some() {
            self.set_health(Health::Unknown);
        }
        // A deploy during the snooze stays what ended the incident.
        let ended_by = self.status.incident.as_ref().and_then(|incident| incident.closed_by);
        self.let_go(Reason::Snoozed, words::snoozed(until));
        if let Some(incident) = &mut self.status.incident {
            incident.closed_by = ended_by.or(incident.closed_by);
        }
    }
}
