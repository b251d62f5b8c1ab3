//! The owner's pause. Bursts are still counted in it, so a loop that outlasts it trips at its next crash.

use super::{Evidence, Timers, Transition};
use crate::api::{Reason, Snooze, Time};

/// The limit runs from when a value is first seen, so a far date does not slide along with the clock.
pub fn note_request(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let request = evidence.breaker.snooze_request();
    if request == evidence.status.snooze.as_ref().map(|known| known.request.as_str()) {
        return None;
    }
    Some(Transition::NoteSnooze(request.map(|request| {
        let asked = request.trim().parse().ok().map(|time: jiff::Timestamp| Time(time.as_second()));
        let latest = evidence.now + evidence.facts.controls.max_snooze;
        Snooze { request: request.into(), until: asked.map(|asked| asked.min(latest)) }
    })))
}

pub fn follow(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let is_snoozed = evidence.status.reason == Reason::Snoozed;
    let Some(until) = evidence.status.snoozed_until(evidence.now) else {
        return is_snoozed.then_some(Transition::Resume);
    };
    timers.set(until);
    let is_new = evidence.so_far.iter().any(|transition| matches!(transition, Transition::NoteSnooze(_)));
    (is_new || !is_snoozed).then_some(Transition::Snooze(until))
}
