//! The breaker's rules. No I/O and no clock.
//!
//! ```text
//! breaker + Facts ─► Evidence ─► checks ─► Transitions ─► apply ─► status ─► Effects
//!                                                                    ▲          │ the caller
//!                                                                 settle ◄─ Outcomes
//! ```
//!
//! Deciding again on the result with the same facts changes nothing, so a caller that crashed half-way
//! simply starts over.

pub mod advice;
mod apply;
mod checks;
mod conditions;
mod controls;
pub mod deliveries;
mod effects;
mod evidence;
mod keda;
mod needs;
pub mod notices;
mod phase;
mod routine;
mod serving;
mod settle;
pub mod stand_in;
#[cfg(test)]
mod tests;
mod timers;
mod transition;
pub mod words;

pub use checks::{
    Onset, OutageRule,
    signals::{Dependency, PEER},
};
pub use conditions::set_refused;
pub use controls::Controls;
pub use effects::{Effect, Marks, Outcome};
pub use keda::is_own_pause;
pub use needs::Needs;
pub use routine::is_routine;
pub use serving::serves_at_next_crash;
pub use settle::settle;
pub use transition::{Event, EventReason, Transition};

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, Reason, Time},
    detect::{Crash, ReadyClock, Served},
    model::{Members, PodWarning, Refusal, ScaledObject, Workload},
};
use checks::Check;
use evidence::Evidence;
use timers::Timers;

/// What was read for one decision. `Needs` says which of the optional facts to read.
#[derive(Clone, Default)]
pub struct Facts {
    pub now: Time,
    /// None if it does not exist.
    pub workload: Option<Workload>,
    /// Why the breaker must leave the workload alone: an obstacle, or `Released`.
    pub stand_down: Option<Reason>,
    /// The name of the breaker that acts in place of a duplicate.
    pub acting_breaker: Option<String>,
    pub members: Option<Members>,
    pub ready_clock: ReadyClock,
    pub crashes: Vec<Crash>,
    pub served: Vec<Served>,
    pub scaled_objects: Option<Vec<ScaledObject>>,
    pub config_hash: Option<String>,
    /// What the kubelet has said of a pod that has long been in setup.
    pub setup_warning: Option<PodWarning>,
    pub dependencies: Option<Vec<Dependency>>,
    /// The reads that were refused. Their facts are absent.
    pub refusals: Vec<Refusal>,
    /// A mask for its kind is known to be installed.
    pub has_mask: bool,
    pub controls: Controls,
    /// RBAC would refuse to stop the workload.
    pub lacks_right: bool,
    pub onsets: Vec<Onset>,
    pub outage: OutageRule,
    /// Another breaker has sent the message for the outage that this one is held in.
    pub is_outage_told: bool,
    /// Some other workload is held as part of an outage.
    pub are_others_held: bool,
    /// None where no message can be sent. What is owed then stays owed.
    pub audience: Option<notices::Audience>,
    pub attempts: Vec<deliveries::Attempt>,
}

impl Facts {
    /// Whether a decision on these facts takes in the crashes of this revision.
    pub fn covers(&self, revision: &str) -> bool {
        let is_scheduled = self.workload.as_ref().is_some_and(|workload| workload.schedule.is_some());
        self.members.iter().flat_map(Members::revisions).any(|known| is_scheduled || known.id == revision)
    }
}

#[derive(Debug)]
pub struct Decision {
    /// To be saved before the effects are tried.
    pub status: BreakerStatus,
    pub transitions: Vec<Transition>,
    pub effects: Vec<Effect>,
    pub events: Vec<Event>,
    timers: Timers,
}

impl Decision {
    /// When to decide again, should no event come first.
    pub fn wake_at(&self) -> Option<Time> {
        self.timers.wake_at()
    }

    /// `status.lastCrash` is new, and its log is worth reading.
    pub fn has_new_crash(&self) -> bool {
        self.transitions.iter().any(Transition::records_crash)
    }

    pub fn new_bursts(&self) -> usize {
        self.transitions.iter().map(Transition::bursts).sum()
    }

    /// There is something to report or to do, bursts aside.
    pub fn finds_pods_stuck(&self) -> bool {
        self.transitions
            .iter()
            .any(|transition| matches!(transition, Transition::Block(_) | Transition::ReplacePods(_)))
    }

    pub fn attach_log(&mut self, log_tail: &str) {
        if let Some(crash) = &mut self.status.last_crash {
            crash.log_tail = Some(log_tail.into());
        }
    }
}

pub fn decide(breaker: &CrashLoopBreaker, facts: &Facts) -> Decision {
    let mut pass = Pass {
        breaker,
        facts,
        status: breaker.status.clone().unwrap_or_default(),
        timers: Timers::at(facts.now),
        transitions: Vec::new(),
        events: Vec::new(),
    };
    notices::adopt_earlier_release(&mut pass.status, facts);
    let may_scale = !matches!(facts.stand_down, Some(Reason::Protected | Reason::Duplicate));
    if let Some(count) = breaker.restored_count().filter(|_| may_scale) {
        pass.take(Transition::Adopt(count));
    }
    match (&facts.workload, facts.stand_down) {
        (None, _) => pass.take(Transition::StandDown(Reason::TargetNotFound)),
        (_, Some(reason)) => pass.take(Transition::StandDown(reason)),
        (Some(workload), None) => pass.guard(workload),
    }
    let Pass { mut status, mut timers, transitions, events, .. } = pass;
    if let Some(due) = status.next_probe_at {
        timers.set(due);
    }
    let effects = effects::plan(&mut status, breaker, facts, &transitions);
    deliveries::follow(&mut status, breaker, &facts.attempts, &mut timers);
    conditions::summarise(&mut status, breaker, facts);
    Decision { status, transitions, effects, events, timers }
}

/// One run through the checks. Each sees the status as the ones before it left it.
struct Pass<'a> {
    breaker: &'a CrashLoopBreaker,
    facts: &'a Facts,
    status: BreakerStatus,
    timers: Timers,
    transitions: Vec<Transition>,
    events: Vec<Event>,
}

impl Pass<'_> {
    fn guard(&mut self, workload: &Workload) {
        self.run(checks::FIRST, workload);
        if self.facts.members.is_some() {
            self.run(checks::of(&self.status, workload), workload);
        } else {
            self.timers.wake_at_once();
        }
    }

    fn run(&mut self, checks: &[Check], workload: &Workload) {
        for check in checks {
            let evidence = Evidence {
                breaker: self.breaker,
                rules: &self.breaker.spec.rules,
                status: &self.status,
                facts: self.facts,
                workload,
                now: self.facts.now,
                so_far: &self.transitions,
            };
            if let Some(transition) = check(&evidence, &mut self.timers) {
                self.take(transition);
            }
        }
    }

    fn take(&mut self, transition: Transition) {
        self.events.extend(apply::apply(&mut self.status, &transition, self.breaker, self.facts));
        self.transitions.push(transition);
    }
}
