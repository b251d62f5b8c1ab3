//! A probe, from its start to its failure.

use super::{Edit, words};
use crate::{
    api::{LastCrash, PROBE_ANNOTATION, Reason, State},
    decide::{
        checks::{signals, size},
        transition::{ProbeCause, ProbeFailure},
    },
};

impl Edit<'_> {
    pub(super) fn start_probe(&mut self, cause: &ProbeCause) {
        let capacity = self.capacity();
        let needs_all_pods = self.facts.workload.as_ref().is_some_and(|workload| workload.needs_all_pods);
        let size = match self.status.saved_replicas {
            _ if capacity > 0 => capacity,
            Some(saved) if needs_all_pods => saved,
            _ => size::at_start(self.status, self.rules, cause),
        };
        let probe = self.status.probe.get_or_insert_default();
        probe.replicas = Some(size);
        probe.started_at = Some(self.now);
        probe.grown_from = None;
        probe.others_wait_until = None;
        probe.relaunches.clear();
        probe.adopted = capacity > 0;
        probe.launched = false;
        probe.request = self.breaker.annotation(PROBE_ANNOTATION).map(Into::into);
        probe.config_hash.clone_from(&self.facts.config_hash);
        match cause {
            ProbeCause::ConfigChanged => probe.config_probed_at = Some(self.now),
            ProbeCause::Signals(sources) => signals::record(probe, sources, self.now),
            ProbeCause::Raised => probe.raise_probed_at = Some(self.now),
            _ => {}
        }
        self.status.next_probe_at = None;
        if let Some(scale_down) = &mut self.status.scale_down {
            scale_down.pending_from = None;
            scale_down.refused_since = None;
        }
        self.enter(State::HalfOpen, Reason::Probing, words::probing(cause, self.breaker));
    }

    pub(super) fn grow(&mut self) {
        let (capacity, saved) = (self.capacity(), self.status.saved_replicas);
        self.probe().grown_from = Some(capacity);
        self.probe().replicas = saved;
        self.launch_again();
    }

    pub(super) fn relaunch(&mut self) {
        let now = self.now;
        self.probe().relaunches.push(now);
        self.launch_again();
    }

    pub(super) fn launch_again(&mut self) {
        self.probe().launched = false;
        self.probe().adopted = false;
        if let Some(scale_down) = &mut self.status.scale_down {
            scale_down.raise = None;
        }
    }

    pub(super) fn reopen(&mut self, failure: &ProbeFailure) {
        self.probe().failures = self.probe().failures.saturating_add(1);
        if let ProbeFailure::Crashed(crash) = failure {
            self.record_crash(&LastCrash { time: self.now, ..crash.clone() });
            self.status.cannot_start = None;
        }
        self.probe().last_failure = Some(words::probe_failure(self.rules, failure));
        if self.status.containment.is_some() { self.open_contained() } else { self.open(Reason::ProbeFailed) }
    }
}
