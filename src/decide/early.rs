//! Probes ahead of the schedule. One limiter, `status.probe.signals`, says how often each source may start one.

use std::{collections::BTreeSet, time::Duration};

use super::{
    case::Case,
    timers::{NOTICEABLE, PROPAGATION},
};
use crate::api::{
    CONFIG_SOURCE, ProbeStatus, RAISE_SOURCE, Schedule, Signal, Time, WORKLOAD_SOURCE, is_raise,
};

/// The source that stands for all workloads that began to fail together with this one. Their names are
/// other tenants' business.
pub const PEER: &str = "peer";
/// The source that Services share once `MOST_SIGNALS` have records.
pub const OTHER: &str = "other";
/// Bounds what a namespace full of new Services can cost.
const MOST_SIGNALS: usize = 16;
const MOST_AWAITED: usize = 5;
const RAISES_AT_FULL_SIZE: i32 = 3;
const FIRST_DISTRUST: Duration = Duration::from_mins(1);

/// Something that the workload may need.
#[derive(Clone, Debug)]
pub struct Dependency {
    /// A Service as namespace/name, or `PEER`.
    pub source: String,
    /// The workload's template, log or breaker names it.
    pub is_named: bool,
    pub is_ready: bool,
    /// When it was seen to come back. Nobody saw that if no operator ran.
    pub returned_at: Option<Time>,
}

/// A tool that keeps raising the count must not use up a person's tries, so each field manager has its own record.
pub fn note_raise(probe: &mut ProbeStatus, manager: Option<&str>) {
    let own = manager.map(|manager| format!("{RAISE_SOURCE}:{manager}"));
    let own = own.filter(|source| probe.signals.len() < MOST_SIGNALS || probe.signal(source).is_some());
    if own.is_none() || probe.untried_raise.is_none() {
        probe.untried_raise = own.or(Some(RAISE_SOURCE.into()));
    }
}

/// The edits and raises that no probe has tried yet, each with the time from which it may.
///
/// Whoever raised the count, or changed the workload in another way, may have mended something that the operator
/// cannot see, such as a Secret.
pub fn owners_attempts<'a>(case: &'a Case, probe: &'a ProbeStatus) -> impl Iterator<Item = (&'a str, Time)> {
    let config = &case.facts.config_hash;
    let edit = (config.is_some() && *config != probe.config_hash).then_some(CONFIG_SOURCE);
    let is_changed = probe.workload_hash.as_ref().is_some_and(|tried| *tried != case.workload.outline_hash);
    let sources =
        edit.into_iter().chain(is_changed.then_some(WORKLOAD_SOURCE)).chain(probe.untried_raise.as_deref());
    sources.map(|source| {
        let allowed_from = probe.signal(source).map_or(case.since(), allowed_from);
        (source, if is_raise(source) { after_routine_raise(case, probe, allowed_from) } else { allowed_from })
    })
}

/// A probe takes a raised count as it is. Where a tool keeps raising it, the probe waits until that count is
/// scaled back, and so starts with one pod.
pub fn after_routine_raise(case: &Case, probe: &ProbeStatus, due: Time) -> Time {
    let signal = case
        .workload
        .capacity_manager
        .as_ref()
        .and_then(|manager| probe.signal(&format!("{RAISE_SOURCE}:{manager}")));
    let at_full_size = if case.schedule() == Schedule::NeedsDeploy { 1 } else { RAISES_AT_FULL_SIZE };
    let raise = case.status.raise().filter(|_| signal.is_some_and(|signal| signal.probes >= at_full_size));
    raise.map_or(due, |raise| due.max(raise.until + NOTICEABLE))
}

/// The sources that call for a probe now.
pub fn due(case: &Case, probe: &ProbeStatus) -> Vec<String> {
    if let Some((source, _)) =
        owners_attempts(case, probe).find(|(_, allowed_from)| case.is_due(*allowed_from))
    {
        return vec![source.into()];
    }
    let is_allowed =
        |source: &str| probe.signal(source).is_none_or(|signal| case.is_due(allowed_from(signal)));
    let is_due = |dependency: &&Dependency| {
        let source = source_of(probe, dependency);
        if probe.signal(source).is_some_and(|signal| awaits_second_try(probe, signal)) {
            return case.is_due(case.since() + NOTICEABLE);
        }
        let is_reachable = || dependency.returned_at.is_none_or(|time| case.is_due(time + PROPAGATION));
        has_returned(case, probe, dependency) && is_reachable() && is_allowed(source)
    };
    let ready = case.facts.dependencies.iter().flatten().filter(|dependency| dependency.is_ready);
    let sources: BTreeSet<&str> = ready.filter(is_due).map(|due| source_of(probe, due)).collect();
    sources.into_iter().take(MOST_SIGNALS).map(Into::into).collect()
}

/// A source is trusted less with each probe that it has started.
fn allowed_from(signal: &Signal) -> Time {
    let first = if signal.is_owners() { NOTICEABLE } else { FIRST_DISTRUST };
    signal.probed_at + first * 3u32.pow(signal.probes.clamp(1, 12).unsigned_abs() - 1)
}

/// A Service can be ready a moment before it works, so its first return is good for a second probe.
pub fn awaits_second_try(probe: &ProbeStatus, signal: &Signal) -> bool {
    !signal.is_owners() && signal.probes == 1 && probe.started_at == Some(signal.probed_at)
}

fn source_of<'a>(probe: &ProbeStatus, dependency: &'a Dependency) -> &'a str {
    let has_room = dependency.is_named || probe.signals.len() < MOST_SIGNALS;
    if has_room || probe.signal(&dependency.source).is_some() { &dependency.source } else { OTHER }
}

/// Whether it came back after the last failed run began. If so, no run has tried it yet.
fn has_returned(case: &Case, probe: &ProbeStatus, dependency: &Dependency) -> bool {
    let crash = case.status.last_crash.as_ref();
    let of_trip = crash.map(|crash| Time(crash.time.0.saturating_sub(crash.ran_for_seconds)));
    let tried_at = probe.started_at.or(of_trip).unwrap_or(case.since());
    let earlier = probe.signal(source_of(probe, dependency));
    let is_news = |time: Time| time >= tried_at && earlier.is_none_or(|signal| time > signal.probed_at);
    dependency.returned_at.is_some_and(is_news) || probe.knows_as_down(&dependency.source)
}

/// Notes that these sources have started a probe.
pub fn record(probe: &mut ProbeStatus, sources: &[String], now: Time) {
    probe.waits_for.retain(|awaited| !sources.contains(awaited));
    probe.also_down.retain(|awaited| !sources.contains(awaited));
    probe.untried_raise = None;
    for source in sources {
        let probes = probe.signal(source).map_or(0, |signal| signal.probes).saturating_add(1);
        probe.signals.retain(|signal| signal.source != *source);
        probe.signals.push(Signal { source: source.clone(), probes, probed_at: now });
    }
}

/// Notes the Services whose return would start a probe.
pub fn note_awaited(probe: &mut ProbeStatus, dependencies: &[Dependency], diagnosed: Option<&str>) {
    let is_known = |dependency: &Dependency| probe.knows_as_down(&dependency.source);
    let is_named =
        |dependency: &Dependency| dependency.is_named || Some(dependency.source.as_str()) == diagnosed;
    // One that is back for the first time stays listed until a probe has tried it, so a restart of the
    // operator does not lose that.
    let is_untried =
        |dependency| is_known(dependency) && probe.signal(source_of(probe, dependency)).is_none();
    let mut awaited: Vec<&Dependency> =
        dependencies.iter().filter(|dependency| !dependency.is_ready || is_untried(dependency)).collect();
    awaited.sort_by_key(|dependency| (!is_named(dependency), !is_known(dependency)));
    awaited.truncate(MOST_AWAITED);
    awaited.sort_by_key(|dependency| &dependency.source);
    let sources =
        |named: bool| awaited.iter().filter(|it| is_named(it) == named).map(|it| it.source.clone()).collect();
    (probe.waits_for, probe.also_down) = (sources(true), sources(false));
}
