//! The status fields that only releases before 0.2.0 wrote. `decide::migrate` reads them, and then removes them.
//!
//! They stay in the schema, because the API server drops any other field before the operator could read it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Time;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierProbe {
    /// No longer written. See resize.isDone.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub launched: Option<bool>,
    /// No longer written. See resize.from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub grown_from: Option<i32>,
    /// No longer written. See resize.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adopted: Option<bool>,
    /// No longer written. See probe.signals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub config_probed_at: Option<Time>,
    /// No longer written. See probe.signals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub raise_probed_at: Option<Time>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierScaleDown {
    /// No longer written. See resize.generation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub generation: Option<i64>,
    /// No longer written. See resize.from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pending_from: Option<i32>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierContainment {
    /// No longer written. See podRemoval.isComplete.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub is_complete: Option<bool>,
    /// No longer written. See podRemoval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removed_at: Option<Time>,
    /// No longer written. See podRemoval.rounds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub removals: Option<i32>,
}
