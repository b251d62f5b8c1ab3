//! While no operator runs, the responder removes the stand-ins of Services that serve again.

use std::time::Duration;

use crate::{
    api::MANAGER,
    cluster::{Cluster, Optional, Result, stand_in, urls::LEASES},
    model::Object,
};

/// A leader renews its Lease several times in this period.
const LOOK_EVERY: Duration = Duration::from_secs(15);

/// Runs until it is dropped. It asks nothing of the API server unless the responder `stands_in` for something.
pub async fn run(cluster: &Cluster, namespace: &str, stands_in: impl Fn() -> bool) {
    let mut lease_version = None;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        if stands_in()
            && let Err(error) = look(cluster, namespace, &mut lease_version).await
        {
            tracing::warn!(%error, "cannot step aside for workloads that serve again");
        }
    }
}

async fn look(cluster: &Cluster, namespace: &str, lease_version: &mut Option<String>) -> Result<()> {
    let lease = cluster.get::<Object>(&LEASES.of(namespace).child(MANAGER).metadata()).await.optional()?;
    let earlier = std::mem::replace(lease_version, lease.map(|lease| lease.metadata.resource_version));
    if earlier == *lease_version {
        stand_in::remove_needless(cluster, namespace).await?;
    }
    Ok(())
}
