//! A container that dies after long runs.

use serde_json::json;

use super::world::{EVERYTHING, World};
use crate::api::{Reason, State, Topic::*};

const HOUR: i64 = 3600;

fn die_after(world: &mut World, hours: i64, exit_code: i32) {
    world.start(0, true);
    world.pass(hours * HOUR);
    world.tidy();
    world.exit(0, super::kubelet::APP, exit_code);
}

#[test]
fn a_leak_is_told_once_at_its_third_death_and_never_stopped() {
    let mut world = World::new(1, json!({}));
    world.pass(90 * 24 * HOUR);
    for death in 1..=20 {
        die_after(&mut world, 4, 137);
        assert_eq!(world.status().reason == Reason::SlowLoop, death >= 3);
    }
    assert_eq!((world.standing(), world.status().bursts.len()), ((State::Closed, Reason::SlowLoop, 1), 0));
    assert_eq!((world.told(EVERYTHING), world.records.len()), (vec![Held], 1));
    world.start(0, true);
    world.pass(25 * HOUR);
    assert_eq!(world.told(EVERYTHING), [Held, Recovered]);
}

#[test]
fn clean_exits_and_deaths_that_are_days_apart_are_none() {
    for (hours, exit_code) in [(4, 0), (13, 137)] {
        let mut world = World::new(1, json!({}));
        (0..5).for_each(|_| die_after(&mut world, hours, exit_code));
        assert_eq!(world.told(EVERYTHING), []);
    }
}

#[test]
fn one_that_began_before_the_operator_started_is_told_at_its_next_death() {
    let mut world = World::new(1, json!({}));
    world.unattended(|world| {
        (0..5).for_each(|_| die_after(world, 4, 137));
        world.restart_operator();
    });
    die_after(&mut world, 4, 137);
    assert_eq!(world.status().reason, Reason::SlowLoop);
}
