//! The parts of a status that tell revisions apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastGood {
    /// Its number, as `kubectl rollout undo --to-revision` takes it.
    pub revision: String,
    /// Its ReplicaSet's UID, or its controller-revision-hash.
    pub id: String,
    /// The latest time at which it is known to have served.
    pub served_until: Time,
}
