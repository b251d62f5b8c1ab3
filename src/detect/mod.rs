//! From pods to failed starts, with no I/O and no clock of its own.
//!
//! A `Run` is one ended run of a container. The `Tracker` turns a stream of pods into `Crash`es: the
//! latest run of a container with the runs before it. Neither knows a breaker's settings; those are
//! applied when a crash is judged.

mod age;
mod blockage;
mod pod_cache;
mod readiness;
mod record;
mod replaced;
mod restarts;
mod run;
mod slow;
#[cfg(test)]
pub mod testing;
#[cfg(test)]
mod tests;
mod tracker;

pub use age::{has_run_long, lasting_back_off};
pub use blockage::{Blockage, USUAL_WAIT, waits_for_quota};
pub use pod_cache::PodCache;
pub use readiness::ReadyClock;
pub use record::{Served, ready_for};
pub use replaced::PodFailure;
pub use restarts::troubled;
pub use run::{RESTARTING_ALL, Run, Work};
pub use tracker::{MissingPods, Tracker};

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use crate::{
    api::{LastCrash, MAX_RESTARTS_PER_BURST, Rules, Time, Trip},
    model::{Container, Pod, Terminated},
};

/// Once a container has run this long, its previous death is forgotten.
const SETTLED: Duration = Duration::from_hours(1);
/// A crash that has waited longer than this for a decision can no longer cause a trip.
const FRESH: Duration = Duration::from_mins(2);
/// How late a kubelet may report a death. Beyond that its clock is taken to be wrong.
pub const REPORT_DELAY_SECONDS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Listed,
    Watched,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// Replicas that die together on nodes with wrong clocks must not look like separate bursts.
fn reported_time(by_node: Option<Time>, origin: Origin, now: Time) -> Time {
    let time = by_node.unwrap_or(now).min(now);
    match origin {
        Origin::Watched => time.max(Time(now.0 - REPORT_DELAY_SECONDS)),
        Origin::Listed => time,
    }
}

#[derive(Clone, Debug)]
pub struct Crash {
    pub pod_uid: String,
    pub revision: String,
    pub report: LastCrash,
    /// The container's latest runs, newest first, each with how it was learnt of.
    pub runs: Vec<(Run, Origin)>,
    /// The kubelet backs off, or the controller has given up on the run.
    pub backing_off: bool,
    /// When the pod, or its run, was made.
    pub began_at: Time,
    /// Where whole pods fail and are replaced: when each of `runs` ended. Empty for a container that restarts.
    pub pods_lost_at: Vec<Time>,
    /// Watched as it happened, a moment ago, and not yet acted on.
    pub live: bool,
    /// No breaker has taken it in yet.
    pub is_news: bool,
    /// The pod's status shows that the loop began long ago.
    pub is_of_old_loop: bool,
    deaths: slow::Deaths,
}

impl Crash {
    pub fn is_of_whole_pod(&self) -> bool {
        !self.pods_lost_at.is_empty()
    }

    fn streak(&self, trip: &Trip) -> impl Iterator<Item = &(Run, Origin)> {
        self.runs.iter().take_while(|(run, _)| run.is_failed_start(&self.report.container, trip))
    }

    pub fn is_failed_start(&self, trip: &Trip) -> bool {
        self.streak(trip).next().is_some()
    }

    pub fn is_burst(&self, trip: &Trip) -> bool {
        self.is_failed_start(trip)
            && (self.backing_off || self.streak(trip).count() >= trip.restarts_per_burst)
    }

    pub fn follows_a_good_run(&self, rules: &Rules) -> bool {
        let is_good = |run: &Run| run.work(rules).is_some();
        self.runs.iter().any(|(run, _)| is_good(run))
    }

    /// Every run was watched, and none was Ready for long enough to be healthy.
    pub fn was_never_healthy(&self, rules: &Rules) -> bool {
        let is_known_to_fail =
            |(run, origin): &(Run, Origin)| *origin == Origin::Watched && !run.may_have_been_healthy(rules);
        self.runs.len() < MAX_RESTARTS_PER_BURST && self.runs.iter().all(is_known_to_fail)
    }

    /// The loop began long before anyone was watching.
    pub fn is_inherited(&self, trip: &Trip) -> bool {
        let began_unseen = !self.live || self.streak(trip).any(|(_, origin)| *origin == Origin::Listed);
        began_unseen && self.is_of_old_loop
    }
}

fn report(pod: &Pod, container: &Container, end: &Terminated, run: &Run, time: Time) -> LastCrash {
    let seconds = |time: Duration| time.as_secs().try_into().unwrap_or(i64::MAX);
    LastCrash {
        pod: pod.metadata.name.clone(),
        job: pod.controlled_by("Job").map(|job| job.name.clone()),
        container: container.name.clone(),
        exit_code: end.exit_code,
        reason: if end.reason.is_empty() { "Error".into() } else { end.reason.clone() },
        time,
        ready_for_seconds: run.passed_probe_for().map(seconds),
        never_ready: run.never_passed_its_probe(),
        ran_for_seconds: run.length.map_or(0, seconds),
        ..LastCrash::default()
    }
}

/// The containers whose latest ended run was a crash, after however long.
pub fn crashed<'a>(pod: &'a Pod, trip: &'a Trip) -> impl Iterator<Item = (&'a Container, LastCrash)> {
    pod.containers().filter(|_| !pod.is_leaving()).filter_map(move |container| {
        let end = container.latest_end()?;
        let run = Run::of(pod, container, end, None);
        let time = end.finished_at.filter(|_| run.is_crash(&container.name, trip))?;
        Some((container, report(pod, container, end, &run, time)))
    })
}

/// Whether a crash that was reported earlier is a failed start under these settings.
pub fn is_failed_start(crash: &LastCrash, trip: &Trip) -> bool {
    !trip.ignores(&crash.container, crash.exit_code)
        && (crash.never_ready || crash.job.is_some() || crash.ran_for() < trip.min_uptime.get())
}

/// How long a pod must last to be healthy, after a failed start that ran for `last_failed_start`.
pub fn proof_period(rules: &Rules, last_failed_start: Duration) -> Duration {
    rules.health.stable_for.get().max(last_failed_start.saturating_mul(2))
}

/// The containers whose latest ended run was a failed start, and that have not outlasted it since.
/// A pod's status does not say whether it was Ready in between, so it gets the benefit of the doubt.
pub fn looping<'a>(
    pod: &'a Pod,
    rules: &'a Rules,
    now: Time,
) -> impl Iterator<Item = (&'a Container, LastCrash)> {
    crashed(pod, &rules.trip).filter(move |(container, crash)| {
        let proof = proof_period(rules, crash.ran_for());
        is_failed_start(crash, &rules.trip)
            && container.running_since().is_none_or(|since| now.since(since) < proof)
    })
}

/// The likely culprit, if a `RestartAllContainers` rule has just restarted the pod's containers. They never back off.
pub fn restarted_with_all<'a>(pod: &'a Pod, rules: &Rules, now: Time) -> Option<&'a Container> {
    let is_restarted = |container: &&Container| {
        let waiting = container.state.waiting.as_ref().map(|waiting| &waiting.reason);
        container
            .latest_end()
            .map(|end| &end.reason)
            .into_iter()
            .chain(waiting)
            .any(|reason| reason == RESTARTING_ALL)
    };
    let started_at = pod.containers().filter_map(Container::running_since).min();
    // The length of the last run is erased, so the mean stands in for it. One of hours is no loop.
    let restarts = pod.containers().map(|container| container.restart_count).max().unwrap_or(0);
    let mean_run = |since: Time| {
        let mean = since.since(pod.metadata.creation_timestamp?).checked_div(restarts)?;
        (restarts as usize >= rules.trip.restarts_per_burst && mean < Duration::from_hours(2)).then_some(mean)
    };
    let has_lasted = started_at
        .is_some_and(|since| now.since(since) >= proof_period(rules, mean_run(since).unwrap_or_default()));
    let has_rule = |container: &Container| {
        pod.spec_of(&container.name).is_some_and(|spec| spec.restart_policy_rules.is_some())
    };
    let restarted = pod.containers().filter(is_restarted).filter(|_| !has_lasted && !pod.is_leaving());
    restarted.min_by_key(|container| !has_rule(container))
}
