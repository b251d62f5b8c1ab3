//! The trip, and the holds that come before it.

use std::time::Duration;

use super::{Step, words};
use crate::{
    api::{Incident, LastCrash, PROBE_ANNOTATION, ProbeStatus, Reason, State, digest},
    detect::Crash,
    model::{Pod, Workload},
};

/// When many workloads failing together count as one outage.
#[derive(Clone, Copy, Debug)]
pub struct OutageRule {
    /// Zero turns the hold off.
    pub workloads: usize,
    pub within: Duration,
    pub hold_for: Duration,
}

impl Default for OutageRule {
    fn default() -> Self {
        Self { workloads: 10, within: Duration::from_mins(15), hold_for: Duration::from_hours(2) }
    }
}

impl Step<'_> {
    pub(super) fn trip_or_hold(&mut self, workload: &Workload) {
        if self.status.failing_since.is_none() {
            return;
        }
        self.note_outage();
        let still_giving_back = self.status.saved_replicas.is_some() || !self.status.keda.is_empty();
        if self.status.bursts.len() < self.rules.trip.burst_threshold
            || still_giving_back
            || workload.capacity == 0
        {
            return;
        }
        let pods = self.current_pods();
        let confirmed = |crash: &&Crash| {
            crash.live && pods.iter().any(|pod| pod.metadata.uid == crash.pod_uid && self.is_looping(pod))
        };
        let crashes = self.failed_starts().into_iter().filter(confirmed);
        let Some((crash, serving)) = crashes
            .map(|crash| (&crash.report, self.still_serving(&crash.pod_uid)))
            .max_by_key(|(_, serving)| serving.is_some())
        else {
            return;
        };
        let (reason, message) = if let Some(serving) = serving.or_else(|| self.served_lately()) {
            (Reason::StillServing, words::still_serving(crash, &serving))
        } else if let Some(until) = self.status.held_until.filter(|until| *until > self.now) {
            (Reason::WidespreadFailure, words::widespread(crash, until))
        } else if self.observes_only() {
            (Reason::WouldTrip, words::would_trip(crash))
        } else {
            return self.trip(workload, crash);
        };
        if self.status.reason != reason || self.new_bursts > 0 {
            if self
                .facts
                .members
                .pods
                .iter()
                .any(|pod| self.healthy_from(pod).is_some_and(|from| from <= self.now))
            {
                self.status.served_at = Some(self.now);
            }
            self.enter(State::Closed, reason, message);
        }
    }

    /// What scaling to zero would take down, besides the pod that crashed.
    fn still_serving(&self, crashed_uid: &str) -> Option<String> {
        let mut others = self.facts.members.pods.iter().filter(|pod| pod.metadata.uid != crashed_uid);
        let is_running =
            |pod: &Pod| !pod.is_leaving() && pod.containers().any(|container| container.is_running());
        if let Some(pod) = others.find(|pod| pod.is_ready() || (is_running(pod) && !self.is_looping(pod))) {
            let state = if pod.is_ready() { "Ready" } else { "running" };
            return Some(format!("pod {} is {state}", pod.metadata.name));
        }
        let loops = |uid: &str| {
            self.facts.members.pods.iter().any(|pod| pod.revision.as_str() == uid && self.is_looping(pod))
        };
        let earlier =
            self.facts.members.revisions().find(|set| {
                Some(set.id.as_str()) != self.revision_id() && set.capacity > 0 && !loops(&set.id)
            });
        earlier.map(|set| format!("the earlier {} still wants replicas", set.title))
    }

    /// Pods that served beside a bad one get a whole run of bursts of their own, or one blip would trip them.
    fn served_lately(&self) -> Option<String> {
        let served_at = self.status.served_at.filter(|at| self.status.bursts.first() <= Some(at))?;
        Some(format!("another pod was still healthy at {served_at}"))
    }

    /// The hold is saved as soon as it is known, so it outlasts the recovery of the other workloads.
    fn note_outage(&mut self) {
        let rule = self.facts.outage;
        let Some(onset) = self.status.onset().filter(|_| rule.workloads > 0) else {
            self.status.held_until = None;
            return;
        };
        let together = self
            .facts
            .onsets
            .iter()
            .filter(|other| onset.since(**other).max(other.since(onset)) <= rule.within);
        if self.status.held_until.is_some() || together.count() + 1 >= rule.workloads {
            self.status.held_until = Some(onset + rule.hold_for);
        }
    }

    fn trip(&mut self, workload: &Workload, crash: &LastCrash) {
        self.record_crash(crash);
        self.status.saved_replicas = Some(workload.capacity);
        self.status.tripped_at = Some(self.now);
        self.status.probe = Some(ProbeStatus {
            request: self.breaker.annotation(PROBE_ANNOTATION).map(Into::into),
            config_hash: self.facts.config_hash.clone(),
            ..ProbeStatus::default()
        });
        let window = self.rules.trip.window.get();
        let continued = self
            .status
            .incident
            .take()
            .filter(|incident| incident.closed_at.is_none_or(|closed_at| self.now < closed_at + window));
        let is_new = continued.is_none();
        let (id, started_at) =
            continued.map(|incident| (incident.id, incident.started_at)).unwrap_or_else(|| {
                let id = digest(&format!("{}/{:?}/{}", self.breaker.uid(), self.revision_id(), self.now));
                // The time in which other pods served is no part of it, and must not put off the probes.
                let after_serving = self.status.served_at.and(self.status.bursts.first().copied());
                (id, after_serving.or(self.status.failing_since).unwrap_or(self.now))
            });
        self.status.incident = Some(Incident { id, started_at, closed_at: None });
        let message = words::tripped(self.breaker, crash, workload.capacity);
        self.open(workload, Reason::CrashLooping, message);
        if is_new {
            self.announce_trip();
        }
    }
}
