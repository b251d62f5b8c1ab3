//! When each delivery of a message is tried, and tried again.

use std::time::Duration;

use super::timers::Timers;
use crate::api::{
    BreakerStatus, Channel, CrashLoopBreaker, Delivery, DeliveryState, Notification, Time, Topic,
};

const LONGEST_BACK_OFF: Duration = Duration::from_mins(5);
const LONGEST_RETRY_AFTER: Duration = Duration::from_hours(6);
const GIVE_UP_AFTER: Duration = Duration::from_hours(72);
/// A receiver that is down must not block the deletion of a breaker or of its namespace.
const RETRIES_AFTER_DELETION: Duration = Duration::from_mins(2);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AttemptId {
    pub message: String,
    pub receiver: String,
    pub channel: Channel,
    pub number: i32,
}

impl AttemptId {
    /// The attempt that a pending delivery waits for.
    pub fn next(notification: &Notification, delivery: &Delivery) -> Option<Self> {
        Some(Self {
            message: notification.id.clone(),
            receiver: delivery.receiver.clone(),
            channel: delivery.channel.filter(|_| delivery.is_pending())?,
            number: delivery.attempts.saturating_add(1),
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    /// The message was delivered. The text, if any, names the recipients that did not get it.
    Delivered(Option<String>),
    Retry {
        error: String,
        after: Option<Duration>,
    },
    /// Some addresses have it, and the others are to be tried again.
    Partly {
        reached: Vec<String>,
        error: String,
    },
    Refused(String),
}

pub type Attempt = (AttemptId, Reply);

/// The attempts to make now. Each receiver gets its messages in order.
pub fn due(status: &BreakerStatus, now: Time) -> Vec<(&Notification, AttemptId)> {
    let mut busy = Vec::new();
    let mut due = Vec::new();
    for notification in &status.notifications {
        for delivery in &notification.deliveries {
            let Some(attempt) = AttemptId::next(notification, delivery) else { continue };
            let lane = (&delivery.receiver, delivery.channel);
            if !busy.contains(&lane) && delivery.next_attempt_at <= Some(now) {
                due.push((notification, attempt));
            }
            busy.push(lane);
        }
    }
    due
}

/// Takes in the attempts that have ended.
pub fn follow(status: &mut BreakerStatus, breaker: &CrashLoopBreaker, attempts: &[Attempt], timers: &Timers) {
    let now = timers.now();
    for notification in &mut status.notifications {
        let give_up_at = notification.time + GIVE_UP_AFTER;
        // Whoever was told of a trip is told of its end, also when the switch to Observe is what ends it.
        let is_silenced = !breaker.spec.mode.tells_of_loops() && Topic::of(notification.reason).is_trouble();
        for index in 0..notification.deliveries.len() {
            let Some(awaited) = AttemptId::next(notification, &notification.deliveries[index]) else {
                continue;
            };
            let delivery = &mut notification.deliveries[index];
            if let Some((_, outcome)) = attempts.iter().find(|(id, _)| *id == awaited) {
                delivery.attempts = awaited.number;
                record(delivery, outcome, give_up_at, now);
            }
            if is_silenced && delivery.is_pending() {
                record(delivery, &Reply::Refused("Observe mode sends nothing".into()), give_up_at, now);
            }
            if let Some(next_attempt_at) = delivery.next_attempt_at {
                timers.set(next_attempt_at);
            }
        }
        if !notification.is_pending() {
            (notification.crash, notification.diagnosis) = (None, None);
        }
    }
}

/// The alerts that have been opened and are not over.
pub fn open_alerts(status: &BreakerStatus, channel: Channel) -> Vec<(&Notification, &str)> {
    let mut open: Vec<(&Notification, &str)> = Vec::new();
    let Some(told) = &status.told else { return open };
    for notification in &status.notifications {
        let is_of_outage = notification.is_of_outage();
        let stands = Topic::of(notification.reason).is_trouble()
            && if is_of_outage { told.outage_alert } else { told.is_of_trouble() };
        for delivery in notification.deliveries.iter().filter(|delivery| delivery.channel == Some(channel)) {
            open.retain(|(earlier, receiver)| {
                (earlier.is_of_outage(), *receiver) != (is_of_outage, &delivery.receiver)
            });
            if stands && delivery.state == DeliveryState::Delivered {
                open.push((notification, &delivery.receiver));
            }
        }
    }
    open
}

/// Whether an alert could stay open for ever if the breaker went now.
pub fn must_stay_for_alert(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> bool {
    let deliveries = status.notifications.iter().flat_map(|notification| &notification.deliveries);
    let mut of_alerts = deliveries.filter(|delivery| delivery.channel.is_some_and(Channel::has_alerts));
    match breaker.deleted_at() {
        Some(deleted_at) => of_alerts.any(|delivery| {
            delivery.is_pending() && delivery.next_attempt_at <= Some(deleted_at + RETRIES_AFTER_DELETION)
        }),
        None => status.owes_a_message() && of_alerts.next().is_some(),
    }
}

fn record(delivery: &mut Delivery, outcome: &Reply, give_up_at: Time, now: Time) {
    (delivery.state, delivery.error, delivery.next_attempt_at) = match outcome {
        Reply::Delivered(remark) => (DeliveryState::Delivered, remark.clone(), None),
        Reply::Partly { reached, error } => {
            delivery.reached.clone_from(reached);
            return record(delivery, &Reply::Retry { error: error.clone(), after: None }, give_up_at, now);
        }
        Reply::Retry { error, after } if now < give_up_at => {
            let back_off = Duration::from_secs(1 << delivery.attempts.clamp(0, 16)).min(LONGEST_BACK_OFF);
            // `now` is rounded down, and an attempt must not come before the time that was asked for.
            let asked = after.map(|after| after.min(LONGEST_RETRY_AFTER) + Duration::from_secs(1));
            (DeliveryState::Pending, Some(error.clone()), Some(now + back_off.max(asked.unwrap_or_default())))
        }
        Reply::Retry { error, .. } | Reply::Refused(error) => {
            (DeliveryState::Failed, Some(error.clone()), None)
        }
    };
}
