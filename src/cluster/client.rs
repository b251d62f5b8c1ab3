//! Requests to the API server. kube's `Api` has no deadlines, copies each page twice and logs a body
//! that it cannot parse, so only its transport is used.

use std::{sync::Arc, time::Duration};

use futures::AsyncBufRead;
use http::{Method, Request, header};
use http_body_util::BodyExt;
use parking_lot::Mutex;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use super::{Error, Optional, Result, kinds::Url};
use crate::{api::MANAGER, model::nullable};

pub const DEADLINE: Duration = Duration::from_secs(15);
/// A page is buffered whole, so this sets peak memory: about 2 MB of typical pods.
const PAGE_SIZE: usize = 250;

#[derive(Deserialize)]
#[serde(bound = "T: DeserializeOwned")]
struct Page<T> {
    metadata: PageMeta,
    #[serde(default = "Vec::new", deserialize_with = "nullable")]
    items: Vec<T>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PageMeta {
    resource_version: String,
    r#continue: String,
}

#[derive(Clone)]
pub struct Cluster {
    client: kube::Client,
    /// Writes are refused from this instant on.
    fence: Arc<Mutex<Option<Instant>>>,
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
        Ok(Self { client: config.try_into()?, fence: Arc::default() })
    }

    pub fn default_namespace(&self) -> &str {
        self.client.default_namespace()
    }

    pub fn unfenced(&self) -> Self {
        Self { client: self.client.clone(), fence: Arc::default() }
    }

    pub fn allow_writes_until(&self, deadline: Instant) {
        *self.fence.lock() = Some(deadline);
    }

    pub fn may_write(&self) -> bool {
        self.fence.lock().is_none_or(|deadline| Instant::now() < deadline)
    }

    pub async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        Ok(serde_json::from_slice(&self.send(read(url, "PartialObjectMetadata")?).await?)?)
    }

    pub async fn stream(&self, url: &Url) -> Result<impl AsyncBufRead + use<>> {
        let stream = self.client.request_stream(read(url, "PartialObjectMetadata")?);
        Ok(timeout(DEADLINE, stream).await.map_err(|_| Error::TimedOut)??)
    }

    pub async fn list<T: DeserializeOwned>(&self, url: &Url) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(url, |item| items.push(item)).await?;
        Ok(items)
    }

    /// Lists page by page, and returns the version to watch from.
    pub async fn for_each<T: DeserializeOwned>(&self, url: &Url, mut each: impl FnMut(T)) -> Result<String> {
        let mut token = String::new();
        loop {
            let page = self.page(url.clone().with("limit", PAGE_SIZE).with("continue", token)).await?;
            page.items.into_iter().for_each(&mut each);
            token = page.metadata.r#continue;
            if token.is_empty() {
                return Ok(page.metadata.resource_version);
            }
        }
    }

    /// The version to watch from, without listing.
    pub async fn latest_version(&self, url: &Url) -> Result<String> {
        let page = self.page::<serde::de::IgnoredAny>(url.clone().with("limit", 1)).await?;
        Ok(page.metadata.resource_version)
    }

    async fn page<T: DeserializeOwned>(&self, url: Url) -> Result<Page<T>> {
        Ok(serde_json::from_slice(&self.send(read(&url, "PartialObjectMetadataList")?).await?)?)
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
        let request =
            Request::builder().method(method).uri(url.to_string()).header(header::CONTENT_TYPE, media);
        let request = request.body(serde_json::to_vec(body)?).map_err(Error::unreachable)?;
        Ok(serde_json::from_slice(&self.send(request).await?)?)
    }

    async fn send(&self, request: Request<Vec<u8>>) -> Result<Vec<u8>> {
        let exchange = async {
            let (head, mut body) = self.client.send(request.map(Into::into)).await?.into_parts();
            let mut bytes = Vec::new();
            while let Some(frame) = body.frame().await {
                bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
            }
            if head.status.is_success() {
                return Ok(bytes);
            }
            let status = serde_json::from_slice::<kube::core::Status>(&bytes);
            let message = status.map_or_else(|_| head.status.to_string(), |status| status.message);
            Err(Error::Api { code: head.status.as_u16(), message })
        };
        timeout(DEADLINE, exchange).await.map_err(|_| Error::TimedOut)?
    }
}

fn read(url: &Url, metadata_kind: &str) -> Result<Request<Vec<u8>>> {
    let mut request = Request::get(url.to_string());
    if url.metadata_only {
        request =
            request.header(header::ACCEPT, format!("application/json;as={metadata_kind};g=meta.k8s.io;v=v1"));
    }
    request.body(Vec::new()).map_err(Error::unreachable)
}
