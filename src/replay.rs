//! Runs the operator's own detection and decisions over recorded pods, as a policy would.
//!
//! A recording holds pods only, so each workload and its revisions are inferred from them. It also
//! shows what happened with no breaker, so a tripped workload is not probed: only a deploy closes it.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{
    api::{
        BreakerSpec, BreakerStatus, CrashLoopBreaker, Reason, State, StopMethod, TargetKind, TargetRef, Time,
    },
    decide::{Decision, Facts, FailureKind, Onset, OutageRule, Outcome, decide, notices::Audience, settle},
    detect::{Origin, PodCache, PodFailure, ReadyClock, Tracker},
    kinds,
    model::{FailedRun, Key, Members, Pod, Revision, SpecialNamespaces, Zero},
};

#[derive(Clone, Copy, PartialEq)]
pub enum EventType {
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

#[derive(Default)]
pub struct Replay {
    spec: BreakerSpec,
    tracker: Tracker,
    workloads: BTreeMap<Key, Box<RecordedWorkload>>,
    wakes: BTreeSet<(Time, Key)>,
    /// Of the workloads that are failing.
    onsets: BTreeSet<(Time, Key)>,
    now: Time,
    special: SpecialNamespaces,
}

#[derive(Default)]
struct RecordedWorkload {
    status: Option<BreakerStatus>,
    pod_cache: PodCache,
    /// Revision ids with the creation of their first pod. The last is the current revision.
    revisions: Vec<(String, Option<Time>)>,
    ready_clock: ReadyClock,
    succeeded_at: Option<Time>,
    /// The revision of a pod that has just failed, and that its controller is about to replace.
    replaces: Option<String>,
    wake_at: Option<Time>,
}

impl Replay {
    pub fn new(mut spec: BreakerSpec) -> Self {
        spec.rules.probe.enabled = false;
        spec.rules.response.enabled = false;
        Self { spec, ..Self::default() }
    }

    pub fn play(&mut self, event: EventType, mut pod: Pod) {
        self.advance_to(pod.trusted_time().unwrap_or_default());
        let Some(key) = kinds::claim(&mut pod) else { return self.disown(&pod) };
        match event {
            // kubectl prints the pods that already exist as added, with their history.
            EventType::Added => drop(self.tracker.observe(&key, &pod, Origin::Listed, self.now)),
            EventType::Modified => drop(self.tracker.observe(&key, &pod, Origin::Watched, self.now)),
            EventType::Deleted => self.tracker.forget(&key, &pod),
        }
        if let Some(run) = failed_run(&key, &pod).filter(|_| event != EventType::Deleted) {
            let origin = if event == EventType::Added { Origin::Listed } else { Origin::Watched };
            self.tracker.observe_run(run, origin, self.now);
        }
        self.workloads.entry(key.clone()).or_default().apply(event, pod, self.now);
        self.look_at(&key);
    }

    fn disown(&mut self, pod: &Pod) {
        self.tracker.disown(pod);
        let from_namespace = self.workloads.range_mut(Key::first_in(&pod.metadata.namespace)..);
        for (_, recorded) in from_namespace.take_while(|(key, _)| key.namespace == pod.metadata.namespace) {
            recorded.pod_cache.forget(&pod.metadata.uid);
        }
    }

    fn advance_to(&mut self, time: Time) {
        while time > self.now
            && let Some((wake_at, key)) = self.wakes.first().filter(|(wake_at, _)| *wake_at < time).cloned()
        {
            self.now = self.now.max(wake_at);
            self.look_at(&key);
        }
        self.now = self.now.max(time);
    }

    fn look_at(&mut self, key: &Key) {
        let Some(mut recorded) = self.workloads.remove(key) else { return };
        let mut spec = BreakerSpec { target_ref: TargetRef::new(key.kind, &key.name), ..self.spec.clone() };
        // A recording shows no mask, and both ways of stopping come at the same moment.
        spec.rules.stop = Some(StopMethod::ScaleToZero);
        let mut breaker = CrashLoopBreaker::of_policy("", &key.namespace, spec);
        breaker.status = recorded.status.take();
        if let Some(onset) = breaker.status.as_ref().and_then(BreakerStatus::onset) {
            self.onsets.remove(&(onset, key.clone()));
        }
        if let Some(wake_at) = recorded.wake_at {
            self.wakes.remove(&(wake_at, key.clone()));
        }

        let (crashes, receipt) = self.tracker.crashes(key, self.now);
        let mut facts = Facts {
            crashes,
            stand_down: self.special.protected.matches(&key.namespace).then_some(Reason::Protected),
            is_platform_namespace: self.special.platform.matches(&key.namespace),
            ..recorded.facts(&breaker, self.now)
        };
        let mut decision = decide(&breaker, &facts);
        facts.onsets = self.onsets_beside(key, &decision);
        if !facts.onsets.is_empty() {
            decision = decide(&breaker, &facts);
        }
        let outcomes = vec![Outcome::Done; decision.effects.len()];
        settle(&mut decision, &outcomes, &breaker, &facts);
        self.tracker.acknowledge(key, |revision| facts.covers(revision), receipt);

        recorded.wake_at = decision.wake_at();
        self.wakes.extend(recorded.wake_at.map(|wake_at| (wake_at, key.clone())));
        self.onsets.extend(decision.status.onset().map(|onset| (onset, key.clone())));
        recorded.status = Some(decision.status);
        self.workloads.insert(key.clone(), recorded);
    }

    /// Only as many as can change the decision: to look at all for each event would take quadratic time.
    fn onsets_beside(&self, key: &Key, decision: &Decision) -> Vec<Onset> {
        let (status, rule) = (&decision.status, OutageRule::default());
        let Some(own) = status.onset().filter(|own| status.held_until != Some(*own + rule.hold_for)) else {
            return Vec::new();
        };
        let earliest = Time(own.0.saturating_sub_unsigned(rule.within.as_secs()));
        let together = self.onsets.range((earliest, Key::default())..);
        let together = together.take_while(|(at, _)| rule.are_together(own, *at));
        let counted =
            rule.counted(&key.namespace, together.map(|(at, other)| (other.namespace.as_str(), *at)));
        counted
            .map(|(namespace, at)| Onset { namespace: namespace.into(), at, failure: FailureKind::Loop })
            .collect()
    }

    pub fn verdicts(self) -> Vec<Verdict> {
        let verdict = |(key, recorded): (Key, Box<RecordedWorkload>)| {
            let status = recorded.status.unwrap_or_default();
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
        self.workloads.into_iter().map(verdict).collect()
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

impl RecordedWorkload {
    fn wanted_replicas(&self, revision: &str) -> i32 {
        let to_come = usize::from(self.replaces.as_deref() == Some(revision));
        self.pod_cache.staying(revision).max(to_come).try_into().unwrap_or(i32::MAX)
    }

    fn apply(&mut self, event: EventType, pod: Pod, now: Time) {
        if pod.status.phase == "Succeeded" && pod.metadata.deletion_timestamp.is_none() {
            self.succeeded_at = self.succeeded_at.max(pod.newest_time());
        }
        if self.revisions.iter().all(|(uid, _)| *uid != pod.revision) {
            let created = pod.metadata.creation_timestamp;
            let position = self.revisions.partition_point(|(_, other)| *other <= created);
            self.revisions.insert(position, (pod.revision.clone(), created));
        }
        if event == EventType::Added {
            self.replaces = None;
        } else if self.pod_cache.has(&pod.metadata.uid) && PodFailure::of(&pod).is_some() {
            self.replaces = Some(pod.revision.clone());
        }
        match event {
            EventType::Deleted => self.pod_cache.forget(&pod.metadata.uid),
            _ => self.pod_cache.note(pod, now),
        }
        // An undo shows as an earlier revision that has pods when the newest has none left.
        if let Some(running) = self.revisions.iter().rposition(|(uid, _)| self.wanted_replicas(uid) > 0) {
            let revision = self.revisions.remove(running);
            self.revisions.push(revision);
        }
    }

    fn facts(&mut self, breaker: &CrashLoopBreaker, now: Time) -> Facts {
        let mut revisions: Vec<Revision> = (self.revisions.iter().zip(0..))
            .map(|((id, created_at), number)| Revision {
                created_at: *created_at,
                id: id.clone(),
                number: Some(number),
                template_hash: id.clone(),
                lineage: id.clone(),
                capacity: self.wanted_replicas(id),
                ..Revision::default()
            })
            .collect();
        let mut workload = kinds::blank(breaker.spec.target_ref.kind);
        workload.zero = Zero::ByDefault;
        if let Some(schedule) = &mut workload.schedule {
            // Pods do not show a change of jobTemplate.
            schedule.succeeded_at = self.succeeded_at;
            revisions = vec![Revision::default()];
        } else if !breaker.is_tripped() {
            workload.capacity = revisions.iter().map(|revision| revision.capacity).sum();
        }
        workload.template.hash = revisions.last().map(|last| last.template_hash.clone()).unwrap_or_default();
        let pods = self.pod_cache.pods(&mut self.ready_clock, now);
        Facts {
            now,
            workload: Some(workload),
            members: Some(Members {
                current: revisions.pop(),
                earlier: revisions,
                pods,
                ..Members::default()
            }),
            ready_clock: self.ready_clock.clone(),
            audience: Some(Audience::default()),
            ..Facts::default()
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::detect::testing::*;

    /// Plays a quarter of an hour, in which `events` is called once a minute.
    fn verdict(events: impl Fn(i64) -> Vec<(EventType, Pod)>) -> (State, Reason) {
        let mut replay = Replay::new(BreakerSpec::default());
        (0..15).flat_map(|minute| events(minute * 60)).for_each(|(event, pod)| replay.play(event, pod));
        let verdict = replay.verdicts().remove(0);
        (verdict.state, verdict.reason)
    }

    fn crashed(second: i64) -> Pod {
        pod("a", "v1", None, &container(second as u32 / 60, &backing_off(), &ended(at(second), at(second))))
    }

    #[test]
    fn a_workload_that_would_keep_its_count_trips_like_any_other() {
        let mut spec = BreakerSpec::default();
        spec.rules.stop = Some(StopMethod::KeepCount);
        let mut replay = Replay::new(spec);
        (0..30).for_each(|minute| replay.play(EventType::Modified, crashed(minute * 60)));
        assert_eq!(replay.verdicts()[0].reason, Reason::CrashLooping);
    }

    #[test]
    fn the_default_namespaces_are_known() {
        for (namespace, reason) in [
            ("shop", Reason::CrashLooping),
            ("kube-system", Reason::Protected),
            ("argocd", Reason::ReportOnly),
        ] {
            let in_namespace = |second| {
                let mut pod = crashed(second);
                pod.metadata.namespace = namespace.into();
                vec![(EventType::Modified, pod)]
            };
            assert_eq!(verdict(in_namespace).1, reason);
        }
    }

    #[test]
    fn a_helper_that_is_listed_first_is_not_the_app() {
        for (looping, other, state) in
            [("kube-rbac-proxy", "app", State::Closed), ("app", "kube-rbac-proxy", State::Open)]
        {
            let with_helper = |second| {
                let mut pod = crashed(second);
                pod.spec = serde_json::from_value(
                    json!({"containers": [{"name": "kube-rbac-proxy"}, {"name": "app"}]}),
                )
                .unwrap();
                let statuses = &mut pod.status.container_statuses;
                statuses.push(serde_json::from_value(container(0, &running(at(0)), &Value::Null)).unwrap());
                (statuses[0].name, statuses[1].name) = (looping.into(), other.into());
                vec![(EventType::Modified, pod)]
            };
            assert_eq!(verdict(with_helper).0, state);
        }
    }

    #[test]
    fn pods_that_are_evicted_and_replaced_again_and_again_trip() {
        let life = |second: i64| {
            let mut pod =
                pod(&format!("pod{second}"), "v1", None, &container(0, &running(at(second)), &Value::Null));
            pod.metadata.creation_timestamp = Some(at(second));
            let mut evicted = pod.clone();
            (evicted.status.phase, evicted.status.reason) = ("Failed".into(), Some("Evicted".into()));
            vec![(EventType::Added, pod), (EventType::Modified, evicted)]
        };
        assert_eq!(verdict(life).0, State::Open);
    }
}
