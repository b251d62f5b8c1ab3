//! Bursts, and what ends them.

use super::{Edit, Health, words};
use crate::api::{LastCrash, Reason, State};

impl Edit<'_> {
    pub(super) fn watch(&mut self) {
        self.forget_bursts();
        self.enter(State::Closed, Reason::Watching, words::WATCHING.into());
    }

    pub(super) fn count(&mut self, crash: &LastCrash, inherited: bool) {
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

    pub(super) fn record_crash(&mut self, crash: &LastCrash) {
        // An earlier log of the same failure is better than none, should the new one be out of reach.
        let same_failure =
            |last: &LastCrash| last.container == crash.container && last.exit_code == crash.exit_code;
        let log_tail = self.status.last_crash.take().filter(same_failure).and_then(|last| last.log_tail);
        self.status.last_crash = Some(LastCrash { log_tail, ..crash.clone() });
        self.set_health(Health::Crashing(crash));
    }

    pub(super) fn expire(&mut self, count: usize) {
        self.status.bursts.drain(..count);
        let is_hold_over =
            self.status.reason.holds_bursts() && self.status.bursts.len() < self.rules.trip.burst_threshold;
        if self.status.bursts.is_empty() {
            self.watch();
        } else if let Some(crash) = self.status.last_crash.as_ref().filter(|_| is_hold_over) {
            self.enter(State::Closed, Reason::Failing, words::failing(crash, self.breaker));
        }
    }

    pub(super) fn recover(&mut self) {
        self.set_health(Health::Stable);
        if self.status.failing_since.is_some() {
            self.forget_onset();
            self.enter(State::Closed, Reason::Recovered, words::recovered(self.rules));
        }
    }

    pub(super) fn forget_bursts(&mut self) {
        self.status.bursts.clear();
        self.status.served_at = None;
        self.forget_onset();
    }

    pub(super) fn forget_onset(&mut self) {
        self.status.failing_since = None;
        self.status.failing_when_first_seen = false;
    }
}
