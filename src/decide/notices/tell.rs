//! Putting a message into the status, with one delivery for each channel that is to get it.

use super::{Audience, LIMIT_PERIOD, MOST_TRIP_MESSAGES, Recipient};
use crate::{
    api::{
        BreakerStatus, ConditionType, Delivery, DeliveryState, Incident, Notification, Reason, Time, Told,
        Topic,
    },
    decide::{
        transition::{Event, EventReason},
        words,
    },
};

const KEPT_NOTIFICATIONS: usize = 8;

pub fn of_trip(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    audience: &Audience,
    now: Time,
) -> Vec<Event> {
    let corrects_refusal = told.incident == incident.id && told.tripped;
    turn_to(incident, told);
    // A receiver that was not told of the recovery still knows it as tripped.
    let is_for_all = told.trips == 0 || corrects_refusal || told.held;
    let deliveries = deliveries(&audience.recipients, |recipient| is_for_all || recipient.wants_recovery);
    let events = unknown_receivers(&deliveries);
    told.trips = told.trips.saturating_add(1);
    told.tripped = true;
    told.held = false;
    told.refused = status.scale_down_refused_since().is_some();
    let notification = Notification {
        time: status.tripped_at.filter(|_| !corrects_refusal).unwrap_or(now),
        revision: status.revision.clone(),
        saved_replicas: status.saved_replicas.unwrap_or_default(),
        next_probe_at: status.next_probe_at,
        refusal: status
            .condition(ConditionType::Ready)
            .filter(|_| told.refused)
            .map(|ready| ready.message.clone()),
        quiet_until: count_towards_limit(told, &deliveries, now),
        crash: status.last_crash.clone(),
        deliveries,
        ..notification(Reason::CrashLooping, told, incident, audience)
    };
    post(status, notification);
    events
}

pub fn of_hold(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    audience: &Audience,
    now: Time,
) -> Vec<Event> {
    turn_to(incident, told);
    let deliveries =
        deliveries(&audience.recipients, |recipient| told.holds == 0 || recipient.wants_recovery);
    let events = unknown_receivers(&deliveries);
    told.holds = told.holds.saturating_add(1);
    told.held = true;
    told.tripped = false;
    told.refused = false;
    let notification = Notification {
        quiet_until: count_towards_limit(told, &deliveries, now),
        deliveries,
        ..with_hold(status, now, notification(status.reason, told, incident, audience))
    };
    post(status, notification);
    events
}

pub fn of_outage(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    audience: &Audience,
    now: Time,
) {
    told.outage = status.held_until;
    let notification = Notification {
        id: format!("{}-outage-{}", incident.id, now.0),
        incident: incident.id.clone(),
        reason: status.reason,
        failing_since: incident.started_at,
        deliveries: deliveries(&audience.admins, |_| true),
        ..Notification::default()
    };
    post(status, with_hold(status, now, notification));
}

fn with_hold(status: &BreakerStatus, now: Time, notification: Notification) -> Notification {
    Notification {
        time: now,
        revision: status.revision.clone(),
        detail: Some(status.message.clone()),
        crash: status.last_crash.clone().filter(|_| status.cannot_start.is_none()),
        cannot_start: status.cannot_start.clone(),
        ..notification
    }
}

/// Each incident has counts of its own.
fn turn_to(incident: &Incident, told: &mut Told) {
    if told.incident != incident.id {
        told.incident.clone_from(&incident.id);
        told.trips = 0;
        told.holds = 0;
    }
}

/// Returns the time before which nothing more is sent, if this message reaches the limit.
fn count_towards_limit(told: &mut Told, deliveries: &[Delivery], now: Time) -> Option<Time> {
    told.recent.extend((!deliveries.is_empty()).then_some(now));
    told.recent.first().filter(|_| told.recent.len() >= MOST_TRIP_MESSAGES).map(|first| *first + LIMIT_PERIOD)
}

fn unknown_receivers(deliveries: &[Delivery]) -> Vec<Event> {
    let event = |delivery: &Delivery| Event {
        warning: true,
        reason: EventReason::UnknownReceiver,
        message: words::unknown_receiver(&delivery.receiver),
    };
    deliveries.iter().filter(|delivery| delivery.channel.is_none()).map(event).collect()
}

pub fn of_close(
    status: &mut BreakerStatus,
    told: &mut Told,
    incident: &Incident,
    reason: Reason,
    audience: &Audience,
    now: Time,
) {
    let ends_hold = told.held;
    told.tripped = false;
    told.held = false;
    told.refused = false;
    let of_trip = status.notifications.last();
    let notification = Notification {
        time: now,
        revision: of_trip.and_then(|trip| trip.revision.clone()),
        saved_replicas: of_trip.map_or(0, |trip| trip.saved_replicas),
        ends_hold,
        deliveries: deliveries(&audience.recipients, |recipient| recipient.wants_recovery),
        ..notification(reason, told, incident, audience)
    };
    post(status, notification);
}

fn notification(reason: Reason, told: &Told, incident: &Incident, audience: &Audience) -> Notification {
    let number = match Topic::of(reason) {
        Topic::Tripped => told.trips,
        Topic::Held => told.holds,
        Topic::Recovered | Topic::Released => told.trips.saturating_add(told.holds),
    };
    let repeat = if number > 1 { format!("-{number}") } else { String::new() };
    Notification {
        id: format!("{}-{}{repeat}", told.incident, Topic::of(reason).word()),
        incident: told.incident.clone(),
        reason,
        owner: audience.owner.clone(),
        failing_since: incident.started_at,
        ..Notification::default()
    }
}

fn deliveries(recipients: &[Recipient], is_for: impl Fn(&Recipient) -> bool) -> Vec<Delivery> {
    let delivery = |recipient: &Recipient| Delivery {
        receiver: recipient.receiver.clone(),
        channel: recipient.channel.clone().ok(),
        state: if recipient.channel.is_ok() { DeliveryState::Pending } else { DeliveryState::Failed },
        attempts: 0,
        next_attempt_at: None,
        error: recipient.channel.clone().err(),
    };
    recipients.iter().filter(|recipient| is_for(recipient)).map(delivery).collect()
}

fn post(status: &mut BreakerStatus, notification: Notification) {
    let notifications = &mut status.notifications;
    notifications.retain(|known| known.is_pending() || known.incident == notification.incident);
    if !notification.deliveries.is_empty() {
        notifications.push(notification);
        notifications.drain(..notifications.len().saturating_sub(KEPT_NOTIFICATIONS));
    }
}
