//! One back-off for all reads, while the API server says that it has too many requests.

use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::back_off::{BackOff, with_jitter};

const BACK_OFF: BackOff = BackOff::new(Duration::from_millis(100), Duration::from_secs(15));
const LONGEST_RETRY_AFTER: Duration = Duration::from_mins(1);

pub struct Throttle(Mutex<State>);

struct State {
    back_off: BackOff,
    until: Instant,
}

impl Default for Throttle {
    fn default() -> Self {
        Self(Mutex::new(State { back_off: BACK_OFF, until: Instant::now() }))
    }
}

impl Throttle {
    pub async fn wait(&self) {
        loop {
            let left = self.0.lock().until.saturating_duration_since(Instant::now());
            if left.is_zero() {
                return;
            }
            sleep(with_jitter(left)).await;
        }
    }

    pub fn note_refusal(&self, retry_after: Option<Duration>) {
        let (mut state, now) = (self.0.lock(), Instant::now());
        // Requests that were sent at the same time lengthen the back-off only once.
        let own_pause = if state.until <= now { state.back_off.next_pause() } else { Duration::ZERO };
        state.until =
            state.until.max(now + own_pause.max(retry_after.unwrap_or_default().min(LONGEST_RETRY_AFTER)));
    }

    pub fn note_answer(&self) {
        let mut state = self.0.lock();
        if state.until <= Instant::now() {
            state.back_off.reset();
        }
    }
}
