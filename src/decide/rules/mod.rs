//! The decisions. A rule only reads the case, and the first that applies wins.

mod bad_rollout;
pub mod holds;
mod let_go;
mod open;
mod park;
mod probe;
mod trip;

pub use bad_rollout::must_fail_rollout;

use super::{Transition, case::Case};
use crate::api::State;

type Rule = fn(&Case) -> Option<Transition>;

pub fn first_that_applies(case: &Case) -> Option<Transition> {
    let of_state: &[Rule] = match case.status.state {
        _ if case.facts.members.is_none() => &[],
        State::Closed => &[bad_rollout::roll_back, bad_rollout::stop, trip::trip_or_hold, trip::restate_hold],
        State::Open => &[
            probe::succeed,
            park::park,
            open::try_again,
            park::unpark,
            open::undo_raise,
            open::await_mask,
            open::end_containment,
        ],
        State::HalfOpen => &[
            probe::stop_scaling,
            park::scaled_away,
            probe::succeed,
            park::park,
            probe::relaunch,
            probe::fail,
            probe::go_on,
        ],
    };
    let in_any_state: &[Rule] = &[let_go::give_back, let_go::snooze];
    in_any_state.iter().chain(of_state).find_map(|rule| rule(case))
}
