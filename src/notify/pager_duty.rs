//! PagerDuty's Events API v2.

use std::path::Path;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{http::Endpoint, message::Message, secret::Secret};
use crate::{api::Topic, decide::deliveries::Reply};

const URL: &str = "https://events.pagerduty.com/v2/enqueue";
const MAX_SUMMARY_BYTES: usize = 1024;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    routing_key: Secret,
    url: Option<Secret>,
    #[serde(default)]
    severity: Severity,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Info,
    Warning,
    #[default]
    Error,
    Critical,
}

pub struct PagerDuty {
    endpoint: Endpoint,
    routing_key: Secret,
    severity: Severity,
}

impl PagerDuty {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        config.routing_key.read(secrets).context("routingKey")?;
        let endpoint = Endpoint::new(config.url.unwrap_or(Secret::Inline(URL.into())), secrets)?;
        Ok(Self { endpoint, routing_key: config.routing_key, severity: config.severity })
    }

    pub async fn send(&self, message: &Message, secrets: &Path) -> anyhow::Result<Reply> {
        let routing_key = self.routing_key.read(secrets).context("routingKey")?;
        let event = event(message, &routing_key, self.severity);
        let post = async |event: Value| self.endpoint.post_json(secrets, &event).await;
        // The new alert opens first, so that the workload is never without one.
        match post(event).await? {
            Reply::Delivered(_) if message.alert > 0 => {
                post(resolution(message, message.alert - 1, &routing_key)).await
            }
            outcome => Ok(outcome),
        }
    }
}

fn dedup_key(message: &Message, alert: i32) -> String {
    if alert == 0 { message.alert_key() } else { format!("{}-{alert}", message.alert_key()) }
}

fn resolution(message: &Message, alert: i32, routing_key: &str) -> Value {
    json!({"routing_key": routing_key, "dedup_key": dedup_key(message, alert), "event_action": "resolve"})
}

/// `of_trip`: the severity of a trip. A loop that is left running is at most a warning.
pub fn event(message: &Message, routing_key: &str, of_trip: Severity) -> Value {
    let severity = match message.topic() {
        Topic::Recovered | Topic::Released => return resolution(message, message.alert, routing_key),
        Topic::Held => of_trip.min(Severity::Warning),
        Topic::Tripped => of_trip,
    };
    let workload = &message.workload;
    json!({
        "routing_key": routing_key,
        "dedup_key": dedup_key(message, message.alert),
        "event_action": "trigger",
        "client": "CrashLoopBreaker",
        "payload": {
            "summary": message.summary[..message.summary.floor_char_boundary(MAX_SUMMARY_BYTES)],
            "source": if message.cluster.is_empty() { "kubernetes" } else { &message.cluster },
            "severity": severity,
            "timestamp": message.time,
            "group": workload.namespace,
            "component": workload.name,
            "class": message.reason,
            "custom_details": message,
        },
    })
}
