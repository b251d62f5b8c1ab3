//! Sends messages in the background. The breaker's status says what is owed; this only holds the
//! outcome of each attempt until the status has taken it in.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use prometheus::IntCounterVec;

use super::{Receivers, message::Message};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, DEFAULT_RECEIVER, MAX_RECEIVERS, Time},
    cluster::Cluster,
    decide::{
        deliveries::{self, Attempt, AttemptId, Outcome},
        notices::{Audience, Recipient},
    },
    model::{Key, Meta, Workload},
};

const MAX_OWNER_BYTES: usize = 512;
const MAX_NAME_BYTES: usize = 63;

pub struct Courier {
    receivers: Receivers,
    cluster: Cluster,
    deliveries: IntCounterVec,
    /// None while an attempt is under way.
    attempts: Mutex<HashMap<Key, HashMap<AttemptId, Option<Outcome>>>>,
}

fn one_line(text: &str, max_bytes: usize) -> String {
    let line = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let line = line.collect::<Vec<_>>().join(" ");
    line[..line.floor_char_boundary(max_bytes)].into()
}

impl Receivers {
    pub fn audience(
        &self,
        breaker: &CrashLoopBreaker,
        workload: Option<&Workload>,
        namespace: &Meta,
    ) -> Audience {
        let sources = workload.map(|workload| &workload.metadata).into_iter().chain([namespace]);
        let owner = sources.clone().find_map(|source| source.annotations.owner.as_deref());
        let mut names: Vec<String> = match sources
            .clone()
            .find_map(|source| source.annotations.receivers.as_deref())
        {
            Some(list) => list.split([',', ' ', '\n']).map(|name| one_line(name, MAX_NAME_BYTES)).collect(),
            None => breaker.spec.rules.notify.receivers.clone(),
        };
        names.retain(|name| !name.is_empty());
        names.sort();
        names.dedup();
        names.truncate(MAX_RECEIVERS);
        let has_unknown = names.iter().any(|name| self.get(name, breaker.namespace()).is_err());
        if has_unknown && !names.iter().any(|name| name == DEFAULT_RECEIVER) {
            names.push(DEFAULT_RECEIVER.into());
        }
        let recipients_of = |name: &str| {
            let recipient =
                |channel, wants_recovery| Recipient { receiver: name.into(), channel, wants_recovery };
            match self.get(name, breaker.namespace()) {
                Ok(receiver) => receiver
                    .channels
                    .keys()
                    .map(|channel| recipient(Ok(*channel), receiver.send_recovery))
                    .collect(),
                // Every breaker names it unless told otherwise. Without it the Event is the message.
                Err(_) if name == DEFAULT_RECEIVER && !self.by_name.contains_key(name) => Vec::new(),
                Err(refusal) => vec![recipient(Err(refusal), false)],
            }
        };
        let admins = recipients_of(DEFAULT_RECEIVER).into_iter().filter(|admin| admin.channel.is_ok());
        Audience {
            owner: owner.map(|owner| one_line(owner, MAX_OWNER_BYTES)),
            recipients: names.iter().flat_map(|name| recipients_of(name)).collect(),
            admins: admins.collect(),
        }
    }
}

impl Courier {
    pub fn new(receivers: Receivers, cluster: Cluster, deliveries: IntCounterVec) -> Self {
        for name in receivers.by_name.keys() {
            for result in ["delivered", "retry", "failed"] {
                deliveries.with_label_values(&[name, result]).reset();
            }
        }
        Self { receivers, cluster, deliveries, attempts: Mutex::default() }
    }

    pub fn receivers(&self) -> &Receivers {
        &self.receivers
    }

    pub fn attempts(&self, key: &Key) -> Vec<Attempt> {
        let attempts = self.attempts.lock();
        let ended = attempts.get(key).into_iter().flatten();
        ended.filter_map(|(id, outcome)| Some((id.clone(), outcome.clone()?))).collect()
    }

    pub fn forget(&self, key: &Key) {
        self.attempts.lock().remove(key);
    }

    /// Starts the attempts that the breaker's saved status calls for, and calls `ended` after each.
    pub fn dispatch(
        self: &Arc<Self>,
        key: &Key,
        breaker: &CrashLoopBreaker,
        status: &BreakerStatus,
        ended: impl Fn() + Clone + Send + 'static,
    ) {
        if status.notifications.is_empty() {
            return;
        }
        let mut attempts = self.attempts.lock();
        let attempts = attempts.entry(key.clone()).or_default();
        for notification in &status.notifications {
            let awaited: Vec<_> = notification
                .deliveries
                .iter()
                .filter_map(|delivery| AttemptId::next(notification, delivery))
                .collect();
            attempts.retain(|id, _| id.message != notification.id || awaited.contains(id));
        }
        for (notification, id) in deliveries::due(status, Time::now()) {
            if attempts.contains_key(&id) {
                continue;
            }
            attempts.insert(id.clone(), None);
            let message = Message::new(&self.receivers.cluster_name, breaker, notification);
            let (courier, key, ended) = (self.clone(), key.clone(), ended.clone());
            tokio::spawn(async move {
                let outcome = courier.attempt(&id, message).await;
                if let Some(attempts) = courier.attempts.lock().get_mut(&key) {
                    match outcome {
                        Some(outcome) => attempts.insert(id, Some(outcome)),
                        None => attempts.remove(&id),
                    };
                }
                ended();
            });
        }
    }

    /// None if leadership was lost before its turn came.
    async fn attempt(&self, id: &AttemptId, mut message: Message) -> Option<Outcome> {
        let receiver = match self.receivers.get(&id.receiver, &message.workload.namespace) {
            Ok(receiver) => receiver,
            Err(refusal) => return Some(Outcome::Refused(refusal)),
        };
        let Some((sender, turns)) = receiver.channels.get(&id.channel) else {
            return Some(Outcome::Refused("the receiver no longer has this channel".into()));
        };
        if let Some(crash) = message.crash.as_mut().filter(|_| !receiver.include_logs) {
            crash.log_tail = None;
        }
        let _turn = turns.acquire().await.ok().filter(|_| self.cluster.may_write())?;
        let outcome = sender.send(&message).await;
        let (result, error) = match &outcome {
            Outcome::Delivered(_) => ("delivered", None),
            Outcome::Retry { error, .. } => ("retry", Some(error)),
            Outcome::Refused(error) => ("failed", Some(error)),
        };
        tracing::info!(id = id.message, receiver = id.receiver, channel = ?id.channel, result, error, "sent a message");
        self.deliveries.with_label_values(&[&id.receiver, result]).inc();
        Some(outcome)
    }
}
