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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Containment {
    /// None of the bad revision's pods is left.
    pub is_complete: bool,
    /// When its pods were last deleted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_at: Option<Time>,
    /// How often they have been since the breaker opened. They come back if the mask does not hold.
    pub removals: i32,
    /// Since when no pod of an earlier revision has served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unserved_since: Option<Time>,
}
