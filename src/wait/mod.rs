//! The rules of `wait`. The time is passed in, and only an `Inquiry` makes requests.
//!
//! ```text
//! watches ─► Store ─► a View of each workload ─► its Gate ─► Status
//!                                                  │  ▲
//!                                          Inquiry ▼  │ Answer
//!                                    the examination that `explain` makes
//! ```

mod attempt;
mod deaths;
mod deploy;
mod gate;
mod inquiry;
mod outcome;
mod patience;
mod progress;
mod stability;
mod stop;
mod store;
#[cfg(test)]
mod tests;

pub use deploy::{Images, Kind, Name, images};
pub use gate::Gate;
pub use inquiry::{Answer, Inquiry};
pub use outcome::{Outcome, Status};
pub use store::{Item, Store, Table, Topic};

use std::time::Duration;

use crate::api::Time;
use patience::Activity;

#[derive(Clone, Copy)]
pub struct Now {
    pub time: Time,
    /// Since the wait began. It is finer than `time`.
    pub elapsed: Duration,
}

pub struct Wait {
    pub gates: Vec<Gate>,
    stable_for: Duration,
}

impl Wait {
    pub fn new(targets: impl IntoIterator<Item = (Name, Images)>, stable_for: Duration) -> Self {
        Self {
            gates: targets.into_iter().map(|(name, images)| Gate::new(name, images)).collect(),
            stable_for,
        }
    }

    pub fn look(&mut self, store: &Store, now: Now) {
        let index = store.index();
        let mut activities = Vec::from_iter(self.gates.iter().map(Gate::activity));
        activities.sort();
        let (busiest, second) = (activities.pop(), activities.pop());
        for gate in &mut self.gates {
            let others = if busiest == Some(gate.activity()) { second } else { busiest };
            gate.look(
                index.view(&gate.name).as_ref(),
                others.unwrap_or(Activity::Nothing),
                self.stable_for,
                now,
            );
        }
    }

    pub fn lose_sight(&mut self) {
        self.gates.iter_mut().for_each(Gate::lose_sight);
    }

    pub fn has_failed(&self) -> bool {
        self.gates.iter().any(|gate| gate.status.outcome.is_failure())
    }

    pub fn has_passed(&self) -> bool {
        self.gates.iter().all(|gate| gate.status.outcome.is_pass())
    }

    /// The most urgent of those that are due. `is_busy` tells which workloads are being examined already.
    pub fn next_inquiry(
        &mut self,
        store: &Store,
        is_busy: impl Fn(&Name) -> bool,
        now: Time,
    ) -> Option<Inquiry> {
        let due_at = |gate: &Gate| gate.attempt()?.inquiry_due_at().filter(|due_at| *due_at <= now);
        let undecided = self.gates.iter_mut().filter(|gate| gate.status.outcome == Outcome::Undecided);
        let gate = undecided
            .filter(|gate| due_at(gate).is_some() && !is_busy(&gate.name))
            .min_by_key(|it| due_at(it))?;
        gate.inquire(&store.index().view(&gate.name)?, now)
    }

    /// For the workloads that have not passed, and whose latest news has not been examined. Failures come first.
    pub fn last_inquiries(&mut self, store: &Store, now: Time) -> Vec<Inquiry> {
        let index = store.index();
        let is_unexamined = |gate: &&mut Gate| {
            let due_at = gate.attempt().and_then(|attempt| attempt.inquiry_due_at());
            gate.report().is_none() || due_at == Some(Time::default())
        };
        let mut open = Vec::from_iter(self.gates.iter_mut().filter(|gate| !gate.status.outcome.is_pass()));
        open.sort_by_key(|gate| !gate.status.outcome.is_failure());
        let open = open.into_iter().filter(is_unexamined);
        open.filter_map(|gate| gate.inquire(&index.view(&gate.name)?, now)).collect()
    }

    pub fn learn(&mut self, answer: Answer) {
        if let Some(gate) = self.gates.iter_mut().find(|gate| gate.name == answer.name) {
            gate.learn(answer);
        }
    }

    pub fn time_out(&mut self) {
        let undecided = self.gates.iter_mut().filter(|gate| gate.status.outcome == Outcome::Undecided);
        undecided.for_each(|gate| gate.status.outcome = Outcome::TimedOut);
    }
}
