//! A broken pod of an outdated revision that its controller waits for.

use serde_json::{Value, json};

use super::world::World;
use crate::{api::Reason, model::Risk};

fn fix_deployed_behind_a_looping_pod(spec: Value, is_revision_kept: bool) -> World {
    let mut world = World::new(1, spec);
    world.crash(0);
    world.deploy();
    world.members.earlier[0].is_kept = is_revision_kept;
    world.members.in_the_way = vec!["pod-1".into()];
    world.look();
    world
}

#[test]
fn it_is_replaced_also_where_a_partition_keeps_other_pods_of_its_revision() {
    for is_revision_kept in [false, true] {
        let world = fix_deployed_behind_a_looping_pod(json!({}), is_revision_kept);
        assert!(world.events.contains(&"PodReplaced".into()));
    }
}

/// Its pod is in the way of the next revision.
fn deploy_with_risks(risk_once_worked: Option<Risk>, risk: Option<Risk>, before: fn(&mut World)) -> World {
    let mut world = World::with_readiness_probe(1, json!({}));
    (world.workload().risk_once_worked, world.facts.risk) = (risk_once_worked, risk);
    before(&mut world);
    world.deploy();
    world.members.in_the_way = vec!["pod-1".into()];
    world.look();
    world
}

#[test]
fn a_pod_with_something_to_lose_stays_and_its_owner_is_told_why() {
    for (once_worked, read, words) in [
        (Some(Risk::DataInPods), None, "emptyDir"),
        (Some(Risk::NeedsPeers), None, "OrderedReady"),
        (None, Some(Risk::NewerQuota("cpu".into())), "ResourceQuota cpu"),
    ] {
        let mut world = deploy_with_risks(once_worked, read, |world| world.run(0, true, 3600, 1));
        world.pass(300);
        for _ in 0..3 {
            world.crash(0);
            world.pass(300);
        }
        assert_eq!(
            (world.status().reason, &*world.members.pods[0].metadata.name),
            (Reason::ReportOnly, "pod-1")
        );
        let message = &world.status().message;
        assert!(message.contains(words) && !message.contains("delete pod"), "{message}");
    }
}

#[test]
fn a_pod_that_never_worked_or_never_ran_makes_way_for_its_fix() {
    let failures: [fn(&mut World); 2] =
        [|world| world.crash(0), |world| world.keep_waiting(0, "ErrImagePull")];
    for fail in failures {
        let world = deploy_with_risks(Some(Risk::DataInPods), None, fail);
        assert!(world.events.contains(&"PodReplaced".into()));
    }
}

#[test]
fn notify_mode_leaves_it_and_tells_the_owner_to_delete_it() {
    let mut world = fix_deployed_behind_a_looping_pod(json!({"mode": "Notify"}), false);
    for _ in 0..3 {
        world.pass(300);
        world.crash(0);
    }
    assert_eq!(
        (world.status().reason, world.members.pods[0].metadata.name.as_str()),
        (Reason::ReportOnly, "pod-1")
    );
    assert!(world.status().message.contains("kubectl -n shop delete pod pod-1"));
}

#[test]
fn a_pod_keeps_its_data_although_the_next_template_has_none() {
    for has_data in [true, false] {
        let mut world = deploy_with_risks(None, None, |world| world.run(0, true, 3600, 1));
        world.members.earlier[0].has_data_in_pods = has_data;
        for _ in 0..3 {
            world.pass(300);
            world.crash_all();
        }
        assert_eq!(world.events.contains(&"PodReplaced".into()), !has_data);
    }
}

#[test]
fn the_members_that_a_deploy_has_not_reached_do_not_show_that_it_works() {
    let mut world = World::with_readiness_probe(3, json!({}));
    (world.workload().risk_once_worked, world.workload().needs_all_pods) = (Some(Risk::NeedsPeers), true);
    (1..3).for_each(|index| world.start(index, true));
    world.run(0, true, 3600, 1);
    world.members.in_the_way = vec!["pod-1".into()];
    world.deploy();
    for _ in 0..3 {
        world.pass(300);
        world.crash(0);
    }

    assert_eq!((world.status().was_healthy, world.status().worked.as_deref()), (false, Some("v1")));
}

#[test]
fn a_bad_revision_makes_way_although_its_first_pod_came_late() {
    let mut world = World::with_readiness_probe(1, json!({}));
    (world.workload().risk_once_worked, world.workload().needs_all_pods) = (Some(Risk::NeedsPeers), true);
    world.serve();
    world.deploy();
    world.pass(900);
    world.members.pods[1] = world.new_pod("late".into(), "v2");
    world.show(1);
    world.crash(1);

    world.members.in_the_way = vec!["late".into()];
    world.deploy();
    assert!(world.events.contains(&"PodReplaced".into()));
}
