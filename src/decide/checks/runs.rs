//! A workload that starts runs on a schedule. A run that succeeds is health, and a probe is one run.

use std::time::Duration;

use super::{Evidence, Timers, Transition};
use crate::{decide::transition::ProbeFailure, detect::Crash};

/// Longer than a run takes to use up the usual number of retries.
const ENDLESS_RUN: Duration = Duration::from_mins(30);

/// A run is one burst however often it is retried, unless it goes on looping.
pub fn is_uncounted(evidence: &Evidence, crash: &Crash) -> bool {
    let Some(last) = evidence.status.last_crash.as_ref().filter(|_| evidence.is_scheduled()) else {
        return true;
    };
    // The runs' names end in their times.
    crash.report.job > last.job || crash.report.time >= last.time + ENDLESS_RUN
}

pub fn forgive(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    (evidence.succeeded_at()? >= *evidence.status.bursts.first()?).then_some(Transition::Watch)
}

pub fn note_success(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    (has_succeeded(evidence) && evidence.status.cannot_start.is_none()).then_some(Transition::Recover)
}

/// Since the last crash and the last deploy.
fn has_succeeded(evidence: &Evidence) -> bool {
    let crashed_at = evidence.status.last_crash.as_ref().map(|crash| crash.time);
    evidence.succeeded_at().is_some_and(|at| Some(at) >= crashed_at.max(evidence.status.deployed_at))
}

/// Any success closes the breaker, also that of a run which was started by hand.
pub fn judge(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    if has_succeeded(evidence) {
        return Some(Transition::Succeed { troubled: false });
    }
    let probe = evidence.status.probe.as_ref().filter(|_| evidence.phase().is_probe())?;
    let is_of_probe = |made_at| made_at >= probe.started_at;
    let mut bursts = evidence.failed_starts().filter(|crash| crash.is_burst(&evidence.rules.trip));
    if let Some(crash) = bursts.find(|crash| is_of_probe(Some(crash.began_at))) {
        return Some(Transition::Reopen(ProbeFailure::Crashed(crash.report.clone())));
    }
    // Bounded, so that neither a run that hangs nor an operator that is down stops the others for good.
    let has_started = evidence.current_pods().any(|pod| is_of_probe(pod.metadata.creation_timestamp));
    (has_started && probe.others_wait_until.is_none())
        .then(|| Transition::HoldOtherRuns(evidence.now + evidence.rules.probe.timeout.get()))
}
