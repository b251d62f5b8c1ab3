//! The count to give back outlives the workload's UID and the breaker's status.

use serde_json::json;

use super::world::World;
use crate::{
    api::{KEDA_ANNOTATION, Reason, SAVED_ANNOTATION, Topic},
    model::Workload,
};

fn successor(of: &Workload, capacity: i32) -> Workload {
    let mut successor = Workload { capacity, capacity_manager: Some("kubectl".into()), ..of.clone() };
    successor.metadata.uid = "successor".into();
    successor
}

#[test]
fn a_successor_that_comes_at_zero_within_the_window_gets_the_count() {
    for (absence, arrives_with, expected) in [(0, 0, 300), (3600, 0, 300), (3600, 2, 2), (24 * 3600, 0, 0)] {
        let mut world = World::new(3, json!({"probe": {"enabled": false}}));
        world.burst_three_times();
        world.breaker.status.as_mut().unwrap().saved_replicas = Some(300);
        let deleted = world.facts.workload.take().unwrap();
        if absence > 0 {
            world.look();
            assert!(!world.marks.finalizer && !world.status().is_idle());
            world.pass(absence);
            assert_eq!(world.sent.last().map(|sent| Topic::of(sent.reason)), Some(Topic::Released));
        }
        world.facts.workload = Some(successor(&deleted, arrives_with));
        world.look();
        assert_eq!((world.replicas(), world.status().saved_replicas), (expected, None));
    }
}

#[test]
fn a_restored_breaker_gives_back_its_annotation_but_no_more_than_a_probe_could() {
    for (annotation, stand_down, expected) in [
        ("3", None, 3),
        ("5000", None, 100),
        ("-1", None, 0),
        ("many", None, 0),
        ("3", Some(Reason::Protected), 0),
    ] {
        let mut world = World::tripped(3, json!({}));
        assert_eq!(world.marks.saved_replicas, Some(3));
        world.breaker.metadata.annotations = Some([(SAVED_ANNOTATION.into(), annotation.into())].into());
        world.breaker.status = None;
        world.facts.stand_down = stand_down;
        world.look();
        assert_eq!((world.replicas(), world.marks.saved_replicas), (expected, None), "{annotation}");
    }
}

#[test]
fn the_annotation_means_nothing_beside_a_status() {
    let mut world = World::new(0, json!({}));
    world.breaker.metadata.annotations = Some([(SAVED_ANNOTATION.into(), "3".into())].into());
    world.look();
    assert_eq!(world.replicas(), 0);
}

#[test]
fn a_restored_breaker_also_ends_the_pause_of_keda() {
    let mut world = World::paused_at_zero(3);
    let annotations =
        [(SAVED_ANNOTATION.into(), "3".into()), (KEDA_ANNOTATION.into(), world.marks.keda.clone().unwrap())];
    world.breaker.metadata.annotations = Some(annotations.into());
    world.breaker.status = None;
    world.look();
    assert_eq!((world.replicas(), world.is_keda_paused), (3, false));

    let hostile = json!([{"name": "bot", "previous": "5000"}]).to_string();
    world.breaker.metadata.annotations = Some([(KEDA_ANNOTATION.into(), hostile)].into());
    assert_eq!(world.breaker.restored_pauses()[0].previous, None);
}
