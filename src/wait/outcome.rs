//! How the wait for one workload can end.

use derive_more::Display;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, Display, PartialEq, Serialize)]
pub enum Outcome {
    Ready,
    Completed,
    ScaledToZero,
    OnDelete,
    Partitioned,
    PlannedPause,
    Failed,
    Stopped,
    Deleted,
    Aborted,
    RolledBack,
    TimedOut,
    /// The wait goes on, or has ended for another workload's sake.
    #[default]
    Undecided,
}

impl Outcome {
    pub fn is_pass(self) -> bool {
        matches!(
            self,
            Self::Ready
                | Self::Completed
                | Self::ScaledToZero
                | Self::OnDelete
                | Self::Partitioned
                | Self::PlannedPause
        )
    }

    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::Stopped | Self::Deleted | Self::Aborted | Self::RolledBack)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub outcome: Outcome,
    /// In whole sentences, with "it" for the workload.
    pub message: String,
}

impl Status {
    pub fn new(outcome: Outcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into() }
    }

    pub fn undecided(message: impl Into<String>) -> Self {
        Self::new(Outcome::Undecided, message)
    }
}
