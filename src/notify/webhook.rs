//! A JSON webhook, following the Standard Webhooks specification.

use std::path::Path;

use anyhow::{Context, anyhow};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::json;
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP};

use super::{http::Endpoint, message::Message, secret::Secret};
use crate::{api::Time, decide::deliveries::Reply};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    url: Secret,
    secret: Option<Secret>,
}

pub struct Webhook {
    endpoint: Endpoint,
    secret: Option<Secret>,
}

pub fn payload(message: &Message) -> serde_json::Value {
    let kind = format!("breaker.{}", if message.is_test { "test" } else { message.topic().word() });
    json!({"type": kind, "timestamp": message.time, "data": message})
}

impl Webhook {
    pub fn new(config: Config, secrets: &Path) -> anyhow::Result<Self> {
        let webhook = Self { endpoint: Endpoint::new(config.url, secrets)?, secret: config.secret };
        webhook.signer(secrets).map(|_| webhook)
    }

    fn signer(&self, secrets: &Path) -> anyhow::Result<Option<standardwebhooks::Webhook>> {
        let signer = self.secret.as_ref().map(|secret| {
            standardwebhooks::Webhook::new(&secret.read(secrets)?)
                .map_err(|_| anyhow!("must be whsec_ followed by base64"))
        });
        signer.transpose().context("secret")
    }

    pub async fn send(&self, message: &Message, secrets: &Path) -> anyhow::Result<Reply> {
        let (id, body, Time(now)) = (&message.id, payload(message).to_string(), Time::now());
        let mut headers = HeaderMap::new();
        headers.insert(HEADER_WEBHOOK_ID, id.parse()?);
        headers.insert(HEADER_WEBHOOK_TIMESTAMP, now.into());
        if let Some(signer) = self.signer(secrets)? {
            headers.insert(HEADER_WEBHOOK_SIGNATURE, signer.sign(id, now, body.as_bytes())?.parse()?);
        }
        self.endpoint.post(secrets, body, headers, |status| status == StatusCode::GONE).await
    }
}
