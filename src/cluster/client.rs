//! Requests to the API server. kube's `Api` has no deadlines, copies each page twice and logs a body
//! that it cannot parse, so only its transport is used.

use std::{sync::Arc, time::Duration};

use http::{Method, Request, Response, StatusCode, header};
use http_body_util::BodyExt;
use kube::client::Body;
use parking_lot::Mutex;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::{
    sync::Semaphore,
    time::{Instant, timeout},
};

use super::{Error, Optional, Result, protobuf, throttle::Throttle, urls::Url};
use crate::api::MANAGER;

pub const DEADLINE: Duration = Duration::from_secs(15);
/// An object can take megabytes, so only this many large ones are read at a time.
const LARGE_READS: usize = 2;

#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    /// Writes are refused from this instant on.
    fence: Arc<Mutex<Option<Instant>>>,
    pub(super) throttle: Arc<Throttle>,
    pub(super) large_reads: Arc<Semaphore>,
    /// Lists come from the API server's cache, with the pods no older than this version.
    pub(super) cached_since: Option<u64>,
}

impl Cluster {
    pub fn new(mut config: kube::Config) -> Result<Self> {
        // A retried write acts on old facts. Callers start again from a fresh read instead.
        config.default_retry = false;
        config.headers.push((header::USER_AGENT, header::HeaderValue::from_static(MANAGER)));
        // As for kubectl, a proxy with no scheme speaks HTTP.
        if let Some(proxy) = config.proxy_url.as_mut().filter(|proxy| proxy.scheme().is_none()) {
            *proxy = format!("http://{proxy}").parse().map_err(Error::unreachable)?;
        }
        Ok(Self {
            client: config.try_into()?,
            fence: Arc::default(),
            throttle: Arc::default(),
            large_reads: Semaphore::new(LARGE_READS).into(),
            cached_since: None,
        })
    }

    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    /// For the Lease, which must not wait with the rest.
    pub fn unfenced(&self) -> Self {
        Self { fence: Arc::default(), throttle: Arc::default(), ..self.clone() }
    }

    /// Lists from the API server's cache. Do not use it for a decision that stops or starts a workload, or sends a
    /// message. A live list can cost the API server a read of the whole namespace from etcd.
    pub fn reading_cache(&self, pods_version: u64) -> Self {
        Self { cached_since: Some(pods_version), ..self.clone() }
    }

    /// For one watch. The API server refuses those of a kind whose cache is not ready, which says nothing of others.
    pub(super) fn with_own_throttle(&self) -> Self {
        Self { throttle: Arc::default(), ..self.clone() }
    }

    pub fn allow_writes_until(&self, deadline: Instant) {
        *self.fence.lock() = Some(deadline);
    }

    pub fn may_write(&self) -> bool {
        self.fence.lock().is_none_or(|deadline| Instant::now() < deadline)
    }

    pub async fn create<T: DeserializeOwned>(&self, url: &Url, object: &Value) -> Result<T> {
        self.write(Method::POST, url, "application/json", object).await
    }

    pub async fn replace<T: DeserializeOwned>(&self, url: &Url, object: &Value) -> Result<T> {
        self.write(Method::PUT, url, "application/json", object).await
    }

    pub async fn merge<T: DeserializeOwned>(&self, url: &Url, patch: &Value) -> Result<T> {
        self.write(Method::PATCH, url, "application/merge-patch+json", patch).await
    }

    pub async fn strategic_merge<T: DeserializeOwned>(&self, url: &Url, patch: &Value) -> Result<T> {
        self.write(Method::PATCH, url, "application/strategic-merge-patch+json", patch).await
    }

    pub async fn json_patch<T: DeserializeOwned>(&self, url: &Url, operations: &Value) -> Result<T> {
        match self.write(Method::PATCH, url, "application/json-patch+json", operations).await {
            // This is how the API server reports a failed `test` operation.
            Err(Error::Api { code: 422, message }) if message.contains("rejected our request") => {
                Err(Error::Api {
                    code: 409,
                    message: format!("{} changed since it was read", url.kind.plural),
                })
            }
            other => other,
        }
    }

    /// Deletes the object if it is still at `version`.
    pub async fn delete(&self, url: &Url, version: &str) -> Result<()> {
        self.delete_if(url, &serde_json::json!({"resourceVersion": version})).await
    }

    pub async fn delete_if(&self, url: &Url, preconditions: &Value) -> Result<()> {
        let options = serde_json::json!({"preconditions": preconditions});
        let deleted = self.write::<serde::de::IgnoredAny>(Method::DELETE, url, "application/json", &options);
        deleted.await.optional().map(drop)
    }

    async fn write<T: DeserializeOwned>(
        &self,
        method: Method,
        url: &Url,
        media: &str,
        body: &Value,
    ) -> Result<T> {
        if !self.may_write() {
            return Err(Error::NotLeader);
        }
        let request = Request::builder().method(method).uri(url.to_string());
        let request = request
            .header(header::CONTENT_TYPE, media)
            .header(header::ACCEPT, url.accepted("PartialObjectMetadata"));
        let request = request.body(serde_json::to_vec(body)?.into()).map_err(Error::unreachable)?;
        let exchange = async { self.parse(self.send(request).await?.into_body()).await };
        timeout(DEADLINE, exchange).await.map_err(|_| Error::TimedOut)?
    }

    /// Returns when the head of a success has come.
    pub(super) async fn send(&self, request: Request<Body>) -> Result<Response<Body>> {
        let response = self.client.send(request).await?;
        let code = response.status();
        if code == StatusCode::TOO_MANY_REQUESTS {
            let seconds = response
                .headers()
                .get(header::RETRY_AFTER)
                .and_then(|value| value.to_str().ok()?.parse().ok());
            self.throttle.note_refusal(seconds.map(Duration::from_secs));
        } else {
            self.throttle.note_answer();
        }
        if code.is_success() {
            return Ok(response);
        }
        let bytes = response.into_body().collect().await?.to_bytes();
        let of_json = || Some(serde_json::from_slice::<kube::core::Status>(&bytes).ok()?.message);
        let message = protobuf::error_message(&bytes).or_else(of_json).unwrap_or_else(|| code.to_string());
        Err(Error::Api { code: code.as_u16(), message })
    }
}
