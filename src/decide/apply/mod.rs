//! Writes a transition into the status. Whether it should happen is for the rules to say.

mod entering;
mod rollback;
mod tripped;

use super::{
    Transition,
    case::Case,
    conditions::Health,
    transition::{Hold, Reprieve},
    words,
};
use crate::{
    api::{LastCrash, Reason, State, Time, digest},
    model::Unstoppable,
};

impl Case<'_> {
    pub fn apply(&mut self, transition: &Transition) {
        match transition {
            Transition::GiveBack(reprieve) => {
                self.close(Reason::Released, words::given_back(reprieve));
                self.set_health(Health::Unknown);
            }
            Transition::Snooze(until) => self.snooze(*until),
            Transition::Hold { why, crash } => self.hold_loop(why, crash),
            Transition::AwaitMask(retry_at) => self.await_mask(*retry_at),
            Transition::Trip(crash) => self.trip(crash),
            Transition::Contain(crash) => self.contain(crash.as_ref()),
            Transition::PlanRollback { to, crash } => self.plan_rollback(to, crash.as_ref()),
            Transition::AttemptRollback => self.attempt_rollback(),
            Transition::ScaleBack => self.scale_back(),
            Transition::Probe(cause) => self.start_probe(cause),
            Transition::Grow(count) => self.launch(*count),
            Transition::KeepCount => {
                self.end_contest();
                (self.status.saved_replicas, self.status.scale_down) = (None, None);
                self.status.pod_removal.get_or_insert_default();
            }
            Transition::Relaunch => self.relaunch(),
            Transition::Park => self.open(Reason::Parked),
            Transition::Unpark => self.enter(State::Open, Reason::CrashLooping, String::new()),
            Transition::HoldOtherRuns(until) => self.probe().others_wait_until = Some(*until),
            Transition::Reopen(failure) => self.reopen(failure),
            Transition::Succeed => {
                let is_troubled = !self.is_scheduled() && self.has_looping_pod();
                self.news.has_recovered = true;
                self.close(Reason::ProbeSucceeded, words::probe_succeeded(self.breaker));
                self.set_health(if is_troubled { Health::Unknown } else { Health::Stable });
            }
        }
    }

    fn hold_loop(&mut self, why: &Hold, crash: &LastCrash) {
        self.status.cannot_start = None;
        self.hold(why.reason(), words::held(why, crash, self));
        self.status.grace_until = why.end_of_grace();
        self.status.spared_by = why.spared_by().map(Into::into);
        self.status.grounds = Some(digest(&why.grounds()));
    }

    /// The bursts are kept, so the next crash stops it if the mask works by then.
    fn await_mask(&mut self, retry_at: Time) {
        match self.status.last_crash.clone().filter(|_| self.status.cannot_start.is_none()) {
            Some(crash) => {
                self.hold_loop(&Hold::Unstoppable(Unstoppable::NoMask), &crash);
                self.end_trip();
            }
            None => {
                self.close(Reason::Released, words::given_back(&Reprieve::Unstoppable(Unstoppable::NoMask)))
            }
        }
        self.status.mask_retry_at = Some(retry_at);
    }

    /// Gives the workload back, and keeps the evidence.
    fn snooze(&mut self, until: Time) {
        if self.status.cannot_start.is_some() {
            self.set_health(Health::Unknown);
        }
        // A deploy during the snooze stays what ended the incident.
        let ended_by = self.status.incident.as_ref().and_then(|incident| incident.closed_by);
        self.let_go(Reason::Snoozed, words::snoozed(until));
        if let Some(incident) = &mut self.status.incident {
            incident.closed_by = ended_by.or(incident.closed_by);
        }
    }
}
