//! Pauses between attempts.

use std::time::Duration;

/// Pauses that double. Each is stretched by up to a half, so that callers who failed together do not come back together.
#[derive(Clone, Copy, Debug)]
pub struct BackOff {
    first: Duration,
    longest: Duration,
    failures: u32,
}

impl BackOff {
    pub const fn new(first: Duration, longest: Duration) -> Self {
        Self { first, longest, failures: 0 }
    }

    pub fn reset(&mut self) {
        self.failures = 0;
    }

    pub fn next_pause(&mut self) -> Duration {
        let pause = self.first.saturating_mul(2u32.saturating_pow(self.failures));
        self.failures = self.failures.saturating_add(1);
        with_jitter(pause.min(self.longest * 2 / 3))
    }
}

pub fn with_jitter(pause: Duration) -> Duration {
    pause.mul_f64(1.0 + fastrand::f64() / 2.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_the_longest_and_differ() {
        fastrand::seed(1);
        let mut back_off = BackOff::new(Duration::from_secs(1), Duration::from_secs(30));
        let pauses: Vec<f64> = (0..40).map(|_| back_off.next_pause().as_secs_f64()).collect();
        assert!((1.0..1.5).contains(&pauses[0]) && (8.0..12.0).contains(&pauses[3]));
        assert!(pauses[5..].iter().all(|pause| (20.0..=30.0).contains(pause)) && pauses[38] != pauses[39]);
    }
}
