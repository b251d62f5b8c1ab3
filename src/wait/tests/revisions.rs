//! A wait judges this deploy, and no earlier one.

use serde_json::json;

use super::world::*;
use crate::{
    diagnose::Outlook::*,
    wait::{Images, Kind, Outcome::*, Table, Topic},
};

const DEPLOYMENTS: Topic = Topic::Workloads(Kind::Deployment);

fn with_earlier_pod(world: &mut World, runs: &[(i64, i64)]) {
    world.put(Topic::ReplicaSets, &replica_set("api", "v1"));
    world.put(Topic::Pods, &pod("api", "v1", runs, world.second));
}

#[test]
fn earlier_pods_neither_pass_nor_fail_a_deploy() {
    let beside_serving = World::new(&["api"], NeedsDeploy).play(|world| {
        with_earlier_pod(world, &[(-900, NEVER)]);
        world.run_pod("api", &loop_from(5));
    });
    assert_eq!(beside_serving, (Failed, 7));
    let beside_looping = World::new(&["api"], NeedsDeploy).play(|world| {
        world.set(Topic::Pods, Some(Table::new()));
        if world.second < 30 {
            with_earlier_pod(world, &loop_from(-3));
        }
        world.run_pod("api", &[(1, NEVER)]);
    });
    assert_eq!(beside_looping, (Ready, 45));
}

#[test]
fn nothing_counts_until_the_controller_has_seen_the_change() {
    let mut unseen = workload("api", "v2", 1);
    unseen["metadata"]["generation"] = 2.into();
    for runs in [vec![(-9, NEVER)], loop_from(0)] {
        let mut world = World::new(&["api"], NeedsDeploy);
        world.put(DEPLOYMENTS, &unseen);
        assert_eq!(world.play(|world| world.run_pod("api", &runs)), (Undecided, 600));
    }
}

#[test]
fn with_a_manifest_nothing_counts_until_its_images_are_live() {
    for (live, expected) in [("v2", Ready), ("mirror.example.com/v2@sha256:0", Ready), ("v22", Undecided)] {
        let images = Images::from([("app".into(), "v2".into())]);
        let mut world =
            World { outlook: NeedsDeploy, ..World::waiting_for(Kind::Deployment, &["api"], &images) };
        let verdict = world.play(|world| {
            world.set(Topic::Pods, Some(Table::new()));
            world.deploy("api", if world.second < 40 { "v1" } else { live });
            let (image, runs) =
                if world.second < 40 { ("v1", loop_from(0)) } else { (live, vec![(40, NEVER)]) };
            world.put(Topic::Pods, &pod("api", image, &runs, world.second));
        });
        assert_eq!((verdict.0, world.gate().times_overtaken), (expected, 0), "{live}");
        assert!(verdict.1 >= 55);
    }
}

#[test]
fn a_rollback_fails_the_deploy_and_a_newer_deploy_is_followed() {
    for (image, expected) in [("v1", (RolledBack, 10)), ("v3", (Ready, 25))] {
        let mut world = World::new(&["api"], MayHeal);
        world.put(Topic::ReplicaSets, &replica_set("api", "v1"));
        let verdict = world.play(|world| match world.second {
            ..9 => world.run_pod("api", &loop_from(0)),
            // The watch of ReplicaSets can be the quicker one.
            9 => world.put(Topic::ReplicaSets, &replica_set("api", image)),
            _ => {
                world.set(Topic::Pods, Some(Table::new()));
                world.deploy("api", image);
                world.put(Topic::Pods, &pod("api", image, &[(10, NEVER)], world.second));
            }
        });
        assert_eq!(verdict, expected);
        let is_rollback = expected.0 == RolledBack;
        assert_eq!(
            (world.gate().report().is_some(), world.gate().times_overtaken == 0),
            (is_rollback, is_rollback)
        );
    }
}

#[test]
fn a_workload_that_is_deleted_replaced_paused_or_scaled_away_meanwhile_never_passes() {
    for (pointer, value, runs, expected) in [
        ("metadata.deletionTimestamp", json!("2027-01-01T00:00:00Z"), vec![(1, NEVER)], (Deleted, 5)),
        ("metadata.uid", json!("another"), vec![(1, NEVER)], (Deleted, 5)),
        ("spec.paused", json!(true), vec![(1, NEVER)], (Undecided, 600)),
        ("spec.replicas", json!(0), loop_from(0), (Failed, 5)),
    ] {
        let (mut changed, (part, field)) = (workload("api", "v2", 1), pointer.split_once('.').unwrap());
        changed[part][field] = value;
        let verdict = World::new(&["api"], MayHeal).play(|world| {
            world.run_pod("api", &runs);
            if world.second == 5 {
                world.put(DEPLOYMENTS, &changed);
            }
        });
        assert_eq!(verdict, expected, "{pointer}");
    }
}
