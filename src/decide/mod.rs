//! The breaker's rules. No I/O and no clock.
//!
//! ```text
//! breaker + Facts ─► observe ─► rules ─► apply ─► plan ─► gate ─► status and Effects
//!                   what is     the one                               │ the caller
//!                   so          Transition        settle ◄─ Outcomes ◄┘
//! ```
//!
//! All that is left to do follows from the status, so a caller that crashed half-way simply starts over.

pub mod advice;
mod apply;
mod case;
mod conditions;
mod count;
pub mod deliveries;
mod diagnosis;
mod early;
mod effects;
mod facts;
mod forecast;
mod gate;
mod grace;
mod mask;
pub mod message;
mod migration;
mod needs;
pub mod notices;
mod observe;
mod outage;
mod refused;
mod risk;
mod routine;
mod rules;
mod schedule;
mod serving;
mod settle;
mod stop;
#[cfg(test)]
mod tests;
mod timers;
mod transition;
pub mod words;

pub use early::{Dependency, PEER};
pub use effects::{Effect, Outcome, marks};
pub use facts::{Controls, Facts};
pub use forecast::{Action, Trouble, forecast};
pub use mask::{MaskTrial, revisions_to_try};
pub use migration::migrate;
pub use needs::{Needs, Taking};
pub use outage::{FailureKind, Onset, OutageRule};
pub use refused::set_refused;
pub use settle::settle;
pub use stop::is_to_keep_count;
pub use timers::PROPAGATION;
pub use transition::Transition;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, Reason, Time},
    model::Event,
};
use case::{Case, News};
use timers::Timers;

#[derive(Clone, Debug)]
pub struct Decision {
    /// To be saved before the effects are tried.
    pub status: BreakerStatus,
    pub news: News,
    pub transition: Option<Transition>,
    pub effects: Vec<Effect>,
    pub events: Vec<Event>,
    timers: Timers,
}

impl Decision {
    /// When to decide again, should no event come first.
    pub fn wake_at(&self) -> Option<Time> {
        self.timers.wake_at()
    }

    /// Whether the effect after those with these outcomes must be left out. It builds on a count that was not written.
    pub fn skips_next_effect(&self, outcomes: &[Outcome]) -> bool {
        let has_failed = |(effect, outcome): (&Effect, &Outcome)| {
            matches!(effect, Effect::Scale(_)) && *outcome != Outcome::Done
        };
        matches!(self.effects.get(outcomes.len()), Some(Effect::Scale(_)))
            && self.effects.iter().zip(outcomes).any(has_failed)
    }

    /// It stops or starts the workload, or keeps it stopped.
    pub fn is_urgent(&self) -> bool {
        self.status.is_tripped()
            || self.effects.iter().any(|effect| !matches!(effect, Effect::StandIn { .. }))
    }

    /// There is something to report or to do, bursts aside.
    pub fn finds_pods_stuck(&self) -> bool {
        self.status.cannot_start.is_some()
            || self.effects.iter().any(|effect| matches!(effect, Effect::DeletePod(_)))
    }
}

pub fn decide(breaker: &CrashLoopBreaker, facts: &Facts) -> Decision {
    let mut case = Case::new(breaker, facts, migrate(breaker, facts));
    observe::note_restored_count(&mut case);
    let mut transition = None;
    if let Some(reason) = facts.workload.as_ref().map_or(Some(Reason::TargetNotFound), |_| facts.stand_down) {
        case.stand_down(reason);
    } else {
        observe::all(&mut case);
        transition = rules::first_that_applies(&case);
        transition.iter().for_each(|transition| case.apply(transition));
        // Another pass follows, because the new state has its own rules and timers, and may need pods that were not
        // read.
        if transition.as_ref().is_some_and(Transition::calls_for_more) || facts.members.is_none() {
            case.timers.wake_at_once();
        }
    }
    let effects = effects::plan(&mut case, transition.as_ref());
    let Case { mut status, news, events, timers, .. } = case;
    deliveries::follow(&mut status, breaker, &facts.attempts, &timers);
    conditions::summarise(&mut status, breaker, facts);
    Decision { status, news, transition, effects, events, timers }
}
