//! The last words of a crashed container.

use std::time::Duration;

use futures::AsyncReadExt;

use super::{Cluster, DEADLINE, Error, Result, urls::PODS};
use crate::{
    api::LastCrash,
    model::{
        Pod,
        log_tail::{Log, LogEnd, MOST_LINES},
    },
};

/// The latest run of a container that has ended.
pub struct EndedRun<'a> {
    pub namespace: &'a str,
    pub crash: &'a LastCrash,
    /// A pod that has failed is not among its workload's members, and still has its log.
    pub pod: Option<&'a Pod>,
}

/// None if the log is empty or gone.
pub async fn read(cluster: &Cluster, run: &EndedRun<'_>) -> Result<Option<Log>> {
    let LastCrash { pod, container, .. } = run.crash;
    let mut containers = run.pod.iter().flat_map(|pod| pod.containers());
    let has_restarted = containers.any(|known| known.name == *container && known.is_running());
    let url = PODS.of(run.namespace).child(pod).child("log");
    // No `limitBytes`: that cuts off the end.
    let url = url.with("container", container).with("previous", has_restarted).with("tailLines", MOST_LINES);
    let read_end = async {
        let (mut stream, mut end, mut piece) =
            (Box::pin(cluster.stream(&url).await?), LogEnd::default(), vec![0; 8192]);
        loop {
            match stream.read(&mut piece).await.map_err(Error::unreachable)? {
                0 => return Result::Ok(end.finish()),
                count => end.push(&piece[..count]),
            }
        }
    };
    let log = tokio::time::timeout(DEADLINE, read_end).await.map_err(|_| Error::TimedOut)??;
    // The kubelet reports a log that is gone in the body of a success.
    Ok(Some(log).filter(|log| {
        !log.text.trim().is_empty() && !log.text.starts_with("unable to retrieve container logs")
    }))
}

/// For the operator, which does without a log that is slow or refused.
pub async fn read_within(patience: Duration, cluster: &Cluster, run: &EndedRun<'_>) -> Option<Log> {
    let read = tokio::time::timeout(patience, read(cluster, run)).await.ok()?;
    read.inspect_err(|error| tracing::info!(pod = run.crash.pod, %error, "no log")).ok()?
}
