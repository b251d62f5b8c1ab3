//! The last words of a crashed container.

use std::time::Duration;

use futures::AsyncReadExt;

use super::{
    Cluster, Error, Result,
    urls::{PODS, Url},
};
use crate::model::{
    Pod,
    log_tail::{KEPT_LINES, READ_BYTES, safe_tail},
};

/// Of the container's latest run that has ended.
pub async fn tail(cluster: &Cluster, pod: &Pod, container: &str, patience: Duration) -> Option<String> {
    let has_restarted = pod.containers().any(|known| known.name == container && known.is_running());
    let url = PODS.of(&pod.metadata.namespace).child(&pod.metadata.name).child("log");
    let url = url.with("container", container).with("previous", has_restarted);
    // One line more shows whether there is a cut. No `limitBytes`: that cuts off the end.
    let url = url.with("tailLines", KEPT_LINES + 1);
    let read = tokio::time::timeout(patience, read_end(cluster, &url)).await.ok()?;
    let tail = read.inspect_err(|error| tracing::info!(pod = pod.metadata.name, %error, "no log")).ok()?;
    // The kubelet reports a log that is gone in the body of a success.
    Some(tail).filter(|tail| !tail.is_empty() && !tail.starts_with("unable to retrieve container logs"))
}

async fn read_end(cluster: &Cluster, url: &Url) -> Result<String> {
    let mut log = Box::pin(cluster.stream(url).await?);
    let (mut end, mut is_cut) = (Vec::new(), false);
    while (&mut log).take(READ_BYTES as u64).read_to_end(&mut end).await.map_err(Error::unreachable)? > 0 {
        let surplus = end.len().saturating_sub(READ_BYTES);
        is_cut |= surplus > 0;
        end.drain(..surplus);
    }
    Ok(safe_tail(&end, is_cut))
}
