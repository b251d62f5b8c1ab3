//! Counting bursts, and letting them go.

use super::{Evidence, Timers, Transition, runs};
use crate::detect::Crash;

pub fn count(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let trip = &evidence.rules.trip;
    let (mut candidates, history): (Vec<&Crash>, Vec<&Crash>) = evidence
        .failed_starts()
        .filter(|crash| crash.is_burst(trip) && runs::is_uncounted(evidence, crash))
        .partition(|crash| crash.live);
    // History is timed by nodes' clocks, so however it is spread it makes one burst.
    if let Some(latest) = history.last().filter(|crash| is_uncounted(evidence, crash)) {
        candidates.insert(0, latest);
    }
    candidates.sort_by_key(|crash| crash.report.time);

    let mut last_burst = evidence.status.bursts.last().copied();
    let mut crashes = Vec::new();
    for Crash { report, .. } in &candidates {
        let has_cooled = last_burst.is_none_or(|last| report.time >= last + trip.burst_cooldown.get());
        if has_cooled && evidence.now.since(report.time) < evidence.window() {
            last_burst = Some(report.time);
            crashes.push(report.clone());
        }
    }
    let inherited = candidates.iter().all(|crash| crash.is_inherited(trip));
    (!crashes.is_empty()).then_some(Transition::Count { crashes, inherited })
}

/// A crash within the last burst's cooldown stays part of it, also once that burst is forgiven.
fn is_uncounted(evidence: &Evidence, crash: &Crash) -> bool {
    let (status, time) = (evidence.status, crash.report.time);
    let cooldown = evidence.rules.trip.burst_cooldown.get();
    let closed_at = status.incident.as_ref().and_then(|incident| incident.closed_at);
    status.last_crash.as_ref().is_none_or(|last| time >= last.time + cooldown)
        && closed_at.is_none_or(|closed_at| time > closed_at)
}

pub fn expire(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    let (bursts, trip) = (&evidence.status.bursts, &evidence.rules.trip);
    let surplus = bursts.len().saturating_sub(trip.burst_threshold);
    let too_old = bursts[surplus..]
        .iter()
        .take_while(|burst| !evidence.is_scheduled() && timers.due_or_set(**burst + trip.window.get()));
    let count = surplus + too_old.count();
    let is_threshold_raised = evidence.status.reason.holds_bursts() && bursts.len() < trip.burst_threshold;
    (count > 0 || is_threshold_raised).then_some(Transition::Expire(count))
}
