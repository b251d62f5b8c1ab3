//! Writes a transition into the status. Whether it should happen is for the checks to say.

use super::{
    Facts,
    advice::{self, Situation},
    checks::{contest, schedule, signals, size},
    conditions::{self, Health},
    transition::{Event, EventReason, ProbeCause, ProbeFailure, Transition},
    words,
};
use crate::api::{
    BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, Incident, LastCrash, LastGood,
    PROBE_ANNOTATION, ProbeStatus, Raise, Reason, Rules, State, Time, Truth, digest,
};

/// Returns the Events that the transition makes.
pub fn apply(
    status: &mut BreakerStatus,
    transition: &Transition,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
) -> Vec<Event> {
    let mut edit =
        Edit { status, breaker, rules: &breaker.spec.rules, facts, now: facts.now, events: Vec::new() };
    match transition {
        Transition::Watch => edit.watch(),
        Transition::Adopt(count) => {
            edit.status.saved_replicas = Some(*count);
            edit.status.keda = breaker.restored_pauses();
            edit.close(Reason::Released, words::adopted(*count));
        }
        Transition::Deploy => edit.deploy(),
        Transition::Follow { number, rollout } => {
            edit.status.revision = number.map(|number| number.to_string());
            edit.status.rollout = Some(rollout.clone());
        }
        Transition::StandDown(reason) => edit.stand_down(*reason),
        Transition::Count { crashes, inherited } => {
            crashes.iter().for_each(|crash| edit.count(crash, *inherited))
        }
        Transition::Expire(count) => edit.expire(*count),
        Transition::Recover => edit.recover(),
        Transition::NoteEarlierHealth => edit.status.was_healthy = true,
        Transition::NoteGood(good) => edit.status.last_good.clone_from(good),
        Transition::Doubt => edit.set_health(Health::Unknown),
        Transition::NoteOutage(until) => edit.status.held_until = *until,
        Transition::NoteServing => edit.status.served_at = Some(edit.now),
        Transition::Hold { why, crash, nodes } => edit
            .hold(why.reason(), words::held(why, crash, &words::on_nodes(nodes, edit.capacity()), breaker)),
        Transition::Block(pod) => edit.block(pod),
        Transition::Unblock => edit.unblock(),
        Transition::Trip { crash, strictly } => edit.trip(crash, *strictly),
        Transition::GiveBack(reprieve) => {
            edit.close(Reason::Released, words::given_back(reprieve));
            edit.set_health(Health::Unknown);
        }
        Transition::Schedule(due) => edit.status.next_probe_at = *due,
        Transition::Await(sources) => edit.probe().waits_for.clone_from(sources),
        Transition::NoteConfig => edit.probe().config_hash.clone_from(&facts.config_hash),
        Transition::NoteRaise(raise) => edit.note_raise(*raise),
        Transition::ScaleBack => edit.scale_back(),
        Transition::EndContest => edit.end_contest(),
        Transition::RemovePods(_) | Transition::ReplacePods(_) => {}
        Transition::Probe(cause) => edit.start_probe(cause),
        Transition::Grow => edit.grow(),
        Transition::Relaunch => edit.relaunch(),
        Transition::HoldOtherRuns(until) => edit.probe().others_wait_until = Some(*until),
        Transition::Reopen(failure) => edit.reopen(failure),
        Transition::Succeed { troubled } => {
            edit.close(Reason::ProbeSucceeded, words::probe_succeeded(breaker));
            edit.set_health(if *troubled { Health::Unknown } else { Health::Stable });
        }
    }
    edit.events
}

struct Edit<'a> {
    status: &'a mut BreakerStatus,
    breaker: &'a CrashLoopBreaker,
    rules: &'a Rules,
    facts: &'a Facts,
    now: Time,
    events: Vec<Event>,
}

impl Edit<'_> {
    fn enter(&mut self, state: State, reason: Reason, message: String) {
        if self.status.since.is_none() || (self.status.state, self.status.reason) != (state, reason) {
            self.status.since = Some(self.now);
            if !matches!(reason, Reason::Watching | Reason::Failing) {
                let warning = state == State::Open || reason.is_hold() || reason.is_obstacle();
                self.events.push(Event {
                    warning,
                    reason: EventReason::Entered(reason),
                    message: message.clone(),
                });
            }
        }
        self.status.state = state;
        self.status.reason = reason;
        self.status.message = message;
        self.status.cannot_start.take_if(|_| reason != Reason::NeverStarts);
        let is_calm = state == State::Closed && !reason.is_hold();
        if let Some(incident) =
            self.status.incident.as_mut().filter(|known| is_calm && known.closed_at.is_none())
        {
            incident.closed_at = Some(self.now);
            incident.closed_by = Some(reason);
        }
    }

    fn hold(&mut self, reason: Reason, message: String) {
        let advice =
            advice::for_status(self.breaker, &Situation { reason, ..Situation::of_status(self.status) });
        self.enter(State::Closed, reason, message + &advice);
        self.begin_or_continue_incident();
    }

    fn block(&mut self, pod: &CannotStart) {
        self.status.cannot_start = Some(pod.clone());
        self.set_health(Health::Blocked(pod));
        self.hold(Reason::NeverStarts, words::never_starts(pod));
    }

    fn unblock(&mut self) {
        match self.status.last_crash.as_ref().filter(|_| self.status.failing_since.is_some()) {
            Some(crash) => self.enter(State::Closed, Reason::Failing, words::failing(crash, self.breaker)),
            None => self.enter(State::Closed, Reason::Watching, words::WATCHING.into()),
        }
        self.set_health(Health::Unknown);
    }

    fn set_health(&mut self, health: Health) {
        self.status.was_healthy |= matches!(health, Health::Stable);
        conditions::set_health(self.status, health, self.now);
    }

    fn probe(&mut self) -> &mut ProbeStatus {
        self.status.probe.get_or_insert_default()
    }

    fn capacity(&self) -> i32 {
        self.facts.workload.as_ref().map_or(0, |workload| workload.capacity)
    }

    fn watch(&mut self) {
        self.forget_bursts();
        self.enter(State::Closed, Reason::Watching, words::WATCHING.into());
    }

    fn count(&mut self, crash: &LastCrash, inherited: bool) {
        self.status.bursts.push(crash.time);
        if self.status.failing_since.is_none() {
            self.status.failing_since = Some(crash.time);
            self.status.failing_when_first_seen = inherited;
        }
        self.record_crash(crash);
        if !self.status.reason.is_hold() {
            self.enter(State::Closed, Reason::Failing, words::failing(crash, self.breaker));
        }
    }

    fn record_crash(&mut self, crash: &LastCrash) {
        // An earlier log of the same failure is better than none, should the new one be out of reach.
        let same_failure =
            |last: &LastCrash| last.container == crash.container && last.exit_code == crash.exit_code;
        let log_tail = self.status.last_crash.take().filter(same_failure).and_then(|last| last.log_tail);
        self.status.last_crash = Some(LastCrash { log_tail, ..crash.clone() });
        self.set_health(Health::Crashing(crash));
    }

    fn expire(&mut self, count: usize) {
        self.status.bursts.drain(..count);
        let is_hold_over =
            self.status.reason.holds_bursts() && self.status.bursts.len() < self.rules.trip.burst_threshold;
        if self.status.bursts.is_empty() {
            self.watch();
        } else if let Some(crash) = self.status.last_crash.as_ref().filter(|_| is_hold_over) {
            self.enter(State::Closed, Reason::Failing, words::failing(crash, self.breaker));
        }
    }

    fn recover(&mut self) {
        self.set_health(Health::Stable);
        if self.status.failing_since.is_some() {
            self.forget_onset();
            self.enter(State::Closed, Reason::Recovered, words::recovered(self.rules));
        }
    }

    fn forget_bursts(&mut self) {
        self.status.bursts.clear();
        self.status.served_at = None;
        self.forget_onset();
    }

    fn forget_onset(&mut self) {
        self.status.failing_since = None;
        self.status.failing_when_first_seen = false;
    }

    fn trip(&mut self, crash: &LastCrash, strictly: bool) {
        self.status.tripped_strictly = strictly;
        self.record_crash(crash);
        self.status.saved_replicas = Some(self.capacity());
        self.status.tripped_at = Some(self.now);
        self.status.probe = Some(ProbeStatus {
            request: self.breaker.annotation(PROBE_ANNOTATION).map(Into::into),
            config_hash: self.facts.config_hash.clone(),
            ..ProbeStatus::default()
        });
        self.begin_or_continue_incident();
        self.open(Reason::CrashLooping);
    }

    fn begin_or_continue_incident(&mut self) {
        let continued = self.status.incident.take().filter(|incident| !incident.superseded);
        let Incident { id, started_at, .. } = continued.unwrap_or_else(|| self.new_incident());
        self.status.incident = Some(Incident { id, started_at, ..Incident::default() });
        self.status.told.get_or_insert_default();
    }

    fn new_incident(&self) -> Incident {
        let blocked_since = self.status.cannot_start.as_ref().map(|pod| pod.since);
        Incident {
            id: digest(&format!("{}/{:?}/{}", self.breaker.uid(), self.status.revision_id(), self.now)),
            started_at: self.status.spell_start().or(blocked_since).unwrap_or(self.now),
            ..Incident::default()
        }
    }

    /// The message is left to `words::open`, since it depends on how the scale-down goes.
    fn open(&mut self, reason: Reason) {
        self.enter(State::Open, reason, String::new());
        self.status.next_probe_at = schedule::next_probe_at(self.status, self.breaker);
        if self.status.raise().is_none_or(|raise| raise.until <= self.now) {
            self.decide_on_scale_down();
        }
    }

    fn note_raise(&mut self, raise: Raise) {
        // An autoscaler raises a probe to its minimum, through `/scale`, which leaves no manager.
        let has_manager =
            self.facts.workload.as_ref().is_some_and(|workload| workload.capacity_manager.is_some());
        let is_higher = self.status.saved_replicas.is_none_or(|saved| raise.replicas > saved);
        if self.status.state == State::Open || has_manager || is_higher {
            self.status.saved_replicas = Some(raise.replicas);
        }
        let scale_down = self.status.scale_down.get_or_insert_default();
        scale_down.raise = Some(raise);
        scale_down.pending_from = None;
        scale_down.refused_since = None;
    }

    fn decide_on_scale_down(&mut self) {
        let generation = self.facts.workload.as_ref().map_or(0, |workload| workload.metadata.generation);
        let pending_from = Some(self.capacity()).filter(|capacity| *capacity > 0);
        let scale_down = self.status.scale_down.get_or_insert_default();
        scale_down.generation = generation;
        scale_down.pending_from = pending_from;
        scale_down.raise = None;
    }

    fn scale_back(&mut self) {
        let was_contested = self.status.is_contested();
        self.decide_on_scale_down();
        let times = &mut self.status.scale_down.get_or_insert_default().scale_backs;
        let is_contested = contest::record(times, was_contested, self.now);
        let manager = self.facts.workload.as_ref().and_then(|workload| workload.capacity_manager.as_deref());
        let (reason, message) = if is_contested {
            let message = words::contested(manager);
            self.status.set_condition(
                ConditionType::Contested,
                Truth::True,
                "ScaledUpRepeatedly",
                &message,
                self.now,
            );
            (EventReason::Contested, message)
        } else {
            (EventReason::ScaledBack, words::scaled_back(manager))
        };
        if !was_contested {
            self.events.push(Event { warning: true, reason, message });
        }
    }

    fn end_contest(&mut self) {
        self.status.conditions.retain(|condition| condition.kind != ConditionType::Contested);
        if let Some(scale_down) = &mut self.status.scale_down {
            scale_down.scale_backs.clear();
        }
    }

    fn start_probe(&mut self, cause: &ProbeCause) {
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

    fn grow(&mut self) {
        let (capacity, saved) = (self.capacity(), self.status.saved_replicas);
        self.probe().grown_from = Some(capacity);
        self.probe().replicas = saved;
        self.launch_again();
    }

    fn relaunch(&mut self) {
        let now = self.now;
        self.probe().relaunches.push(now);
        self.launch_again();
    }

    fn launch_again(&mut self) {
        self.probe().launched = false;
        self.probe().adopted = false;
        if let Some(scale_down) = &mut self.status.scale_down {
            scale_down.raise = None;
        }
    }

    fn reopen(&mut self, failure: &ProbeFailure) {
        self.probe().failures = self.probe().failures.saturating_add(1);
        if let ProbeFailure::Crashed(crash) = failure {
            self.record_crash(&LastCrash { time: self.now, ..crash.clone() });
        }
        self.probe().last_failure = Some(words::probe_failure(self.rules, failure));
        self.open(Reason::ProbeFailed);
    }

    fn deploy(&mut self) {
        // A revision that was failing when it was replaced is nothing to go back to.
        if self.status.earlier_good().is_none() {
            let is_failing = self.status.truth(ConditionType::Healthy) == Truth::False;
            let good = self.status.last_good.take().filter(|_| !is_failing);
            self.status.last_good = good.map(|good| LastGood { served_until: self.now, ..good });
        }
        self.close(Reason::Deployed, words::DEPLOYED.into());
        self.status.deployed_at = Some(self.now);
        self.status.last_crash = None;
        self.status.revision = None;
        self.status.was_healthy = false;
        self.set_health(Health::Unknown);
    }

    fn stand_down(&mut self, reason: Reason) {
        self.close(reason, words::stood_down(self.breaker, reason));
        self.set_health(Health::Unknown);
    }

    fn close(&mut self, reason: Reason, message: String) {
        self.enter(State::Closed, reason, message);
        self.forget_bursts();
        self.end_contest();
        self.status.next_probe_at = None;
        self.status.scale_down = None;
        self.status.tripped_strictly = false;
        if let Some(incident) = &mut self.status.incident {
            incident.closed_by = Some(reason);
            incident.superseded |= matches!(reason, Reason::Deployed | Reason::TargetNotFound);
        }
    }
}
