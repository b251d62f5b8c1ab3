//! Reading objects and lists, in bounded memory and with patience for a server that is throttling.

use std::time::Duration;

use futures::{AsyncBufRead, TryStreamExt};
use http::{Request, Response, header};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::de::DeserializeOwned;
use tokio::{
    sync::SemaphorePermit,
    time::{Instant, timeout},
};

use super::{
    Cluster, Error, Result,
    client::DEADLINE,
    page::{JsonSplitter, PageMeta, ProtobufSplitter, Splitter},
    protobuf,
    urls::Url,
};
use crate::model::Pod;

const PAGE_SIZE: usize = 500;
const LARGE_BYTES: usize = 128 * 1024;
/// A list's place is kept for five minutes.
const THROTTLE_PATIENCE: Duration = Duration::from_mins(4);

/// Reads one item of a list in protobuf.
pub type Decode<T> = fn(&[u8]) -> Result<T>;

#[derive(Clone, Copy)]
pub enum Freshness {
    Live,
    /// From the API server's memory, which can lag and is not paged, but spares it reading etcd.
    Cached,
}

impl Cluster {
    pub async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        let body = self.open(url, &url.accepted("PartialObjectMetadata")).await?.into_body();
        timeout(DEADLINE, self.parse(body)).await.map_err(|_| Error::TimedOut)?
    }

    /// Its callers have their own patience, so a throttled one is not repeated here.
    pub async fn stream(&self, url: &Url) -> Result<impl AsyncBufRead + use<>> {
        let body = self.open_once(url, &url.accepted("PartialObjectMetadata")).await?.into_body();
        Ok(body.into_data_stream().map_err(std::io::Error::other).into_async_read())
    }

    pub async fn list<T: DeserializeOwned>(&self, url: &Url) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each(url, |item| items.push(item)).await?;
        Ok(items)
    }

    /// Lists page by page, and returns the version to watch from.
    pub async fn for_each<T: DeserializeOwned>(&self, url: &Url, each: impl FnMut(T)) -> Result<String> {
        self.for_each_as(url, Freshness::Live, None, each).await
    }

    pub async fn for_each_pod(&self, url: &Url, each: impl FnMut(Pod)) -> Result<String> {
        self.for_each_as(url, Freshness::Live, Some(protobuf::pod), each).await
    }

    /// With `decode` it asks for protobuf.
    pub(super) async fn for_each_as<T: DeserializeOwned>(
        &self,
        url: &Url,
        freshness: Freshness,
        decode: Option<Decode<T>>,
        mut each: impl FnMut(T),
    ) -> Result<String> {
        let mut read = |item: &[u8]| {
            each(decode.map_or_else(|| Ok(serde_json::from_slice(item)?), |decode| decode(item))?);
            Ok(())
        };
        let paged = url.clone().with("limit", PAGE_SIZE);
        let mut next = match freshness {
            Freshness::Live => paged.clone(),
            Freshness::Cached => paged.clone().with("resourceVersion", 0),
        };
        loop {
            let page = self.page(&next, decode.is_some(), &mut read).await?;
            if page.r#continue.is_empty() {
                return Ok(page.resource_version);
            }
            next = paged.clone().with("continue", page.r#continue);
        }
    }

    /// The version to watch from, without listing.
    pub async fn latest_version(&self, url: &Url) -> Result<String> {
        Ok(self.page(&url.clone().with("limit", 1), false, &mut |_| Ok(())).await?.resource_version)
    }

    async fn page(&self, url: &Url, is_protobuf: bool, each: super::page::EachItem<'_>) -> Result<PageMeta> {
        let (accepted, mut splitter): (String, Box<dyn Splitter>) = if is_protobuf {
            (protobuf::MEDIA_TYPE.into(), Box::new(ProtobufSplitter::default()))
        } else {
            (url.accepted("PartialObjectMetadataList"), Box::new(JsonSplitter::default()))
        };
        let mut body = self.open(url, &accepted).await?.into_body();
        let mut turn = None;
        // A page of large objects can take long, so the deadline is for each piece of it.
        while let Some(frame) = timeout(DEADLINE, body.frame()).await.map_err(|_| Error::TimedOut)? {
            splitter.feed(frame?.data_ref().map_or(&[], |data| data), each)?;
            turn = self.turn_for(splitter.held(), turn).await;
            // A long list must not keep the one thread from a fix, or from the Lease.
            tokio::task::coop::consume_budget().await;
        }
        splitter.finish()
    }

    pub(super) async fn parse<T: DeserializeOwned>(&self, mut body: Body) -> Result<T> {
        let (mut bytes, mut turn) = (Vec::new(), None);
        while let Some(frame) = body.frame().await {
            bytes.extend_from_slice(frame?.data_ref().map_or(&[], |data| data));
            turn = self.turn_for(bytes.len(), turn).await;
        }
        Ok(serde_json::from_slice(&bytes)?)
    }

    /// A reader that holds much waits for its turn, and gives that up when it no longer does.
    async fn turn_for<'a>(
        &'a self,
        held: usize,
        turn: Option<SemaphorePermit<'a>>,
    ) -> Option<SemaphorePermit<'a>> {
        match turn {
            _ if held <= LARGE_BYTES => None,
            Some(turn) => Some(turn),
            None => self.large_reads.acquire().await.ok(),
        }
    }

    /// A read is safe to repeat, so one that is throttled is, and a list goes on from its page.
    async fn open(&self, url: &Url, accepted: &str) -> Result<Response<Body>> {
        let began = Instant::now();
        loop {
            match self.open_once(url, accepted).await {
                Err(error) if error.code() == Some(429) && began.elapsed() < THROTTLE_PATIENCE => {
                    tracing::warn!(kind = url.kind.plural, "the API server is throttling; waiting");
                }
                answer => return answer,
            }
        }
    }

    async fn open_once(&self, url: &Url, accepted: &str) -> Result<Response<Body>> {
        self.throttle.wait().await;
        let request = Request::get(url.to_string()).header(header::ACCEPT, accepted);
        let sent = self.send(request.body(Body::empty()).map_err(Error::unreachable)?);
        timeout(DEADLINE, sent).await.map_err(|_| Error::TimedOut)?
    }
}
