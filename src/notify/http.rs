//! Posting JSON to a URL that is itself a secret.

use std::{path::Path, time::Duration};

use anyhow::{Context, ensure};
use http::{HeaderMap, StatusCode, header};

use super::{pace::Pace, secret::Secret};
use crate::{
    api::{MANAGER, Time},
    decide::deliveries::Reply,
};

pub const DEADLINE: Duration = Duration::from_secs(15);

pub struct Endpoint {
    client: reqwest::Client,
    url: Secret,
    path: Option<&'static str>,
}

fn read_url(url: &Secret, secrets: &Path) -> anyhow::Result<reqwest::Url> {
    let url: reqwest::Url = url.read(secrets)?.parse().context("is not a URL")?;
    ensure!(matches!(url.scheme(), "http" | "https"), "must start with https:// or http://");
    Ok(url)
}

/// The receiver rejects the request itself, so a retry cannot help.
pub fn is_rejection(status: StatusCode) -> bool {
    status.is_client_error() && !matches!(status, StatusCode::TOO_MANY_REQUESTS | StatusCode::REQUEST_TIMEOUT)
}

impl Endpoint {
    pub fn new(url: Secret, secrets: &Path) -> anyhow::Result<Self> {
        read_url(&url, secrets).context("url")?;
        let client = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none());
        Ok(Self { client: client.timeout(DEADLINE).user_agent(MANAGER).build()?, url, path: None })
    }

    /// The URL is the server's own, with or without this path after it.
    pub fn below(self, path: &'static str) -> Self {
        Self { path: Some(path), ..self }
    }

    /// If the URL cannot be read, the post that follows says so.
    pub async fn await_turn(&self, pace: Pace, secrets: &Path) {
        if let Ok(url) = read_url(&self.url, secrets) {
            pace.await_turn(url.into()).await;
        }
    }

    pub async fn post_json(&self, secrets: &Path, payload: &serde_json::Value) -> anyhow::Result<Reply> {
        self.post(secrets, payload.to_string(), HeaderMap::new(), is_rejection).await
    }

    /// Fails only if the URL cannot be read.
    pub async fn post(
        &self,
        secrets: &Path,
        body: String,
        headers: HeaderMap,
        is_final: fn(StatusCode) -> bool,
    ) -> anyhow::Result<Reply> {
        let mut url = read_url(&self.url, secrets).context("url")?;
        if let Some(path) = self.path.filter(|path| !url.path().ends_with(path)) {
            url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        }
        Ok(self.post_to(url, body, headers, is_final).await)
    }

    async fn post_to(
        &self,
        url: reqwest::Url,
        body: String,
        headers: HeaderMap,
        is_final: fn(StatusCode) -> bool,
    ) -> Reply {
        let request = self.client.post(url.clone()).header(header::CONTENT_TYPE, "application/json");
        let response = match request.headers(headers).body(body).send().await {
            Ok(response) => response,
            Err(error) => {
                let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
                // A certificate error names the host.
                return Reply::Retry {
                    error: cause.replace(url.host_str().unwrap_or("\0"), "the host"),
                    after: None,
                };
            }
        };
        // The body is not read: it could echo the URL.
        let error = format!("HTTP {}", response.status());
        match response.status() {
            status if status.is_success() => Reply::Delivered(None),
            status if is_final(status) => Reply::Refused(error),
            _ => Reply::Retry { error, after: retry_after(response.headers(), Time::now()) },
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
