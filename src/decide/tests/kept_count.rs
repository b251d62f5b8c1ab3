//! A stop that leaves the replica count as it is.

use serde_json::{Value, json};

use super::world::{EVERYTHING, World};
use crate::{
    api::{Diagnosis, PARK_ANNOTATION, Reason, State, StopMethod, Topic::*},
    decide::Needs,
    model::{Progress, Unstoppable, Zero},
};

pub fn keeping_count(replicas: i32, mut spec: Value) -> World {
    spec["stop"] = "KeepCount".into();
    let mut world = World::with_readiness_probe(replicas, spec);
    world.has_mask = true;
    world
}

pub fn stopped(replicas: i32) -> World {
    let mut world = keeping_count(replicas, json!({}));
    world.burst_three_times();
    assert_eq!(
        (world.standing(), world.members.pods.len()),
        ((State::Open, Reason::CrashLooping, replicas), 0)
    );
    world
}

#[test]
fn the_field_and_the_kind_choose_the_method() {
    use StopMethod::*;
    for (zero, field, expected) in [
        (Zero::ByDefault, None, ScaleToZero),
        (Zero::ByDefault, Some(KeepCount), KeepCount),
        (Zero::OnlyIfAsked, None, KeepCount),
        (Zero::OnlyIfAsked, Some(ScaleToZero), ScaleToZero),
        (Zero::Never, Some(ScaleToZero), KeepCount),
    ] {
        let mut world = World::new(2, json!({"stop": field}));
        (world.has_mask, world.workload().zero) = (true, zero);
        world.burst_three_times();
        assert_eq!((world.status().stop, world.members.pods.len()), (Some(expected), 0));
        assert_eq!(world.replicas(), if expected == KeepCount { 2 } else { 0 });
    }
}

#[test]
fn a_workload_with_a_scaled_object_keeps_its_count_whatever_the_field_says() {
    let mut world = World::new(2, json!({"stop": "ScaleToZero"}));
    (world.has_mask, world.has_scaled_object) = (true, true);
    world.burst_three_times();
    assert_eq!(
        (world.status().stop, world.scalings, world.members.pods.len()),
        (Some(StopMethod::KeepCount), 0, 0)
    );
}

#[test]
fn what_an_earlier_release_left_at_zero_gets_its_whole_count_at_the_probe_and_keeps_it() {
    let rollout = || {
        let mut world = World::tripped(3, json!({}));
        (world.has_mask, world.workload().zero) = (true, Zero::Never);
        world
    };
    let mut in_probe = rollout();
    in_probe.workload().zero = Zero::ByDefault;
    in_probe.await_probe();
    assert_eq!(in_probe.replicas(), 1);
    in_probe.workload().zero = Zero::Never;
    for mut world in [World::paused_at_zero(3), rollout(), in_probe] {
        world.look();
        if world.status().state == State::Open {
            assert_eq!((world.status().stop, world.replicas()), (Some(StopMethod::ScaleToZero), 0));
            world.await_probe();
        }
        assert_eq!((world.replicas(), world.is_keda_paused), (3, false));
        world.crash_until_open();
        assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::ProbeFailed, 3), 0));
        world.recover_by_probe();
        assert!(!world.status().has_undo());
    }
}

#[test]
fn a_kind_that_is_never_stopped_costs_no_read_of_the_mask() {
    for (unstoppable, needs_mask) in [(None, true), (Some(Unstoppable::PerNode), false)] {
        let mut world = keeping_count(1, json!({"trip": {"burstThreshold": 1}}));
        world.workload().unstoppable = unstoppable;
        world.is_attended = false;
        world.crash(0);
        let (crashes, _) = world.tracker.crashes(&crate::detect::testing::key(), world.facts.now);
        assert_eq!(
            Needs::of(&world.breaker, world.facts.workload.as_ref().unwrap(), &crashes).mask,
            needs_mask
        );
    }
}

#[test]
fn a_whole_life_writes_no_count_and_is_told_once() {
    let mut world = stopped(3);
    assert!(world.has_stand_in && world.status().saved_replicas.is_none());
    world.await_probe();
    assert_eq!(world.members.pods.len(), 3);
    world.crash_until_open();
    assert_eq!((world.status().reason, world.members.pods.len()), (Reason::ProbeFailed, 0));
    world.recover_by_probe();
    assert_eq!((world.scalings, world.has_stand_in, world.status().stop), (0, false, None));
    assert_eq!(world.told(EVERYTHING), [Tripped, Recovered]);
    assert_eq!((world.sent[0].stop, world.sent[0].saved_replicas), (Some(StopMethod::KeepCount), 3));
}

#[test]
fn the_method_stays_while_it_is_stopped() {
    let mut world = stopped(2);
    world.edit_spec(|rules| rules.stop = None);
    world.await_probe();
    world.crash_until_open();
    assert_eq!((world.status().stop, world.scalings), (Some(StopMethod::KeepCount), 0));
}

#[test]
fn one_bad_member_does_not_end_a_probe() {
    let mut world = stopped(2);
    world.edit_spec(|rules| rules.probe.escalate = false);
    world.await_probe();
    (0..5).for_each(|_| world.crash(0));
    assert_eq!(world.status().state, State::HalfOpen);
}

#[test]
fn a_changed_count_is_no_signal() {
    let mut world = stopped(2);
    let next_probe_at = world.status().next_probe_at;
    for count in [5, 0, 1] {
        world.scale(count);
        world.pass(30);
        assert_eq!((world.standing(), world.pods_made), ((State::Open, Reason::CrashLooping, count), 2));
    }
    assert_eq!(world.status().next_probe_at, next_probe_at);
}

#[test]
fn any_other_change_of_the_workload_earns_one_probe() {
    let mut world = stopped(1);
    world.workload().outline_hash = "another label".into();
    world.look();
    assert!(world.status().message.contains("because the workload changed"));
    world.crash(0);
    world.pass(200);
    assert_eq!((world.status().reason, world.pods_made), (Reason::ProbeFailed, 2));
}

#[test]
fn a_failure_that_points_to_a_secret_is_only_reported_unless_its_fix_would_be_seen() {
    for (stop, watches_secrets, expected) in [
        ("KeepCount", false, Reason::ReportOnly),
        ("KeepCount", true, Reason::CrashLooping),
        ("ScaleToZero", false, Reason::CrashLooping),
    ] {
        let mut world = World::new(1, json!({"stop": stop}));
        (world.has_mask, world.facts.controls.watches_secrets) = (true, watches_secrets);
        world.diagnosis = Some(Diagnosis { config: Some("secret/db".into()), ..Diagnosis::default() });
        world.burst_three_times();
        assert_eq!(world.status().reason, expected);
    }
}

#[test]
fn the_looping_pods_of_an_earlier_revision_are_stopped_too_and_no_deadline_is_waited_for() {
    let mut world = keeping_count(1, json!({}));
    world.crash(0);
    world.deploy();
    world.workload().progress = Progress::Underway;
    world.burst_three_times();
    assert_eq!((world.status().state, world.members.pods.len(), world.pods_made), (State::Open, 0, 2));
}

#[test]
fn an_operator_that_returns_takes_the_pods_for_the_probe() {
    // The second operator's clock is behind the API server's.
    for clock_offset in [3600, -5] {
        let mut world = stopped(2);
        world.unattended(|world| {
            world.facts.now = world.status().next_probe_at.unwrap();
            world.workload().is_stalled = false;
            world.run_controllers();
            world.facts.now.0 += clock_offset;
        });
        assert_eq!(
            (world.status().state, world.members.pods.len(), world.pods_made),
            (State::HalfOpen, 2, 4)
        );
    }
}

#[test]
fn a_park_has_no_end_and_ends_a_probe() {
    let mut world = stopped(2);
    world.await_probe();
    world.annotate(PARK_ANNOTATION, Some("true"));
    world.look();
    world.pass(7 * 24 * 3600);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::Parked, 2), 0));
    assert_eq!(world.status().next_probe_at, None);
}

#[test]
fn with_no_working_mask_it_is_only_reported_and_no_pod_is_deleted() {
    for has_binding in [false, true] {
        let mut world = keeping_count(2, json!({}));
        (world.has_mask, world.has_idle_binding) = (false, has_binding);
        world.burst_three_times();
        for _ in 0..5 {
            world.pass(300);
            world.crash_all();
            assert_eq!((world.status().reason, world.pods_made), (Reason::ReportOnly, 2));
        }
        assert!(world.status().message.contains("only reported") && !world.has_stand_in);
        world.has_mask = true;
        world.crash_all();
        assert_eq!((world.status().reason, world.members.pods.len()), (Reason::CrashLooping, 0));
        assert_eq!(world.told(EVERYTHING), [Held, Tripped]);
    }
}

#[test]
fn a_mask_that_passes_its_trial_and_leaks_costs_two_rounds_an_hour() {
    let mut world = keeping_count(1, json!({}));
    world.has_leaky_mask = true;
    world.burst_three_times();
    for _ in 0..11 {
        world.pass(300);
        world.crash_all();
    }
    assert_eq!((world.status().reason, world.pods_made), (Reason::ReportOnly, 3));
}

#[test]
fn a_refused_deletion_is_told_as_such_and_then_corrected() {
    let mut world = keeping_count(1, json!({}));
    world.refuses.scale_down = true;
    world.burst_three_times();
    world.pass(15);
    assert!(world.status().message.contains("Its pods still run") && world.sent[0].refusal.is_some());
    world.refuses.scale_down = false;
    world.look();
    assert_eq!((world.sent.len(), &world.sent[1].refusal, world.members.pods.len()), (2, &None, 0));
}

#[test]
fn an_edit_during_a_probe_is_tried_by_new_pods_and_counts_towards_its_limit() {
    let mut world = keeping_count(1, json!({}));
    world.facts.config_hash = Some("bad".into());
    world.burst_three_times();
    for edits in 1..=2 {
        world.await_probe();
        let left_over = world.members.pods[0].metadata.uid.clone();
        world.facts.config_hash = Some(format!("edit {edits}"));
        world.pass(5);
        world.crash(0);
        world.pass(1);
        assert_eq!(world.status().state, State::HalfOpen);
        assert_ne!(world.members.pods[0].metadata.uid, left_over);
        assert_eq!(world.status().probe.as_ref().unwrap().signal("config").unwrap().probes, edits);
        world.crash_until_open();
    }
}

#[test]
fn a_controller_that_tried_too_soon_is_woken_again() {
    let mut world = stopped(1);
    world.await_probe();
    world.members.pods.clear();
    world.workload().is_stalled = true;
    world.look();
    world.pass(15);
    assert_eq!((world.standing(), world.members.pods.len()), ((State::HalfOpen, Reason::Probing, 1), 1));
    assert_eq!(world.scalings, 0);
}
