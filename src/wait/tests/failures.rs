//! How long each kind of failure is given, and what counts as stable.

use serde_json::json;

use super::world::*;
use crate::{
    detect::testing::at,
    diagnose::Outlook::{self, *},
    wait::{Gate, Images, Kind, Name, Outcome, Outcome::*, Topic},
};

fn verdict(outlook: Outlook, runs: &[(i64, i64)]) -> (Outcome, i64) {
    World::new(&["api"], outlook).play(|world| world.run_pod("api", runs))
}

#[test]
fn the_cause_sets_how_long_a_loop_is_given() {
    let verdicts = [NeedsDeploy, Doubtful, MayHeal, OnItsWay].map(|outlook| verdict(outlook, &loop_from(0)));
    assert_eq!(verdicts, [(Failed, 2), (Failed, 16), (Failed, 101), (Undecided, 600)]);
}

#[test]
fn the_cause_sets_how_long_a_stuck_pod_is_given() {
    let verdicts = [NeedsDeploy, Doubtful, MayHeal, OnItsWay].map(|outlook| verdict(outlook, &[]));
    assert_eq!(verdicts, [(Failed, 12), (Failed, 22), (Failed, 127), (Undecided, 600)]);
}

#[test]
fn a_deploy_that_recovers_in_time_passes_when_it_has_been_stable() {
    assert_eq!(verdict(NeedsDeploy, &[(1, NEVER)]), (Ready, 16));
    assert_eq!(verdict(NeedsDeploy, &[(1, 1), (2, NEVER)]), (Ready, 17));
    assert_eq!(verdict(Doubtful, &[(1, 1), (2, 2), (16, NEVER)]), (Ready, 31));
    assert_eq!(verdict(MayHeal, &[&loop_from(0)[..4], &[(101, NEVER)]].concat()), (Ready, 116));
}

#[test]
fn replicas_that_crash_once_each_have_not_repeated() {
    let verdict = World::new(&["api"], NeedsDeploy).play(|world| {
        for (name, start) in [("a", 1), ("b", 2), ("c", 3)] {
            let mut pod = pod("api", "v2", &[(start, start), (start + 1, NEVER)], world.second);
            (pod["metadata"]["name"], pod["metadata"]["uid"]) = (name.into(), name.into());
            world.put(Topic::Pods, &pod);
        }
    });
    assert_eq!(verdict, (Ready, 19));
}

#[test]
fn a_pod_that_dies_after_it_is_ready_never_passes() {
    assert_eq!(verdict(Doubtful, &[(1, 6), (7, 12), (27, 32)]), (Failed, 32));
    // Each run outlasts --stable-for, but the first has shown how long that takes.
    assert_eq!(verdict(Doubtful, &[(-20, 0), (1, 21), (35, 55)]), (Failed, 55));
}

#[test]
fn a_liveness_probe_that_fails_or_has_begun_to_kill_holds_the_pass_up() {
    for (is_killed, expected) in [(false, (Ready, 35)), (true, (Ready, 51 + 74))] {
        let runs = if is_killed { vec![(1, 50), (51, NEVER)] } else { vec![(1, NEVER)] };
        let verdict = World::new(&["api"], Doubtful).play(|world| {
            world.run_pod("api", &runs);
            let (reason, message) = match world.second {
                10 => ("Unhealthy", "Liveness probe failed"),
                20 if is_killed => ("Killing", "Container app failed liveness probe, will be restarted"),
                20 => ("Unhealthy", "Liveness probe failed"),
                _ => return,
            };
            let event = json!({"metadata": {"name": reason}, "reason": reason, "message": message,
                "lastTimestamp": at(world.second), "involvedObject": {"uid": "api-v2-0"}});
            world.put(Topic::Events, &event);
        });
        assert_eq!(verdict, expected);
    }
}

#[test]
fn a_loop_that_began_before_the_wait_counts_unless_its_configuration_may_have_changed() {
    let mended = [&loop_from(-120)[..5], &[(71, NEVER)]].concat();
    let play = |prepare: fn(&mut World), runs: &[(i64, i64)]| {
        let mut world = World::new(&["api"], NeedsDeploy);
        prepare(&mut world);
        world.play(|world| world.run_pod("api", runs))
    };
    assert_eq!(play(|world| world.write_config_map(-200), &mended), (Failed, 0));
    assert_eq!(play(|world| world.write_config_map(-1), &mended), (Ready, 86));
    assert_eq!(play(|world| world.write_config_map(-1), &loop_from(-120)), (Failed, 241));
    assert_eq!(play(|world| world.set(Topic::ConfigMaps, None), &mended), (Ready, 86));
    assert_eq!(play(|world| world.set(Topic::ConfigMaps, None), &loop_from(-120)), (Failed, 71));
    assert_eq!(verdict(NeedsDeploy, &[(-20, -20), (-19, -19), (-5, NEVER)]), (Ready, 15));
}

#[test]
fn an_edit_during_the_wait_starts_the_count_again() {
    let verdict = World::new(&["api"], Doubtful).play(|world| {
        world.run_pod("api", &loop_from(0));
        world.write_config_map(if world.second < 10 { -5 } else { 10 });
    });
    assert_eq!(verdict, (Failed, 101));
}

#[test]
fn a_crash_is_forgiven_while_another_workload_of_the_wait_is_starting() {
    for (outlook, expected) in [(NeedsDeploy, 2), (Doubtful, 101), (MayHeal, 191)] {
        let verdict = World::new(&["api", "db"], outlook).play(|world| {
            world.run_pod("api", &loop_from(0));
            world.run_pod("db", &[(70, NEVER)]);
        });
        assert_eq!(verdict, (Failed, expected));
    }
}

#[test]
fn workloads_that_all_crash_do_not_wait_for_each_other() {
    let verdict = World::new(&["api", "db"], Doubtful)
        .play(|world| ["api", "db"].iter().for_each(|name| world.run_pod(name, &loop_from(0))));
    assert_eq!(verdict, (Failed, 16));
}

#[test]
fn a_pass_is_lost_if_the_workload_dies_while_another_is_waited_for() {
    let verdict = World::new(&["api", "db"], NeedsDeploy).play(|world| {
        world.run_pod("api", &[(1, 30), (31, 31)]);
        world.run_pod("db", &[(70, NEVER)]);
    });
    assert_eq!(verdict, (Failed, 31));
}

#[test]
fn time_out_of_sight_is_not_stable_time() {
    let verdict = World::new(&["api"], OnItsWay).play(|world| {
        world.run_pod("api", &[(1, NEVER)]);
        if world.second == 10 {
            world.wait.lose_sight();
        }
    });
    assert_eq!(verdict, (Ready, 25));
}

#[test]
fn a_liveness_probe_that_has_failed_must_get_its_next_turn() {
    let mut world = World::new(&["api"], Doubtful);
    let (mut api, mut set) = (workload("api", "v2", 1), replica_set("api", "v2"));
    for object in [&mut api, &mut set] {
        object["spec"]["template"]["spec"]["containers"][0]["livenessProbe"] = json!({"periodSeconds": 30});
    }
    world.put(Topic::Workloads(Kind::Deployment), &api);
    world.put(Topic::ReplicaSets, &set);
    let event = json!({"metadata": {"name": "a"}, "message": "Liveness probe failed", "involvedObject": {"uid": "api-v2-0"}});
    let verdict = world.play(|world| {
        world.run_pod("api", &[(1, NEVER)]);
        if world.second == 5 {
            world.put(Topic::Events, &event);
        }
    });
    assert_eq!(verdict, (Ready, 5 + 30 + 3));
}

#[test]
fn a_pod_that_keeps_dying_after_minutes_must_outlast_that() {
    let earlier = [(-600, -420), (-410, -230), (-220, -40)];
    assert_eq!(verdict(NeedsDeploy, &[&earlier[..], &[(-30, 150)]].concat()), (Failed, 150));
    assert_eq!(verdict(NeedsDeploy, &[&earlier[..], &[(-30, NEVER)]].concat()), (Ready, 270));
    assert_eq!(verdict(NeedsDeploy, &[(-220, -40), (-30, NEVER)]), (Ready, 15), "one late death is no loop");
}

#[test]
fn a_doubtful_loop_from_before_the_wait_gets_one_more_run() {
    assert_eq!(verdict(Doubtful, &[&loop_from(-120)[..5], &[(71, NEVER)]].concat()), (Ready, 86));
    assert_eq!(verdict(Doubtful, &loop_from(-120)), (Failed, 71));
}

#[test]
fn an_image_that_failed_long_ago_gets_one_more_pull() {
    for (age, expected) in [(0, 22), (100, 116), (9000, 314)] {
        let mut pod = pod("api", "v2", &[], 0);
        pod["status"]["containerStatuses"][0]["state"]["waiting"]["reason"] = "ImagePullBackOff".into();
        pod["status"]["conditions"][0]["lastTransitionTime"] = json!(at(-age));
        let mut world = World::new(&["api"], Doubtful);
        world.put(Topic::Pods, &pod);
        let (outcome, second) = world.play(|_| ());
        assert!(outcome == Failed && (expected - 6..=expected + 6).contains(&second), "{age}: {second}");
    }
}

#[test]
fn what_may_heal_is_not_timed_while_an_earlier_pod_drains() {
    let mut draining = pod("api", "v1", &[(-900, NEVER)], 0);
    draining["metadata"]["deletionTimestamp"] = json!(at(300));
    for (outlook, expected) in [(MayHeal, 420..440), (NeedsDeploy, 12..13)] {
        let mut world = World::new(&["api"], outlook);
        world.put(Topic::ReplicaSets, &replica_set("api", "v1"));
        world.put(Topic::Pods, &draining);
        let (outcome, second) = world.play(|world| world.run_pod("api", &[]));
        assert!(outcome == Failed && expected.contains(&second), "{second}");
    }
}

#[test]
fn a_doubtful_crash_is_forgiven_for_as_long_as_a_job_of_the_wait_runs() {
    let mut world = World::new(&["api"], Doubtful);
    let job = Name { namespace: String::new(), name: "migrate".into(), kind: Kind::Job };
    world.wait.gates.push(Gate::new(job, Images::new()));
    let verdict = world.play(|world| {
        world.run_pod("api", &[&loop_from(0)[..6], &[(361, NEVER)]].concat());
        let mut job = workload("migrate", "v2", 1);
        job["status"] = match world.second {
            ..240 => json!({"active": 1}),
            _ => json!({"conditions": [{"type": "Complete", "status": "True"}]}),
        };
        world.put(Topic::Workloads(Kind::Job), &job);
    });
    assert_eq!(verdict, (Ready, 376));
}

#[test]
fn a_loop_does_not_pass_because_the_kubelet_is_late_with_its_next_death() {
    let runs = [(1, 6), (7, 12), (27, 32), (65, 70), (120, 125)];
    let verdict = World::new(&["api"], MayHeal).play(|world| {
        let reported = if (65..90).contains(&world.second) { 65 } else { world.second };
        world.put(Topic::Pods, &pod("api", "v2", &runs, reported));
    });
    assert_eq!(verdict, (Failed, 90));
}
