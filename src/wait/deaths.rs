//! The failed runs of one revision, as far as a wait has seen them.
//!
//! A run that ends during the wait is timed by our clock, since a laptop's or a node's can be wrong.

use std::{collections::BTreeMap, time::Duration};

use crate::{
    api::{LastCrash, Time, Trip},
    detect::{self, PodFailure},
    model::Pod,
};

/// An older pod gathers restarts from its node's reboots, and those say nothing of a deploy.
const YOUNG: Duration = Duration::from_hours(1);

/// A single death that came later than this says nothing about the next run.
const SOON: Duration = Duration::from_mins(2);
/// A run this short is over before it is seen to be Ready.
const AT_ONCE: Duration = Duration::from_secs(2);
const REPORT_DELAY: Duration = Duration::from_secs(detect::REPORT_DELAY_SECONDS.unsigned_abs());

#[derive(Default)]
pub struct Deaths {
    /// When each pod was made, by its UID.
    made_at: BTreeMap<String, Time>,
    /// The oldest come first.
    all: Vec<Death>,
    has_looked: bool,
}

pub struct Death {
    pod_uid: String,
    crash: LastCrash,
    /// When the run began, and when its pod was made.
    pub began_at: Time,
    pub pod_made_at: Time,
    /// It ended during the wait.
    pub is_watched: bool,
    /// How many runs of its container have failed, counting those that were not seen.
    number: usize,
}

impl Death {
    fn is_of(&self, crash: &LastCrash) -> bool {
        (&self.crash.pod, &self.crash.container, self.crash.time)
            == (&crash.pod, &crash.container, crash.time)
    }

    fn is_in_series_with(&self, other: &Self) -> bool {
        let is_same_container =
            self.pod_uid == other.pod_uid && self.crash.container == other.crash.container;
        is_same_container || (self.crash.pod_lost && other.crash.pod_lost)
    }
}

impl Deaths {
    /// Returns whether there is a new one.
    pub fn note(&mut self, pods: &[&Pod], now: Time) -> bool {
        let (trip, known, is_watched) = (Trip::default(), self.all.len(), self.has_looked);
        let by_our_clock =
            |time: Option<Time>| time.filter(|_| !is_watched).map_or(now, |time| time.min(now));
        for pod in pods {
            let pod_uid = &pod.metadata.uid;
            let pod_made_at =
                *self.made_at.entry(pod_uid.clone()).or_insert(by_our_clock(pod.metadata.creation_timestamp));
            let is_young = now.since(pod_made_at) < YOUNG;
            let restarted = detect::crashed(pod, &trip).map(|(container, crash)| {
                // The kubelet backs off only from the second death on.
                let at_least = 1 + usize::from(container.is_backing_off());
                // It also reports a container's end a moment before the pod's.
                let pod_lost = pod.spec.restart_policy.as_deref() == Some("Never");
                (LastCrash { pod_lost, ..crash }, if is_young { container.deaths() } else { at_least })
            });
            let lost = PodFailure::of(pod).map(|lost| (lost.report, 1));
            for (crash, number) in restarted.chain(lost) {
                let ended_at = by_our_clock(Some(crash.time));
                let began_at = Time(ended_at.0.saturating_sub(crash.ran_for_seconds));
                let is_known = |death: &Death| {
                    death.pod_uid == *pod_uid && death.is_of(&crash) && death.number >= number
                };
                if now.since(ended_at) < YOUNG && !self.all.iter().any(is_known) {
                    self.all.retain(|death| death.pod_uid != *pod_uid || !death.is_of(&crash));
                    self.all.push(Death {
                        pod_uid: pod_uid.clone(),
                        crash,
                        began_at,
                        pod_made_at,
                        is_watched,
                        number,
                    });
                }
            }
        }
        self.has_looked = true;
        self.all.len() > known
    }

    pub fn find(&self, crash: &LastCrash) -> Option<&Death> {
        self.all.iter().rev().find(|death| death.is_of(crash))
    }

    /// How often it has failed in a row since that time. Pods that run side by side and fail once each count as one.
    pub fn repeats(&self, latest: &Death, since: Time, width: u32) -> usize {
        let series = self
            .all
            .iter()
            .filter(|death| death.is_in_series_with(latest) && death.began_at <= latest.began_at);
        let seen = series.filter(|death| death.began_at > since || death.pod_made_at >= since).count();
        match latest.crash.pod_lost {
            true => seen.div_ceil(width.max(1) as usize),
            false if latest.pod_made_at >= since => seen.max(latest.number),
            false => seen,
        }
    }

    /// The length of a run that was Ready and then died, if the present run has not clearly outlasted it yet.
    pub fn run_to_outlast(&self, pods: &[&Pod], now: Time) -> Option<Duration> {
        let trip = Trip::default();
        let of_pods = pods.iter().flat_map(|pod| detect::crashed(pod, &trip));
        let unproven = of_pods.filter_map(|(container, crash)| {
            let (death, ran_for) = (self.find(&crash)?, crash.ran_for());
            let restarted_at = death.began_at + ran_for + container.running_since()?.since(crash.time);
            let is_loop = container.restart_count > 1 && ran_for < trip.min_uptime.get();
            let may_recur = !death.crash.never_ready && (ran_for <= SOON || is_loop);
            // A busy kubelet can show a pod as Ready for a while after it has died.
            let lag = if is_loop && ran_for > AT_ONCE { REPORT_DELAY } else { Duration::ZERO };
            (may_recur && now < restarted_at + ran_for * 3 / 2 + lag).then_some(ran_for)
        });
        unproven.max()
    }
}
