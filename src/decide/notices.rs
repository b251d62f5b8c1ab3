//! Which messages are owed, and to whom.

use super::{Facts, timers::Timers};
use crate::api::{BreakerStatus, Channel, CrashLoopBreaker, Delivery, DeliveryState, Notification, Reason};

const KEPT_NOTIFICATIONS: usize = 8;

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

pub fn announce_trip(status: &mut BreakerStatus, facts: &Facts) {
    announce(status, facts, Reason::CrashLooping, "tripped", |_| true);
}

pub fn announce_recovery(status: &mut BreakerStatus, reason: Reason, facts: &Facts) {
    announce(status, facts, reason, "recovered", |recipient| {
        recipient.wants_recovery && recipient.channel.is_ok()
    });
}

fn announce(
    status: &mut BreakerStatus,
    facts: &Facts,
    reason: Reason,
    suffix: &str,
    is_for: impl Fn(&Recipient) -> bool,
) {
    let Some(incident) = &status.incident else { return };
    let id = format!("{}-{suffix}", incident.id);
    let recipients = facts.audience.recipients.iter().filter(|recipient| is_for(recipient));
    let deliveries: Vec<Delivery> = recipients
        .map(|recipient| Delivery {
            receiver: recipient.receiver.clone(),
            channel: recipient.channel.clone().ok(),
            state: if recipient.channel.is_ok() { DeliveryState::Pending } else { DeliveryState::Failed },
            attempts: 0,
            next_attempt_at: None,
            error: recipient.channel.clone().err(),
        })
        .collect();
    let notifications = &mut status.notifications;
    notifications.retain(|known| known.is_pending() || known.incident == incident.id);
    if deliveries.is_empty() || notifications.iter().any(|known| known.id == id) {
        return;
    }
    notifications.push(Notification {
        id,
        incident: incident.id.clone(),
        reason,
        time: facts.now,
        revision: status.revision.clone(),
        owner: facts.audience.owner.clone(),
        failing_since: incident.started_at,
        saved_replicas: status.saved_replicas.unwrap_or_default(),
        next_probe_at: status.next_probe_at.filter(|_| reason == Reason::CrashLooping),
        crash: status.last_crash.clone().filter(|_| reason == Reason::CrashLooping),
        deliveries,
    });
    notifications.drain(..notifications.len().saturating_sub(KEPT_NOTIFICATIONS));
}

pub fn end_incident(status: &mut BreakerStatus, breaker: &CrashLoopBreaker, timers: &mut Timers) {
    if let Some(closed_at) = status.incident.as_ref().and_then(|incident| incident.closed_at)
        && timers.due_or_set(closed_at + breaker.spec.rules.trip.window.get())
    {
        status.incident = None;
    }
}
