//! Ending the back-off that the mask has put a controller in.
//!
//! After many refusals it waits up to 17 minutes, unless its object changes. A write to the object's status is
//! such a change, and cannot alter what the workload runs.

use std::time::Duration;

use serde_json::{Value, json};

use crate::{
    cluster::{Cluster, Optional, Result, urls::Url},
    model::Object,
};

/// The API server sees a lifted mask a moment late, and a controller that tried too soon would wait again.
const MASK_DELAY: Duration = Duration::from_secs(1);

pub async fn await_lifted_mask() {
    tokio::time::sleep(MASK_DELAY).await;
}

/// The controller corrects this status at once. Until it has, a deploy tool goes on waiting.
pub async fn mark_as_unobserved(cluster: &Cluster, object: Url) -> Result<()> {
    write_status(cluster, object, &json!({"status": {"observedGeneration": 0}})).await
}

/// Does nothing after a conflict, since a change wakes the controller too, or if the right is missing, as it is
/// where no mask is installed.
pub async fn write_status(cluster: &Cluster, object: Url, patch: &Value) -> Result<()> {
    match cluster.merge::<Object>(&object.child("status"), patch).await.optional() {
        Err(error) if error.is_conflict() || error.is_forbidden() => Ok(()),
        written => written.map(drop),
    }
}
