//! Which revision the advice names.

use serde_json::json;

use super::world::World;

fn advised_revision(world: &mut World) -> Option<String> {
    world.crash_until_open();
    let advised = world.status().message.split_once("--to-revision=").map(|(_, rest)| rest[..1].to_owned());
    assert_eq!(advised.is_some(), world.status().message.contains("undo"));
    assert_eq!(world.sent.last().unwrap().last_good_revision, advised);
    advised
}

fn served() -> World {
    let mut world = World::with_readiness_probe(1, json!({}));
    world.serve();
    world
}

#[test]
fn no_undo_is_offered_at_revision_one_or_to_a_revision_that_never_served() {
    let mut world = World::new(1, json!({}));
    assert_eq!(advised_revision(&mut world), None);
    world.recreate();
    assert_eq!(advised_revision(&mut world), None);
}

#[test]
fn the_good_revision_is_named_past_a_broken_one_and_a_restart_of_the_operator() {
    let mut world = served();
    world.recreate();
    assert_eq!(advised_revision(&mut world).as_deref(), Some("1"));
    world.restart_operator();
    world.recreate();
    assert_eq!(advised_revision(&mut world).as_deref(), Some("1"));
}

#[test]
fn a_breaker_that_did_not_exist_at_the_deploy_knows_it_too() {
    let mut world = served();
    world.recreate();
    world.lose_status();
    assert_eq!(advised_revision(&mut world).as_deref(), Some("1"));
}

#[test]
fn a_revision_that_broke_after_serving_is_nothing_to_go_back_to() {
    let mut world = served();
    world.recreate();
    world.serve();
    assert_eq!(advised_revision(&mut world), None, "the cause is probably not in the revision");
    world.restart_operator();
    world.recreate();
    assert_eq!(advised_revision(&mut world), None);
}

#[test]
fn a_revision_that_served_long_ago_is_not_named_past_one_that_broke() {
    let mut world = served();
    world.recreate();
    world.serve();
    world.pass(3600);
    world.crash_until_open();
    world.recreate();
    assert_eq!(advised_revision(&mut world), None);
}
