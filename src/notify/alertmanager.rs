//! Prometheus' Alertmanager, through its API v2.

use std::{collections::BTreeMap, path::Path, time::Duration};

use anyhow::Context;
use http::{HeaderMap, HeaderValue, StatusCode, header};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{http::Endpoint, message::Message, secret::Secret};
use crate::{api::Time, decide::deliveries::Reply};

/// Alertmanager forgets its alerts when it restarts, so it expects them again and again.
pub const REPEAT_EVERY: Duration = Duration::from_mins(1);
/// An alert outlasts this much of the operator's absence.
const STANDS_FOR: Duration = Duration::from_hours(1);

/// A test's alert ends by itself. Alertmanager notifies nobody of one that is resolved within `group_wait`.
pub const TEST_STANDS_FOR: Duration = Duration::from_mins(10);
/// A replica that was away, or whose clock is far behind, gets a resolution again for this long.
pub const REPEAT_RESOLUTION_FOR: Duration = Duration::from_mins(5);
/// Alertmanager takes an end that lies in its own future for an alert that still fires.
const MOST_SKEW_SECONDS: i64 = 60;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    url: Option<Secret>,
    /// For replicas, which each need every alert.
    #[serde(default)]
    urls: Vec<Secret>,
    bearer_token: Option<Secret>,
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

pub struct Alertmanager {
    endpoints: Vec<Endpoint>,
    bearer_token: Option<Secret>,
    labels: BTreeMap<String, String>,
}

impl Alertmanager {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        let endpoint = |url| Ok(Endpoint::new(url, secrets)?.below("api/v2/alerts"));
        let endpoints =
            config.url.into_iter().chain(config.urls).map(endpoint).collect::<anyhow::Result<Vec<_>>>()?;
        anyhow::ensure!(!endpoints.is_empty(), "needs a url, or urls");
        let is_name = |name: &String| {
            name.starts_with(|c: char| !c.is_ascii_digit())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
        };
        let are_names = config.labels.keys().all(is_name);
        are_names.then_some(()).context("a name may hold only letters, digits and _").context("labels")?;
        let alertmanager = Self { endpoints, bearer_token: config.bearer_token, labels: config.labels };
        alertmanager.headers(secrets).map(|_| alertmanager)
    }

    fn headers(&self, secrets: &Path) -> anyhow::Result<HeaderMap> {
        let Some(token) = &self.bearer_token else { return Ok(HeaderMap::new()) };
        let as_header =
            |token| HeaderValue::try_from(format!("Bearer {token}")).ok().context("must be one line of text");
        let mut value = token.read(secrets).and_then(as_header).context("bearerToken")?;
        value.set_sensitive(true);
        Ok(HeaderMap::from_iter([(header::AUTHORIZATION, value)]))
    }

    pub async fn send(&self, messages: &[&Message], secrets: &Path) -> anyhow::Result<Reply> {
        let alerts: Vec<Value> = messages.iter().map(|message| self.alert(message, Time::now())).collect();
        let is_final = |status| matches!(status, StatusCode::BAD_REQUEST | StatusCode::UNPROCESSABLE_ENTITY);
        let headers = self.headers(secrets)?;
        let posts = self
            .endpoints
            .iter()
            .map(|endpoint| endpoint.post(secrets, json!(alerts).to_string(), headers.clone(), is_final));
        let mut outcomes = futures::future::try_join_all(posts).await?;
        // One replica is enough to page, and the repeats reach the others later.
        let delivered = outcomes.iter().filter(|outcome| matches!(outcome, Reply::Delivered(_))).count();
        let missed = outcomes.len() - delivered;
        let remark =
            (missed > 0).then(|| format!("{missed} of its {} addresses did not take it", outcomes.len()));
        Ok(outcomes.pop().filter(|_| delivered == 0).unwrap_or(Reply::Delivered(remark)))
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
            // Otherwise a second test would be taken for a repeat of the first.
            ("test", if message.is_test { &message.id } else { "" }),
        ];
        labels.extend(
            own.into_iter()
                .filter(|(_, value)| !value.is_empty())
                .map(|(name, value)| (name.into(), value.into())),
        );
        let stands_for = if message.is_test { TEST_STANDS_FOR } else { STANDS_FOR };
        let ends_at =
            if message.topic().is_trouble() { now + stands_for } else { Time(now.0 - MOST_SKEW_SECONDS) };
        json!({
            "labels": labels,
            "annotations": {
                "summary": message.summary,
                "description": message.text(),
                "reason": message.reason,
                "owner": message.owner.as_deref().unwrap_or_default(),
            },
            "startsAt": message.failing_since.min(Time(now.min(ends_at).0 - 1)),
            "endsAt": ends_at,
        })
    }
}
