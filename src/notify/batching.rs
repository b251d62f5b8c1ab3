//! Workloads that wait for one failing upstream share their messages. So do those that an outage has left failing.
//!
//! Each still owes a message of its own. Whichever is sent first names the others, and counts as their attempt
//! too. So a restart of the operator can repeat a message, and never loses one.

use crate::{
    api::{BreakerStatus, Channel, Notification, Time, Topic, Upstream},
    decide::deliveries::{self, AttemptId},
    model::Key,
};

/// What is kept of a breaker that may share a message.
#[derive(Clone, PartialEq)]
pub struct BatchCandidate {
    /// None for one of an outage.
    upstream: Option<Upstream>,
    last_word: Option<Topic>,
    owed: Vec<Owed>,
}

#[derive(Clone, PartialEq)]
struct Owed {
    attempt: AttemptId,
    gist: Option<String>,
    owner: Option<String>,
}

impl BatchCandidate {
    pub fn of(status: &BreakerStatus) -> Option<Self> {
        let mut next = deliveries::due(status, Time(i64::MAX));
        next.retain(|(notification, attempt)| notification.gist.is_some() && !attempt.channel.has_alerts());
        let told = status.told.as_ref();
        let awaited = (status.diagnosis.as_ref().and_then(|diagnosis| diagnosis.upstream.as_ref()))
            .or(told.and_then(|told| told.upstream.as_ref()));
        let is_of_outage = (status.held_until.is_some() && status.reason.is_hold())
            || told.is_some_and(|told| told.after_outage);
        let upstream = match next.first() {
            Some((notification, _)) => notification.upstream.clone(),
            None if awaited.is_some() || is_of_outage => awaited.cloned(),
            None => return None,
        };
        let owed = |(notification, attempt): &(&Notification, AttemptId)| Owed {
            attempt: attempt.clone(),
            gist: notification.gist.clone(),
            owner: notification.owner.clone(),
        };
        Some(Self {
            upstream,
            last_word: told
                .filter(|told| told.is_of_trouble())
                .map(|told| if told.tripped { Topic::Tripped } else { Topic::Held }),
            owed: next.iter().map(owed).collect(),
        })
    }

    fn is_on_its_way_to(&self, topic: Topic) -> bool {
        match topic {
            Topic::Tripped | Topic::Held => self.last_word.is_none(),
            Topic::Recovered | Topic::Released => self.last_word.is_some(),
        }
    }
}

/// The other attempts that this one stands for. None if it should still wait for some.
pub fn sharing(
    notification: &Notification,
    attempt: &AttemptId,
    candidates: &[(Key, BatchCandidate)],
    now: Time,
) -> Option<Vec<(Key, AttemptId)>> {
    let topic = Topic::of(notification.reason);
    let may_share = |candidate: &BatchCandidate| {
        notification.gist.is_some()
            && candidate.upstream == notification.upstream
            && !attempt.channel.has_alerts()
    };
    let candidates = || candidates.iter().filter(|(_, candidate)| may_share(candidate));
    if notification.gather_until > Some(now)
        && candidates().any(|(_, candidate)| candidate.is_on_its_way_to(topic))
    {
        return None;
    }
    // A mail goes to the workload's owner.
    let is_alike = |owed: &&Owed| {
        (&owed.gist, &owed.attempt.receiver, owed.attempt.channel)
            == (&notification.gist, &attempt.receiver, attempt.channel)
            && (owed.owner == notification.owner || attempt.channel != Channel::Smtp)
    };
    Some(
        candidates()
            .filter_map(|(key, candidate)| {
                Some((key.clone(), candidate.owed.iter().find(is_alike)?.attempt.clone()))
            })
            .collect(),
    )
}
