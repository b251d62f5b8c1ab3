//! Posting JSON to a URL that is itself a secret.

use std::{path::Path, time::Duration};

use anyhow::{Context, ensure};
use http::{HeaderMap, StatusCode, header};

use super::secret::Secret;
use crate::{
    api::{MANAGER, Time},
    decide::deliveries::Outcome,
};

pub const DEADLINE: Duration = Duration::from_secs(15);

pub struct Endpoint {
    client: reqwest::Client,
    url: reqwest::Url,
}

impl Endpoint {
    pub fn new(url: &Secret, secrets: &Path) -> anyhow::Result<Self> {
        let url: reqwest::Url = url.read(secrets)?.parse().context("is not a URL")?;
        ensure!(matches!(url.scheme(), "http" | "https"), "must start with https:// or http://");
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        Ok(Self { client: client.timeout(DEADLINE).user_agent(MANAGER).build()?, url })
    }

    pub async fn post(
        &self,
        body: String,
        headers: HeaderMap,
        is_final: impl Fn(StatusCode) -> bool,
    ) -> Outcome {
        let request = self.client.post(self.url.clone()).header(header::CONTENT_TYPE, "application/json");
        let response = match request.headers(headers).body(body).send().await {
            Ok(response) => response,
            Err(error) => {
                let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
                // A certificate error names the host.
                return Outcome::Retry {
                    error: cause.replace(self.url.host_str().unwrap_or("\0"), "the host"),
                    after: None,
                };
            }
        };
        // The body is not read: it could echo the URL.
        let error = format!("HTTP {}", response.status());
        match response.status() {
            status if status.is_success() => Outcome::Delivered(None),
            status if is_final(status) => Outcome::Refused(error),
            _ => Outcome::Retry { error, after: retry_after(response.headers(), Time::now()) },
        }
    }
}

pub(super) fn retry_after(headers: &HeaderMap, now: Time) -> Option<Duration> {
    let value = headers.get(header::RETRY_AFTER)?.to_str().ok()?;
    value.parse().map(Duration::from_secs).ok().or_else(|| {
        let date = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok()?;
        Some(Time(date.as_second()).since(now))
    })
}
