//! Ending the back-off of a controller that has no other object to be woken through.
//!
//! After many refusals by the mask it waits up to 17 minutes, unless the workload changes. A write to the
//! workload's status is such a change, and cannot alter what the workload runs.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, Result},
    model::{Key, Object},
};

/// The API server sees a lifted mask a moment late, and a controller that tried too soon would wait again.
const MASK_DELAY: Duration = Duration::from_secs(1);

pub async fn await_lifted_mask() {
    tokio::time::sleep(MASK_DELAY).await;
}

/// Does nothing if the workload has changed, which wakes its controller too, or if the right is missing, as it
/// is where no mask is installed.
pub async fn write_status(cluster: &Cluster, key: &Key, version: &str, status: Value) -> Result<()> {
    let patch = json!({"metadata": {"resourceVersion": version}, "status": status});
    match cluster.merge::<Object>(&super::url(key).child("status"), &patch).await {
        Err(error) if error.is_conflict() || error.is_forbidden() => Ok(()),
        written => written.map(drop),
    }
}
