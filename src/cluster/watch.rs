//! List, then watch, for ever. Unlike kube's watcher this needs no `ObjectMeta`, can skip the list,
//! backs off when a list keeps failing, and passes over an object that it cannot read.

use std::{pin::pin, time::Duration};

use futures::AsyncBufReadExt;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::value::RawValue;
use tokio::time::{Instant, sleep, timeout_at};

use super::{
    Cluster, Error, Result,
    back_off::BackOff,
    client::DEADLINE,
    items::{self, Decode},
    reads::Freshness,
    urls::Url,
};

/// The server ends each watch after this long. One that outlives it has been cut off in silence.
const RENEWAL: Duration = Duration::from_secs(280);
const BACK_OFF: BackOff = BackOff::new(Duration::from_millis(100), Duration::from_secs(10));

pub enum Event<T> {
    ListStarted,
    Listed(T),
    /// Objects that were not listed since `ListStarted` are gone. Changes may have been missed.
    ListEnded,
    Changed(T),
    Deleted(T),
    /// The watch is open, or has failed and will be tried again.
    Connected(Result<()>),
}

pub enum Start<T> {
    /// Always read live, for the kinds where a missing object has consequences.
    WithList,
    /// The watch itself is in JSON.
    WithProtobufList(Decode<T>),
    /// Only the changes come as whole objects.
    WithMetadataList,
    /// For a kind that is never stored, where only the changes matter.
    FromNow,
}

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

#[derive(Deserialize)]
struct Versioned {
    metadata: Version,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Version {
    resource_version: String,
}

pub async fn watch<T: DeserializeOwned>(
    cluster: &Cluster,
    url: Url,
    start: Start<T>,
    mut on: impl FnMut(Event<T>),
) {
    let watcher = cluster.with_own_throttle();
    let mut version = None;
    // Later lists are live: the cache may be older than what was seen, and only a live list can be paged.
    let mut freshness = Freshness::Cached;
    let mut back_off = BACK_OFF;
    let mut was_cut_off = false;
    loop {
        let began = Instant::now();
        let followed = async {
            if was_cut_off && is_ahead_of_server(cluster, &url, version.as_deref()).await? {
                version = None;
            }
            let version = match &mut version {
                Some(version) => version,
                unlisted => unlisted.insert(list(cluster, &url, &start, freshness, &mut on).await?),
            };
            follow(&watcher, &url, version, &mut on).await
        };
        let followed = followed.await;
        was_cut_off = followed.is_err() || began.elapsed() < RENEWAL;
        match followed {
            Ok(()) => {}
            Err(error) => {
                // The version has expired, or the server has not reached it.
                if matches!(error.code(), Some(410 | 504)) {
                    version = None;
                }
                tracing::warn!(kind = url.kind.plural, %error, "the watch failed");
                on(Event::Connected(Err(error)));
            }
        }
        freshness = Freshness::Live;
        if began.elapsed() > DEADLINE * 3 {
            back_off.reset();
        }
        sleep(back_off.next_pause()).await;
    }
}

/// Versions go down when etcd is restored from a backup. The API server would accept a watch from a version that it
/// has not reached, and send nothing until it does.
async fn is_ahead_of_server(cluster: &Cluster, url: &Url, version: Option<&str>) -> Result<bool> {
    let Some(own) = version.and_then(|version| version.parse::<u64>().ok()) else { return Ok(false) };
    let latest = cluster.latest_version(&url.clone().metadata()).await?;
    Ok(latest.parse().is_ok_and(|latest: u64| latest < own))
}

/// Returns the version to watch from.
async fn list<T: DeserializeOwned>(
    cluster: &Cluster,
    url: &Url,
    start: &Start<T>,
    freshness: Freshness,
    on: &mut impl FnMut(Event<T>),
) -> Result<String> {
    on(Event::ListStarted);
    let each = |item| on(Event::Listed(item));
    let version = match start {
        Start::WithList => cluster.for_each(url, each).await?,
        Start::WithProtobufList(decode) => cluster.for_each_as(url, freshness, Some(*decode), each).await?,
        Start::WithMetadataList => {
            cluster.for_each_as(&url.clone().metadata(), freshness, None, each).await?
        }
        Start::FromNow => cluster.latest_version(url).await?,
    };
    on(Event::ListEnded);
    Ok(version)
}

async fn follow<T: DeserializeOwned>(
    watcher: &Cluster,
    url: &Url,
    version: &mut String,
    on: &mut impl FnMut(Event<T>),
) -> Result<()> {
    let request = url.clone().with("watch", true).with("allowWatchBookmarks", true);
    let request = request.with("timeoutSeconds", RENEWAL.as_secs()).with("resourceVersion", &version);
    let mut stream = pin!(watcher.stream(&request).await?);
    on(Event::Connected(Ok(())));
    let deadline = Instant::now() + RENEWAL + DEADLINE;
    loop {
        let mut line = String::new();
        let read = timeout_at(deadline, stream.read_line(&mut line)).await.map_err(|_| Error::TimedOut)?;
        if read.map_err(Error::unreachable)? == 0 {
            return Ok(());
        }
        let Line { r#type, object } = serde_json::from_str(&line)?;
        if r#type == "ERROR" {
            let status: kube::core::Status = serde_json::from_str(object.get())?;
            return Err(Error::Api { code: status.code, message: status.message });
        }
        *version = serde_json::from_str::<Versioned>(object.get())?.metadata.resource_version;
        if r#type == "BOOKMARK" {
            continue;
        }
        match items::unless_odd(items::read(url.kind, object.get().as_bytes(), None)) {
            Some(object) if r#type == "DELETED" => on(Event::Deleted(object)),
            Some(object) => on(Event::Changed(object)),
            // A list would skip this unreadable object too, so it is treated as deleted.
            None => metadata_alone(object).into_iter().for_each(|object| on(Event::Deleted(object))),
        }
    }
}

fn metadata_alone<T: DeserializeOwned>(object: &RawValue) -> Option<T> {
    let object: serde_json::Value = serde_json::from_str(object.get()).ok()?;
    serde_json::from_value(serde_json::json!({"metadata": object["metadata"]})).ok()
}
