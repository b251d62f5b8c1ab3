//! The recent runs of one pod's containers.

use std::time::Duration;

use super::{
    Crash, FRESH, Origin, Run, SETTLED, age::is_old_loop, hash, report, reported_time, slow::DeathRecord,
};
use crate::{
    api::{LastCrash, MAX_RESTARTS_PER_BURST, Time},
    model::{Container, Pod, Terminated},
};

#[derive(Debug, Default)]
pub struct TrackedPod {
    pub revision: String,
    created_at: Time,
    containers: Vec<TrackedContainer>,
    shape: u64,
    pub stale: bool,
}

#[derive(Debug)]
struct TrackedContainer {
    report: LastCrash,
    /// Newest first, each with a hash that identifies it.
    runs: Vec<(u64, Run, Origin)>,
    finished_at: Option<Time>,
    backing_off: bool,
    is_of_old_loop: bool,
    running_since: Option<Time>,
    /// When the pod first turned Ready since this container last died.
    ready_from: Option<Time>,
    seen_at: Time,
    /// The sequence number of the latest crash that no decision has taken in yet.
    news: Option<u64>,
}

/// The containers that have died lately.
pub fn troubled(pod: &Pod, now: Time) -> impl Iterator<Item = &Container> {
    pod.containers().filter(move |container| {
        container.latest_end().is_some_and(|end| end.exit_code != 0 || !pod.may_complete(&container.name))
            && container.running_since().is_none_or(|since| now.since(since) < SETTLED)
    })
}

impl TrackedPod {
    /// Returns whether the pod has changed.
    pub fn observe(&mut self, pod: &Pod, origin: Origin, now: Time, sequence: u64) -> bool {
        let before = self.shape;
        self.revision.clone_from(&pod.revision);
        self.created_at = pod.metadata.creation_timestamp.unwrap_or_default();
        for container in troubled(pod, now) {
            self.note_deaths(pod, container, origin, now, sequence);
        }
        self.note_states(pod, now);
        self.shape != before
    }

    /// The live crashes, and those of containers that are still down.
    pub fn crashes(&self, uid: &str, record: &DeathRecord, now: Time) -> impl Iterator<Item = Crash> {
        self.containers.iter().filter_map(move |container| {
            let watched = container.runs.first().is_some_and(|(.., origin)| *origin == Origin::Watched);
            let live = watched && container.news.is_some() && now.since(container.seen_at) <= FRESH;
            (live || container.running_since.is_none()).then(|| Crash {
                pod_uid: uid.into(),
                revision: self.revision.clone(),
                report: container.report.clone(),
                runs: container.runs.iter().map(|(_, run, origin)| (run.clone(), *origin)).collect(),
                backing_off: container.backing_off,
                began_at: self.created_at,
                pods_lost_at: Vec::new(),
                live,
                is_news: container.news.is_some(),
                is_of_old_loop: container.is_of_old_loop,
                deaths: record.of(uid, &container.report.container),
            })
        })
    }

    pub fn latest_report(&self) -> Option<&LastCrash> {
        self.containers.iter().map(|container| &container.report).max_by_key(|report| report.time)
    }

    pub fn has_news(&self) -> bool {
        self.containers.iter().any(|container| container.news.is_some())
    }

    pub fn is_down(&self) -> bool {
        self.containers.iter().any(|container| container.running_since.is_none())
    }

    pub fn acknowledge(&mut self, receipt: u64) {
        for container in &mut self.containers {
            container.news = container.news.filter(|sequence| *sequence > receipt);
        }
    }

    /// No present run can end as a failed start any more.
    pub fn is_settled(&self, now: Time, min_uptime: Duration) -> bool {
        self.containers.iter().all(|container| {
            let ran_for = now.since(container.running_since.unwrap_or(now));
            container.ready_from.is_some() && ran_for >= SETTLED.max(min_uptime)
        })
    }

    fn note_deaths(&mut self, pod: &Pod, container: &Container, origin: Origin, now: Time, sequence: u64) {
        for end in [&container.last_state.terminated, &container.state.terminated].into_iter().flatten() {
            let known = self.containers.iter().position(|known| known.report.container == container.name);
            if known.is_some_and(|index| self.containers[index].has_seen(end)) {
                continue;
            }
            let run = Run::of(pod, container, end, known.and_then(|index| self.containers[index].ready_from));
            let report = report(pod, container, end, &run, reported_time(end.finished_at, origin, now));
            let earlier = known.map(|index| self.containers.remove(index));
            // That the loop is old is remembered, since the next run can erase the signs of that before a breaker has
            // seen them.
            let was_old = earlier.as_ref().is_some_and(|earlier| {
                earlier.is_of_old_loop && earlier.news.is_some() && now.since(earlier.seen_at) <= FRESH
            });
            let mut runs = earlier.map(|earlier| earlier.runs).unwrap_or_default();
            // Most pods have one container that dies once, and a Vec would allocate room for four.
            runs.reserve_exact(1);
            runs.insert(0, (identify(end), run, origin));
            runs.truncate(MAX_RESTARTS_PER_BURST);
            self.containers.reserve_exact(1);
            self.containers.push(TrackedContainer {
                report,
                runs,
                finished_at: end.finished_at,
                backing_off: false,
                is_of_old_loop: was_old || is_old_loop(pod, container, now),
                running_since: None,
                ready_from: None,
                seen_at: now,
                news: Some(sequence),
            });
        }
        // CrashLoopBackOff is shown in a later event than the death that caused it.
        let tracked = self.containers.iter_mut().find(|known| known.report.container == container.name);
        if let Some(tracked) = tracked.filter(|tracked| container.is_backing_off() && !tracked.backing_off)
            && container.latest_end().map(identify) == tracked.runs.first().map(|(id, ..)| *id)
        {
            tracked.backing_off = true;
            tracked.news = Some(sequence);
        }
    }

    fn note_states(&mut self, pod: &Pod, now: Time) {
        self.stale = false;
        self.shape =
            hash((pod.ready_since(), &pod.status.init_container_statuses, &pod.status.container_statuses));
        self.containers.retain_mut(|tracked| {
            let Some(container) =
                pod.containers().find(|container| container.name == tracked.report.container)
            else {
                return true;
            };
            tracked.running_since = container.is_running().then(|| container.running_since().unwrap_or(now));
            tracked.ready_from = tracked.ready_from.or(pod.ready_since());
            let succeeded = container.state.terminated.as_ref().is_some_and(|end| end.exit_code == 0);
            !(succeeded && pod.may_complete(&container.name))
        });
    }
}

fn identify(end: &Terminated) -> u64 {
    hash((&end.container_id, end.started_at, end.finished_at))
}

impl TrackedContainer {
    fn has_seen(&self, end: &Terminated) -> bool {
        let id = identify(end);
        let dropped_from_memory = self.runs.len() == MAX_RESTARTS_PER_BURST
            && end.finished_at.is_some_and(|finished| Some(finished) < self.finished_at);
        dropped_from_memory || self.runs.iter().any(|(known, ..)| *known == id)
    }
}
