//! A workload that a breaker has stopped.

use serde_json::{Value, json};

use super::world::*;
use crate::{
    detect::testing::at,
    diagnose::Outlook::*,
    model::PodTemplate,
    wait::{Kind, Outcome, Outcome::*, Topic},
};

/// `breaker` gives the status at each second, of a breaker that has stopped this image. Its pod runs unless that is Open.
fn play(stopped: &str, replicas_while_open: u32, breaker: impl Fn(i64) -> Value) -> (Outcome, i64) {
    World::new(&["api"], NeedsDeploy).play(|world| {
        let mut status = breaker(world.second);
        status["rollout"] =
            json!({"workloadUid": "api", "templateHash": PodTemplate::from(template(stopped)).hash});
        let replicas = if status["state"] == "Open" { replicas_while_open } else { 1 };
        let runs = status["state"] != "Open" || (replicas > 0 && stopped != "v2");
        world.set(Topic::Pods, None);
        if runs {
            world.run_pod("api", &[(0, NEVER)]);
        }
        world.put(Topic::Workloads(Kind::Deployment), &workload("api", "v2", replicas));
        world.put(
            Topic::Breakers,
            &json!({"metadata": {"name": "b"}, "spec": {"targetRef": {"name": "api"}}, "status": status}),
        );
    })
}

fn open(next_probe: i64) -> Value {
    json!({"state": "Open", "nextProbeAt": at(next_probe)})
}

#[test]
fn it_fails_whether_it_is_at_zero_or_has_kept_its_count() {
    assert_eq!([0, 1].map(|replicas| play("v2", replicas, |_| open(300))), [(Stopped, 10); 2]);
}

#[test]
fn a_probe_that_is_near_is_waited_for_and_may_finish() {
    let probed = |end: Value| {
        play("v2", 0, move |second| match second {
            ..30 => open(30),
            30..150 => json!({"state": "HalfOpen", "savedReplicas": 2}),
            _ => end.clone(),
        })
    };
    assert_eq!(probed(json!({"state": "Closed"})), (Ready, 150));
    assert_eq!(probed(open(200)), (Stopped, 160));
    assert_eq!(play("v2", 0, |_| open(30)), (Stopped, 40), "with no operator to start it");
}

#[test]
fn a_probe_at_full_size_passes_like_any_deploy() {
    let breaker =
        |second| if second < 5 { open(5) } else { json!({"state": "HalfOpen", "savedReplicas": 1}) };
    assert_eq!(play("v2", 0, breaker), (Ready, 20));
}

#[test]
fn probes_that_keep_failing_do_not_keep_the_wait_going() {
    let breaker = |second: i64| if second % 10 < 5 { open(second + 1) } else { json!({"state": "HalfOpen"}) };
    assert_eq!(play("v2", 0, breaker), (Stopped, 20));
}

#[test]
fn a_fix_needs_the_operator_only_at_zero() {
    assert_eq!(play("v1", 1, |_| open(300)), (Ready, 15));
    assert_eq!(play("v1", 0, |_| open(300)), (Stopped, 60));
    assert_eq!(
        play("v1", 0, |second| if second < 20 { open(300) } else { json!({"state": "Closed"}) }),
        (Ready, 35)
    );
}
