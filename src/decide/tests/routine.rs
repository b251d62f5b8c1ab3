//! Which decisions may rest on lists from the API server's cache.

use serde_json::json;

use super::world::World;
use crate::decide::{Facts, decide};

fn is_routine(world: &World) -> bool {
    let facts = Facts { members: Some(world.members.clone()), ..world.facts.clone() };
    decide(&world.breaker, &facts).is_routine(&world.breaker, &facts)
}

fn healthy() -> World {
    let mut world = World::new(1, json!({}));
    world.start(0, true);
    world.pass(200);
    assert!(is_routine(&world));
    world
}

#[test]
fn a_change_of_health_is_not_routine() {
    let mut world = healthy();
    world.members.pods[0].status.conditions.clear();
    world.facts.ready_clock = Default::default();
    assert!(!is_routine(&world));
}

#[test]
fn removing_a_stand_in_is_not_routine() {
    let mut world = healthy();
    world.workload().ready_pods = 1;
    world.breaker.status.as_mut().unwrap().response = Some(Default::default());
    assert!(!is_routine(&world));
}
