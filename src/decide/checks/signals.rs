//! Signs that the cause is gone: a Service that the workload may need is back, or a peer has recovered.

use std::{collections::BTreeSet, time::Duration};

use super::{Evidence, Timers, Transition};
use crate::api::{ProbeStatus, Signal, Time};

/// The source that stands for all workloads that began to fail together with this one. Their names are
/// other tenants' business.
pub const PEER: &str = "peer";
const MOST_AWAITED: usize = 5;
/// Bounds what a namespace full of new Services can cost. Further ones share the source `OTHER`.
const MOST_SIGNALS: usize = 16;
pub const OTHER: &str = "other";
/// Until the nodes' proxies have learnt of an endpoint, a call to it is refused.
const PROXY_DELAY: Duration = Duration::from_secs(2);
/// A Service can be ready a moment before it works, so its first return is good for a second probe.
const SECOND_TRY_AFTER: Duration = Duration::from_secs(10);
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

pub fn note_awaited(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let probe = evidence.status.probe.as_ref().filter(|_| evidence.status.is_tripped())?;
    let known = &probe.waits_for;
    // One that is back for the first time stays listed until a probe has tried it, so a restart of the
    // operator does not lose that.
    let is_untried = |dependency: &Dependency| {
        known.contains(&dependency.source) && record_of(probe, dependency).is_none()
    };
    let is_awaited = |dependency: &&Dependency| !dependency.is_ready || is_untried(dependency);
    let mut awaited: Vec<&Dependency> =
        evidence.facts.dependencies.as_ref()?.iter().filter(is_awaited).collect();
    awaited.sort_by_key(|dependency| (!dependency.is_named, !known.contains(&dependency.source)));
    let mut sources: Vec<String> =
        awaited.iter().take(MOST_AWAITED).map(|dependency| dependency.source.clone()).collect();
    sources.sort();
    (sources != *known).then_some(Transition::Await(sources))
}

/// The sources that call for a probe now.
pub fn due(evidence: &Evidence, timers: &mut Timers) -> Vec<String> {
    let Some(probe) = &evidence.status.probe else { return Vec::new() };
    let dependencies = evidence.facts.dependencies.iter().flatten().filter(|dependency| dependency.is_ready);
    let due = dependencies
        .filter(|dependency| due_at(evidence, probe, dependency).is_some_and(|time| timers.due_or_set(time)));
    let sources: BTreeSet<&str> = due.map(|dependency| source_of(probe, dependency)).collect();
    sources.into_iter().take(MOST_SIGNALS).map(Into::into).collect()
}

fn source_of<'a>(probe: &ProbeStatus, dependency: &'a Dependency) -> &'a str {
    let has_record = probe.signals.iter().any(|signal| signal.source == dependency.source);
    if has_record || dependency.is_named || probe.signals.len() < MOST_SIGNALS {
        &dependency.source
    } else {
        OTHER
    }
}

fn record_of<'a>(probe: &'a ProbeStatus, dependency: &Dependency) -> Option<&'a Signal> {
    let source = source_of(probe, dependency);
    probe.signals.iter().find(|signal| signal.source == source)
}

fn due_at(evidence: &Evidence, probe: &ProbeStatus, dependency: &Dependency) -> Option<Time> {
    let earlier = record_of(probe, dependency);
    let is_news = |returned_at: Time| {
        returned_at >= last_attempt_at(evidence, probe)
            && earlier.is_none_or(|signal| returned_at > signal.probed_at)
    };
    let has_returned =
        dependency.returned_at.is_some_and(is_news) || probe.waits_for.contains(&dependency.source);
    let reachable_at = dependency.returned_at.map_or(evidence.now, |returned_at| returned_at + PROXY_DELAY);
    match earlier {
        None => has_returned.then_some(reachable_at),
        Some(signal) if awaits_second_try(probe, signal) => Some(evidence.since() + SECOND_TRY_AFTER),
        Some(signal) => has_returned.then(|| reachable_at.max(signal.probed_at + distrust(signal))),
    }
}

/// When the run that failed last began. What came back after that has not been tried.
fn last_attempt_at(evidence: &Evidence, probe: &ProbeStatus) -> Time {
    let of_trip = evidence
        .status
        .last_crash
        .as_ref()
        .map(|crash| Time(crash.time.0.saturating_sub(crash.ran_for_seconds)));
    probe.started_at.or(of_trip).unwrap_or(evidence.since())
}

pub fn awaits_second_try(probe: &ProbeStatus, signal: &Signal) -> bool {
    signal.probes == 1 && probe.started_at == Some(signal.probed_at)
}

fn distrust(signal: &Signal) -> Duration {
    FIRST_DISTRUST * 3u32.pow(signal.probes.clamp(1, 10).unsigned_abs() - 1)
}

/// Notes that these sources have started a probe.
pub fn record(probe: &mut ProbeStatus, sources: &[String], now: Time) {
    probe.waits_for.retain(|awaited| !sources.contains(awaited));
    for source in sources {
        match probe.signals.iter_mut().find(|signal| signal.source == *source) {
            Some(signal) => {
                signal.probes = signal.probes.saturating_add(1);
                signal.probed_at = now;
            }
            None => probe.signals.push(Signal { source: source.clone(), probes: 1, probed_at: now }),
        }
    }
}
