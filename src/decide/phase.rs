//! Where a breaker stands. It follows from the stored status, and is not stored itself.

use crate::api::{BreakerStatus, Reason, State};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Phase {
    /// Closed, and counting bursts.
    Watching,
    /// Closed with enough bursts to trip, and a reason not to.
    Held,
    /// Closed, and the replicas or a contained revision's pods are not back yet.
    Restoring,
    /// Closed, and counting bursts that cannot trip it for now.
    Snoozed,
    Open,
    /// HalfOpen, and the workload is not scaled up yet.
    Launching,
    Probing,
}

impl Phase {
    pub fn of(status: &BreakerStatus) -> Self {
        match status.state {
            State::Closed if status.saved_replicas.is_some() || status.containment.is_some() => {
                Self::Restoring
            }
            State::Closed if status.reason.is_hold() => Self::Held,
            State::Closed if status.reason == Reason::Snoozed => Self::Snoozed,
            State::Closed => Self::Watching,
            State::Open => Self::Open,
            State::HalfOpen if status.probe.as_ref().is_some_and(|probe| probe.launched) => Self::Probing,
            State::HalfOpen => Self::Launching,
        }
    }

    pub fn is_probe(self) -> bool {
        matches!(self, Self::Launching | Self::Probing)
    }
}
