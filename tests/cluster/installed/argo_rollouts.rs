//! Argo Rollouts, with its controller's part played. `peers` runs the same lives against the real one.

use std::sync::LazyLock;

use crate::support::{
    argo::*,
    played_argo::{CRD, play_controller},
    *,
};

fn with_controller(life: impl FnOnce(&Space) + Send) {
    LazyLock::force(&CRD);
    let space = Space::new("argo");
    std::thread::scope(|scope| {
        let test = scope.spawn(|| life(&space));
        while !test.is_finished() {
            play_controller(&space);
            std::thread::sleep(std::time::Duration::from_millis(300));
        }
    });
    space.kubectl("delete rollouts --all");
}

#[test]
fn a_rollout_whose_stable_revision_loops_is_stopped_probed_and_reset() {
    with_controller(|space| stable_revision_loops(space, Template::Own));
}

#[test]
fn so_is_a_rollout_with_a_workload_ref_and_no_replicas() {
    with_controller(|space| stable_revision_loops(space, Template::Referenced));
}

#[test]
fn a_bad_canary_is_held_and_then_aborted_and_never_scaled() {
    with_controller(|space| bad_update(space, canary()));
}

#[test]
fn a_paused_rollout_is_given_back_and_only_reported() {
    with_controller(paused_rollout_loops);
}
