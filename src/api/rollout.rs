//! The parts of a status that tell revisions apart.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EarlierContainment, Time};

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
    /// Since when no pod of an earlier revision has served.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unserved_since: Option<Time>,
    #[serde(flatten)]
    pub earlier: EarlierContainment,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Rollback {
    /// The bad revision's number.
    pub from_revision: String,
    /// The good revision's number at that time. Kubernetes gives it a new one when it comes back.
    pub to_revision: String,
    /// The UID of the good revision's ReplicaSet.
    pub to_id: String,
    /// A digest of its template.
    pub to_template_hash: String,
    /// What was wrong with the bad revision.
    pub cause: String,
    /// When the breaker decided on it.
    pub planned_at: Time,
    /// It is the abort of an Argo Rollout's update, which leaves the template as it is.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_abort: bool,
    /// It is still to be done.
    pub is_pending: bool,
    /// When each attempt to write the template began.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attempts: Vec<Time>,
    /// It is done, and the owner is still to be told.
    pub is_untold: bool,
    /// The workload's managedFields may still name the operator.
    pub owns_fields: bool,
    /// Digests of the templates that were rolled back from, once for each rollback.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub bad_templates: Vec<String>,
}
