//! A JSON webhook, following the Standard Webhooks specification.

use std::path::Path;

use anyhow::{Context, anyhow};
use http::{HeaderMap, StatusCode};
use serde::Deserialize;
use serde_json::json;
use standardwebhooks::{HEADER_WEBHOOK_ID, HEADER_WEBHOOK_SIGNATURE, HEADER_WEBHOOK_TIMESTAMP};

use super::{http::Endpoint, message::Message, secret::Secret};
use crate::{api::Time, decide::deliveries::Outcome};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    url: Secret,
    secret: Option<Secret>,
}

pub struct Webhook {
    endpoint: Endpoint,
    signer: Option<standardwebhooks::Webhook>,
}

pub fn payload(message: &Message) -> serde_json::Value {
    let kind = format!("breaker.{}", message.topic().word());
    json!({"type": kind, "timestamp": message.time, "data": message})
}

impl Webhook {
    pub fn new(config: &Config, secrets: &Path) -> anyhow::Result<Self> {
        let signer = config.secret.as_ref().map(|secret| {
            standardwebhooks::Webhook::new(&secret.read(secrets)?)
                .map_err(|_| anyhow!("must be whsec_ followed by base64"))
        });
        Ok(Self {
            endpoint: Endpoint::new(&config.url, secrets).context("url")?,
            signer: signer.transpose().context("secret")?,
        })
    }

    pub async fn send(&self, message: &Message) -> Outcome {
        let body = payload(message).to_string();
        match self.headers(&message.id, &body) {
            Ok(headers) => self.endpoint.post(body, headers, |status| status == StatusCode::GONE).await,
            Err(error) => Outcome::Refused(format!("cannot sign the message: {error}")),
        }
    }

    fn headers(&self, id: &str, body: &str) -> anyhow::Result<HeaderMap> {
        let Time(now) = Time::now();
        let mut headers = HeaderMap::new();
        headers.insert(HEADER_WEBHOOK_ID, id.parse()?);
        headers.insert(HEADER_WEBHOOK_TIMESTAMP, now.into());
        if let Some(signer) = &self.signer {
            headers.insert(HEADER_WEBHOOK_SIGNATURE, signer.sign(id, now, body.as_bytes())?.parse()?);
        }
        Ok(headers)
    }
}
