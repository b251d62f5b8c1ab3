//! The conditions of a status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BreakerStatus, Time};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// Which condition.
    #[serde(rename = "type")]
    pub kind: ConditionType,
    /// Whether it holds.
    pub status: Truth,
    /// Why, in one word.
    pub reason: String,
    /// Why, in a sentence.
    pub message: String,
    /// When the status last changed.
    pub last_transition_time: Time,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub enum ConditionType {
    Ready,
    Tripped,
    Healthy,
    Contested,
    Reconciling,
    Stalled,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum Truth {
    True,
    False,
    Unknown,
}

impl BreakerStatus {
    pub fn is_contested(&self) -> bool {
        self.truth(ConditionType::Contested) == Truth::True
    }

    pub fn condition(&self, kind: ConditionType) -> Option<&Condition> {
        self.conditions.iter().find(|condition| condition.kind == kind)
    }

    pub fn truth(&self, kind: ConditionType) -> Truth {
        self.condition(kind).map_or(Truth::Unknown, |condition| condition.status)
    }

    pub fn set_condition(
        &mut self,
        kind: ConditionType,
        status: Truth,
        reason: &str,
        message: &str,
        now: Time,
    ) {
        let unchanged = self.condition(kind).filter(|condition| condition.status == status);
        let last_transition_time = unchanged.map_or(now, |condition| condition.last_transition_time);
        self.conditions.retain(|condition| condition.kind != kind);
        self.conditions.push(Condition {
            kind,
            status,
            reason: reason.into(),
            message: message.into(),
            last_transition_time,
        });
        self.conditions.sort_by_key(|condition| condition.kind);
    }
}
