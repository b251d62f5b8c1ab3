//! The rules, as ordered lists of checks. A check reads the evidence, and may set a timer.

mod bad_rollout;
mod bursts;
mod contained;
pub mod contest;
mod health;
mod last_good;
mod never_starts;
mod open;
mod outage;
mod pods;
mod probe;
mod raise;
mod rollback;
mod rollout;
mod runs;
pub mod schedule;
pub mod signals;
pub mod size;
mod snooze;
mod trip;

pub use outage::{Onset, OutageRule};
pub use rollout::is_deploy;

use super::{Transition, evidence::Evidence, phase::Phase, timers::Timers};
use crate::{api::BreakerStatus, model::Workload};

pub type Check = fn(&Evidence, &mut Timers) -> Option<Transition>;

/// These run in every phase, and do without the pods.
pub const FIRST: &[Check] = &[
    rollout::begin,
    rollback::notice_done,
    rollout::notice_deploy,
    rollout::follow,
    rollout::stop_enforcing,
    trip::let_go_if_unstoppable,
    trip::review,
    snooze::note_request,
    snooze::follow,
];

const WHILE_CLOSED: &[Check] = &[
    never_starts::end,
    bursts::count,
    health::note_earlier,
    health::follow,
    last_good::recognise_current,
    last_good::follow,
    health::forgive,
    bursts::expire,
    outage::note,
    trip::note_serving,
    never_starts::begin,
    bad_rollout::stop,
    rollback::advance,
    rollback::forget,
    trip::trip_or_hold,
    pods::replace_those_that_block_a_fix,
    signals::note_awaited,
    contained::remove_pods,
];

/// A probe can start and be judged in one pass, so each of these asks for its own phase.
const WHILE_TRIPPED: &[Check] = &[
    last_good::follow,
    schedule::follow,
    open::note_config,
    signals::note_awaited,
    raise::note,
    open::keep,
    size::keep_running,
    probe::judge,
    size::grow,
    pods::remove_leftovers,
];

const WHILE_CONTAINED: &[Check] = &[
    last_good::follow,
    schedule::follow,
    open::note_config,
    signals::note_awaited,
    contained::follow_earlier_pods,
    contained::try_again,
    probe::judge,
    contained::end_if_nothing_serves,
    contained::remove_pods,
];

const RUNS_WHILE_CLOSED: &[Check] = &[
    never_starts::end,
    runs::forgive,
    bursts::count,
    runs::note_success,
    bursts::expire,
    outage::note,
    never_starts::begin,
    trip::trip_or_hold,
    signals::note_awaited,
];

const RUNS_WHILE_TRIPPED: &[Check] =
    &[schedule::follow, open::note_config, signals::note_awaited, open::keep, runs::judge];

pub fn of(status: &BreakerStatus, workload: &Workload) -> &'static [Check] {
    match (workload.schedule, status.is_tripped()) {
        (None, false) => WHILE_CLOSED,
        (None, true) if status.containment.is_some() => WHILE_CONTAINED,
        (None, true) => WHILE_TRIPPED,
        (Some(_), false) => RUNS_WHILE_CLOSED,
        (Some(_), true) => RUNS_WHILE_TRIPPED,
    }
}
