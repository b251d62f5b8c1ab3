//! The breaker's rules: (breaker, facts) -> next status, what to do to the workload, when to look again.
//!
//! No I/O and no clock. Deciding again on the result with the same facts changes nothing, so a caller
//! that crashed half-way simply starts over.

mod bursts;
mod health;
mod keda;
pub mod notices;
mod open;
mod probe;
mod recovery;
pub mod stand_in;
#[cfg(test)]
mod tests;
mod trip;
pub mod words;

pub use keda::is_own_pause;
pub use recovery::is_deploy;
pub use trip::OutageRule;

use crate::{
    api::{BreakerStatus, ConditionType, CrashLoopBreaker, Mode, Reason, Rules, State, Time, Truth},
    detect::{Crash, ReadyClock},
    model::{Members, Scale, ScaledObject, Workload},
};

#[derive(Clone, Default)]
pub struct Facts {
    pub now: Time,
    pub workload: Option<Workload>,
    /// Why the breaker must leave the workload alone: an obstacle, or `Released`.
    pub stand_down: Option<Reason>,
    pub members: Members,
    pub ready_clock: ReadyClock,
    pub crashes: Vec<Crash>,
    pub scaled_objects: Vec<ScaledObject>,
    pub config_hash: Option<String>,
    /// When each other failing workload began to fail.
    pub onsets: Vec<Time>,
    pub outage: OutageRule,
    pub audience: notices::Audience,
    pub attempts: Vec<notices::Attempt>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub warning: bool,
    pub reason: String,
    pub message: String,
}

#[derive(Debug)]
pub struct Decision {
    pub status: BreakerStatus,
    pub scale: Option<Scale>,
    pub pause_keda_at: Option<i32>,
    /// `status.lastCrash` is new, and its log is worth reading.
    pub new_crash: bool,
    pub new_bursts: u64,
    pub events: Vec<Event>,
    pub wake_at: Option<Time>,
}

struct Step<'a> {
    breaker: &'a CrashLoopBreaker,
    rules: &'a Rules,
    facts: &'a Facts,
    now: Time,
    status: BreakerStatus,
    scale: Option<Scale>,
    new_crash: bool,
    new_bursts: u64,
    events: Vec<Event>,
    wake_at: Option<Time>,
}

pub const FORBIDDEN: &str = "Forbidden";

pub fn decide(breaker: &CrashLoopBreaker, facts: &Facts) -> Decision {
    let mut step = Step {
        breaker,
        rules: &breaker.spec.rules,
        facts,
        now: facts.now,
        status: breaker.status.clone().unwrap_or_default(),
        scale: None,
        new_crash: false,
        new_bursts: 0,
        events: Vec::new(),
        wake_at: None,
    };
    match (&facts.workload, facts.stand_down) {
        (None, _) => step.stand_down(Reason::TargetNotFound),
        (_, Some(reason)) => step.stand_down(reason),
        (Some(workload), None) => step.guard(workload),
    }
    step.give_back();
    let pause_keda_at = step.pause_keda();
    step.follow_deliveries();
    step.summarise();
    let Step { status, scale, new_crash, new_bursts, events, wake_at, .. } = step;
    Decision { status, scale, pause_keda_at, new_crash, new_bursts, events, wake_at }
}

/// Records that the decision's scaling and KEDA changes are made.
pub fn settle(status: &mut BreakerStatus) {
    match status.state {
        State::Closed => (status.saved_replicas, status.probe, status.keda) = (None, None, Vec::new()),
        State::HalfOpen => status.probe.get_or_insert_default().launched = true,
        State::Open => {}
    }
}

/// Sets the Ready condition, given what the API server refused in the latest attempt.
pub fn set_ready(status: &mut BreakerStatus, refusal: Option<&str>, now: Time) {
    let (truth, reason, message) = match refusal {
        Some(refusal) => (Truth::False, FORBIDDEN.into(), refusal.to_owned()),
        None if status.reason.is_obstacle() => {
            (Truth::False, status.reason.to_string(), status.message.clone())
        }
        None => (Truth::True, "Guarding".into(), "The breaker can do its job.".into()),
    };
    status.set_condition(ConditionType::Ready, truth, &reason, &message, now);
}

pub fn is_forbidden(status: &BreakerStatus) -> bool {
    status.condition(ConditionType::Ready).is_some_and(|ready| ready.reason == FORBIDDEN)
}

impl Step<'_> {
    fn guard(&mut self, workload: &Workload) {
        if self.status.since.is_none() || self.status.reason.is_obstacle() {
            self.enter(State::Closed, Reason::Watching, words::WATCHING.into());
        }
        self.follow_rollout(workload);
        if self.observes_only() && self.status.has_undo() {
            self.stand_down(Reason::Released);
        }
        match self.status.state {
            State::Closed => self.watch(workload),
            State::Open => self.keep_open(workload),
            State::HalfOpen => self.judge_probe(workload),
        }
        if self.status.is_tripped() && self.rules.response.enabled {
            self.status.response.get_or_insert_default();
        }
    }

    fn watch(&mut self, workload: &Workload) {
        self.count_bursts();
        self.follow_health();
        self.drop_old_bursts();
        self.trip_or_hold(workload);
    }

    fn observes_only(&self) -> bool {
        self.breaker.spec.mode != Mode::Enforce
    }

    fn enter(&mut self, state: State, reason: Reason, message: String) {
        if self.status.since.is_none() || (self.status.state, self.status.reason) != (state, reason) {
            self.status.since = Some(self.now);
            if !matches!(reason, Reason::Watching | Reason::Failing) {
                let warning = state == State::Open || reason.is_hold() || reason.is_obstacle();
                self.events.push(Event { warning, reason: reason.to_string(), message: message.clone() });
            }
        }
        (self.status.state, self.status.reason, self.status.message) = (state, reason, message);
    }

    /// Whether `deadline` has come. If not, the breaker is looked at again when it does.
    fn is_due(&mut self, deadline: Time) -> bool {
        if deadline > self.now {
            self.wake_at = Some(self.wake_at.map_or(deadline, |wake_at| wake_at.min(deadline)));
        }
        deadline <= self.now
    }

    fn set_condition(&mut self, kind: ConditionType, truth: Truth, reason: &str, message: &str) {
        self.status.set_condition(kind, truth, reason, message, self.now);
    }

    fn summarise(&mut self) {
        if let Some(closed_at) = self.status.incident.as_ref().and_then(|incident| incident.closed_at)
            && self.is_due(closed_at + self.rules.trip.window.get())
        {
            self.status.incident = None;
        }
        let truth = if self.status.is_tripped() { Truth::True } else { Truth::False };
        let message = format!("The breaker is {}.", self.status.state);
        self.set_condition(ConditionType::Tripped, truth, &self.status.reason.to_string(), &message);
        if self.status.condition(ConditionType::Healthy).is_none() {
            self.set_health_unknown();
        }
        // Only an attempt that goes through can show that a refusal is over.
        if !is_forbidden(&self.status) {
            set_ready(&mut self.status, None, self.now);
        }
        self.status.burst_count = format!("{}/{}", self.status.bursts.len(), self.rules.trip.burst_threshold);
        self.status.observed_generation = self.breaker.metadata.generation;
    }
}
