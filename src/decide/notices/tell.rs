//! Putting a message into the status, with one delivery for each channel that is to get it.

use std::time::Duration;

use super::{Audience, LIMIT_PERIOD, MOST_MESSAGES, Recipient};
use crate::{
    api::{
        Advised, BreakerStatus, ConditionType, CrashLoopBreaker, Delivery, DeliveryState, Incident,
        Notification, Reason, Time, Told, Topic, Truth,
    },
    decide::words,
    model::{Event, EventReason},
};

const KEPT_NOTIFICATIONS: usize = 8;

pub struct Teller<'a> {
    pub status: &'a mut BreakerStatus,
    pub told: &'a mut Told,
    pub incident: &'a Incident,
    pub breaker: &'a CrashLoopBreaker,
    pub audience: &'a Audience,
    pub outage_window: Duration,
    /// The workload's count as it is now.
    pub replicas: i32,
    pub now: Time,
}

impl Teller<'_> {
    pub fn of_trip(&mut self) -> Vec<Event> {
        let is_correction =
            self.told.incident == self.incident.id && self.told.tripped && !self.told.untold_trip;
        self.replace_alert_if(self.told.held);
        turn_to(self.incident, self.told);
        let status = &*self.status;
        self.told.trips = self.told.trips.saturating_add(1);
        self.told.tripped = true;
        self.told.untold_trip = false;
        self.told.contained = status.containment.is_some();
        self.told.held = false;
        self.told.refused = status.scale_down_refused_since().is_some() || status.has_pods_to_delete();
        let refusal = status.condition(ConditionType::Ready).filter(|_| self.told.refused);
        let raise =
            status.scale_down.as_ref().and_then(|down| down.raise.as_ref()).filter(|_| !self.told.refused);
        let usual =
            self.of_trouble(if self.told.contained { Reason::Contained } else { Reason::CrashLooping });
        let notification = Notification {
            detail: raise.map(|raise| words::stopped_under_raise(raise.replicas)).or(usual.detail.clone()),
            time: status.tripped_at.filter(|_| !is_correction).unwrap_or(self.now),
            saved_replicas: status
                .saved_replicas
                .or(status.keeps_count().then_some(self.replicas))
                .unwrap_or(0),
            stop: status.stop,
            next_probe_at: status.next_probe_at,
            refusal: refusal.map(|ready| ready.message.clone()),
            ..usual
        };
        self.post_trouble(notification, true)
    }

    pub fn of_rollback(&mut self) -> Vec<Event> {
        let Some(rollback) = &mut self.status.rollback else { return Vec::new() };
        rollback.is_untold = false;
        let rollback = rollback.clone();
        self.replace_alert_if(self.told.held);
        turn_to(self.incident, self.told);
        self.told.trips = self.told.trips.saturating_add(1);
        self.told.tripped = true;
        self.told.contained = true;
        self.told.held = false;
        self.told.refused = false;
        let notification = Notification {
            detail: Some(words::rolled_back(&rollback)),
            revision: Some(rollback.from_revision),
            last_good_revision: Some(rollback.to_revision),
            ..self.of_trouble(Reason::RolledBack)
        };
        self.post_trouble(notification, true)
    }

    pub fn of_hold(&mut self) -> Vec<Event> {
        turn_to(self.incident, self.told);
        self.replace_alert_if(self.told.tripped);
        let is_in_grace = self.status.reason == Reason::InGrace;
        // A receiver that was not told of a recovery still knows it as held.
        let is_for_all = self.told.holds == 0
            || self.told.is_outdated
            || self.told.tripped
            || (is_in_grace && !self.told.in_grace);
        self.told.in_grace = is_in_grace;
        self.told.holds = self.told.holds.saturating_add(1);
        self.told.held = true;
        self.told.tripped = false;
        self.told.refused = false;
        self.post_trouble(self.of_trouble(self.status.reason), is_for_all)
    }

    pub fn of_outage(&mut self) {
        self.told.outage = self.status.held_until;
        self.told.outage_alert = self.audience.admins.iter().any(has_alerts);
        let notification = Notification {
            id: format!("{}-outage-{}", self.incident.id, self.now.0),
            incident: self.incident.id.clone(),
            owner: None,
            deliveries: deliveries(&self.audience.admins, |_| true),
            ..self.of_trouble(self.status.reason)
        };
        post(self.status, notification);
    }

    pub fn of_end_of_outage(&mut self) {
        self.told.outage_alert = false;
        let notification = Notification {
            id: format!("{}-outage-end-{}", self.incident.id, self.now.0),
            incident: self.incident.id.clone(),
            ends_outage: true,
            deliveries: deliveries(&self.audience.admins, has_alerts),
            ..self.notification(Reason::Released)
        };
        post(self.status, notification);
    }

    pub fn of_close(&mut self, reason: Reason) {
        let of_trouble = self.status.notifications.iter().rfind(|known| !known.ends_outage);
        let healthy =
            self.status.condition(ConditionType::Healthy).filter(|healthy| healthy.status == Truth::True);
        let notification = Notification {
            // The hourly limit may have delayed the earlier message.
            time: healthy.map_or(self.now, |healthy| healthy.last_transition_time),
            revision: of_trouble.and_then(|trouble| trouble.revision.clone()),
            saved_replicas: of_trouble.map_or(0, |trouble| trouble.saved_replicas),
            stop: of_trouble.and_then(|trouble| trouble.stop),
            kept_replicas: self.told.held || self.told.contained,
            alert: self.alert(),
            deliveries: deliveries(&self.with_those_alerted(), |recipient| recipient.wants_recovery),
            ..self.notification(reason)
        };
        self.told.tripped = false;
        self.told.held = false;
        self.told.in_grace = false;
        (self.told.advised, self.told.is_outdated) = (None, false);
        self.told.refused = false;
        let upstream = self.told.upstream.take().filter(|_| Topic::of(reason) == Topic::Recovered);
        let notification =
            self.shared(notification, upstream, self.breaker.spec.rules.health.stable_for.get());
        (self.told.after_outage, self.told.alert) = (false, 0);
        post(self.status, notification);
    }

    fn alert(&self) -> Option<i32> {
        Some(self.told.alert).filter(|alert| *alert > 0)
    }

    /// A PagerDuty incident keeps the title and the severity that it began with.
    fn replace_alert_if(&mut self, is_of_other_topic: bool) {
        self.told.alert = self.told.alert.saturating_add(is_of_other_topic.into());
    }

    /// The annotation that named a receiver may be gone by now, and its alert must still be resolved.
    fn with_those_alerted(&self) -> Vec<Recipient> {
        let mut recipients = self.audience.recipients.clone();
        let own = self.status.notifications.iter().filter(|known| !known.is_of_outage());
        for delivery in own.flat_map(|known| &known.deliveries) {
            let Some(channel) = delivery.channel.filter(|channel| channel.has_alerts()) else { continue };
            if !recipients
                .iter()
                .any(|known| known.receiver == delivery.receiver && known.channel == Ok(channel))
            {
                recipients.push(Recipient {
                    receiver: delivery.receiver.clone(),
                    channel: Ok(channel),
                    wants_recovery: true,
                });
            }
        }
        recipients
    }

    fn of_trouble(&self, reason: Reason) -> Notification {
        let status = &*self.status;
        Notification {
            revision: status.revision.clone(),
            last_good_revision: status.earlier_good().map(|good| good.revision.clone()),
            detail: (reason != Reason::CrashLooping).then(|| status.statement.clone()),
            crash: status.last_crash.clone().filter(|_| status.cannot_start.is_none()),
            cannot_start: status.cannot_start.clone(),
            diagnosis: status.diagnosis.clone(),
            ..self.notification(reason)
        }
    }

    fn notification(&self, reason: Reason) -> Notification {
        let Told { incident, trips, holds, .. } = &*self.told;
        let number = match Topic::of(reason) {
            Topic::Tripped => *trips,
            Topic::Held => *holds,
            Topic::Recovered | Topic::Released => trips.saturating_add(*holds),
        };
        let repeat = if number > 1 { format!("-{number}") } else { String::new() };
        Notification {
            id: format!("{incident}-{}{repeat}", Topic::of(reason).word()),
            incident: incident.clone(),
            reason,
            time: self.now,
            owner: self.audience.owner.clone(),
            failing_since: self.incident.resumed_at.unwrap_or(self.incident.started_at),
            ..Notification::default()
        }
    }

    fn post_trouble(&mut self, notification: Notification, is_for_all: bool) -> Vec<Event> {
        let deliveries =
            deliveries(&self.audience.recipients, |recipient| is_for_all || recipient.wants_recovery);
        let events = unknown_receivers(&deliveries);
        let quiet_until = count_towards_limit(self.told, &deliveries, self.now);
        self.told.upstream = notification.diagnosis.as_ref().and_then(|diagnosis| diagnosis.upstream.clone());
        let is_correction = std::mem::take(&mut self.told.is_outdated);
        self.told.corrections = self.told.corrections.saturating_add(is_correction.into());
        self.told.advised = Some(Advised::of(notification.diagnosis.as_ref()));
        let notification =
            Notification { quiet_until, is_correction, alert: self.alert(), deliveries, ..notification };
        self.told.after_outage =
            self.told.held && self.told.upstream.is_none() && self.status.held_until.is_some();
        let spread = if self.told.after_outage {
            self.outage_window
        } else {
            self.breaker.spec.rules.trip.burst_cooldown.get()
        };
        let notification = self.shared(notification, self.told.upstream.clone(), spread);
        post(self.status, notification);
        events
    }
}

fn has_alerts(recipient: &Recipient) -> bool {
    recipient.channel.as_ref().is_ok_and(|channel| channel.has_alerts())
}

/// Each incident has counts of its own.
fn turn_to(incident: &Incident, told: &mut Told) {
    if told.incident != incident.id {
        told.incident.clone_from(&incident.id);
        told.trips = 0;
        told.holds = 0;
        told.corrections = 0;
    }
}

/// Returns the time before which only a stop is told, if this message reaches the limit.
fn count_towards_limit(told: &mut Told, deliveries: &[Delivery], now: Time) -> Option<Time> {
    told.recent.extend((!deliveries.is_empty()).then_some(now));
    told.recent.drain(..told.recent.len().saturating_sub(MOST_MESSAGES));
    told.recent.first().filter(|_| told.recent.len() >= MOST_MESSAGES).map(|first| *first + LIMIT_PERIOD)
}

fn unknown_receivers(deliveries: &[Delivery]) -> Vec<Event> {
    let event = |delivery: &Delivery| Event {
        warning: true,
        reason: EventReason::UnknownReceiver,
        message: words::unknown_receiver(&delivery.receiver),
    };
    deliveries.iter().filter(|delivery| delivery.channel.is_none()).map(event).collect()
}

fn deliveries(recipients: &[Recipient], is_for: impl Fn(&Recipient) -> bool) -> Vec<Delivery> {
    let delivery = |recipient: &Recipient| Delivery {
        receiver: recipient.receiver.clone(),
        channel: recipient.channel.clone().ok(),
        state: if recipient.channel.is_ok() { DeliveryState::Pending } else { DeliveryState::Failed },
        attempts: 0,
        reached: Vec::new(),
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
