//! Counting bursts, and dropping those that no longer count.

use std::time::Duration;

use crate::{
    api::{Reason, State, Time},
    decide::{case::Case, serving::How, words},
    detect::Crash,
};

/// Longer than a scheduled run takes to use up the usual number of retries.
const ENDLESS_RUN: Duration = Duration::from_mins(30);

pub fn count(case: &mut Case) {
    // A run that succeeds ends the row of those that failed.
    if case.status.bursts.first().is_some_and(|first| case.succeeded_at() >= Some(*first)) {
        case.watch();
    }
    let trip = &case.rules.trip;
    let (mut candidates, history): (Vec<&Crash>, Vec<&Crash>) = case
        .failed_starts()
        .filter(|crash| crash.is_burst(trip) && is_of_new_run(case, crash))
        .partition(|crash| crash.live);
    // Crashes that nobody watched have only the nodes' timestamps, which may be wrong. Together they count as one
    // burst.
    candidates.splice(..0, history.last().copied().filter(|crash| is_uncounted(case, crash)));
    candidates.sort_by_key(|crash| crash.report.time);
    let is_inherited = candidates.iter().all(|crash| crash.is_inherited(trip));
    for Crash { report, .. } in candidates {
        let has_cooled =
            case.status.bursts.last().is_none_or(|last| report.time >= *last + trip.burst_cooldown.get());
        if !has_cooled || case.now.since(report.time) >= case.window() {
            continue;
        }
        case.news.bursts += 1;
        case.status.bursts.push(report.time);
        if case.status.failing_since.is_none() {
            case.status.failing_since = Some(report.time);
            case.status.failing_when_first_seen = is_inherited;
        }
        case.record_crash(report);
        if !case.status.reason.is_hold() || case.status.reason == Reason::SlowLoop {
            case.enter(State::Closed, Reason::Failing, words::failing(report, case.breaker));
        }
    }
    note_serving(case);
}

/// A run is one burst however often it is retried, unless it goes on looping.
fn is_of_new_run(case: &Case, crash: &Crash) -> bool {
    let last = case.status.last_crash.as_ref().filter(|_| case.is_scheduled());
    // The runs' names end in their times.
    last.is_none_or(|last| crash.report.job > last.job || crash.report.time >= last.time + ENDLESS_RUN)
}

/// A crash within the last burst's cooldown stays part of it, also once that burst is forgiven.
fn is_uncounted(case: &Case, crash: &Crash) -> bool {
    let (status, time) = (&case.status, crash.report.time);
    let closed_at = status.incident.as_ref().and_then(|incident| incident.closed_at);
    status.last_crash.as_ref().is_none_or(|last| time >= last.time + case.rules.trip.burst_cooldown.get())
        && closed_at.is_none_or(|closed_at| time > closed_at)
}

/// After a pod has served beside the loop, only later bursts count. Otherwise one blip of that pod would cause a trip.
fn note_serving(case: &mut Case) {
    let is_noted = case.status.served_at >= case.status.bursts.last().copied();
    if is_noted || case.is_scheduled() || case.confirmed_crash().is_none() {
        return;
    }
    // A moment of being Ready proves nothing, because a container with no readiness probe is Ready between its crashes.
    let has_worked = case.serving().any(|serving| !matches!(serving.how, How::Ready));
    if has_worked || case.pods().filter_map(|pod| case.healthy_from(pod)).any(|from| from <= case.now) {
        case.status.served_at = Some(case.now);
    }
}

pub fn expire(case: &mut Case) {
    let (bursts, trip) = (&case.status.bursts, &case.rules.trip);
    let Some(&latest) = bursts.last() else { return };
    let is_forgiven = !case.is_scheduled()
        && case.has_healthy_pod()
        && case.is_due(latest + case.rules.health.forgive_after.get());
    let surplus = bursts.len().saturating_sub(trip.burst_threshold);
    let is_too_old = |burst: &&Time| !case.is_scheduled() && case.is_due(**burst + trip.window.get());
    let expired = surplus + bursts[surplus..].iter().take_while(is_too_old).count();
    case.status.bursts.drain(..expired);
    if is_forgiven || case.status.bursts.is_empty() {
        case.watch();
    } else if case.status.reason.holds_bursts()
        && case.status.cannot_start.is_none()
        && case.status.bursts.len() < trip.burst_threshold
    {
        case.resume();
    }
}
