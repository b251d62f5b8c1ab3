//! Counting bursts, and letting them go.

use super::{Step, words};
use crate::{
    api::{ConditionType, LastCrash, Reason, State, Truth},
    detect::Crash,
};

impl<'a> Step<'a> {
    pub(super) fn revision_id(&self) -> Option<&str> {
        self.status.rollout.as_ref()?.replica_set_uid.as_deref()
    }

    /// The current revision's failed starts, oldest first.
    pub(super) fn failed_starts(&self) -> Vec<&'a Crash> {
        let counts = |crash: &&Crash| {
            Some(crash.revision.as_str()) == self.revision_id() && crash.is_failed_start(&self.rules.trip)
        };
        self.facts.crashes.iter().filter(counts).collect()
    }

    pub(super) fn count_bursts(&mut self) {
        let trip = &self.rules.trip;
        let (live, history): (Vec<&Crash>, Vec<&Crash>) = self
            .failed_starts()
            .into_iter()
            .filter(|crash| crash.is_burst(trip))
            .partition(|crash| crash.live);
        // History is timed by nodes' clocks, so however it is spread it makes one burst.
        // What fell within the last burst's cooldown stays part of it, also once that burst is forgiven.
        let counted_until = self.status.last_crash.as_ref().map(|last| last.time + trip.burst_cooldown.get());
        let closed_at = self.status.incident.as_ref().and_then(|incident| incident.closed_at);
        let is_uncounted = |time| Some(time) >= counted_until && Some(time) > closed_at;
        let history = history.last().copied().filter(|crash| is_uncounted(crash.report.time));
        let inherited = live.iter().chain(&history).all(|crash| crash.is_inherited(trip));
        let mut candidates: Vec<&Crash> = history.into_iter().chain(live).collect();
        candidates.sort_by_key(|crash| crash.report.time);
        for crash in candidates {
            let time = crash.report.time;
            let cooled =
                self.status.bursts.last().is_none_or(|last| time >= *last + trip.burst_cooldown.get());
            if cooled && self.now.since(time) < trip.window.get() {
                self.record_burst(&crash.report, inherited);
            }
        }
    }

    fn record_burst(&mut self, crash: &LastCrash, inherited: bool) {
        self.status.bursts.push(crash.time);
        self.new_bursts += 1;
        if self.status.failing_since.is_none() {
            self.status.failing_since = Some(crash.time);
            self.status.failing_when_first_seen = inherited;
        }
        self.record_crash(crash);
        if !self.status.reason.is_hold() {
            self.enter(State::Closed, Reason::Failing, words::failing(crash, self.rules));
        }
    }

    pub(super) fn record_crash(&mut self, crash: &LastCrash) {
        // An earlier log of the same failure is better than none, should the new one be out of reach.
        let same_failure =
            |last: &LastCrash| last.container == crash.container && last.exit_code == crash.exit_code;
        let log_tail = self.status.last_crash.take().filter(same_failure).and_then(|last| last.log_tail);
        self.status.last_crash = Some(LastCrash { log_tail, ..crash.clone() });
        self.new_crash = true;
        self.set_condition(ConditionType::Healthy, Truth::False, "Crashing", &words::crashed(crash));
    }

    pub(super) fn drop_old_bursts(&mut self) {
        let trip = &self.rules.trip;
        let had_bursts = !self.status.bursts.is_empty();
        while let Some(&oldest) = self.status.bursts.first()
            && (self.status.bursts.len() > trip.burst_threshold || self.is_due(oldest + trip.window.get()))
        {
            self.status.bursts.remove(0);
        }
        if had_bursts && self.status.bursts.is_empty() {
            self.forget_bursts();
            self.enter(State::Closed, Reason::Watching, words::WATCHING.into());
        } else if self.status.reason.is_hold()
            && self.status.bursts.len() < trip.burst_threshold
            && let Some(crash) = &self.status.last_crash
        {
            self.enter(State::Closed, Reason::Failing, words::failing(crash, self.rules));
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
        self.status.held_until = None;
    }
}
