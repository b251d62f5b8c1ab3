//! When to decide again, should no event come first.

use crate::api::Time;

#[derive(Debug)]
pub struct Timers {
    now: Time,
    wake_at: Option<Time>,
}

impl Timers {
    pub fn at(now: Time) -> Self {
        Self { now, wake_at: None }
    }

    pub fn now(&self) -> Time {
        self.now
    }

    pub fn wake_at(&self) -> Option<Time> {
        self.wake_at
    }

    /// A deadline that has passed sets nothing, or the operator would spin.
    pub fn set(&mut self, deadline: Time) {
        if deadline > self.now {
            self.wake_at = Some(self.wake_at.map_or(deadline, |earlier| earlier.min(deadline)));
        }
    }

    /// True if the deadline has come. Otherwise it sets a timer for it.
    pub fn due_or_set(&mut self, deadline: Time) -> bool {
        self.set(deadline);
        deadline <= self.now
    }

    pub fn wake_at_once(&mut self) {
        self.wake_at = Some(self.now);
    }
}
