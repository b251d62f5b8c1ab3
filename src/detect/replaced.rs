//! Loops with no restart: whole pods fail, and their controller makes new ones.

use std::cmp::Reverse;

use super::{Crash, FRESH, Origin, Run, SETTLED, report, reported_time};
use crate::{
    api::{LastCrash, MAX_RESTARTS_PER_BURST, NO_EXIT_CODE, Time},
    model::{Container, FailedRun, Pod, Terminated, one_line},
};

/// The node went away, or needed the room for a more important pod.
const NOT_ITS_FAULT: [&str; 5] = ["Shutdown", "NodeShutdown", "Terminated", "NodeLost", "Preempting"];

/// A pod that the kubelet rejected or evicted, or whose container failed and is not restarted.
#[derive(Clone, Debug)]
pub struct PodFailure {
    pub report: LastCrash,
    pub run: Run,
    uid: String,
    created_at: Time,
}

impl PodFailure {
    pub fn of(pod: &Pod) -> Option<Self> {
        let reason = pod.status.reason.as_deref().unwrap_or_default();
        // A drain and the scheduler's preemption delete the pod, and mark it first.
        let is_disrupted = pod.metadata.deletion_timestamp.is_some()
            || NOT_ITS_FAULT.contains(&reason)
            || (pod.condition("DisruptionTarget").is_some() && reason != "Evicted");
        if pod.status.phase != "Failed" || is_disrupted {
            return None;
        }
        if reason.is_empty() { Self::of_container(pod) } else { Self::by_kubelet(pod, reason) }
    }

    fn of_container(pod: &Pod) -> Option<Self> {
        // A sidecar is killed when the others have ended, so those come first.
        let mut containers = pod.status.container_statuses.iter().chain(&pod.status.init_container_statuses);
        containers.find_map(|container| {
            let end = container.state.terminated.as_ref().filter(|end| end.exit_code != 0)?;
            Self::new(pod, container, end)
        })
    }

    fn by_kubelet(pod: &Pod, reason: &str) -> Option<Self> {
        let name = pod.spec.containers.first().map(|spec| spec.name.clone()).unwrap_or_default();
        let never_made = Container { name, ..Container::default() };
        let container = pod.main_container("").unwrap_or(&never_made);
        let started_at = container.latest_end().and_then(|end| end.started_at).or(container.running_since());
        let end = Terminated {
            exit_code: NO_EXIT_CODE,
            reason: one_line(reason),
            started_at: started_at.filter(|time| *time != Time(0)).or(pod.metadata.creation_timestamp),
            finished_at: pod.newest_time(),
            ..Terminated::default()
        };
        let mut failure = Self::new(pod, container, &end)?;
        failure.report.cause = Some(one_line(pod.status.message.as_deref().unwrap_or("no message").trim()));
        Some(failure)
    }

    fn new(pod: &Pod, container: &Container, end: &Terminated) -> Option<Self> {
        let run = Run::of(pod, container, end, None);
        let report = LastCrash { pod_lost: true, ..report(pod, container, end, &run, end.finished_at?) };
        Some(Self {
            report,
            run,
            uid: pod.metadata.uid.clone(),
            created_at: pod.metadata.creation_timestamp.unwrap_or_default(),
        })
    }
}

/// The latest failed pods of one revision, or of one scheduled run.
#[derive(Debug, Default)]
pub struct FailedPods {
    /// Newest first.
    failures: Vec<(PodFailure, Origin)>,
    /// The run has failed for good.
    failed_run: Option<(FailedRun, Origin)>,
    /// The last crash in a pod of the run that has been deleted, as a Job does when it gives up.
    pub last_words: Option<LastCrash>,
    pub seen_at: Time,
    /// The sequence number of the latest crash that no decision has taken in yet.
    pub news: Option<u64>,
}

impl FailedPods {
    pub fn is_empty(&self) -> bool {
        self.failures.is_empty() && self.failed_run.is_none() && self.last_words.is_none()
    }

    /// Returns whether the tracker learnt something new.
    pub fn note_run(&mut self, run: FailedRun, origin: Origin, now: Time, sequence: u64) -> bool {
        if self.failed_run.is_some() {
            return false;
        }
        // A Job that failed long ago can still be edited.
        let origin = if now.since(run.ended_at) > FRESH { Origin::Listed } else { origin };
        self.failed_run = Some((run, origin));
        self.seen_at = now;
        self.news = Some(sequence);
        true
    }

    /// Returns whether the tracker learnt something new.
    pub fn note(&mut self, mut failure: PodFailure, origin: Origin, now: Time, sequence: u64) -> bool {
        let uid = failure.uid.clone();
        let is_known = |failures: &[(PodFailure, Origin)]| failures.iter().any(|(known, _)| known.uid == uid);
        // Failed pods are kept for a long time, and can still be edited.
        if is_known(&self.failures) || now.since(failure.report.time) >= SETTLED {
            return false;
        }
        failure.report.time = reported_time(Some(failure.report.time), origin, now);
        self.failures.retain(|(known, _)| now.since(known.report.time) < SETTLED);
        self.failures.insert(0, (failure, origin));
        self.failures.sort_by_key(|(known, _)| Reverse(known.report.time));
        self.failures.truncate(MAX_RESTARTS_PER_BURST);
        self.seen_at = now;
        self.news = Some(sequence);
        true
    }

    /// Its pod is gone, so the crash is returned only until a decision has taken it in.
    pub fn crash(&self, revision: &str, now: Time) -> Option<Crash> {
        self.news?;
        self.crash_of_run(now).or_else(|| self.crash_of_pods(revision, now))
    }

    fn crash_of_run(&self, now: Time) -> Option<Crash> {
        let (run, origin) = self.failed_run.as_ref()?;
        let of_pod = self.failures.first().map(|(failure, _)| &failure.report).or(self.last_words.as_ref());
        let report = of_pod.cloned().unwrap_or_else(|| LastCrash {
            container: run.container.clone(),
            exit_code: NO_EXIT_CODE,
            reason: run.reason.clone(),
            cause: Some(run.message.clone()),
            ..LastCrash::default()
        });
        let report = LastCrash { job: Some(run.name.clone()), time: run.ended_at.min(now), ..report };
        Some(Crash {
            pod_uid: String::new(),
            revision: run.name.clone(),
            runs: vec![(Run::reported(&report), *origin)],
            backing_off: true,
            began_at: run.began_at,
            pods_lost_at: vec![report.time],
            live: *origin == Origin::Watched && now.since(self.seen_at) <= FRESH,
            is_news: true,
            is_of_old_loop: false,
            deaths: Default::default(),
            report,
        })
    }

    fn crash_of_pods(&self, revision: &str, now: Time) -> Option<Crash> {
        let (latest, origin) = self.failures.first()?;
        Some(Crash {
            pod_uid: latest.uid.clone(),
            revision: revision.into(),
            report: latest.report.clone(),
            runs: self.failures.iter().map(|(failure, origin)| (failure.run.clone(), *origin)).collect(),
            backing_off: false,
            began_at: self.failures.iter().map(|(failure, _)| failure.created_at).min()?,
            pods_lost_at: self.failures.iter().map(|(failure, _)| failure.report.time).collect(),
            live: *origin == Origin::Watched && now.since(self.seen_at) <= FRESH,
            is_news: true,
            is_of_old_loop: false,
            deaths: Default::default(),
        })
    }
}
