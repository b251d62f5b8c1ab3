//! A workload that is at zero until a call wakes it.

use serde_json::json;

use super::world::{EVERYTHING, World};
use crate::api::{Reason, State, Topic::*};

const HOUR: i64 = 3600;

fn wake_and_crash(world: &mut World) {
    world.scale(1);
    world.crash_all();
    world.scale(0);
}

/// It has crashed at three wakes, an hour apart.
fn stopped() -> World {
    let mut world = World::with_readiness_probe(0, json!({}));
    (world.has_mask, world.has_scaled_object) = (true, true);
    for _ in 0..3 {
        assert_eq!(world.status().state, State::Closed);
        world.pass(HOUR);
        wake_and_crash(&mut world);
    }
    assert_eq!((world.status().reason, world.has_stand_in), (Reason::CrashLooping, true));
    world
}

#[test]
fn its_bursts_add_up_across_wakes_and_then_no_call_starts_a_pod() {
    let mut world = stopped();
    (0..10).for_each(|_| wake_and_crash(&mut world));
    assert_eq!((world.pods_made, world.scalings, world.told(EVERYTHING)), (3, 0, vec![Tripped]));
}

#[test]
fn the_next_wake_is_the_probe_and_sleep_neither_passes_nor_fails_it() {
    let mut world = stopped();
    world.await_probe();
    world.pass(30 * 24 * HOUR);
    assert_eq!((world.status().state, world.has_stand_in), (State::HalfOpen, false));
    world.scale(1);
    assert!(!world.has_stand_in, "the call that woke it waits for the pod");
    world.crash(0);
    assert_eq!((world.status().reason, world.has_stand_in), (Reason::ProbeFailed, true));
    assert_eq!(world.told(EVERYTHING), [Tripped]);
}

#[test]
fn the_timeout_starts_at_the_wake() {
    let mut world = stopped();
    world.await_probe();
    world.pass(24 * HOUR);
    world.scale(1);
    world.pass(599);
    assert_eq!(world.status().state, State::HalfOpen);
    world.pass(1);
    assert_eq!(world.status().reason, Reason::ProbeFailed);
}

#[test]
fn a_deploy_takes_the_stand_in_away_and_wakes_nothing() {
    let mut world = stopped();
    world.deploy();
    assert_eq!((world.standing(), world.has_stand_in), ((State::Closed, Reason::Deployed, 0), false));
    assert_eq!(world.told(EVERYTHING), [Tripped]);
    world.scale(1);
    world.serve();
    assert_eq!(world.told(EVERYTHING), [Tripped, Recovered]);
}
