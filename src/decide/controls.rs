//! What the admin has set for every breaker.

use std::time::Duration;

#[derive(Clone, Copy, Debug)]
pub struct Controls {
    /// The operator has the right that a rollback needs.
    pub rollback: bool,
    pub max_snooze: Duration,
    /// The off switch. The caller has put every breaker in Observe mode.
    pub observe_only: bool,
}

impl Default for Controls {
    fn default() -> Self {
        Self { rollback: false, observe_only: false, max_snooze: Duration::from_hours(7 * 24) }
    }
}
