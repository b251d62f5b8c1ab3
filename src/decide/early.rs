//! Probes ahead of the schedule. One limiter, `status.probe.signals`, says how often each source may start one.

use std::{collections::BTreeSet, time::Duration};

use super::{
    case::Case,
    timers::{NOTICEABLE, PROPAGATION},
};
use crate::api::{CONFIG_SOURCE, ProbeStatus, RAISE_SOURCE, Signal, Time};

/// The source that stands for all workloads that began to fail together with this one. Their names are
/// other tenants' business.
pub const PEER: &str = "peer";
/// The source that Services share once `MOST_SIGNALS` have records.
pub const OTHER: &str = "other";
/// Bounds what a namespace full of new Services can cost.
const MOST_SIGNALS: usize = 16;
const MOST_AWAITED: usize = 5;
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

/// The sources that call for a probe now.
pub fn due(case: &Case, probe: &ProbeStatus) -> Vec<String> {
    let is_allowed =
        |source: &str| probe.signal(source).is_none_or(|signal| case.is_due(allowed_from(case, signal)));
    let config = &case.facts.config_hash;
    if config.is_some() && *config != probe.config_hash && is_allowed(CONFIG_SOURCE) {
        return vec![CONFIG_SOURCE.into()];
    }
    // Whoever raised the count may have mended something that the operator cannot see, such as a Secret.
    if case.news.has_raise && !case.status.is_contested() && is_allowed(RAISE_SOURCE) {
        return vec![RAISE_SOURCE.into()];
    }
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

/// A dependency is trusted less with each probe that it has started.
fn allowed_from(case: &Case, signal: &Signal) -> Time {
    let distrust = FIRST_DISTRUST * 3u32.pow(signal.probes.clamp(1, 10).unsigned_abs() - 1);
    signal.probed_at + if signal.is_owners() { case.rules.probe.min_interval.get() } else { distrust }
}

/// A Service can be ready a moment before it works, so its first return is good for a second probe.
pub fn awaits_second_try(probe: &ProbeStatus, signal: &Signal) -> bool {
    !signal.is_owners() && signal.probes == 1 && probe.started_at == Some(signal.probed_at)
}

fn source_of<'a>(probe: &ProbeStatus, dependency: &'a Dependency) -> &'a str {
    let has_room = dependency.is_named || probe.signals.len() < MOST_SIGNALS;
    if has_room || probe.signal(&dependency.source).is_some() { &dependency.source } else { OTHER }
}

/// It came back after the run that failed last had begun, so it has not been tried.
fn has_returned(case: &Case, probe: &ProbeStatus, dependency: &Dependency) -> bool {
    let crash = case.status.last_crash.as_ref();
    let of_trip = crash.map(|crash| Time(crash.time.0.saturating_sub(crash.ran_for_seconds)));
    let tried_at = probe.started_at.or(of_trip).unwrap_or(case.since());
    let earlier = probe.signal(source_of(probe, dependency));
    let is_news = |time: Time| time >= tried_at && earlier.is_none_or(|signal| time > signal.probed_at);
    dependency.returned_at.is_some_and(is_news) || probe.waits_for.contains(&dependency.source)
}

/// Notes that these sources have started a probe.
pub fn record(probe: &mut ProbeStatus, sources: &[String], now: Time) {
    probe.waits_for.retain(|awaited| !sources.contains(awaited));
    for source in sources {
        let probes = probe.signal(source).map_or(0, |signal| signal.probes).saturating_add(1);
        probe.signals.retain(|signal| signal.source != *source);
        probe.signals.push(Signal { source: source.clone(), probes, probed_at: now });
    }
}

/// Notes the Services whose return would start a probe.
pub fn note_awaited(probe: &mut ProbeStatus, dependencies: &[Dependency]) {
    let is_known = |dependency: &Dependency| probe.waits_for.contains(&dependency.source);
    // One that is back for the first time stays listed until a probe has tried it, so a restart of the
    // operator does not lose that.
    let is_untried =
        |dependency| is_known(dependency) && probe.signal(source_of(probe, dependency)).is_none();
    let mut awaited: Vec<&Dependency> =
        dependencies.iter().filter(|dependency| !dependency.is_ready || is_untried(dependency)).collect();
    awaited.sort_by_key(|dependency| (!dependency.is_named, !is_known(dependency)));
    probe.waits_for = awaited.iter().take(MOST_AWAITED).map(|dependency| dependency.source.clone()).collect();
    probe.waits_for.sort();
}
