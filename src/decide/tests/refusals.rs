//! An effect that the API server refuses holds up no other.

use serde_json::json;

use super::world::{EVERYTHING, Refusals, World};
use crate::api::{ConditionType, Reason, State, Topic, Truth};

#[test]
fn a_refused_scale_down_is_shown_and_leaves_the_workload_unmasked_and_probed() {
    let mut world = World::new(3, json!({}));
    world.refuses.scale_down = true;
    world.burst_three_times();
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 3));
    assert!(world.status().message.contains("left running") && !world.status().message.contains("Scaled"));
    let ready = world.status().condition(ConditionType::Ready).unwrap();
    assert_eq!(
        (ready.status, &*ready.reason, &*ready.message),
        (Truth::False, "Refused", "denied by policy")
    );
    assert!(world.has_stand_in && world.marks.finalizer && !world.marks.mask);

    world.await_probe();
    assert_eq!(world.status().state, State::HalfOpen, "the crashes from before it do not fail a probe");
    world.pass(1);
    world.crash(0);
    world.refuses.scale_down = false;
    world.workload().metadata.generation += 5;
    world.look();
    assert_eq!(world.standing(), (State::Open, Reason::ProbeFailed, 0));
    assert!(world.marks.mask && world.status().truth(ConditionType::Ready) == Truth::True);
    assert!(!world.events.contains(&"ScaledBack".into()));
}

fn tripped_beside_keda() -> World {
    let mut world = World::paused_at_zero(3);
    world.refuses.keda = true;
    world
}

#[test]
fn a_refused_keda_restore_does_not_turn_detection_off() {
    let mut world = tripped_beside_keda();
    world.deploy();
    assert_eq!((world.replicas(), world.status().saved_replicas), (3, Some(3)));
    world.burst_three_times();
    assert_eq!((world.standing(), world.members.pods.len()), ((State::Open, Reason::CrashLooping, 3), 0));
    world.refuses.keda = false;
    world.look();
    assert!(!world.is_keda_paused);
}

fn deleted_while_refused() -> World {
    let mut world = tripped_beside_keda();
    world.refuses.scale_up = true;
    let now = jiff::Timestamp::from_second(world.facts.now.0).unwrap();
    world.breaker.metadata.deletion_timestamp = Some(now.into());
    world.facts.stand_down = Some(Reason::Released);
    world.look();
    world.pass(3600);
    world.look();
    assert!(world.marks.finalizer && !world.has_stand_in);
    assert_eq!(world.told(EVERYTHING), [Topic::Tripped]);
    world
}

#[test]
fn a_deleted_breaker_waits_for_a_refusal_to_end() {
    let mut world = deleted_while_refused();
    world.refuses = Refusals::default();
    world.look();
    world.pass(2);
    assert_eq!((world.replicas(), world.marks.finalizer), (3, false));
    assert_eq!(world.told(EVERYTHING), [Topic::Tripped, Topic::Released]);
}

#[test]
fn release_and_the_going_of_the_workload_cut_that_short() {
    let ways: [fn(&mut World); 2] =
        [|world| world.facts.is_release = true, |world| world.facts.workload = None];
    for cut_short in ways {
        let mut world = deleted_while_refused();
        cut_short(&mut world);
        world.look();
        assert!(!world.marks.finalizer && world.events.contains(&"Abandoned".into()));
        assert!(world.sent.iter().all(|sent| sent.reason != Reason::Released));
    }
}

#[test]
fn a_breaker_that_was_deleted_long_ago_does_not_give_up_at_the_first_refusal() {
    let mut world = World::tripped(3, json!({"probe": {"enabled": false}}));
    world.breaker.metadata.deletion_timestamp = Some(jiff::Timestamp::UNIX_EPOCH.into());
    (world.facts.stand_down, world.facts.is_release) = (Some(Reason::Released), true);
    world.refuses.scale_up = true;
    world.look();
    world.refuses.scale_up = false;
    world.look();
    assert_eq!(world.replicas(), 3);
}

#[test]
fn bursts_are_counted_while_giving_back_is_refused() {
    let mut world = World::tripped(3, json!({}));
    world.await_probe();
    world.refuses.scale_up = true;
    world.start(0, true);
    world.pass(1000);
    world.crash(0);
    world.crash(0);
    assert_eq!((world.replicas(), world.status().bursts.len()), (1, 1));
}

#[test]
fn without_the_right_to_scale_bursts_are_counted_and_nothing_trips() {
    let mut world = World::new(3, json!({}));
    world.facts.lacks_right = true;
    world.burst_three_times();
    assert_eq!((world.standing(), world.status().bursts.len()), ((State::Closed, Reason::Failing, 3), 3));
}
