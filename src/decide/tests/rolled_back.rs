//! Going back to the last good revision.

use serde_json::json;

use super::{
    contained::{burst_new_pod, stuck_rollout},
    world::{EVERYTHING, TRIPS_ONLY, World},
};
use crate::{
    api::{ConditionType, Reason, State, Topic::*},
    decide::{FailureKind, Onset},
    model::Progress,
};

fn recreated() -> World {
    let mut world = World::with_readiness_probe(1, json!({"badRollout": "Rollback"}));
    world.serve();
    world.recreate();
    world.workload().progress = Progress::Underway;
    world
}

fn template(world: &mut World) -> String {
    world.workload().template.hash.clone()
}

fn rolled_back() -> World {
    let mut world = recreated();
    world.burst_three_times();
    world.pass(9);
    assert!(matches!(world.workload().progress, Progress::Failed { .. }));
    assert_eq!(template(&mut world), "v2", "a tool that waits has not had the time to see it fail");
    world.pass(1);
    assert_eq!((world.status().reason, template(&mut world)), (Reason::RolledBack, "v1".into()));
    world
}

#[test]
fn the_good_template_comes_back_and_one_message_names_both_revisions() {
    let mut world = rolled_back();
    world.serve();
    assert_eq!((world.told(TRIPS_ONLY), world.told(EVERYTHING)), (vec![Tripped], vec![Tripped, Recovered]));
    let told = &world.sent[0];
    assert_eq!((told.revision.as_deref(), told.last_good_revision.as_deref()), (Some("2"), Some("1")));
    assert_eq!((world.standing(), world.scalings), ((State::Closed, Reason::RolledBack, 1), 0));
}

#[test]
fn a_wrong_image_is_rolled_back_with_no_message_of_a_hold() {
    let mut world = recreated();
    world.keep_waiting(0, "ImagePullBackOff");
    world.pass(615);
    assert_eq!((template(&mut world), world.told(TRIPS_ONLY)), ("v1".into(), vec![Tripped]));
    assert!(world.sent[0].detail.as_ref().unwrap().contains("ImagePullBackOff"));
}

/// As `kubectl rollout undo` does when it comes after the rollback.
fn bring_bad_template_back(world: &mut World) {
    world.members.pods.clear();
    world.return_to("v2");
    world.look();
}

#[test]
fn a_bad_template_that_comes_back_and_leaves_nothing_serving_is_rolled_back_once_more() {
    let mut world = rolled_back();
    world.pass(15);
    bring_bad_template_back(&mut world);
    world.crash(0);
    world.pass(10);
    assert_eq!((world.status().reason, template(&mut world)), (Reason::RolledBack, "v1".into()));

    world.serve();
    bring_bad_template_back(&mut world);
    world.crash_until_open();
    assert_eq!((world.status().reason, template(&mut world)), (Reason::CrashLooping, "v2".into()));
    world.recreate();
    assert!(world.status().rollback.is_some());
    world.serve();
    assert_eq!(world.status().rollback, None);
}

#[test]
fn nothing_is_rolled_back_if_it_was_healthy_with_no_good_revision_or_in_an_outage() {
    let cases: [fn(&mut World); 4] = [
        World::serve,
        |world| {
            world.facts.onsets =
                vec![Onset { namespace: "shop".into(), at: world.facts.now, failure: FailureKind::Loop }; 9]
        },
        |world| {
            world.lose_status();
            world.restart_operator();
        },
        |world| {
            world.workload().progress = Progress::Settled;
            world.pass(3600);
        },
    ];
    for prepare in cases {
        let mut world = recreated();
        prepare(&mut world);
        world.burst_three_times();
        world.pass(60);
        assert_eq!((template(&mut world), &world.status().rollback), ("v2".into(), &None));
    }
}

#[test]
fn a_pod_that_starts_or_a_deploy_during_the_wait_stops_it() {
    let cases: [fn(&mut World); 2] = [|world| world.start(0, true), World::recreate];
    for (intervene, expected) in cases.into_iter().zip(["v2", "v3"]) {
        let mut world = recreated();
        world.burst_three_times();
        intervene(&mut world);
        world.pass(200);
        assert_eq!((template(&mut world), &world.status().rollback), (expected.into(), &None));
    }
}

#[test]
fn it_is_contained_where_the_right_is_off_or_the_write_is_refused() {
    let mut world = stuck_rollout(json!({"badRollout": "Rollback"}));
    world.facts.controls.rollback = false;
    burst_new_pod(&mut world);
    assert_eq!(world.status().reason, Reason::Contained);
    assert_eq!(world.status().condition(ConditionType::Ready).unwrap().reason, "RollbackDisabled");

    let mut world = stuck_rollout(json!({"badRollout": "Rollback"}));
    world.refuses.rollback = true;
    burst_new_pod(&mut world);
    world.pass(30);
    world.crash(1);
    assert_eq!(world.status().reason, Reason::Contained);
    assert!(world.events.contains(&"RollbackFailed".into()));
}

#[test]
fn a_deploy_that_completed_while_no_operator_ran_is_not_rolled_back() {
    let mut world = World::with_readiness_probe(1, json!({"badRollout": "Rollback"}));
    world.serve();
    world.unattended(|world| {
        world.members.pods.clear();
        world.members.current.as_mut().unwrap().capacity = 0;
        world.deploy();
        world.facts.now.0 += 3 * 3600;
    });
    world.burst_three_times();
    assert_eq!((template(&mut world), &world.status().rollback), ("v2".into(), &None));
}

#[test]
fn a_rollout_that_recovers_during_the_wait_is_not_failed_again() {
    let mut world = recreated();
    world.keep_waiting(0, "CreateContainerConfigError");
    world.pass(602);
    assert!(world.status().pending_rollback().is_some());
    world.workload().progress = Progress::Underway;
    world.start(0, true);
    assert_eq!((world.workload().progress, &world.status().rollback), (Progress::Underway, &None));
}

#[test]
fn the_owners_undo_is_not_rolled_forward() {
    let mut world = recreated();
    world.serve();
    world.restart_operator();
    world.return_to("v1");
    world.look();
    world.burst_three_times();
    world.pass(60);
    assert_eq!(template(&mut world), "v1");
}

#[test]
fn a_template_that_is_applied_again_within_the_second_makes_an_incident_of_its_own() {
    let mut world = World::new(1, json!({"badRollout": "Rollback", "trip": {"burstThreshold": 1}}));
    world.serve();
    world.recreate();
    world.crash(0);
    world.return_to("v2");
    world.look();
    world.crash(0);
    assert_ne!(world.sent[0].incident, world.sent[1].incident);
}
