//! Remembers the recent runs of containers that have died lately. Other pods pass through unstored.

use std::{
    collections::HashMap,
    hash::{DefaultHasher, Hash, Hasher},
    time::Duration,
};

use super::{Crash, Run, age::is_old_loop, report};
use crate::{
    api::{LastCrash, MAX_RESTARTS_PER_BURST, Time},
    model::{Container, Key, Pod, Terminated},
};

/// Once a container has run this long, the death before that run is no news.
const SETTLED: Duration = Duration::from_hours(1);
/// A crash that has waited longer than this for a decision is history.
const FRESH: Duration = Duration::from_mins(2);
/// How late a kubelet may report a death. Beyond that its clock is taken to be wrong.
const REPORT_DELAY_SECONDS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Origin {
    Listed,
    Watched,
}

#[derive(Debug, Default)]
pub struct Tracker {
    workloads: HashMap<Key, HashMap<String, TrackedPod>>,
    sequence: u64,
}

#[derive(Debug, Default)]
struct TrackedPod {
    revision: String,
    containers: Vec<TrackedContainer>,
    shape: u64,
    stale: bool,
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
    /// The sequence number of news that has not been acknowledged.
    news: Option<u64>,
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn is_settled(running_since: Option<Time>, now: Time) -> bool {
    running_since.is_some_and(|since| now.since(since) >= SETTLED)
}

impl Tracker {
    /// Returns false only if the pod is known to be as it was.
    pub fn observe(&mut self, workload: &Key, pod: &Pod, origin: Origin, now: Time) -> bool {
        let died_lately = |container: &&Container| {
            container.latest_end().is_some_and(|end| end.exit_code != 0 || !pod.may_complete(&container.name))
                && !is_settled(container.running_since(), now)
        };
        if pod.is_leaving() || !pod.containers().any(|container| died_lately(&container)) {
            // The kubelet can drop a death from the status for a moment: keep the runs seen so far.
            match self.workloads.get_mut(&workload.stem()).and_then(|pods| pods.get_mut(&pod.metadata.uid)) {
                Some(tracked) if !pod.is_leaving() => tracked.note_states(pod, now),
                Some(_) => self.forget(workload, pod),
                None => {}
            }
            return true;
        }
        self.sequence += 1;
        let tracked = self.workloads.entry(workload.stem()).or_default().entry(pod.metadata.uid.clone());
        let tracked = tracked.or_default();
        let before = tracked.shape;
        tracked.revision.clone_from(&pod.revision);
        for container in pod.containers().filter(died_lately) {
            tracked.note_deaths(pod, container, origin, now, self.sequence);
        }
        tracked.note_states(pod, now);
        tracked.shape != before
    }

    pub fn forget(&mut self, workload: &Key, pod: &Pod) {
        let stem = workload.stem();
        if let Some(pods) = self.workloads.get_mut(&stem) {
            pods.remove(&pod.metadata.uid);
            if pods.is_empty() {
                self.workloads.remove(&stem);
            }
        }
    }

    /// A list reports no deletions, so the pods that it does not mention are dropped by `end_list`.
    pub fn begin_list(&mut self) {
        self.workloads.values_mut().flat_map(HashMap::values_mut).for_each(|pod| pod.stale = true);
    }

    pub fn end_list(&mut self) {
        self.retain(|_, pod| !pod.stale);
    }

    /// Forgets the pods whose present run can no longer end as a failed start.
    pub fn forget_settled(&mut self, now: Time, min_uptime: impl Fn(&Key) -> Duration) {
        self.retain(|workload, pod| {
            pod.containers.iter().any(|container| {
                let ran_for = now.since(container.running_since.unwrap_or(now));
                container.ready_from.is_none() || ran_for < SETTLED.max(min_uptime(workload))
            })
        });
    }

    fn retain(&mut self, keep: impl Fn(&Key, &TrackedPod) -> bool) {
        self.workloads.retain(|workload, pods| {
            pods.retain(|_, pod| keep(workload, pod));
            !pods.is_empty()
        });
    }

    /// The stems of the workloads that have had a death lately.
    pub fn workloads(&self) -> impl Iterator<Item = &Key> {
        self.workloads.keys()
    }

    /// The workload's live crashes and those of containers that are still down, oldest first, with a
    /// receipt for `acknowledge`.
    pub fn crashes(&self, workload: &Key, now: Time) -> (Vec<Crash>, u64) {
        let mut crashes = Vec::new();
        for (uid, pod) in self.workloads.get(&workload.stem()).into_iter().flatten() {
            for container in &pod.containers {
                let watched = container.runs.first().is_some_and(|(.., origin)| *origin == Origin::Watched);
                let live = watched && container.news.is_some() && now.since(container.seen_at) <= FRESH;
                if live || container.running_since.is_none() {
                    crashes.push(Crash {
                        pod_uid: uid.clone(),
                        revision: pod.revision.clone(),
                        report: container.report.clone(),
                        runs: container.runs.iter().map(|(_, run, origin)| (run.clone(), *origin)).collect(),
                        backing_off: container.backing_off,
                        live,
                        is_news: container.news.is_some(),
                        is_of_old_loop: container.is_of_old_loop,
                    });
                }
            }
        }
        crashes.sort_by(|a, b| (a.report.time, &a.report.pod).cmp(&(b.report.time, &b.report.pod)));
        (crashes, self.sequence)
    }

    /// The crashes handed out with this receipt have been acted on, and are history from now on.
    pub fn acknowledge(&mut self, workload: &Key, revisions: &[&str], receipt: u64) {
        let pods = self.workloads.get_mut(&workload.stem()).into_iter().flat_map(HashMap::values_mut);
        for pod in pods.filter(|pod| revisions.contains(&pod.revision.as_str())) {
            for container in &mut pod.containers {
                container.news = container.news.filter(|sequence| *sequence > receipt);
            }
        }
    }
}

impl TrackedPod {
    fn note_deaths(&mut self, pod: &Pod, container: &Container, origin: Origin, now: Time, sequence: u64) {
        for end in [&container.last_state.terminated, &container.state.terminated].into_iter().flatten() {
            let known = self.containers.iter().position(|known| known.report.container == container.name);
            if known.is_some_and(|index| self.containers[index].has_seen(end)) {
                continue;
            }
            let run = Run::of(pod, container, end, known.and_then(|index| self.containers[index].ready_from));
            let finished = end.finished_at.unwrap_or(now).min(now);
            // Replicas that die together on nodes with wrong clocks must not look like separate bursts.
            let time = match origin {
                Origin::Watched => finished.max(Time(now.0 - REPORT_DELAY_SECONDS)),
                Origin::Listed => finished,
            };
            let report = report(pod, container, end, &run, time);
            let earlier = known.map(|index| self.containers.remove(index));
            // The next run can erase the signs of age from the status, before a breaker has seen them.
            let was_old = earlier.as_ref().is_some_and(|earlier| {
                earlier.is_of_old_loop && earlier.news.is_some() && now.since(earlier.seen_at) <= FRESH
            });
            let mut runs = earlier.map(|earlier| earlier.runs).unwrap_or_default();
            runs.insert(0, (identify(end), run, origin));
            runs.truncate(MAX_RESTARTS_PER_BURST);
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
