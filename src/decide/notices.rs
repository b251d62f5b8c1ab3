//! Which messages are owed, and to whom.
//!
//! A message is owed whenever the state differs from what the owner was last told. That is asked after
//! the effects, so a message says only what has happened.

use std::time::Duration;

use super::{
    Facts,
    timers::Timers,
    transition::{Event, EventReason},
    words,
};
use crate::api::{
    BreakerStatus, Channel, ConditionType, CrashLoopBreaker, Delivery, DeliveryState, Incident, Notification,
    Reason, State, Time, Told, Topic, Truth,
};

const KEPT_NOTIFICATIONS: usize = 8;
const MOST_TRIP_MESSAGES: usize = 3;
const LIMIT_PERIOD: Duration = Duration::from_hours(1);
const HEALTH_THAT_ENDS_AN_INCIDENT: Duration = Duration::from_hours(1);
/// One failed request is no news.
const LASTING_REFUSAL: Duration = Duration::from_secs(10);
/// `kubectl replace --force` deletes a workload for a moment.
const LASTING_ABSENCE: Duration = Duration::from_mins(1);

/// Who is told about this workload.
#[derive(Clone, Debug, Default)]
pub struct Audience {
    pub owner: Option<String>,
    pub recipients: Vec<Recipient>,
}

#[derive(Clone, Debug)]
pub struct Recipient {
    pub receiver: String,
    /// Or why this workload cannot use the receiver.
    pub channel: Result<Channel, String>,
    pub wants_recovery: bool,
}

/// The first release kept no `told`. It sent its messages at the trip and at the close.
pub fn adopt_earlier_release(status: &mut BreakerStatus, facts: &Facts) {
    let (None, Some(incident)) = (&status.told, &status.incident) else { return };
    let mut told =
        Told { incident: incident.id.clone(), trips: 1, tripped: status.is_tripped(), ..Told::default() };
    // It saved the message ahead of the scale-down, and did not send it while that was refused.
    let is_running = facts.workload.as_ref().is_some_and(|workload| workload.capacity > 0);
    let is_unsent = |saved: &mut Notification| {
        saved.is_pending() && saved.deliveries.iter().all(|delivery| delivery.attempts == 0)
    };
    if status.state == State::Open && is_running && status.notifications.pop_if(is_unsent).is_some() {
        told = Told::default();
    }
    status.told = Some(told);
}

pub fn follow(
    status: &mut BreakerStatus,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    timers: &mut Timers,
) -> Vec<Event> {
    let (Some(audience), Some(mut told)) = (&facts.audience, status.told.clone()) else { return Vec::new() };
    told.recent.retain(|sent_at| !timers.due_or_set(*sent_at + LIMIT_PERIOD));
    let mut events = Vec::new();
    if let Some(incident) = status.incident.clone() {
        // A breaker that is being deleted has no later chance.
        let may_speak = told.recent.len() < MOST_TRIP_MESSAGES || breaker.is_deleting();
        let window = breaker.spec.rules.trip.window.get();
        if may_speak && owes_trip(status, &told, &incident, timers) {
            events = tell_of_trip(status, &mut told, &incident, audience, facts.now);
        } else if let Some(reason) =
            owed_close(status, &told, &incident, window, timers).filter(|_| may_speak)
        {
            tell_of_close(status, &mut told, &incident, reason, audience, facts.now);
        }
        if !told.tripped && is_over(status, &incident, window, timers) {
            status.incident = None;
        }
    }
    status.told = (status.incident.is_some() || !told.recent.is_empty()).then_some(told);
    events
}

fn owes_trip(status: &BreakerStatus, told: &Told, incident: &Incident, timers: &mut Timers) -> bool {
    let Some(down) = status.scale_down.as_ref().filter(|_| status.state == State::Open) else { return false };
    let is_news = !told.tripped || told.incident != incident.id;
    match down.refused_since {
        Some(since) => is_news && timers.due_or_set(since + LASTING_REFUSAL),
        None => down.pending_from.is_none() && down.raise.is_none() && (is_news || told.refused),
    }
}

/// The reason to give, once it is true.
fn owed_close(
    status: &BreakerStatus,
    told: &Told,
    incident: &Incident,
    window: Duration,
    timers: &mut Timers,
) -> Option<Reason> {
    let closed_at = incident.closed_at.filter(|_| told.tripped)?;
    let closed_by = incident.closed_by.unwrap_or(Reason::Released);
    let health = status.truth(ConditionType::Healthy);
    match closed_by {
        Reason::TargetNotFound => timers.due_or_set(status.since? + LASTING_ABSENCE).then_some(closed_by),
        _ if status.saved_replicas.is_some() => None,
        Reason::Deployed if health == Truth::True => Some(closed_by),
        Reason::ProbeSucceeded if health != Truth::False => Some(closed_by),
        // No pod has become healthy, and the last word must not stay that it is at zero.
        Reason::Deployed | Reason::ProbeSucceeded => {
            timers.due_or_set(closed_at + window).then_some(Reason::Released)
        }
        _ => Some(closed_by),
    }
}

fn is_over(status: &BreakerStatus, incident: &Incident, window: Duration, timers: &mut Timers) -> bool {
    let Some(closed_at) = incident.closed_at else { return false };
    let healthy = status.condition(ConditionType::Healthy).filter(|healthy| healthy.status == Truth::True);
    incident.superseded
        || timers.due_or_set(closed_at + window)
        || healthy.is_some_and(|healthy| {
            timers.due_or_set(healthy.last_transition_time + HEALTH_THAT_ENDS_AN_INCIDENT)
        })
}

fn tell_of_trip(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    audience: &Audience,
    now: Time,
) -> Vec<Event> {
    let is_first = told.incident != incident.id;
    let corrects_refusal = !is_first && told.tripped;
    // A receiver that was not told of the recovery still knows it as tripped.
    let deliveries =
        deliveries(audience, |recipient| is_first || corrects_refusal || recipient.wants_recovery);
    let unusable = deliveries.iter().filter(|delivery| delivery.channel.is_none());
    let events = unusable
        .map(|delivery| Event {
            warning: true,
            reason: EventReason::UnknownReceiver,
            message: words::unknown_receiver(&delivery.receiver),
        })
        .collect();

    told.incident.clone_from(&incident.id);
    told.trips = if is_first { 1 } else { told.trips.saturating_add(1) };
    told.tripped = true;
    told.refused = status.scale_down_refused_since().is_some();
    told.recent.extend((!deliveries.is_empty()).then_some(now));
    let is_last_for_now = told.recent.len() >= MOST_TRIP_MESSAGES;
    let notification = Notification {
        time: status.tripped_at.filter(|_| !corrects_refusal).unwrap_or(now),
        revision: status.revision.clone(),
        saved_replicas: status.saved_replicas.unwrap_or_default(),
        next_probe_at: status.next_probe_at,
        refusal: status
            .condition(ConditionType::Ready)
            .filter(|_| told.refused)
            .map(|ready| ready.message.clone()),
        quiet_until: told.recent.first().filter(|_| is_last_for_now).map(|first| *first + LIMIT_PERIOD),
        crash: status.last_crash.clone(),
        deliveries,
        ..notification(Reason::CrashLooping, told, incident, audience)
    };
    post(status, notification);
    events
}

fn tell_of_close(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    reason: Reason,
    audience: &Audience,
    now: Time,
) {
    told.tripped = false;
    told.refused = false;
    let of_trip = status.notifications.last();
    let notification = Notification {
        time: now,
        revision: of_trip.and_then(|trip| trip.revision.clone()),
        saved_replicas: of_trip.map_or(0, |trip| trip.saved_replicas),
        deliveries: deliveries(audience, |recipient| recipient.wants_recovery),
        ..notification(reason, told, incident, audience)
    };
    post(status, notification);
}

fn notification(reason: Reason, told: &Told, incident: &Incident, audience: &Audience) -> Notification {
    let repeat = if told.trips > 1 { format!("-{}", told.trips) } else { String::new() };
    Notification {
        id: format!("{}-{}{repeat}", told.incident, Topic::of(reason).word()),
        incident: told.incident.clone(),
        reason,
        owner: audience.owner.clone(),
        failing_since: incident.started_at,
        ..Notification::default()
    }
}

fn deliveries(audience: &Audience, is_for: impl Fn(&Recipient) -> bool) -> Vec<Delivery> {
    let delivery = |recipient: &Recipient| Delivery {
        receiver: recipient.receiver.clone(),
        channel: recipient.channel.clone().ok(),
        state: if recipient.channel.is_ok() { DeliveryState::Pending } else { DeliveryState::Failed },
        attempts: 0,
        next_attempt_at: None,
        error: recipient.channel.clone().err(),
    };
    audience.recipients.iter().filter(|recipient| is_for(recipient)).map(delivery).collect()
}

fn post(status: &mut BreakerStatus, notification: Notification) {
    let notifications = &mut status.notifications;
    notifications.retain(|known| known.is_pending() || known.incident == notification.incident);
    if !notification.deliveries.is_empty() {
        notifications.push(notification);
        notifications.drain(..notifications.len().saturating_sub(KEPT_NOTIFICATIONS));
    }
}
