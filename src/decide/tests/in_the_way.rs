//! A broken pod of an outdated revision that its controller waits for.

use serde_json::{Value, json};

use super::world::World;
use crate::api::Reason;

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
