//! The rules, as ordered lists of checks. A check reads the evidence, and may set a timer.

mod bursts;
pub mod contest;
mod health;
mod last_good;
mod never_starts;
mod open;
mod outage;
mod pods;
mod probe;
mod raise;
mod rollout;
mod runs;
pub mod schedule;
pub mod signals;
pub mod size;
mod trip;

pub use outage::{Onset, OutageRule};
pub use rollout::is_deploy;

use super::{Transition, evidence::Evidence, phase::Phase, timers::Timers};
use crate::model::Workload;

pub type Check = fn(&Evidence, &mut Timers) -> Option<Transition>;

/// These run in every phase, and do without the pods.
pub const FIRST: &[Check] = &[
    rollout::begin,
    rollout::notice_deploy,
    rollout::follow,
    rollout::stop_enforcing,
    trip::let_go_if_unstoppable,
    trip::review,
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
    trip::trip_or_hold,
    pods::replace_those_that_block_a_fix,
    signals::note_awaited,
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

pub fn of(phase: Phase, workload: &Workload) -> &'static [Check] {
    let is_closed = matches!(phase, Phase::Watching | Phase::Held | Phase::Restoring);
    match (workload.schedule, is_closed) {
        (None, true) => WHILE_CLOSED,
        (None, false) => WHILE_TRIPPED,
        (Some(_), true) => RUNS_WHILE_CLOSED,
        (Some(_), false) => RUNS_WHILE_TRIPPED,
    }
}
