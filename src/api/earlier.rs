//! The status fields that only releases before 0.2.0 wrote. `decide::migrate` reads them, and then removes them.
//!
//! They stay in the schema, because the API server drops any other field before the operator could read it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::Time;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierProbe {
    /// No longer written. See resize.isDone.
    pub launched: Option<bool>,
    /// No longer written. See resize.from.
    pub grown_from: Option<i32>,
    /// No longer written. See resize.
    pub adopted: Option<bool>,
    /// No longer written. See probe.signals.
    pub config_probed_at: Option<Time>,
    /// No longer written. See probe.signals.
    pub raise_probed_at: Option<Time>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierScaleDown {
    /// No longer written. See resize.generation.
    pub generation: Option<i64>,
    /// No longer written. See resize.from.
    pub pending_from: Option<i32>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct EarlierContainment {
    /// No longer written. See podRemoval.isComplete.
    pub is_complete: Option<bool>,
    /// No longer written. See podRemoval.
    pub removed_at: Option<Time>,
    /// No longer written. See podRemoval.rounds.
    pub removals: Option<i32>,
}
