//! A breaker's part in a pass: it acts, or it stands down.

use crate::api::{CrashLoopBreaker, Reason};

#[derive(Default)]
pub struct Standing {
    /// Why it must leave the workload alone.
    pub stand_down: Option<Reason>,
    /// The name of the breaker that acts in its place.
    pub acting_breaker: Option<String>,
}

impl Standing {
    /// Whether it is a policy's breaker that is no longer needed.
    pub fn is_spent(&self, breaker: &CrashLoopBreaker) -> bool {
        let Some(status) = breaker.status.as_ref().filter(|_| breaker.policy().is_some()) else {
            return false;
        };
        let has_work_left = status.has_undo() || status.awaits_successor() || status.owes_a_message();
        status.is_idle() || (self.stand_down.is_some() && !has_work_left)
    }
}
