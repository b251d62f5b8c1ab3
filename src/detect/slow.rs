//! Deaths that are hours apart. The rest of the tracker forgets a pod once it has run for an hour.

use std::{collections::HashMap, time::Duration};

use super::{Crash, Run, hash};
use crate::{
    api::{Time, Trip},
    model::Pod,
};

const DEATHS_OF_A_SLOW_LOOP: usize = 3;
/// A longer `trip.window` counts no further back than this.
const KEPT_FOR: Duration = Duration::from_hours(7 * 24);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Death {
    at: Time,
    ran_seconds: u32,
    exit_code: i32,
}

/// A few words for each container, since thousands of healthy ones have restarted once or twice.
#[derive(Clone, Copy, Debug, Default)]
pub struct Deaths {
    /// Newest first. An unused place has the exit code 0.
    latest: [Death; DEATHS_OF_A_SLOW_LOOP],
    in_all: u32,
}

#[derive(Debug, Default)]
pub struct DeathRecord(HashMap<u64, Deaths>);

impl DeathRecord {
    /// Returns whether a death was new to it.
    pub fn note(&mut self, pod: &Pod, now: Time) -> bool {
        let mut is_new = false;
        for container in pod.containers() {
            let Some((run, at)) =
                Run::latest(pod, container).zip(container.latest_end().and_then(|end| end.finished_at))
            else {
                continue;
            };
            let Some(length) = run.length.filter(|_| run.exit_code != 0 && now.since(at) < KEPT_FOR) else {
                continue;
            };
            let deaths = self.0.entry(hash((&pod.metadata.uid, &container.name))).or_default();
            deaths.in_all = container.deaths().try_into().unwrap_or(u32::MAX);
            if deaths.latest[0].at < at {
                is_new = true;
                deaths.latest.rotate_right(1);
                deaths.latest[0] = Death {
                    at,
                    ran_seconds: length.as_secs().try_into().unwrap_or(u32::MAX),
                    exit_code: run.exit_code,
                };
            }
        }
        is_new
    }

    pub fn of(&self, pod_uid: &str, container: &str) -> Deaths {
        self.0.get(&hash((pod_uid, container))).copied().unwrap_or_default()
    }

    pub fn forget(&mut self, pod: &Pod) {
        pod.containers().for_each(|container| _ = self.0.remove(&hash((&pod.metadata.uid, &container.name))));
    }

    pub fn forget_old(&mut self, now: Time) {
        self.0.retain(|_, deaths| now.since(deaths.latest[0].at) < KEPT_FOR);
    }
}

impl Crash {
    /// Whether it is the third death within the window that came after a long run.
    pub fn is_of_slow_loop(&self, trip: &Trip) -> bool {
        let (window, Deaths { latest, in_all }) = (trip.window.get(), self.deaths);
        let counts = |death: &Death| {
            death.exit_code != 0
                && !trip.ignores(&self.report.container, death.exit_code)
                && Duration::from_secs(death.ran_seconds.into()) >= trip.min_uptime.get()
                && latest[0].at.since(death.at) <= window
        };
        // Deaths that nobody saw are taken to be like this one, if the pod's age fits that.
        let mean_period = latest[0].at.since(self.began_at) / in_all.max(1);
        let were_alike = latest[2] == Death::default()
            && in_all as usize >= DEATHS_OF_A_SLOW_LOOP
            && mean_period >= self.report.ran_for() / 2
            && mean_period * DEATHS_OF_A_SLOW_LOOP as u32 <= window;
        let is_slow = self.report.exit_code != 0 && self.report.job.is_none() && !self.is_failed_start(trip);
        is_slow && counts(&latest[0]) && (latest.iter().all(counts) || were_alike)
    }
}
