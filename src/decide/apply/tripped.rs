//! The trip, its probes, and keeping the workload stopped between them.

use crate::{
    api::{
        ConditionType, LastCrash, PROBE_ANNOTATION, PodRemoval, ProbeStatus, Reason, Schedule, State, Truth,
    },
    decide::{
        case::Case,
        count::{CONTEST_WINDOW, CONTESTED_AFTER},
        early, observe,
        transition::{ProbeCause, ProbeFailure},
        words,
    },
    model::EventReason,
};

/// Enough for the pause between them to double up to its longest.
const KEPT_SCALE_BACKS: usize = 10;
const FULL_SIZE_EVERY: i32 = 3;

impl Case<'_> {
    pub(super) fn probe(&mut self) -> &mut ProbeStatus {
        self.status.probe.get_or_insert_default()
    }

    pub(super) fn trip(&mut self, crash: &LastCrash) {
        let would_serve = !self.is_scheduled() && self.serving_unless_strict().next().is_some();
        self.status.tripped_strictly = would_serve;
        self.record_crash(crash);
        let keeps_count = self.keeps_count();
        self.status.saved_replicas = (!keeps_count).then_some(self.workload.capacity);
        self.status.pod_removal = keeps_count.then(PodRemoval::default);
        self.status.containment = None;
        self.begin_trip();
    }

    /// With no crash, it is for pods that cannot start.
    pub(super) fn contain(&mut self, crash: Option<&LastCrash>) {
        if let Some(crash) = crash {
            self.record_crash(crash);
            self.status.cannot_start = None;
        } else {
            // The schedule of probes needs this time. The pods did not crash, so they do not count towards an outage.
            self.status.failing_since = self.status.cannot_start.as_ref().map(|pod| pod.since);
            self.status.failing_when_first_seen = true;
        }
        self.status.containment.get_or_insert_default();
        self.status.pod_removal.get_or_insert_default();
        self.status.saved_replicas = None;
        self.begin_trip();
    }

    fn begin_trip(&mut self) {
        self.status.mask_retry_at = None;
        self.status.tripped_at = Some(self.now);
        let request = self.breaker.annotation(PROBE_ANNOTATION).map(Into::into);
        self.status.probe = Some(ProbeStatus { request, ..ProbeStatus::default() });
        self.begin_or_continue_incident();
        self.status.told.get_or_insert_default().untold_trip = true;
        self.open(Reason::CrashLooping);
    }

    /// The message is left to `words::open`, since it depends on how the stopping goes.
    pub(super) fn open(&mut self, reason: Reason) {
        if let Some(removal) = &mut self.status.pod_removal {
            removal.rounds = 0;
            self.status.resize = None;
            self.enter(
                State::Open,
                if self.is_contained() { Reason::Contained } else { reason },
                String::new(),
            );
            observe::note_masked_pods(self);
        } else {
            self.enter(State::Open, reason, String::new());
            if self
                .status
                .scale_down
                .get_or_insert_default()
                .raise
                .is_none_or(|raise| raise.until <= self.now)
            {
                self.resize_to(0);
            }
        }
        observe::note_next_probe(self);
    }

    pub(super) fn scale_back(&mut self) {
        let (was_contested, now) = (self.status.is_contested(), self.now);
        self.resize_to(0);
        let times = &mut self.status.scale_down.get_or_insert_default().scale_backs;
        times.retain(|time| was_contested || now.since(*time) < CONTEST_WINDOW);
        times.push(now);
        times.drain(..times.len().saturating_sub(KEPT_SCALE_BACKS));
        let manager = self.workload.capacity_manager.as_deref();
        if times.len() < CONTESTED_AFTER {
            return self.warn(EventReason::ScaledBack, words::scaled_back(manager));
        }
        let message = words::contested(manager);
        self.status.set_condition(ConditionType::Contested, Truth::True, "ScaledUpRepeatedly", &message, now);
        if !was_contested {
            self.warn(EventReason::Contested, message);
        }
    }

    pub fn end_contest(&mut self) {
        self.status.conditions.retain(|condition| condition.kind != ConditionType::Contested);
        self.status.scale_down.iter_mut().for_each(|down| down.scale_backs.clear());
    }

    pub(super) fn start_probe(&mut self, cause: &ProbeCause) {
        let sources = if let ProbeCause::Early(sources) = cause { &sources[..] } else { &[] };
        if self.workload.capacity > 0 || self.status.is_stopped_by_mask() {
            // At zero there is no controller to wake.
            self.adopt_count(self.workload.capacity == 0);
            self.probe().replicas = Some(self.workload.capacity);
        } else {
            self.launch(self.size_of_probe(sources));
        }
        let is_asleep = self.is_asleep();
        let probe = self.status.probe.get_or_insert_default();
        probe.started_at = Some(self.now);
        (probe.is_asleep, probe.woken_at) = (is_asleep, None);
        probe.workload_hash = self.status.pod_removal.as_ref().map(|_| self.workload.outline_hash.clone());
        probe.others_wait_until = None;
        probe.relaunches.clear();
        probe.request = self.breaker.annotation(PROBE_ANNOTATION).map(Into::into);
        probe.config_hash.clone_from(&self.facts.config_hash);
        early::record(probe, sources, self.now);
        let is_asked_for = matches!(cause, ProbeCause::Requested | ProbeCause::Unparked);
        self.status.incident.iter_mut().for_each(|incident| incident.was_helped |= is_asked_for);
        self.status.next_probe_at = None;
        self.enter(State::HalfOpen, Reason::Probing, words::probing(cause, self.breaker, is_asleep));
    }

    fn size_of_probe(&self, sources: &[String]) -> i32 {
        let is_escalated = self.status.probe.as_ref().is_some_and(|probe| {
            // Its dependency is back and a probe of one pod has failed anyway, so this probe runs at full size.
            let mut signals = sources.iter().filter_map(|source| probe.signal(source));
            signals.any(|signal| early::awaits_second_try(probe, signal))
                || probe.failures % FULL_SIZE_EVERY == FULL_SIZE_EVERY - 1
        });
        let may_escalate = self.rules.probe.escalate && self.schedule() != Schedule::NeedsDeploy;
        let is_full_size =
            self.workload.needs_all_pods || self.is_never_scaled() || (may_escalate && is_escalated);
        self.status.saved_replicas.filter(|_| is_full_size).unwrap_or(self.rules.probe.replicas)
    }

    pub(super) fn launch(&mut self, count: i32) {
        self.probe().replicas = Some(count);
        self.resize_to(count);
        self.status.scale_down.iter_mut().for_each(|down| down.refused_since = None);
    }

    pub(super) fn relaunch(&mut self) {
        let (now, usual) = (self.now, self.rules.probe.replicas);
        self.probe().relaunches.push(now);
        if self.status.is_stopped_by_mask() {
            return self.adopt_count(false);
        }
        let count = self.probe().replicas.unwrap_or(usual);
        self.launch(count);
    }

    pub(super) fn reopen(&mut self, failure: &ProbeFailure) {
        self.probe().failures = self.probe().failures.saturating_add(1);
        if let ProbeFailure::Crashed(crash) = failure {
            self.record_crash(&LastCrash { time: self.now, ..crash.clone() });
            self.status.cannot_start = None;
        }
        self.probe().last_failure = Some(words::probe_failure(self.rules, failure));
        // Whatever was tried before this probe has not mended it.
        let tried = self.probe().config_hash.clone();
        if let Some(incident) = &mut self.status.incident {
            (incident.config_hash, incident.was_helped) = (tried, false);
        }
        self.open(Reason::ProbeFailed);
    }
}
