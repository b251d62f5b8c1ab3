//! Sending no faster than a chat service takes messages. Teams answers that it has accepted one, and then drops it.

use std::{
    collections::{BTreeMap, VecDeque},
    time::Duration,
};

use parking_lot::Mutex;
use tokio::time::Instant;

#[derive(Clone, Copy)]
pub struct Pace {
    pub messages: usize,
    pub period: Duration,
}

/// The times of the latest messages to each address, and of those that wait. Several receivers can have one address.
static TURNS: Mutex<BTreeMap<String, VecDeque<Instant>>> = Mutex::new(BTreeMap::new());

impl Pace {
    pub async fn await_turn(self, address: String) {
        let turn = self.take_turn(TURNS.lock().entry(address).or_default(), Instant::now());
        tokio::time::sleep_until(turn).await;
    }

    fn take_turn(self, turns: &mut VecDeque<Instant>, now: Instant) -> Instant {
        let oldest = if turns.len() >= self.messages { turns.pop_front() } else { None };
        let turn = oldest.map_or(now, |oldest| now.max(oldest + self.period));
        turns.push_back(turn);
        turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::notify::teams;

    #[test]
    fn teams_gets_25_messages_at_once_and_no_more_within_five_minutes() {
        let (now, mut taken) = (Instant::now(), VecDeque::new());
        let turns: Vec<Instant> = (0..60).map(|_| teams::PACE.take_turn(&mut taken, now)).collect();
        assert_eq!(turns[24], now);
        assert!(turns.windows(26).all(|run| run[25] - run[0] > Duration::from_mins(5)));
        let later = now + Duration::from_hours(1);
        assert_eq!(teams::PACE.take_turn(&mut taken, later), later);
    }
}
