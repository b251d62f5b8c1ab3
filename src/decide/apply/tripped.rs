//! The trip, and keeping the workload at zero.

use super::{Edit, Event, EventReason, words};
use crate::{
    api::{ConditionType, LastCrash, PROBE_ANNOTATION, ProbeStatus, Raise, Reason, State, Truth},
    decide::checks::{contest, schedule},
};

impl Edit<'_> {
    pub(super) fn trip(&mut self, crash: &LastCrash, strictly: bool) {
        self.status.tripped_strictly = strictly;
        self.record_crash(crash);
        self.status.saved_replicas = Some(self.capacity());
        self.status.containment = None;
        self.begin_trip();
        self.open(Reason::CrashLooping);
    }

    pub(super) fn begin_trip(&mut self) {
        self.status.tripped_at = Some(self.now);
        self.status.probe = Some(ProbeStatus {
            request: self.breaker.annotation(PROBE_ANNOTATION).map(Into::into),
            config_hash: self.facts.config_hash.clone(),
            ..ProbeStatus::default()
        });
        self.begin_or_continue_incident();
    }

    /// The message is left to `words::open`, since it depends on how the scale-down goes.
    pub(super) fn open(&mut self, reason: Reason) {
        self.enter(State::Open, reason, String::new());
        self.status.next_probe_at = schedule::next_probe_at(self.status, self.breaker);
        if self.status.raise().is_none_or(|raise| raise.until <= self.now) {
            self.decide_on_scale_down();
        }
    }

    pub(super) fn note_raise(&mut self, raise: Raise) {
        // An autoscaler raises a probe to its minimum, through `/scale`, which leaves no manager.
        let has_manager =
            self.facts.workload.as_ref().is_some_and(|workload| workload.capacity_manager.is_some());
        let is_higher = self.status.saved_replicas.is_none_or(|saved| raise.replicas > saved);
        if self.status.state == State::Open || has_manager || is_higher {
            self.status.saved_replicas = Some(raise.replicas);
        }
        let scale_down = self.status.scale_down.get_or_insert_default();
        scale_down.raise = Some(raise);
        scale_down.pending_from = None;
        scale_down.refused_since = None;
    }

    pub(super) fn decide_on_scale_down(&mut self) {
        let generation = self.facts.workload.as_ref().map_or(0, |workload| workload.metadata.generation);
        let pending_from = Some(self.capacity()).filter(|capacity| *capacity > 0);
        let scale_down = self.status.scale_down.get_or_insert_default();
        scale_down.generation = generation;
        scale_down.pending_from = pending_from;
        scale_down.raise = None;
    }

    pub(super) fn scale_back(&mut self) {
        let was_contested = self.status.is_contested();
        self.decide_on_scale_down();
        let times = &mut self.status.scale_down.get_or_insert_default().scale_backs;
        let is_contested = contest::record(times, was_contested, self.now);
        let manager = self.facts.workload.as_ref().and_then(|workload| workload.capacity_manager.as_deref());
        let (reason, message) = if is_contested {
            let message = words::contested(manager);
            self.status.set_condition(
                ConditionType::Contested,
                Truth::True,
                "ScaledUpRepeatedly",
                &message,
                self.now,
            );
            (EventReason::Contested, message)
        } else {
            (EventReason::ScaledBack, words::scaled_back(manager))
        };
        if !was_contested {
            self.events.push(Event { warning: true, reason, message });
        }
    }

    pub(super) fn end_contest(&mut self) {
        self.status.conditions.retain(|condition| condition.kind != ConditionType::Contested);
        if let Some(scale_down) = &mut self.status.scale_down {
            scale_down.scale_backs.clear();
        }
    }
}
