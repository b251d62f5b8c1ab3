//! Pods that fail as a whole, and are replaced.

use serde_json::json;

use super::world::World;
use crate::api::{Reason, State};

/// Each pod is lost this long after it was made, for an hour or until the trip.
fn after_losing_pods(seconds: i64, reason: &str, is_marked_as_disrupted: bool) -> World {
    let mut world = World::new(1, json!({}));
    for _ in 0..3600 / seconds {
        if world.status().is_tripped() {
            break;
        }
        if reason != "NodeAffinity" {
            world.start(0, true);
        }
        world.pass(seconds);
        world.lose(0, reason, is_marked_as_disrupted);
    }
    world
}

#[test]
fn rejected_and_evicted_pods_trip() {
    for (reason, is_marked) in [("NodeAffinity", false), ("Evicted", false), ("Evicted", true)] {
        let world = after_losing_pods(30, reason, is_marked);
        assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0), "{reason}");
        assert!(world.status().message.contains(reason));
    }
}

#[test]
fn drains_preemption_and_node_shutdowns_count_for_nothing() {
    for (reason, is_marked) in
        [("", true), ("Preempting", true), ("Terminated", true), ("NodeShutdown", false)]
    {
        assert_eq!(after_losing_pods(30, reason, is_marked).status().bursts, [], "{reason}");
    }
}

#[test]
fn pods_that_do_work_before_they_are_evicted_are_left_running() {
    assert_eq!(after_losing_pods(400, "Evicted", true).standing().2, 1);
}

#[test]
fn a_probe_bears_three_lost_pods_and_fails_at_the_fourth() {
    let mut world = after_losing_pods(30, "NodeAffinity", false);
    world.await_probe();
    for _ in 0..4 {
        assert_eq!(world.status().state, State::HalfOpen);
        world.pass(1);
        world.lose(0, "NodeAffinity", false);
    }
    assert_eq!(world.standing(), (State::Open, Reason::ProbeFailed, 0));
}

#[test]
fn pods_that_are_lost_beside_a_healthy_one_are_a_hold_and_no_recovery() {
    let mut world = World::new(2, json!({}));
    world.start(0, true);
    for _ in 0..40 {
        world.pass(30);
        world.lose(1, "Evicted", false);
    }
    assert_eq!(world.status().reason, Reason::StillServing);
    assert!(!world.events.contains(&"Recovered".into()));
    world.start(1, true);
    world.pass(601);
    assert_eq!(world.status().reason, Reason::Recovered);
}
