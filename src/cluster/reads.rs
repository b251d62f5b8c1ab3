//! Reading objects and lists, in bounded memory and with patience for a server that is throttling.

use std::time::Duration;

use futures::{AsyncBufRead, TryStreamExt};
use http::{Request, Response, header};
use http_body_util::BodyExt;
use kube::client::Body;
use serde::de::{DeserializeOwned, IgnoredAny};
use tokio::{
    sync::SemaphorePermit,
    time::{Instant, timeout},
};

use super::{
    Cluster, Error, Result,
    client::DEADLINE,
    items::{self, Decode},
    page::{JsonSplitter, PageMeta, ProtobufSplitter, Splitter},
    protobuf,
    urls::Url,
};
use crate::model::Pod;

const PAGE_SIZE: usize = 500;
const LARGE_BYTES: usize = 128 * 1024;
/// The API server keeps a list's continue token valid for five minutes.
const THROTTLE_PATIENCE: Duration = Duration::from_mins(4);

#[derive(Clone, Copy)]
pub enum Freshness {
    Live,
    /// From the API server's memory, which can lag and is not paged, but spares it reading etcd.
    Cached,
    /// The same, but it lags no further than this version.
    CachedSince(u64),
}

impl Cluster {
    pub async fn get<T: DeserializeOwned>(&self, url: &Url) -> Result<T> {
        let body = self.open(url, &url.accepted("PartialObjectMetadata")).await?.into_body();
        timeout(DEADLINE, self.parse(body)).await.map_err(|_| Error::TimedOut)?
    }

    /// A throttled request is not repeated here, because the callers have deadlines of their own.
    pub async fn stream(&self, url: &Url) -> Result<impl AsyncBufRead + use<>> {
        let body = self.open_once(url, &url.accepted("PartialObjectMetadata")).await?.into_body();
        Ok(body.into_data_stream().map_err(std::io::Error::other).into_async_read())
    }

    /// Fails if an item cannot be read.
    pub async fn list<T: DeserializeOwned>(&self, url: &Url) -> Result<Vec<T>> {
        self.list_as(url, Some).await
    }

    /// The same, but only what `keep` makes of each item stays in memory.
    pub async fn list_as<T: DeserializeOwned, U>(
        &self,
        url: &Url,
        mut keep: impl FnMut(T) -> Option<U>,
    ) -> Result<Vec<U>> {
        let mut kept = Vec::new();
        let freshness = self.cached_since.map_or(Freshness::Live, |_| Freshness::Cached);
        self.read_pages(url, freshness, None, |item| item.map(|item| kept.extend(keep(item)))).await?;
        Ok(kept)
    }

    pub async fn list_pods(&self, url: &Url) -> Result<Vec<Pod>> {
        let mut pods = Vec::new();
        let freshness = self.cached_since.map_or(Freshness::Live, Freshness::CachedSince);
        self.read_pages(url, freshness, Some(protobuf::pod), |pod| pod.map(|pod| pods.push(pod))).await?;
        Ok(pods)
    }

    /// Lists page by page, and returns the version to watch from. An item that cannot be read is left out.
    pub async fn for_each<T: DeserializeOwned>(&self, url: &Url, each: impl FnMut(T)) -> Result<String> {
        self.for_each_as(url, Freshness::Live, None, each).await
    }

    /// The caller hears of each pod that cannot be read.
    pub async fn for_each_pod(&self, url: &Url, mut each: impl FnMut(Result<Pod>)) -> Result<String> {
        let pass_on = |pod| {
            each(pod);
            Ok(())
        };
        self.read_pages(url, Freshness::Live, Some(protobuf::pod), pass_on).await
    }

    pub(super) async fn for_each_as<T: DeserializeOwned>(
        &self,
        url: &Url,
        freshness: Freshness,
        decode: Option<Decode<T>>,
        mut each: impl FnMut(T),
    ) -> Result<String> {
        let pass_on = |item| {
            items::unless_odd(item).map(&mut each);
            Ok(())
        };
        self.read_pages(url, freshness, decode, pass_on).await
    }

    /// With `decode` it prefers protobuf.
    async fn read_pages<T: DeserializeOwned>(
        &self,
        url: &Url,
        freshness: Freshness,
        decode: Option<Decode<T>>,
        mut each: impl FnMut(Result<T>) -> Result<()>,
    ) -> Result<String> {
        let paged = url.clone().with("limit", PAGE_SIZE);
        let mut next = match freshness {
            Freshness::Live => paged.clone(),
            Freshness::Cached => paged.clone().with("resourceVersion", 0),
            // With a limit, an older API server would read etcd all the same.
            Freshness::CachedSince(version) => {
                url.clone().with("resourceVersion", version).with("resourceVersionMatch", "NotOlderThan")
            }
        };
        loop {
            let page = self.page(&next, decode, &mut each).await?;
            if page.r#continue.is_empty() {
                return Ok(page.resource_version);
            }
            next = paged.clone().with("continue", page.r#continue);
        }
    }

    /// The version to watch from, without listing.
    pub async fn latest_version(&self, url: &Url) -> Result<String> {
        let first = url.clone().with("limit", 1);
        Ok(self.page::<IgnoredAny>(&first, None, |_| Ok(())).await?.resource_version)
    }

    async fn page<T: DeserializeOwned>(
        &self,
        url: &Url,
        decode: Option<Decode<T>>,
        mut each: impl FnMut(Result<T>) -> Result<()>,
    ) -> Result<PageMeta> {
        let json = url.accepted("PartialObjectMetadataList");
        let accepted = if decode.is_some() { format!("{}, {json}", protobuf::MEDIA_TYPE) } else { json };
        let (head, mut body) = self.open(url, &accepted).await?.into_parts();
        let media_type = head.headers.get(header::CONTENT_TYPE).map_or(&[][..], |value| value.as_bytes());
        let decode = decode.filter(|_| media_type.starts_with(protobuf::MEDIA_TYPE.as_bytes()));
        let mut splitter: Box<dyn Splitter> = if decode.is_some() {
            Box::new(ProtobufSplitter::default())
        } else {
            Box::new(JsonSplitter::default())
        };
        let mut read = |item: &[u8]| each(items::read(url.kind, item, decode));
        let mut turn = None;
        // A page of large objects can take long, so the deadline is for each piece of it.
        while let Some(frame) = timeout(DEADLINE, body.frame()).await.map_err(|_| Error::TimedOut)? {
            splitter.feed(frame?.data_ref().map_or(&[], |data| data), &mut read)?;
            turn = self.turn_for(splitter.held(), turn).await;
            // The operator has one thread, so a long list must yield to a deploy that waits and to the Lease's renewal.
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

    /// A reader with a large object in memory needs a permit, and returns it when the object is gone.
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
