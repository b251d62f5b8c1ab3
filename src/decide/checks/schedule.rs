//! When the next probe is due.

use std::time::Duration;

use super::{Evidence, Phase, Timers, Transition};
use crate::api::{BreakerStatus, CrashLoopBreaker, Time, digest_number};

/// The interval is stretched by up to this many thousandths, so that workloads do not probe in step.
const JITTER: u64 = 100;

/// Derived from when the breaker opened, so an edit to the spec takes effect at once.
pub fn next_probe_at(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Option<Time> {
    let probe = &breaker.spec.rules.probe;
    let opened_at = status.since.filter(|_| probe.enabled)?;
    let spell = opened_at.since(status.spell_start().unwrap_or(opened_at));
    // What was healthy probably waits for something else, and most outages end within a day.
    let share = if status.was_healthy && spell < Duration::from_hours(24) { 12 } else { 4 };
    let interval = (spell / share).max(probe.min_interval.get()).min(probe.max_interval.get());
    let stretch = digest_number(&format!("{}/{opened_at}", breaker.uid())) % (JITTER + 1);
    Some(opened_at + interval + Duration::from_secs(interval.as_secs() * stretch / 1000))
}

pub fn follow(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let due = next_probe_at(evidence.status, evidence.breaker);
    (evidence.phase() == Phase::Open && due != evidence.status.next_probe_at)
        .then_some(Transition::Schedule(due))
}
