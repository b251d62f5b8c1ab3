//! Runs the operator's own detection and decisions over recorded pods.
//!
//! A recording holds pods only, so each workload and its revisions are inferred from them. It also
//! shows what happened with no breaker, so a tripped workload is not probed: only a deploy closes it.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::{
    api::{BreakerSpec, CrashLoopBreaker, Reason, State, TargetKind, TargetRef, Time},
    decide::{Facts, Onset, Outcome, decide, notices::Audience, settle},
    detect::{Origin, PodFailure, ReadyClock, Tracker},
    model::{FailedRun, Key, Members, Pod, Revision},
    target,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Change {
    Added,
    Modified,
    Deleted,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Verdict {
    pub namespace: String,
    pub name: String,
    pub kind: TargetKind,
    pub state: State,
    pub reason: Reason,
    pub bursts: usize,
    #[serde(skip)]
    pub burst_count: String,
    pub tripped_at: Option<Time>,
}

pub struct Rehearsal {
    spec: BreakerSpec,
    tracker: Tracker,
    subjects: BTreeMap<Key, Subject>,
    now: Time,
}

struct Subject {
    breaker: CrashLoopBreaker,
    pods: BTreeMap<String, Pod>,
    /// Revision ids with the creation of their first pod. The last is the current revision.
    revisions: Vec<(String, Option<Time>)>,
    ready_clock: ReadyClock,
    succeeded_at: Option<Time>,
    wake_at: Option<Time>,
}

impl Rehearsal {
    pub fn new(mut spec: BreakerSpec) -> Self {
        spec.rules.probe.enabled = false;
        spec.rules.response.enabled = false;
        Self { spec, tracker: Tracker::default(), subjects: BTreeMap::new(), now: Time::default() }
    }

    pub fn play(&mut self, change: Change, mut pod: Pod) {
        self.advance_to(pod.newest_time().unwrap_or_default());
        let Some(key) = target::claim(&mut pod) else { return };
        match change {
            // kubectl prints the pods that already exist as added, with their history.
            Change::Added => drop(self.tracker.observe(&key, &pod, Origin::Listed, self.now)),
            Change::Modified => drop(self.tracker.observe(&key, &pod, Origin::Watched, self.now)),
            Change::Deleted => self.tracker.forget(&key, &pod),
        }
        if let Some(run) = failed_run(&key, &pod).filter(|_| change != Change::Deleted) {
            let origin = if change == Change::Added { Origin::Listed } else { Origin::Watched };
            self.tracker.observe_run(run, origin, self.now);
        }
        let subject = self.subjects.entry(key.clone()).or_insert_with(|| Subject {
            breaker: CrashLoopBreaker::named(
                &key.namespace,
                &key.name,
                BreakerSpec { target_ref: TargetRef::new(key.kind, &key.name), ..self.spec.clone() },
            ),
            pods: BTreeMap::new(),
            revisions: Vec::new(),
            ready_clock: ReadyClock::default(),
            succeeded_at: None,
            wake_at: None,
        });
        subject.apply(change, pod);
        self.look_at(&key);
    }

    fn advance_to(&mut self, time: Time) {
        while time > self.now {
            let wakes = self.subjects.iter().filter_map(|(key, subject)| Some((subject.wake_at?, key)));
            let Some((wake_at, key)) = wakes.min().filter(|(wake_at, _)| *wake_at < time) else { break };
            self.now = self.now.max(wake_at);
            self.look_at(&key.clone());
        }
        self.now = self.now.max(time);
    }

    fn look_at(&mut self, key: &Key) {
        let others = self.subjects.iter().filter(|(other, _)| *other != key);
        let onsets = others
            .filter_map(|(key, other)| {
                Some(Onset { at: other.breaker.status.as_ref()?.onset()?, namespace: key.namespace.clone() })
            })
            .collect();
        let Some(subject) = self.subjects.get_mut(key) else { return };
        let (crashes, receipt) = self.tracker.crashes(key, self.now);
        let facts = Facts { crashes, onsets, ..subject.facts(self.now) };
        let mut decision = decide(&subject.breaker, &facts);
        let outcomes = vec![Outcome::Done; decision.effects.len()];
        settle(&mut decision, &outcomes, &subject.breaker, &facts);
        self.tracker.acknowledge(key, |revision| facts.covers(revision), receipt);
        subject.wake_at = decision.wake_at();
        subject.breaker.status = Some(decision.status);
    }

    pub fn verdicts(self) -> Vec<Verdict> {
        let verdict = |(key, subject): (Key, Subject)| {
            let status = subject.breaker.status.unwrap_or_default();
            Verdict {
                namespace: key.namespace,
                name: key.name,
                kind: key.kind,
                state: status.state,
                reason: status.reason,
                bursts: status.bursts.len(),
                burst_count: status.burst_count,
                tripped_at: status.tripped_at,
            }
        };
        self.subjects.into_iter().map(verdict).collect()
    }
}

/// A recording shows no Jobs. A pod that fails stands for its run, and a retry that succeeds makes up for it.
fn failed_run(workload: &Key, pod: &Pod) -> Option<FailedRun> {
    let report = PodFailure::of(pod)?.report;
    Some(FailedRun {
        workload: workload.clone(),
        name: report.job?,
        container: report.container,
        began_at: pod.metadata.creation_timestamp?,
        ended_at: report.time,
        reason: report.reason,
        message: String::new(),
    })
}

impl Subject {
    fn wanted_replicas(&self, revision: &str) -> i32 {
        let pods = self.pods.values().filter(|pod| pod.revision == revision && !pod.is_leaving());
        pods.count().try_into().unwrap_or(i32::MAX)
    }

    fn apply(&mut self, change: Change, pod: Pod) {
        if pod.status.phase == "Succeeded" && pod.metadata.deletion_timestamp.is_none() {
            self.succeeded_at = self.succeeded_at.max(pod.newest_time());
        }
        if self.revisions.iter().all(|(uid, _)| *uid != pod.revision) {
            let created = pod.metadata.creation_timestamp;
            let position = self.revisions.partition_point(|(_, other)| *other <= created);
            self.revisions.insert(position, (pod.revision.clone(), created));
        }
        match change {
            Change::Deleted => self.pods.remove(&pod.metadata.uid),
            _ => self.pods.insert(pod.metadata.uid.clone(), pod),
        };
        // An undo shows as an earlier revision that has pods when the newest has none left.
        if let Some(running) = self.revisions.iter().rposition(|(uid, _)| self.wanted_replicas(uid) > 0) {
            let revision = self.revisions.remove(running);
            self.revisions.push(revision);
        }
    }

    fn facts(&mut self, now: Time) -> Facts {
        let mut revisions: Vec<Revision> = (self.revisions.iter().zip(0..))
            .map(|((id, _), number)| Revision {
                id: id.clone(),
                number: Some(number),
                template_hash: id.clone(),
                capacity: self.wanted_replicas(id),
                ..Revision::default()
            })
            .collect();
        let mut workload = target::blank(self.breaker.spec.target_ref.kind);
        if let Some(schedule) = &mut workload.schedule {
            // Pods do not show a change of jobTemplate.
            schedule.succeeded_at = self.succeeded_at;
            revisions = vec![Revision::default()];
        } else if !self.breaker.is_tripped() {
            workload.capacity = revisions.iter().map(|revision| revision.capacity).sum();
        }
        workload.template.hash = revisions.last().map(|last| last.template_hash.clone()).unwrap_or_default();
        self.ready_clock.observe(self.pods.values(), now);
        Facts {
            now,
            workload: Some(workload),
            members: Some(Members {
                current: revisions.pop(),
                earlier: revisions,
                pods: self.pods.values().cloned().collect(),
                ..Members::default()
            }),
            ready_clock: self.ready_clock.clone(),
            audience: Some(Audience::default()),
            ..Facts::default()
        }
    }
}
