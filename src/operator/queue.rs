//! Work ordered by deadline, with urgent tasks ahead of all others. A task is queued at most once and never runs twice at the same time.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::Notify,
    time::{Instant, timeout_at},
};

use crate::cluster::back_off::BackOff;

/// The longest pause before a task that has failed runs again.
pub const LONGEST_RETRY: Duration = Duration::from_secs(30);
const BACK_OFF: BackOff = BackOff::new(Duration::from_millis(4), LONGEST_RETRY);
const LONGEST_WAIT: Duration = Duration::from_hours(24);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    Normal,
    Urgent,
}

pub struct Queue<T> {
    state: Mutex<State<T>>,
    changed: Notify,
}

struct State<T> {
    deadlines: BTreeMap<T, Instant>,
    order: BTreeSet<(Instant, T)>,
    urgent: BTreeSet<T>,
    running: BTreeMap<T, Priority>,
    back_offs: BTreeMap<T, BackOff>,
    is_closed: bool,
}

impl<T> State<T> {
    fn empty(is_closed: bool) -> Self {
        Self {
            deadlines: BTreeMap::new(),
            order: BTreeSet::new(),
            urgent: BTreeSet::new(),
            running: BTreeMap::new(),
            back_offs: BTreeMap::new(),
            is_closed,
        }
    }
}

/// It starts closed.
impl<T> Default for Queue<T> {
    fn default() -> Self {
        Self { state: Mutex::new(State::empty(true)), changed: Notify::new() }
    }
}

impl<T: Clone + Ord> Queue<T> {
    /// The earlier deadline wins, so a task must ask again for any later one each time it runs.
    pub fn push(&self, task: T, delay: Duration) {
        self.push_as(Priority::Normal, task, delay);
    }

    pub fn push_as(&self, priority: Priority, task: T, delay: Duration) {
        let deadline = Instant::now() + delay.min(LONGEST_WAIT);
        let mut state = self.state.lock();
        if state.is_closed {
            return;
        }
        if priority == Priority::Urgent && state.urgent.insert(task.clone()) {
            self.changed.notify_waiters();
        }
        match state.deadlines.get(&task).copied() {
            Some(earlier) if earlier <= deadline => return,
            Some(later) => drop(state.order.remove(&(later, task.clone()))),
            None => {}
        }
        state.deadlines.insert(task.clone(), deadline);
        state.order.insert((deadline, task));
        self.changed.notify_waiters();
    }

    /// The next task of at least this priority.
    pub async fn next(&self, least: Priority) -> T {
        loop {
            let changed = self.changed.notified();
            match self.take_due(least) {
                Ok(task) => return task,
                Err(deadline) => drop(timeout_at(deadline, changed).await),
            }
        }
    }

    /// Returns a task, or the time at which to ask again.
    fn take_due(&self, least: Priority) -> Result<T, Instant> {
        let mut state = self.state.lock();
        let now = Instant::now();
        let is_free = |(_, task): &(Instant, &T)| !state.running.contains_key(task);
        let urgent = state.urgent.iter().filter_map(|task| Some((*state.deadlines.get(task)?, task)));
        let first = match urgent.filter(is_free).min() {
            urgent if least == Priority::Urgent => urgent,
            Some((deadline, task)) if deadline <= now => Some((deadline, task)),
            _ => state.order.iter().map(|(deadline, task)| (*deadline, task)).find(is_free),
        };
        let (deadline, task) =
            first.map(|(deadline, task)| (deadline, task.clone())).ok_or(now + LONGEST_WAIT)?;
        if deadline > now {
            return Err(deadline);
        }
        state.order.remove(&(deadline, task.clone()));
        state.deadlines.remove(&task);
        let priority = if state.urgent.remove(&task) { Priority::Urgent } else { Priority::Normal };
        state.running.insert(task.clone(), priority);
        Ok(task)
    }

    pub fn finish(&self, task: T, succeeded: bool) {
        let mut state = self.state.lock();
        let priority = state.running.remove(&task).unwrap_or(Priority::Normal);
        let previous = state.back_offs.remove(&task);
        self.changed.notify_waiters();
        if !succeeded {
            let mut back_off = previous.unwrap_or(BACK_OFF);
            let pause = back_off.next_pause();
            state.back_offs.insert(task.clone(), back_off);
            drop(state);
            self.push_as(priority, task, pause);
        }
    }

    pub fn open(&self) {
        *self.state.lock() = State::empty(false);
    }

    /// A standby takes no tasks: a new leader looks at everything anyway.
    pub fn close(&self) {
        *self.state.lock() = State::empty(true);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_task_is_queued_once_and_waits_for_its_own_run_to_end() {
        let queue = Queue::default();
        queue.open();
        queue.push("a", Duration::from_hours(1));
        assert!(queue.take_due(Priority::Normal).is_err());
        queue.push("a", Duration::ZERO);
        queue.push("a", Duration::from_hours(1));
        assert_eq!(queue.take_due(Priority::Normal), Ok("a"));
        queue.push("a", Duration::ZERO);
        queue.push("b", Duration::ZERO);
        assert_eq!(queue.take_due(Priority::Normal), Ok("b"));
        assert!(queue.take_due(Priority::Normal).is_err());
        queue.finish("a", true);
        assert_eq!(queue.take_due(Priority::Normal), Ok("a"));
    }

    #[test]
    fn a_closed_queue_keeps_nothing() {
        let queue = Queue::default();
        queue.open();
        queue.push("a", Duration::ZERO);
        queue.close();
        queue.push_as(Priority::Urgent, "b", Duration::ZERO);
        let state = queue.state.lock();
        assert!(state.deadlines.is_empty() && state.order.is_empty() && state.urgent.is_empty());
    }

    #[test]
    fn an_urgent_task_goes_ahead_of_those_that_waited_longer() {
        let queue = Queue::default();
        queue.open();
        (0..300).for_each(|task| queue.push(task, Duration::ZERO));
        queue.push_as(Priority::Urgent, 400, Duration::from_hours(1));
        assert!(queue.take_due(Priority::Urgent).is_err());
        queue.push_as(Priority::Urgent, 299, Duration::ZERO);
        assert_eq!([queue.take_due(Priority::Normal), queue.take_due(Priority::Normal)], [Ok(299), Ok(0)]);
    }
}
