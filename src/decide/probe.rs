//! The half-open probe: when it starts, and how it ends.

use std::time::Duration;

use super::{Scale, Step, words};
use crate::{
    api::{LastCrash, PROBE_ANNOTATION, Reason, State, Time, digest_number},
    detect,
    model::{Pod, Workload},
};

/// The interval is stretched by up to this many thousandths, so that workloads do not probe in step.
const JITTER: u64 = 100;

impl Step<'_> {
    /// Derived from when the breaker opened, so an edit to the spec takes effect at once.
    pub(super) fn schedule_probe(&mut self) {
        let probe = &self.rules.probe;
        let opened_at = self.status.since.unwrap_or(self.now);
        let started_at = self.status.incident.as_ref().map_or(opened_at, |incident| incident.started_at);
        let interval =
            (opened_at.since(started_at) / 4).max(probe.min_interval.get()).min(probe.max_interval.get());
        let stretch = digest_number(&format!("{}/{opened_at}", self.breaker.uid())) % (JITTER + 1);
        let due = opened_at + interval + Duration::from_secs(interval.as_secs() * stretch / 1000);
        self.status.next_probe_at = probe.enabled.then_some(due);
        if probe.enabled {
            self.is_due(due);
        }
    }

    pub(super) fn probe_cause(&mut self, workload: &Workload) -> Option<&'static str> {
        // Pods left over from before the scale-down would be mistaken for the probe's.
        if workload.capacity == 0 && !self.current_pods().is_empty() {
            return None;
        }
        let probe = self.status.probe.get_or_insert_default();
        if probe.config_hash.is_none() {
            probe.config_hash.clone_from(&self.facts.config_hash);
        }
        let request = self.breaker.annotation(PROBE_ANNOTATION);
        if request.is_some() && request != probe.request.as_deref() {
            return Some(words::REQUESTED);
        }
        let config_changed = self.facts.config_hash.is_some() && self.facts.config_hash != probe.config_hash;
        let allowed_at =
            probe.config_probed_at.map_or(Time(0), |last| last + self.rules.probe.min_interval.get());
        if self.rules.probe.enabled && config_changed && self.is_due(allowed_at) {
            self.status.probe.get_or_insert_default().config_probed_at = Some(self.now);
            return Some(words::CONFIG_CHANGED);
        }
        self.status.next_probe_at.filter(|due| *due <= self.now).map(|_| words::SCHEDULED)
    }

    pub(super) fn start_probe(&mut self, cause: &str) {
        let probe = self.status.probe.get_or_insert_default();
        probe.replicas = Some(self.rules.probe.replicas);
        probe.launched = false;
        probe.request = self.breaker.annotation(PROBE_ANNOTATION).map(Into::into);
        probe.config_hash.clone_from(&self.facts.config_hash);
        self.status.next_probe_at = None;
        self.enter(State::HalfOpen, Reason::Probing, words::probing(cause));
    }

    pub(super) fn judge_probe(&mut self, workload: &Workload) {
        let started_at = self.status.since.unwrap_or(self.now);
        let pods = self.current_pods();
        if self.has_healthy_pod() {
            self.announce_recovery(Reason::ProbeSucceeded);
            self.close(Reason::ProbeSucceeded, words::PROBE_SUCCEEDED.into());
            let troubled = pods.iter().any(|pod| self.is_looping(pod));
            return if troubled { self.set_health_unknown() } else { self.set_healthy() };
        }
        // A Ready pod that has not crashed lately is serving. It soon proves itself or stops being either.
        if pods.iter().any(|pod| pod.is_ready() && self.probe_crash(pod, started_at).is_none())
            || self.is_serving_again()
        {
            return;
        }
        let crash = pods.iter().find_map(|pod| self.probe_crash(pod, started_at));
        if crash.is_some() || self.is_due(started_at + self.rules.probe.timeout.get()) {
            let probe = self.status.probe.get_or_insert_default();
            probe.failures = probe.failures.saturating_add(1);
            if let Some(crash) = &crash {
                self.record_crash(&LastCrash { time: self.now, ..crash.clone() });
            }
            let message = words::probe_failed(self.breaker, crash.as_ref(), pods.first().copied());
            return self.open(workload, Reason::ProbeFailed, message);
        }
        if let Some(probe) = self.status.probe.as_ref().filter(|probe| !probe.launched)
            && (workload.capacity == 0 || workload.is_stalled)
        {
            self.scale = probe.replicas.map(Scale::Up);
        }
    }

    fn probe_crash(&self, pod: &Pod, started_at: Time) -> Option<LastCrash> {
        let is_new_pod = pod.metadata.creation_timestamp >= Some(started_at);
        let of_new_pod = detect::crashed(pod, &self.rules.trip).filter(|_| is_new_pod);
        of_new_pod.chain(detect::looping(pod, self.rules, self.now)).map(|(_, crash)| crash).next()
    }
}
