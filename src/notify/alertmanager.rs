//! Prometheus' Alertmanager, through its API v2.

use std::{collections::BTreeMap, path::Path, time::Duration};

use anyhow::Context;
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{http::Endpoint, message::Message, secret::Secret};
use crate::{api::Time, decide::deliveries::Outcome};

/// Alertmanager forgets its alerts when it restarts, so it expects them again and again.
pub const REPEAT_EVERY: Duration = Duration::from_mins(1);
/// An alert outlasts this much of the operator's absence.
const STANDS_FOR: Duration = Duration::from_hours(1);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    url: Secret,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

pub struct Alertmanager {
    endpoint: Endpoint,
    labels: BTreeMap<String, String>,
}

impl Alertmanager {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        let endpoint = Endpoint::new(config.url, secrets)?.below("api/v2/alerts");
        let is_name = |name: &String| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let are_names = config.labels.keys().all(is_name);
        are_names.then_some(()).context("a name may hold only letters, digits and _").context("labels")?;
        Ok(Self { endpoint, labels: config.labels })
    }

    pub async fn send(&self, messages: &[&Message], secrets: &Path) -> anyhow::Result<Outcome> {
        let alerts: Vec<Value> = messages.iter().map(|message| self.alert(message, Time::now())).collect();
        let is_final = |status| matches!(status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY);
        self.endpoint.post(secrets, json!(alerts).to_string(), HeaderMap::new(), is_final).await
    }

    /// The labels are the alert's identity, so nothing that can change in an incident is among them.
    fn alert(&self, message: &Message, now: Time) -> Value {
        let workload = &message.workload;
        let name = if message.is_of_outage { "CrashLoopBreakerOutage" } else { "CrashLoopBreakerIncident" };
        let mut labels = BTreeMap::from([("severity".to_owned(), "warning".to_owned())]);
        labels.extend(self.labels.clone());
        let own = [
            ("alertname", name),
            ("cluster", &message.cluster),
            ("namespace", &workload.namespace),
            ("workload", &workload.name),
            ("kind", &workload.kind.to_string()),
        ];
        labels.extend(
            own.into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.into(), value.into())),
        );
        let ends_at = if message.topic().is_trouble() { now + STANDS_FOR } else { now };
        json!({
            "labels": labels,
            "annotations": {
                "summary": message.summary,
                "description": message.text(),
                "reason": message.reason,
                "owner": message.owner.as_deref().unwrap_or_default(),
            },
            // A resolution replaces the alert only if their times overlap.
            "startsAt": message.failing_since.min(Time(now.0 - 1)),
            "endsAt": ends_at,
        })
    }
}
