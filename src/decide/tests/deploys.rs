//! A tool that waits for a broken deploy never sees zero replicas, which it would take for success.

use serde_json::{Value, json};

use super::world::World;
use crate::{
    api::{Reason, State},
    model::Progress,
};

fn upgrading(spec: Value) -> World {
    let mut world = World::new(0, spec);
    world.deploy();
    world.workload().progress = Progress::Underway;
    world.scale(2);
    world.burst_three_times();
    world
}

#[test]
fn an_upgrade_is_held_until_its_deadline_has_visibly_passed() {
    let mut world = upgrading(json!({}));
    world.workload().progress = Progress::Failed { at: world.facts.now };
    world.pass(9);
    world.crash_all();
    assert_eq!(world.standing(), (State::Closed, Reason::RollingOut, 2));
    world.pass(1);
    world.crash_all();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
}

#[test]
fn a_strict_breaker_and_a_first_install_do_not_wait_for_the_deadline() {
    assert!(upgrading(json!({"trip": {"strict": true}})).status().is_tripped());
    let mut first = World::new(1, json!({}));
    first.workload().progress = Progress::Underway;
    first.burst_three_times();
    assert!(first.status().is_tripped());
}

fn masked(spec: Value) -> World {
    let mut world = World::tripped(2, spec);
    world.has_mask = true;
    world
}

#[test]
fn a_raise_stands_for_fifteen_minutes_and_becomes_the_count_to_give_back() {
    let mut world = masked(json!({"probe": {"enabled": false}}));
    world.scale(5);
    world.pass(899);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::CrashLooping, 5), 0));
    world.pass(1);
    assert_eq!(world.replicas(), 0);
    world.deploy();
    assert_eq!(world.replicas(), 5);
}

#[test]
fn a_raise_earns_one_probe_whose_failure_does_not_go_through_zero() {
    let mut world = masked(json!({"probe": {"minInterval": "1h"}}));
    let scalings = world.scalings;
    world.scale(3);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::HalfOpen, Reason::Probing, 3), 3));
    world.crash_until_open();
    world.pass(2);
    world.scale(4);
    world.pass(899);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::ProbeFailed, 4), 0));
    assert_eq!(world.scalings, scalings);
}

#[test]
fn a_raise_during_a_probe_stands_too() {
    let mut world = masked(json!({}));
    world.await_probe();
    world.scale(2);
    world.crash_until_open();
    world.pass(60);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::ProbeFailed, 2), 0));
}

#[test]
fn a_client_that_keeps_raising_earns_few_probes() {
    let mut world = masked(json!({"probe": {"minInterval": "10m", "maxInterval": "10m"}}));
    for _ in 0..60 {
        world.scale(2);
        world.crash_until_open();
        world.pass(60);
    }
    assert!((3..=6).contains(&world.status().probe.as_ref().unwrap().signal("raise:owner").unwrap().probes));
}

#[test]
fn where_the_mask_does_not_hold_a_raise_is_undone_at_once() {
    let mut world = World::tripped(2, json!({"probe": {"enabled": false}}));
    world.scale(2);
    assert_eq!(world.replicas(), 0);
}

#[test]
fn an_apply_of_the_probes_own_count_stands_too() {
    let mut world = masked(json!({}));
    world.await_probe();
    world.scale(1);
    world.crash_all();
    assert_eq!(world.standing(), (State::Open, Reason::ProbeFailed, 1));
}

#[test]
fn an_open_breaker_makes_helm_wait_and_a_kustomization_give_up() {
    use crate::api::{ConditionType::*, Truth};
    let mut world = World::tripped(1, json!({}));
    let shown = |world: &World| [Reconciling, Stalled].map(|kind| world.status().truth(kind) == Truth::True);
    assert_eq!(shown(&world), [true, false]);
    world.breaker.metadata.labels = Some([("kustomize.toolkit.fluxcd.io/name".into(), "shop".into())].into());
    world.look();
    assert_eq!(shown(&world), [false, true]);
    world.deploy();
    assert_eq!(shown(&world), [false, false]);
}

#[test]
fn an_edit_is_not_judged_by_the_pod_of_the_probe_before_it() {
    let mut world = World::new(1, json!({}));
    (world.has_mask, world.facts.config_hash) = (true, Some("bad".into()));
    world.burst_three_times();
    world.scale(1);
    world.crash(0);
    let left_over = world.members.pods[0].metadata.uid.clone();
    world.facts.config_hash = Some("good".into());
    world.look();
    world.pass(5);
    assert_eq!(world.status().state, State::HalfOpen);
    assert_ne!(world.members.pods[0].metadata.uid, left_over);
}

#[test]
fn an_edit_of_a_paused_workload_is_no_deploy_until_it_is_resumed() {
    let mut world = World::tripped(1, json!({}));
    world.workload().is_paused = true;
    world.workload().template.hash = "edited".into();
    world.look();
    assert_eq!(world.status().state, State::Open);
    world.workload().is_paused = false;
    world.look();
    assert_eq!(world.status().state, State::Closed);
}
