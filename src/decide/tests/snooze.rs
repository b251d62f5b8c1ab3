//! The owner's pause.

use serde_json::json;

use super::{
    contained::{burst_new_pod, stuck_rollout},
    world::{EVERYTHING, World},
};
use crate::api::{Reason, SNOOZE_ANNOTATION, State, Time, Topic::*};

fn annotate(world: &mut World, value: Option<String>) {
    world.breaker.metadata.annotations = value.map(|value| [(SNOOZE_ANNOTATION.into(), value)].into());
    world.look();
}

fn snooze(world: &mut World, seconds: i64) {
    annotate(world, Some(Time(world.facts.now.0 + seconds).to_string()));
}

#[test]
fn it_gives_the_workload_back_keeps_the_evidence_and_trips_again_afterwards() {
    let mut world = World::tripped(3, json!({}));
    let incident = world.status().incident.clone().unwrap().id;
    snooze(&mut world, 7200);
    for _ in 0..23 {
        assert_eq!(world.standing(), (State::Closed, Reason::Snoozed, 3));
        assert!(world.status().last_crash.is_some() && world.status().bursts.len() == 3);
        world.pass(300);
        world.crash_all();
    }
    world.pass(300);
    assert_eq!(world.standing(), (State::Closed, Reason::Failing, 3), "time alone stops nothing");
    world.crash_all();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
    assert_eq!(world.status().incident.as_ref().unwrap().id, incident);
    assert_eq!(world.told(EVERYTHING), [Tripped, Released, Tripped]);
}

#[test]
fn the_limit_runs_from_the_request_and_removing_that_ends_it() {
    let mut world = World::tripped(1, json!({}));
    snooze(&mut world, 365 * 86400);
    world.pass(7 * 86400 - 1);
    assert_eq!(world.status().reason, Reason::Snoozed);
    world.pass(1);
    assert_eq!(world.status().reason, Reason::Watching);
    snooze(&mut world, 60);
    annotate(&mut world, None);
    assert_eq!(world.status().reason, Reason::Watching);
}

#[test]
fn a_value_that_is_no_time_or_is_past_changes_nothing() {
    let mut world = World::tripped(1, json!({}));
    snooze(&mut world, -1);
    annotate(&mut world, Some("2h".into()));
    world.look();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
    assert_eq!(world.events.iter().filter(|event| *event == "InvalidSnooze").count(), 1);
}

#[test]
fn it_outlasts_a_deploy_and_ends_a_containment() {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
    burst_new_pod(&mut world);
    snooze(&mut world, 7200);
    assert_eq!(world.members.pods.len(), 2);
    world.recreate();
    world.burst_three_times();
    assert_eq!(world.standing(), (State::Closed, Reason::Snoozed, 1));
}
