//! When the next timed probe is due. Probes are frequent where a retry can work, and rare where only a deploy can.

use std::time::Duration;

use super::{case::Case, early, timers::NOTICEABLE};
use crate::api::{MendedBy, Reason, Schedule, Time, digest_number};

/// The wait for a probe is stretched by up to this many thousandths, so that workloads do not probe in step.
const JITTER: u64 = 100;
/// Most outages end within this time.
const USUAL_OUTAGE: Duration = Duration::from_hours(24);

impl Case<'_> {
    pub fn schedule(&self) -> Schedule {
        let diagnosis = self.status.diagnosis.as_ref();
        let service = diagnosis.and_then(|diagnosis| diagnosis.service.as_ref());
        let is_seen_down = self
            .status
            .probe
            .as_ref()
            .zip(service)
            .is_some_and(|(probe, service)| probe.waits_for.contains(service));
        match diagnosis.and_then(|diagnosis| diagnosis.mended_by) {
            Some(MendedBy::Service) if is_seen_down => Schedule::AwaitsService,
            Some(MendedBy::Service | MendedBy::Outside) => Schedule::OutsideCause,
            _ if self.status.was_healthy => Schedule::OutsideCause,
            Some(MendedBy::Deploy) => Schedule::NeedsDeploy,
            _ => Schedule::Usual,
        }
    }

    /// For an Open breaker. The time follows from when it opened, so an edit to the spec takes effect at once.
    pub fn next_probe_at(&self) -> Option<Time> {
        let (opened_at, rules, probe) = (self.since(), &self.rules.probe, self.status.probe.as_ref()?);
        if !rules.enabled || self.is_parked() || self.status.reason == Reason::Parked {
            return None;
        }
        let spell = opened_at.since(self.status.spell_start().unwrap_or(opened_at));
        let wait = match self.schedule() {
            Schedule::AwaitsService => Duration::MAX,
            Schedule::NeedsDeploy if probe.failures > 0 => Duration::MAX,
            Schedule::OutsideCause if spell < USUAL_OUTAGE => spell / 12,
            _ => spell / 4,
        };
        let wait = wait.max(rules.min_interval.get()).min(rules.max_interval.get());
        let stretch = digest_number(&format!("{}/{opened_at}", self.breaker.uid())) % (JITTER + 1);
        let due = opened_at + wait + Duration::from_secs(wait.as_secs() * stretch / 1000);
        let due = early::after_routine_raise(self, probe, due);
        // The mask ends at this time, so the last probe's pods need a moment to go first.
        let attempts = early::owners_attempts(self, probe).map(|(_, from)| from.max(opened_at + NOTICEABLE));
        Some(attempts.fold(due, Time::min))
    }
}
