//! Folding what became of the effects back into the status.

use crate::api::{BreakerStatus, State};

/// Records that the decision's effects are made.
pub fn settle(status: &mut BreakerStatus) {
    match status.state {
        State::Closed => {
            status.saved_replicas = None;
            status.probe = None;
            status.keda.clear();
        }
        State::HalfOpen => status.probe.get_or_insert_default().launched = true,
        State::Open => {}
    }
}
