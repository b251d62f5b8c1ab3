//! What might not come back is only reported.

use serde_json::json;

use super::{
    kubelet::APP,
    world::{EVERYTHING, World},
};
use crate::{
    api::{Reason, State, Topic},
    decide::{Effect, Facts, case::Case, gate::gate},
    model::{Owner, Risk, SAFE_TO_EVICT, Scale},
};

const REPORTED: (State, Reason, i32) = (State::Closed, Reason::ReportOnly, 2);
const STOPPED: (State, Reason, i32) = (State::Open, Reason::CrashLooping, 0);

fn give_controller(world: &mut World, name: &str) {
    world.workload().metadata.owner_references.push(Owner {
        api_version: "monitoring.coreos.com/v1".into(),
        kind: "Prometheus".into(),
        name: name.into(),
        controller: true,
        ..Owner::default()
    });
}

type Arrange = fn(&mut World);

const HANDS_OFF: [(Arrange, &str); 4] = [
    (|world| world.facts.is_platform_namespace = true, "belongs to the platform"),
    (|world| give_controller(world, "main"), "Prometheus main controls it"),
    (|world| world.workload().template.do_not_disturb = Some(SAFE_TO_EVICT), "safe-to-evict"),
    (
        |world| world.members.pods[0].metadata.annotations.do_not_disrupt = Some("true".into()),
        "do-not-disrupt",
    ),
];

#[test]
fn a_policy_reports_what_others_look_after_unless_it_is_forced_or_the_breaker_is_hand_written() {
    for (arrange, words) in HANDS_OFF {
        for (is_policys, force, outcome) in
            [(true, false, REPORTED), (true, true, STOPPED), (false, false, STOPPED)]
        {
            let mut world = World::new(2, json!({"trip": {"force": force}}));
            if is_policys {
                world.make_breaker_a_policys();
            }
            arrange(&mut world);
            world.burst_three_times();
            assert_eq!(world.standing(), outcome, "{words}");
            assert_eq!(world.status().message.contains(words), outcome == REPORTED);
        }
    }
}

#[test]
fn the_advice_names_the_controller_if_its_name_is_safe_in_a_command() {
    for (name, command) in
        [("main", "describe prometheus.monitoring.coreos.com/main`"), ("$(id)", "describe deployment/bot`")]
    {
        let mut world = World::new(2, json!({}));
        give_controller(&mut world, name);
        world.burst_three_times();
        assert!(world.status().message.contains(command), "{}", world.status().message);
    }
}

#[test]
fn a_risk_that_was_read_holds_any_breaker_and_is_told_once() {
    let mut world = World::new(2, json!({}));
    world.facts.risk = Some(Risk::NewerQuota("cpu".into()));
    world.burst_three_times();
    world.burst_three_times();
    assert_eq!((world.standing(), world.told(EVERYTHING)), (REPORTED, vec![Topic::Held]));
    world.facts.risk = None;
    world.crash_all();
    assert_eq!(world.standing(), STOPPED);
}

#[test]
fn a_set_with_something_to_lose_is_stopped_only_if_it_never_worked() {
    for (has_worked, outcome) in [(true, REPORTED), (false, STOPPED)] {
        let mut world = World::with_readiness_probe(2, json!({}));
        world.workload().risk_once_worked = Some(Risk::DataInPods);
        if has_worked {
            world.serve();
            world.burst_three_times();
        }
        world.burst_three_times();
        assert_eq!(world.standing(), outcome);
    }
}

#[test]
fn a_stopped_workload_is_given_back_once_a_risk_shows() {
    let mut world = World::tripped(2, json!({}));
    world.facts.risk = Some(Risk::ExceededQuota("cpu".into()));
    world.await_probe();
    world.crash_all();
    assert_eq!(world.standing(), (State::Closed, Reason::Released, 2));

    let mut world = World::new(2, json!({"trip": {"force": true}}));
    world.make_breaker_a_policys();
    world.facts.is_platform_namespace = true;
    world.burst_three_times();
    world.edit_spec(|rules| rules.trip.force = false);
    assert_eq!(world.standing(), (State::Closed, Reason::Released, 2));
}

#[test]
fn a_bad_rollout_is_not_contained_where_its_pods_might_not_be_replaced() {
    let mut world = World::with_readiness_probe(1, json!({"badRollout": "Contain"}));
    (world.has_mask, world.facts.risk) = (true, Some(Risk::NewerQuota("cpu".into())));
    world.serve();
    world.deploy();
    for _ in 0..3 {
        world.crash(1);
        world.pass(300);
    }
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::StillServing, 2));
}

#[test]
fn karpenters_duration_protects_a_pod_for_that_long() {
    for (value, outcome) in [("4h", REPORTED), ("5m", STOPPED), ("false", STOPPED)] {
        let mut world = World::new(2, json!({}));
        world.make_breaker_a_policys();
        world.members.pods[0].metadata.annotations.do_not_disrupt = Some(value.into());
        world.burst_three_times();
        assert_eq!(world.standing(), outcome, "{value}");
    }
}

#[test]
fn a_clean_exit_is_held_only_after_output() {
    for (log, exit_code, strict, outcome) in [
        (Some("queue is empty"), 0, false, REPORTED),
        (Some("queue is empty"), 0, true, STOPPED),
        (Some("queue is empty"), 1, false, STOPPED),
        (Some(" \n"), 0, false, STOPPED),
        (None, 0, false, STOPPED),
    ] {
        let mut world = World::new(2, json!({"trip": {"strict": strict}}));
        for _ in 0..3 {
            (0..2).for_each(|index| world.exit(index, APP, exit_code));
            let crash = world.breaker.status.as_mut().unwrap().last_crash.as_mut().unwrap();
            crash.log_tail = log.map(Into::into);
            world.pass(299);
            world.pass(i64::from(!world.status().is_tripped()));
        }
        assert_eq!(world.standing(), outcome, "{log:?} {exit_code}");
    }
}

#[test]
fn karpenters_duration_does_not_begin_again_for_a_probe() {
    let mut world = World::tripped(2, json!({}));
    world.make_breaker_a_policys();
    world.await_probe();
    world.members.pods[0].metadata.annotations.do_not_disrupt = Some("30m".into());
    world.crash(0);
    assert_eq!((world.status().is_tripped(), world.replicas()), (true, 0));
}

#[test]
fn pods_that_were_not_read_are_never_scaled_away() {
    let world = World::new(1, json!({}));
    for (members, is_let_through) in [(None, false), (Some(world.members.clone()), true)] {
        let facts = Facts { members, ..world.facts.clone() };
        let effects = gate(
            &Case::new(&world.breaker, &facts, world.status().clone()),
            vec![Effect::Scale(Scale::DOWN)],
        );
        assert_eq!(!effects.is_empty(), is_let_through);
    }
}
