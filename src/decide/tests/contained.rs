//! A bad revision beside earlier pods that serve. The first pod is the earlier one, and the second the new one.

use serde_json::{Value, json};

use super::world::{EVERYTHING, TRIPS_ONLY, World};
use crate::{
    api::{BadRollout, Reason, State, Topic::*},
    decide::{FailureKind, Onset},
};

pub fn stuck_rollout(spec: Value) -> World {
    let mut world = World::with_readiness_probe(1, spec);
    world.has_mask = true;
    world.serve();
    world.deploy();
    world
}

pub fn burst_new_pod(world: &mut World) {
    for seconds in [0, 300, 300] {
        world.pass(seconds);
        world.crash(1);
    }
    world.pass(15);
}

fn contained() -> World {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));

    burst_new_pod(&mut world);
    assert_eq!(world.standing(), (State::Open, Reason::Contained, 1));
    world
}

#[test]
fn only_the_bad_pods_go_and_the_owner_is_told_once() {
    let mut world = contained();
    for _ in 0..3 {
        assert_eq!(world.members.pods.len(), 1);
        world.await_probe();
        world.crash(1);
        world.pass(2);
    }
    assert_eq!((world.scalings, world.has_stand_in), (0, false));
    assert_eq!((world.told(EVERYTHING), world.sent[0].reason), (vec![Tripped], Reason::Contained));
    assert!(world.status().message.contains("--to-revision=1"));
}

#[test]
fn a_probe_whose_pod_is_healthy_lets_the_rollout_go_on() {
    let mut world = contained();
    world.await_probe();
    world.pass(200);
    assert_eq!(world.status().state, State::HalfOpen, "the earlier pod proves nothing");
    world.start(1, true);
    world.pass(121);
    assert_eq!((world.status().reason, world.status().has_undo()), (Reason::ProbeSucceeded, false));
}

#[test]
fn a_wrong_image_is_contained_too() {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
    world.keep_waiting(1, "ImagePullBackOff");
    world.pass(615);
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::Contained, 1));
    assert!(world.sent.len() == 1 && world.sent[0].cannot_start.is_some());
}

#[test]
fn it_is_held_by_default_with_no_mask_in_an_outage_and_if_it_was_healthy() {
    let cases: [fn(&mut World); 4] = [
        |world| world.breaker.spec.rules.bad_rollout = BadRollout::Hold,
        |world| world.has_mask = false,
        |world| {
            world.facts.onsets =
                vec![Onset { namespace: "shop".into(), at: world.facts.now, failure: FailureKind::Loop }; 9]
        },
        World::serve,
    ];
    for prepare in cases {
        let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
        prepare(&mut world);
        burst_new_pod(&mut world);
        assert_eq!((world.status().reason, world.members.pods.len()), (Reason::StillServing, 2));
    }
}

/// With no breaker the good pods come back with whatever they lacked. From zero only the bad revision would start.
#[test]
fn good_pods_that_meet_a_passing_outage_are_kept_in_a_stuck_or_contained_rollout() {
    let mut stuck = stuck_rollout(json!({}));
    burst_new_pod(&mut stuck);
    for mut world in [stuck, contained()] {
        world.edit_spec(|rules| rules.probe.enabled = false);
        for _ in 0..60 {
            world.crash_all();
            world.pass(60);
        }
        world.start(0, true);
        assert_eq!((world.scalings, world.members.pods[0].revision.as_str()), (0, "v1"));
    }
}

#[test]
fn it_becomes_a_trip_when_no_earlier_revision_wants_replicas() {
    let mut world = contained();
    world.members.pods.clear();
    world.members.earlier[0].capacity = 0;
    world.look();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
    assert_eq!((world.told(TRIPS_ONLY), world.status().saved_replicas), (vec![Tripped, Tripped], Some(1)));
}

#[test]
fn an_earlier_revision_that_never_worked_or_has_the_same_template_is_nothing_to_keep() {
    let mut never_worked = World::with_readiness_probe(1, json!({}));
    never_worked.crash(0);
    never_worked.deploy();
    let mut restarted = stuck_rollout(json!({}));
    restarted.members.current.as_mut().unwrap().lineage = "v1".into();
    for mut world in [never_worked, restarted] {
        world.crash_until_open();
        assert_eq!(world.replicas(), 0);
    }
}

#[test]
fn a_mask_that_is_not_in_effect_costs_no_pod_and_contains_once_it_is() {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
    (world.has_mask, world.has_idle_binding) = (false, true);
    burst_new_pod(&mut world);
    assert_eq!((world.status().reason, world.pods_made), (Reason::ReportOnly, 2));
    world.has_mask = true;
    world.crash(1);
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::Contained, 1));
}

#[test]
fn going_back_to_hold_gives_the_pods_back_at_once() {
    let mut world = contained();
    world.edit_spec(|rules| rules.bad_rollout = BadRollout::Hold);
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::Released, 2));
}

#[test]
fn pods_that_cannot_start_are_given_back_when_nothing_else_serves() {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
    world.keep_waiting(1, "ImagePullBackOff");
    world.pass(615);
    world.set_ready(0, false);
    world.pass(10);
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::Released, 2));
}

#[test]
fn a_fix_is_not_contained_for_a_predecessor_that_is_ready_between_its_crashes() {
    let mut world = World::new(1, json!({"badRollout": "Contain"}));
    world.has_mask = true;
    world.crash(0);
    world.deploy();
    world.keep_waiting(1, "ImagePullBackOff");
    world.pass(615);
    world.start(0, true);
    assert_eq!(world.status().reason, Reason::NeverStarts);
}

#[test]
fn the_advice_goes_by_the_deploy_tool() {
    for (tool, expected) in [
        (json!({"tool": "Helm", "name": "web", "namespace": "apps"}), "`helm rollback web -n apps`"),
        (json!({"tool": "ArgoCD", "name": "web"}), "a revert in Git, for Argo CD's Application web"),
        (
            json!({"tool": "FluxKustomization", "name": "web"}),
            "a revert in Git, for Flux's Kustomization web",
        ),
        (Value::Null, "`crashloop-breaker snooze deployment/bot --for 2h -n shop`"),
    ] {
        let mut world = contained();
        world.workload().deployer = serde_json::from_value(tool).unwrap();
        world.look();
        let message = &world.status().message;
        assert!(message.contains(expected), "{message}");
        assert!(["undo", " edit ", "TZ="].iter().all(|harmful| !message.contains(harmful)), "{message}");
    }
}
