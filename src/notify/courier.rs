//! Sends messages in the background. The breaker's status says what is owed; this only holds the
//! outcome of each attempt until the status has taken it in.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use prometheus::IntCounterVec;

use super::{
    Receivers,
    alertmanager::{REPEAT_EVERY, REPEAT_RESOLUTION_FOR},
    batching::{self, BatchCandidate},
    config::{Sender, TURNS},
    message::Message,
};
use crate::{
    api::{BreakerStatus, Channel, CrashLoopBreaker, Notification, Time},
    cluster::Cluster,
    decide::deliveries::{self, Attempt, AttemptId, Reply},
    model::Key,
};

pub struct Courier {
    receivers: Receivers,
    cluster: Cluster,
    deliveries: IntCounterVec,
    /// None while an attempt is under way.
    attempts: Mutex<HashMap<Key, HashMap<AttemptId, Option<Reply>>>>,
    open_alerts: Mutex<HashMap<Key, Vec<OpenAlert>>>,
    /// Each with the time until which it is repeated. They outlast their breakers.
    resolutions: Mutex<Vec<(Time, OpenAlert)>>,
}

/// An alert that an Alertmanager is reminded of.
struct OpenAlert {
    receiver: String,
    message: Arc<Message>,
}

impl Courier {
    pub fn new(receivers: Receivers, cluster: Cluster, deliveries: IntCounterVec) -> Self {
        for name in receivers.by_name.keys() {
            for result in ["delivered", "retry", "failed"] {
                deliveries.with_label_values(&[name, result]).reset();
            }
        }
        Self {
            receivers,
            cluster,
            deliveries,
            attempts: Mutex::default(),
            open_alerts: Mutex::default(),
            resolutions: Mutex::default(),
        }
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
        self.open_alerts.lock().remove(key);
    }

    fn message(&self, breaker: &CrashLoopBreaker, notification: &Notification, receiver: &str) -> Message {
        let mut message = Message::new(&self.receivers.cluster_name, breaker, notification);
        let includes_logs =
            self.receivers.by_name.get(receiver).is_some_and(|receiver| receiver.include_logs);
        if let Some(diagnosis) = message.diagnosis.as_mut().filter(|_| !includes_logs) {
            diagnosis.line = None;
        }
        if let Some(crash) = message.crash.as_mut().filter(|_| !includes_logs) {
            crash.log_tail = None;
        }
        message
    }

    fn note_open_alerts(&self, key: &Key, breaker: &CrashLoopBreaker, status: &BreakerStatus) {
        let open = deliveries::open_alerts(status, Channel::Alertmanager).into_iter().map(
            |(notification, receiver)| {
                // The status drops a message's crash once that is delivered.
                let crash = status.last_crash.clone().filter(|_| notification.cannot_start.is_none());
                let notification = Notification { crash, ..notification.clone() };
                OpenAlert {
                    receiver: receiver.into(),
                    message: self.message(breaker, &notification, receiver).into(),
                }
            },
        );
        let open: Vec<OpenAlert> = open.collect();
        if open.is_empty() {
            self.open_alerts.lock().remove(key);
        } else {
            self.open_alerts.lock().insert(key.clone(), open);
        }
    }

    /// Runs until it is dropped.
    pub async fn repeat_open_alerts(&self) {
        self.open_alerts.lock().clear();
        self.resolutions.lock().clear();
        loop {
            tokio::time::sleep(REPEAT_EVERY).await;
            self.resolutions.lock().retain(|(until, _)| *until > Time::now());
            for (name, receiver) in &self.receivers.by_name {
                let Some((Sender::Alertmanager(alertmanager), turns)) =
                    receiver.channels.get(&Channel::Alertmanager)
                else {
                    continue;
                };
                // This takes all of the channel's permits, so that a resolution cannot be sent meanwhile and then be
                // undone by it.
                let _turns = turns.acquire_many(TURNS).await;
                let own = |alert: &OpenAlert| (alert.receiver == *name).then(|| alert.message.clone());
                let resolved: Vec<Arc<Message>> =
                    self.resolutions.lock().iter().filter_map(|(_, alert)| own(alert)).collect();
                let mut open: Vec<Arc<Message>> =
                    self.open_alerts.lock().values().flatten().filter_map(own).collect();
                open.retain(|alert| resolved.iter().all(|other| other.alert_key() != alert.alert_key()));
                open.extend(resolved);
                let open: Vec<&Message> = open.iter().map(Arc::as_ref).collect();
                if !open.is_empty()
                    && !matches!(
                        alertmanager.send(&open, &self.receivers.secrets).await,
                        Ok(Reply::Delivered(_))
                    )
                {
                    tracing::warn!(receiver = name, "cannot remind Alertmanager of the open alerts");
                }
            }
        }
    }

    /// Starts the attempts that the breaker's saved status calls for, and calls `ended` after each.
    pub fn dispatch(
        self: &Arc<Self>,
        key: &Key,
        breaker: &CrashLoopBreaker,
        status: &BreakerStatus,
        candidates: &[(Key, BatchCandidate)],
        ended: impl Fn(&Key) + Clone + Send + 'static,
    ) {
        if !status.reason.is_obstacle() || !status.notifications.is_empty() {
            self.note_open_alerts(key, breaker, status);
        }
        if status.notifications.is_empty() {
            return;
        }
        let mut all = self.attempts.lock();
        let attempts = all.entry(key.clone()).or_default();
        for notification in &status.notifications {
            let awaited: Vec<_> = notification
                .deliveries
                .iter()
                .filter_map(|delivery| AttemptId::next(notification, delivery))
                .collect();
            attempts.retain(|id, _| id.message != notification.id || awaited.contains(id));
        }
        for (notification, id) in deliveries::due(status, Time::now()) {
            let is_made =
                |key: &Key, id: &AttemptId| all.get(key).is_some_and(|attempts| attempts.contains_key(id));
            let Some(mut shared) =
                batching::sharing(notification, &id, candidates, Time::now()).filter(|_| !is_made(key, &id))
            else {
                continue;
            };
            shared.retain(|(key, id)| !is_made(key, id));
            let message = self
                .message(breaker, notification, &id.receiver)
                .also_about(shared.iter().map(|(key, _)| key));
            shared.push((key.clone(), id.clone()));
            for (key, id) in &shared {
                all.entry(key.clone()).or_default().insert(id.clone(), None);
            }
            let own = notification
                .deliveries
                .iter()
                .filter(|delivery| delivery.receiver == id.receiver && delivery.channel == Some(id.channel));
            let reached: Vec<String> = own.flat_map(|delivery| delivery.reached.clone()).collect();
            let (courier, ended) = (self.clone(), ended.clone());
            tokio::spawn(async move {
                let outcome = courier.attempt(&id, &Arc::new(message), &reached).await;
                for (key, id) in shared {
                    if let Some(attempts) = courier.attempts.lock().get_mut(&key) {
                        match outcome.clone() {
                            Some(outcome) => attempts.insert(id, Some(outcome)),
                            None => attempts.remove(&id),
                        };
                    }
                    ended(&key);
                }
            });
        }
    }

    /// A new alert for the workload ends the repeats of its last resolution.
    fn note_resolution(&self, receiver: &str, message: &Arc<Message>) {
        let (mut resolutions, key) = (self.resolutions.lock(), message.alert_key());
        resolutions.retain(|(_, alert)| alert.receiver != receiver || alert.message.alert_key() != key);
        if !message.topic().is_trouble() {
            resolutions.push((
                Time::now() + REPEAT_RESOLUTION_FOR,
                OpenAlert { receiver: receiver.into(), message: message.clone() },
            ));
        }
    }

    /// None if leadership was lost before its turn came.
    async fn attempt(&self, id: &AttemptId, message: &Arc<Message>, reached: &[String]) -> Option<Reply> {
        let receiver = match self.receivers.get(&id.receiver, &message.workload.namespace) {
            Ok(receiver) => receiver,
            Err(refusal) => return Some(Reply::Refused(refusal)),
        };
        let Some((sender, turns)) = receiver.channels.get(&id.channel) else {
            return Some(Reply::Refused("the receiver no longer has this channel".into()));
        };
        sender.await_turn(&self.receivers.secrets).await;
        let _turn = turns.acquire().await.ok().filter(|_| self.cluster.may_write())?;
        if id.channel == Channel::Alertmanager {
            self.note_resolution(&id.receiver, message);
        }
        let outcome = sender.send(message, reached, &self.receivers.secrets).await;
        let (result, error) = match &outcome {
            Reply::Delivered(_) => ("delivered", None),
            Reply::Retry { error, .. } | Reply::Partly { error, .. } => ("retry", Some(error)),
            Reply::Refused(error) => ("failed", Some(error)),
        };
        tracing::info!(id = id.message, receiver = id.receiver, channel = ?id.channel, result, error, "sent a message");
        self.deliveries.with_label_values(&[&id.receiver, result]).inc();
        Some(outcome)
    }
}
