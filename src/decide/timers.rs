//! When to decide again, should no event come first.

use std::{cell::Cell, time::Duration};

use crate::api::Time;

/// A state that lasts this long is not a blip, and a deploy tool that polls has had time to see it.
pub const NOTICEABLE: Duration = Duration::from_secs(10);
/// Until the API server's admission and the nodes' proxies know of a change.
pub const PROPAGATION: Duration = Duration::from_secs(2);

/// Asking whether a time has come sets a timer. That works through a shared reference, since rules may only read.
#[derive(Clone, Debug)]
pub struct Timers {
    now: Time,
    wake_at: Cell<Option<Time>>,
}

impl Timers {
    pub fn at(now: Time) -> Self {
        Self { now, wake_at: Cell::new(None) }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn wake_at(&self) -> Option<Time> {
        self.wake_at.get()
    }

    /// A deadline that has passed sets nothing, or the operator would spin.
    pub fn set(&self, deadline: Time) {
        if deadline > self.now {
            self.wake_at.set(Some(self.wake_at().map_or(deadline, |earlier| earlier.min(deadline))));
        }
    }

    /// True if the deadline has come. Otherwise it sets a timer for it.
    pub fn is_due(&self, deadline: Time) -> bool {
        self.set(deadline);
        deadline <= self.now
    }

    pub fn wake_at_once(&self) {
        self.wake_at.set(Some(self.now));
    }
}
