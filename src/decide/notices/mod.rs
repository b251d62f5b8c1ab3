//! Which messages are owed, and to whom.
//!
//! A message is owed whenever the state differs from what the owner was last told. That is asked after
//! the effects, so a message says only what has happened.

mod correction;
mod sharing;
mod tell;

pub use correction::note_diagnosis;

use std::time::Duration;

use super::{
    Facts,
    timers::{NOTICEABLE, Timers},
};
use crate::{
    api::{
        BreakerStatus, Channel, ConditionType, CrashLoopBreaker, Incident, Reason, State, Time, Told, Truth,
    },
    decide::refused::refused_in_this_state_since,
    model::{Event, Pod},
};
use tell::Teller;

/// After this many messages of trouble in the period, holds and recoveries wait. A stop never does.
pub const MOST_MESSAGES: usize = 3;
const LIMIT_PERIOD: Duration = Duration::from_hours(1);
const HEALTH_THAT_ENDS_AN_INCIDENT: Duration = Duration::from_hours(1);
/// Deleting pods takes less than this, and so does replacing a workload with `kubectl replace --force`.
const LASTING: Duration = Duration::from_mins(1);
/// A breaker has to poll, because it gets no event when the other workloads of an outage recover.
const LOOK_AT_OUTAGE_EVERY: Duration = Duration::from_secs(30);

/// Who is told about this workload.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    pub owner: Option<String>,
    pub recipients: Vec<Recipient>,
    /// Those who hear of an outage: the receiver named default.
    pub admins: Vec<Recipient>,
}

#[derive(Clone, Debug)]
pub struct Recipient {
    pub receiver: String,
    /// Or why this workload cannot use the receiver.
    pub channel: Result<Channel, String>,
    pub wants_recovery: bool,
}

pub fn follow(
    status: &mut BreakerStatus,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    timers: &Timers,
) -> Vec<Event> {
    let (Some(audience), Some(mut told)) = (&facts.audience, status.told.clone()) else { return Vec::new() };
    told.recent.retain(|sent_at| !timers.is_due(*sent_at + LIMIT_PERIOD));
    let mut events = Vec::new();
    if let Some(incident) = status.incident.clone() {
        // A breaker that is being deleted has no later chance.
        let may_speak = told.recent.len() < MOST_MESSAGES || breaker.is_deleting();
        let window = breaker.spec.rules.trip.window.get();
        let mut tell = Teller {
            status,
            told: &mut told,
            incident: &incident,
            breaker,
            audience,
            outage_window: facts.outage.within,
            replicas: facts.workload.as_ref().map_or(0, |workload| workload.capacity),
            now: facts.now,
        };
        if tell.told.outage_alert && tell.status.reason != Reason::WidespreadFailure {
            if facts.are_others_held && facts.stand_down.is_none() {
                timers.set(facts.now + LOOK_AT_OUTAGE_EVERY);
            } else {
                tell.of_end_of_outage();
            }
        }
        if tell.status.untold_rollback().is_some() {
            events = tell.of_rollback();
        } else if owes_trip(tell.status, tell.told, &incident, facts, timers) {
            events = tell.of_trip();
        } else if may_speak && owes_hold(tell.status, tell.told, &incident, breaker, timers) {
            events = tell.of_hold();
        } else if let Some(reason) =
            owed_close(tell.status, tell.told, &incident, breaker, timers).filter(|_| may_speak)
        {
            tell.of_close(reason);
        }
        if tell.status.untold_outage().is_some() && tells_of_holds(breaker) {
            if facts.is_outage_told {
                tell.told.outage = tell.status.held_until;
            } else if !audience.admins.is_empty() && has_hold_lasted(tell.status, timers) {
                tell.of_outage();
            }
        }
        if !told.is_of_trouble()
            && !told.outage_alert
            && status.untold_rollback().is_none()
            && is_over(status, &incident, window, timers)
        {
            status.incident = None;
        }
    }
    // A shared message waits for other workloads. No event says when they stop failing, so it needs a timer.
    for until in
        status.notifications.iter().filter(|known| known.is_pending()).filter_map(|known| known.gather_until)
    {
        timers.set(until.min(facts.now + NOTICEABLE));
    }
    told.outage = told.outage.filter(|until| status.held_until == Some(*until));
    let is_needed = status.incident.is_some() || !told.recent.is_empty() || told.outage.is_some();
    status.told = is_needed.then_some(told);
    events
}

pub fn tells_of_holds(breaker: &CrashLoopBreaker) -> bool {
    breaker.spec.mode.tells_of_loops() && breaker.spec.rules.notify.holds
}

/// A hold is told only once it has lasted, because a trip may follow it at once.
fn has_hold_lasted(status: &BreakerStatus, timers: &Timers) -> bool {
    status.since.is_some_and(|since| timers.is_due(since + NOTICEABLE))
}

/// An outage has one message for all its workloads.
fn owes_hold(
    status: &BreakerStatus,
    told: &Told,
    incident: &Incident,
    breaker: &CrashLoopBreaker,
    timers: &Timers,
) -> bool {
    let is_own_hold = status.reason.is_hold()
        && status.reason != Reason::WidespreadFailure
        && status.pending_rollback().is_none();
    let has_new_date = status.reason == Reason::InGrace && !told.in_grace;
    let is_news = !told.held || told.incident != incident.id || has_new_date || told.is_outdated;
    is_own_hold && is_news && tells_of_holds(breaker) && has_hold_lasted(status, timers)
}

fn owes_trip(
    status: &BreakerStatus,
    told: &Told,
    incident: &Incident,
    facts: &Facts,
    timers: &Timers,
) -> bool {
    if status.state != State::Open {
        return false;
    }
    let is_news = told.untold_trip
        || told.is_outdated
        || !told.tripped
        || told.incident != incident.id
        || told.contained != status.containment.is_some();
    if let Some(removal) = &status.pod_removal {
        let has_lasted = |since: Option<Time>, time| since.is_some_and(|since| timers.is_due(since + time));
        return match removal.is_complete {
            true => is_news || told.refused,
            false if status.containment.is_some() => is_news && has_lasted(status.since, LASTING),
            false => is_news && has_lasted(refused_in_this_state_since(status), NOTICEABLE),
        };
    }
    let Some(down) = &status.scale_down else { return false };
    // A count that someone keeps raising may never reach zero, although the mask leaves the workload with no pods.
    let has_no_pods = facts.members.as_ref().is_some_and(|members| members.pods.iter().all(Pod::is_leaving));
    match down.refused_since {
        Some(since) => is_news && timers.is_due(since + NOTICEABLE),
        None if status.pending_scale_down().is_some() => false,
        None if down.raise.is_some() => is_news && has_no_pods,
        None => is_news || told.refused,
    }
}

/// The reason that the message gives. None until the state that it names has really been reached.
fn owed_close(
    status: &BreakerStatus,
    told: &Told,
    incident: &Incident,
    breaker: &CrashLoopBreaker,
    timers: &Timers,
) -> Option<Reason> {
    // A breaker that is being deleted cannot wait.
    let has_passed = |time| breaker.is_deleting() || timers.is_due(time);
    let closed_at = incident.closed_at.filter(|_| told.is_of_trouble())?;
    let closed_by = incident.closed_by.unwrap_or(Reason::Released);
    let health = status.truth(ConditionType::Healthy);
    match closed_by {
        Reason::TargetNotFound => has_passed(status.since? + LASTING).then_some(closed_by),
        _ if status.is_restoring() => None,
        Reason::Deployed if health == Truth::True => Some(closed_by),
        Reason::ProbeSucceeded if health != Truth::False => Some(closed_by),
        Reason::Recovered | Reason::RolledBack | Reason::Watching | Reason::Failing
            if health == Truth::True =>
        {
            Some(Reason::Recovered)
        }
        // No pod has become healthy, but the owner's last message must not keep saying that the workload is at zero.
        Reason::Deployed
        | Reason::ProbeSucceeded
        | Reason::Recovered
        | Reason::RolledBack
        | Reason::Watching
        | Reason::Failing => {
            has_passed(closed_at + breaker.spec.rules.trip.window.get()).then_some(Reason::Released)
        }
        _ => Some(closed_by),
    }
}

fn is_over(status: &BreakerStatus, incident: &Incident, window: Duration, timers: &Timers) -> bool {
    let Some(closed_at) = incident.closed_at else { return false };
    let healthy = status.condition(ConditionType::Healthy).filter(|healthy| healthy.status == Truth::True);
    incident.superseded
        || timers.is_due(closed_at + window)
        || healthy
            .is_some_and(|healthy| timers.is_due(healthy.last_transition_time + HEALTH_THAT_ENDS_AN_INCIDENT))
}
