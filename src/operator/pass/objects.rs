//! The first reads of a pass: the breakers, their workload and its namespace. They are always live.

use std::cell::OnceCell;

use futures::{FutureExt, future::join_all};
use tokio::time::Instant;

use crate::{
    api::{CrashLoopBreaker, TargetKind},
    cluster::{Error, Optional, Result, breakers, urls::NAMESPACES},
    kinds,
    model::{Key, Meta, Object, Workload},
    operator::Operator,
};

pub struct Objects {
    /// None if it is gone, or is going with its namespace.
    pub workload: Option<Workload>,
    pub namespace: Meta,
    /// Of the oldest of these reads.
    pub read_at: Instant,
}

pub async fn read(
    operator: &Operator,
    key: &Key,
    breaker_names: &[String],
) -> Result<(Objects, Vec<CrashLoopBreaker>)> {
    let known: Vec<u64> =
        operator.caches.fleet.lock().breakers_of(key).map(|breaker| breaker.version).collect();
    let namespace = NAMESPACES.all().child(&key.namespace).metadata();
    let first_answer = OnceCell::new();
    let note_time = || *first_answer.get_or_init(Instant::now);
    let breakers = breaker_names
        .iter()
        .map(|name| breakers::get(&operator.cluster, &key.namespace, name).inspect(|_| _ = note_time()));
    let (breakers, mut workload, namespace) = futures::try_join!(
        join_all(breakers).map(unless_unreadable),
        read_workload(operator, key).inspect(|_| _ = note_time()),
        operator.cluster.get::<Object>(&namespace).map(Optional::optional).inspect(|_| _ = note_time()),
    )?;
    // The workload must be no older than a breaker's status, or what `release` has just done would be missed.
    let is_known = |breaker| breakers::version(breaker).parse().is_ok_and(|version| known.contains(&version));
    if !breakers.iter().all(is_known) {
        workload = read_workload(operator, key).await?;
    }
    // A breaker may have been made again under the same name, for another target.
    let breakers = breakers.into_iter().filter(|breaker| Key::guarded_by(breaker) == *key);
    let namespace = namespace.unwrap_or_default().metadata;
    let workload = workload.filter(|_| !namespace.is_deleting());
    Ok((Objects { workload, namespace, read_at: note_time() }, breakers.collect()))
}

/// A breaker that cannot be read leaves its workload untouched, unless another one has something to give back.
fn unless_unreadable(mut reads: Vec<Result<Option<CrashLoopBreaker>>>) -> Result<Vec<CrashLoopBreaker>> {
    if reads.iter().flatten().flatten().any(CrashLoopBreaker::has_undo) {
        reads.retain(|read| !matches!(read, Err(Error::OfLaterRelease { .. })));
    }
    reads.into_iter().filter_map(Result::transpose).collect()
}

async fn read_workload(operator: &Operator, key: &Key) -> Result<Option<Workload>> {
    if key.kind != TargetKind::Other {
        return kinds::read(&operator.cluster, key).await;
    }
    let sample = operator.caches.pods.lock().others.sample(key);
    let workload = kinds::other::read(&operator.cluster, key, sample).await?;
    if workload.is_none() {
        operator.caches.pods.lock().others.orphans.remove(key);
    }
    Ok(workload)
}
