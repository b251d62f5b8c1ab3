//! An owner's request for a pause, as the breaker took it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{CrashLoopBreaker, SNOOZE_ANNOTATION, Time};

/// Longer than any time. The annotation is the owner's text, and can be of any length.
const KEPT_BYTES: usize = 64;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Snooze {
    /// The value of the snooze-until annotation.
    pub request: String,
    /// When the pause ends, within the admin's limit. Absent if the value is no time.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Time>,
}

impl CrashLoopBreaker {
    pub fn snooze_request(&self) -> Option<&str> {
        self.annotation(SNOOZE_ANNOTATION).map(|text| &text[..text.floor_char_boundary(KEPT_BYTES)])
    }
}
