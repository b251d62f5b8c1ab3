//! While no operator runs, the responder removes the stand-ins of Services that serve again, and of sleeping
//! workloads whose probe is due.

use parking_lot::Mutex;
use std::{collections::HashMap, time::Duration};

use crate::{
    api::{MANAGER, Time},
    cluster::{
        Cluster, Optional, Result, stand_in,
        urls::{ENDPOINT_SLICES, LEASES},
    },
    model::Object,
};

/// A leader renews its Lease several times in this period.
const LOOK_EVERY: Duration = Duration::from_secs(15);

/// Runs until it is dropped. It asks nothing of the API server unless the responder `stands_in` for something.
pub async fn run(
    cluster: &Cluster,
    namespace: &str,
    stands_in: impl Fn() -> bool,
    endings: &Mutex<HashMap<String, Time>>,
) {
    let mut lease_version = None;
    loop {
        tokio::time::sleep(LOOK_EVERY).await;
        let mut due = endings.lock().clone();
        due.retain(|_, end| *end <= Time::now());
        if stands_in()
            && let Err(error) = look(cluster, namespace, &mut lease_version, &due).await
        {
            tracing::warn!(%error, "cannot step aside for workloads that serve again");
        }
    }
}

async fn look(
    cluster: &Cluster,
    namespace: &str,
    lease_version: &mut Option<String>,
    due: &HashMap<String, Time>,
) -> Result<()> {
    let lease = cluster.get::<Object>(&LEASES.of(namespace).child(MANAGER).metadata()).await.optional()?;
    let earlier = std::mem::replace(lease_version, lease.map(|lease| lease.metadata.resource_version));
    if earlier != *lease_version {
        return Ok(());
    }
    if !due.is_empty() {
        stand_in::remove_orphans(cluster, ENDPOINT_SLICES.all(), |uid| due.contains_key(uid)).await?;
    }
    stand_in::remove_needless(cluster, namespace).await
}
