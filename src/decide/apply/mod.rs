//! Writes a transition into the status. Whether it should happen is for the checks to say.

mod bad_rollout;
mod counting;
mod probes;
mod rollback;
mod snooze;
mod tripped;

use super::{
    Facts,
    advice::{self, Situation},
    conditions::{self, Health},
    transition::{Event, EventReason, Transition},
    words,
};
use crate::api::{
    BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, Incident, LastGood, ProbeStatus, Reason,
    Rules, State, Time, Truth, digest,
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
        Transition::Resume => edit.resume(),
        Transition::NoteSnooze(snooze) => edit.note_snooze(snooze.clone()),
        Transition::Snooze(until) => edit.snooze(*until),
        Transition::Trip { crash, strictly } => edit.trip(crash, *strictly),
        Transition::Contain(crash) => edit.contain(crash.as_ref()),
        Transition::NoteContained => edit.containment().is_complete = true,
        Transition::NoteUnserved(since) => edit.containment().unserved_since = *since,
        Transition::PlanRollback { to, crash } => edit.plan_rollback(to, crash.as_ref()),
        Transition::AttemptRollback => edit.attempt_rollback(),
        Transition::FinishRollback => edit.finish_rollback(),
        Transition::CancelRollback => edit.cancel_rollback(),
        Transition::ForgetRollback => edit.status.rollback = None,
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
        Transition::RemovePods(_) => edit.note_removal(),
        Transition::ReplacePods(_) | Transition::FailRollout => {}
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
        let is_routine = matches!(reason, Reason::Watching | Reason::Failing | Reason::Recovered);
        if is_routine
            && self.status.reason == Reason::Snoozed
            && self.status.snoozed_until(self.now).is_some()
        {
            return;
        }
        if self.status.since.is_none() || (self.status.state, self.status.reason) != (state, reason) {
            self.status.since = Some(self.now);
            if !matches!(reason, Reason::Watching | Reason::Failing) {
                let warning = state == State::Open
                    || reason == Reason::RolledBack
                    || reason.is_hold()
                    || reason.is_obstacle();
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
        self.status
            .cannot_start
            .take_if(|_| !matches!(reason, Reason::NeverStarts | Reason::Contained | Reason::Probing));
        // A message that the hourly limit has kept back is outdated now.
        if let Some(rollback) = self.status.rollback.as_mut().filter(|_| reason != Reason::RolledBack) {
            rollback.is_untold = false;
        }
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

    fn resume(&mut self) {
        if self.status.cannot_start.is_some() {
            self.set_health(Health::Unknown);
        }
        match self.status.last_crash.as_ref().filter(|_| self.status.failing_since.is_some()) {
            Some(crash) => self.enter(State::Closed, Reason::Failing, words::failing(crash, self.breaker)),
            None => self.enter(State::Closed, Reason::Watching, words::WATCHING.into()),
        }
    }

    fn set_health(&mut self, health: Health) {
        // Pods that a partition keeps at an earlier revision say nothing for the newest.
        let has_kept_pods =
            self.facts.members.iter().flat_map(|members| &members.earlier).any(|earlier| earlier.is_kept);
        self.status.was_healthy |= matches!(health, Health::Stable) && !has_kept_pods;
        conditions::set_health(self.status, health, self.now);
    }

    fn probe(&mut self) -> &mut ProbeStatus {
        self.status.probe.get_or_insert_default()
    }

    fn capacity(&self) -> i32 {
        self.facts.workload.as_ref().map_or(0, |workload| workload.capacity)
    }

    fn begin_or_continue_incident(&mut self) {
        let continued = self.status.incident.take().filter(|incident| !incident.superseded);
        let Incident { id, started_at, .. } = continued.unwrap_or_else(|| self.new_incident());
        self.status.incident = Some(Incident { id, started_at, ..Incident::default() });
        self.status.told.get_or_insert_default();
    }

    fn new_incident(&self) -> Incident {
        let blocked_since = self.status.cannot_start.as_ref().map(|pod| pod.since);
        // A rollback and the next apply can bring the same revision back within a second.
        let generation = self.facts.workload.as_ref().map(|workload| workload.metadata.generation);
        Incident {
            id: digest(&format!(
                "{}/{:?}/{generation:?}/{}",
                self.breaker.uid(),
                self.status.revision_id(),
                self.now
            )),
            started_at: self.status.spell_start().or(blocked_since).unwrap_or(self.now),
            ..Incident::default()
        }
    }

    fn deploy(&mut self) {
        // A revision that was failing when it was replaced is nothing to go back to.
        if self.status.earlier_good().is_none() {
            let is_failing = self.status.truth(ConditionType::Healthy) == Truth::False;
            let good = self.status.last_good.take().filter(|_| !is_failing);
            self.status.last_good = good.map(|good| LastGood { served_until: self.now, ..good });
        }
        self.close(Reason::Deployed, words::DEPLOYED.into());
        self.status.containment = None;
        self.status.deployed_at = Some(self.now);
        self.status.last_crash = None;
        self.status.revision = None;
        self.status.was_healthy = false;
        self.set_health(Health::Unknown);
    }

    fn stand_down(&mut self, reason: Reason) {
        let acting_breaker = self.facts.acting_breaker.as_deref().unwrap_or_default();
        self.close(reason, words::stood_down(self.breaker, reason, acting_breaker));
        self.set_health(Health::Unknown);
    }

    fn close(&mut self, reason: Reason, message: String) {
        self.let_go(reason, message);
        self.forget_bursts();
    }

    fn let_go(&mut self, reason: Reason, message: String) {
        self.enter(State::Closed, reason, message);
        self.end_contest();
        self.status.next_probe_at = None;
        self.status.scale_down = None;
        self.status.tripped_strictly = false;
        if let Some(rollback) = &mut self.status.rollback {
            rollback.is_pending = false;
        }
        if let Some(incident) = &mut self.status.incident {
            incident.closed_by = Some(reason);
            incident.superseded |=
                matches!(reason, Reason::Deployed | Reason::RolledBack | Reason::TargetNotFound);
        }
    }
}
