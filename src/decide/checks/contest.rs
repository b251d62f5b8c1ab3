//! Undoing other people's scale-ups without a write war.

use std::time::Duration;

use super::{Evidence, Timers, Transition};
use crate::api::Time;

const CONTESTED_AFTER: usize = 3;
const CONTEST_WINDOW: Duration = Duration::from_hours(1);
const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(10);
/// Enough for the back-off to double up to its longest.
const REMEMBERED: usize = 10;

fn scale_backs<'a>(evidence: &Evidence<'a>) -> &'a [Time] {
    evidence.status.scale_down.as_ref().map_or(&[], |down| &down.scale_backs)
}

/// Adds a scale-back to the times of the earlier ones. Returns whether they now make a contest.
pub fn record(times: &mut Vec<Time>, was_contested: bool, now: Time) -> bool {
    times.retain(|time| was_contested || now.since(*time) < CONTEST_WINDOW);
    times.push(now);
    times.drain(..times.len().saturating_sub(REMEMBERED));
    times.len() >= CONTESTED_AFTER
}

/// For a workload whose capacity someone has raised.
pub fn scale_back(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if evidence.status.is_contested() {
        let times = scale_backs(evidence);
        let doublings = times.len().saturating_sub(CONTESTED_AFTER).min(REMEMBERED);
        let back_off = (FIRST_BACK_OFF * (1 << doublings)).min(LONGEST_BACK_OFF);
        let mask_holds = evidence.pods().all(|pod| pod.is_leaving());
        if mask_holds || !timers.due_or_set(times.last().copied().unwrap_or_default() + back_off) {
            return None;
        }
    }
    Some(Transition::ScaleBack)
}

/// For a workload that is at zero.
pub fn end(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    timers.due_or_set(*scale_backs(evidence).last()? + CONTEST_WINDOW).then_some(Transition::EndContest)
}
