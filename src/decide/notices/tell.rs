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

pub fn of_close(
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
