use serde_json::json;

use super::world::World;
use crate::api::{ConditionType, Reason, State, Truth};

#[test]
fn fifty_replicas_dying_together_are_one_burst() {
    let mut world = World::new(50, json!({}));
    world.crash_all();
    assert_eq!(world.status().burst_count, "1/3");
}

#[test]
fn a_spell_of_under_ten_minutes_trips_nothing() {
    let mut world = World::new(1, json!({}));
    for _ in 0..600 {
        world.crash(0);
        world.pass(1);
    }
    assert_eq!(world.standing(), (State::Closed, Reason::Failing, 1));
    world.crash(0);
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
}

#[test]
fn being_idle_forgives_nothing_but_bursts_leave_the_window() {
    let mut world = World::new(1, json!({}));
    world.crash(0);
    world.scale(0);
    world.pass(24 * 3600 - 1);
    assert_eq!(world.status().burst_count, "1/3");
    world.pass(1);
    assert_eq!(world.status().burst_count, "0/3");
}

#[test]
fn health_an_hour_after_the_last_burst_forgives() {
    let mut world = World::new(1, json!({}));
    world.crash(0);
    world.start(0, true);
    world.pass(3599);
    assert_eq!((world.status().reason, world.status().bursts.len()), (Reason::Recovered, 1));
    world.pass(1);
    assert_eq!((world.status().reason, world.status().bursts.len()), (Reason::Watching, 0));
}

#[test]
fn recovery_is_noticed_when_a_pod_that_is_not_ready_stops_looping() {
    let mut world = World::new(2, json!({}));
    world.start(0, true);
    world.crash(1);
    world.pass(60);
    world.start(1, false);
    world.pass(119);
    assert_eq!(world.status().reason, Reason::Failing);
    world.pass(1);
    assert_eq!(world.status().reason, Reason::Recovered);
}

#[test]
fn a_crash_beside_a_probe_that_succeeds_goes_when_the_breaker_closes() {
    let mut world = World::tripped(2, json!({"probe": {"replicas": 2}}));
    world.await_probe();
    world.start(0, true);
    world.crash(1);
    world.pass(121);
    assert_eq!(world.status().truth(ConditionType::Healthy), Truth::Unknown);
    world.look();
    assert_eq!((world.status().reason, world.status().bursts.len()), (Reason::ProbeSucceeded, 0));
}

#[test]
fn a_probe_must_outlast_the_last_failed_start_twice() {
    let mut world = World::new(1, json!({"trip": {"strict": true}}));
    for _ in 0..3 {
        world.start(0, true);
        world.pass(400);
        world.crash(0);
    }
    world.await_probe();
    world.start(0, true);
    world.pass(799);
    assert_eq!(world.status().state, State::HalfOpen, "a Ready pod is not timed out either");
    world.pass(2);
    assert_eq!(world.standing(), (State::Closed, Reason::ProbeSucceeded, 1));
}

#[test]
fn an_earlier_revision_holds_the_trip_unless_it_loops_too() {
    let mut world = World::new(1, json!({}));
    world.deploy();
    for _ in 0..3 {
        world.pass(300);
        world.crash(1);
    }
    assert_eq!(world.standing(), (State::Closed, Reason::StillServing, 1));
    world.crash_all();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
}

/// Pod 0 serves for two days while the last pod loops.
fn held_by_a_healthy_pod(mut world: World) -> World {
    world.start(0, true);
    for _ in 0..2 * 288 {
        world.pass(300);
        world.crash(1);
    }
    assert_eq!(world.status().reason, Reason::StillServing);
    world
}

#[test]
fn pods_that_served_beside_a_bad_one_survive_a_blip_and_get_an_early_probe_after_an_outage() {
    let mut world = held_by_a_healthy_pod(World::new(2, json!({})));
    for _ in 0..14 {
        world.pass(60);
        world.crash_all();
        assert_eq!(world.status().reason, Reason::StillServing);
    }
    world.pass(60);
    world.crash_all();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
    assert!((300..=330).contains(&(world.status().next_probe_at.unwrap().0 - world.facts.now.0)));
}

#[test]
fn of_two_crashes_that_are_decided_on_together_neither_hides_a_ready_pod() {
    for (ready, dead) in [(0, 1), (1, 0)] {
        let mut world = World::new(2, json!({}));
        for _ in 0..2 {
            world.crash_all();
            world.pass(300);
        }
        world.unattended(|world| {
            world.crash(ready);
            world.start(ready, true);
            world.crash(dead);
        });
        assert_eq!(world.standing(), (State::Closed, Reason::StillServing, 2));
    }
}

#[test]
fn a_pod_that_turns_ready_between_the_trip_and_the_scale_down_is_kept() {
    let mut world = World::new(2, json!({}));
    world.refuses.scale_down = true;
    world.burst_three_times();
    world.unattended(|world| {
        world.refuses.scale_down = false;
        world.start(0, true);
    });
    assert_eq!(world.standing(), (State::HalfOpen, Reason::Probing, 2));
}

#[test]
fn a_probe_pod_that_crashed_once_and_then_served_unseen_for_a_day_is_kept() {
    let mut world = World::tripped(2, json!({}));
    world.await_probe();
    world.unattended(|world| {
        world.crash(0);
        world.start(0, true);
        world.facts.now.0 += 24 * 3600;
    });
    assert_eq!(world.standing(), (State::HalfOpen, Reason::Probing, 1));
    world.pass(121);
    assert_eq!(world.standing(), (State::Closed, Reason::ProbeSucceeded, 2));
}

#[test]
fn without_the_mask_a_contest_backs_off_to_ten_minutes() {
    let mut world = World::tripped(2, json!({"probe": {"enabled": false}}));
    let mut scale_backs_in_an_hour = || {
        let before = world.scalings;
        for _ in 0..3600 {
            world.scale(2);
            world.pass(1);
        }
        world.scalings - before
    };
    assert_eq!([scale_backs_in_an_hour(), scale_backs_in_an_hour()], [14, 6]);
    assert_eq!(world.status().truth(ConditionType::Contested), Truth::True);
    world.pass(600 + 3600);
    assert_eq!((world.replicas(), world.status().condition(ConditionType::Contested)), (0, None));
}

#[test]
fn a_pod_found_serving_while_open_earns_a_probe_instead_of_a_scale_down() {
    let mut world = World::tripped(2, json!({"probe": {"enabled": false}}));
    (0..4).for_each(|_| world.scale(2));
    world.start(0, true);
    world.facts.ready_clock = Default::default();
    world.unattended(|world| world.facts.now.0 += 3600);
    assert_eq!(world.standing(), (State::HalfOpen, Reason::Probing, 2));
}

#[test]
fn changed_configuration_starts_a_probe_at_most_once_per_min_interval() {
    let mut world = World::new(1, json!({"probe": {"minInterval": "1h"}}));
    world.facts.config_hash = Some("a".into());
    world.burst_three_times();
    for (hash, expected) in [("b", State::HalfOpen), ("c", State::Open)] {
        world.facts.config_hash = Some(hash.into());
        world.look();
        assert_eq!(world.status().state, expected);
        world.crash(0);
    }
}

#[test]
fn deploy_tools_wait_only_for_a_breaker_that_is_open_or_broken() {
    use crate::api::{ConditionType, Truth};
    let waits = |world: &World| {
        world.status().truth(ConditionType::Ready) != Truth::True
            || world.status().truth(ConditionType::Reconciling) == Truth::True
    };
    let mut world = World::tripped(1, json!({"badRollout": "Rollback"}));
    assert!(waits(&world));
    world.facts.controls.rollback = false;
    world.await_probe();
    assert!(!waits(&world));
    for (reason, is_broken) in
        [(Reason::Ignored, false), (Reason::Protected, false), (Reason::Duplicate, true)]
    {
        world.facts.stand_down = Some(reason);
        world.look();
        assert_eq!(waits(&world), is_broken);
    }
}
