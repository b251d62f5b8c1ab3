//! What the owner is told of a loop that is left running.

use serde_json::{Value, json};

use super::world::{ADMINS, EVERYTHING, TRIPS_ONLY, World};
use crate::{
    api::{Mode, Reason, State, Topic::*},
    decide::{FailureKind, Onset},
    detect::testing::at,
};

fn held(spec: Value) -> World {
    let mut world = World::new(1, spec);
    world.burst_three_times();
    world.pass(10);
    world
}

#[test]
fn notify_mode_tells_once_and_touches_nothing() {
    let mut world = held(json!({"mode": "Notify"}));
    world.burst_three_times();
    assert_eq!(world.standing(), (State::Closed, Reason::WouldTrip, 1));
    assert_eq!((world.told(TRIPS_ONLY), world.scalings, world.has_stand_in), (vec![Held], 0, false));
    assert!(world.status().notifications[0].is_pending());
}

#[test]
fn nothing_is_sent_for_a_blip_in_observe_mode_or_with_holds_off() {
    let mut blip = World::new(1, json!({"mode": "Notify"}));
    blip.crash(0);
    blip.start(0, true);
    blip.pass(7200);
    for world in
        [blip, held(json!({"mode": "Observe"})), held(json!({"mode": "Notify", "notify": {"holds": false}}))]
    {
        assert_eq!(world.sent, []);
    }
}

#[test]
fn the_trip_after_a_hold_is_told_to_everyone_as_the_same_incident() {
    let mut world = held(json!({"mode": "Notify"}));
    world.breaker.spec.mode = Mode::Enforce;
    world.crash(0);
    assert_eq!(world.told(TRIPS_ONLY), [Held, Tripped]);
    assert_eq!(world.sent[0].incident, world.sent[1].incident);
}

#[test]
fn a_hold_ends_in_a_recovery_and_only_who_heard_that_hears_of_its_return() {
    let mut world = held(json!({"mode": "Notify"}));
    world.start(0, true);
    world.pass(121);
    world.burst_three_times();
    world.pass(10);
    assert_eq!((world.told(EVERYTHING), world.told(TRIPS_ONLY)), (vec![Held, Recovered, Held], vec![Held]));
    world.start(0, true);
    world.pass(2 * 3600);
    assert!(world.told(EVERYTHING).ends_with(&[Held, Recovered]) && world.status().incident.is_none());
}

#[test]
fn an_outage_is_told_to_the_admins_unless_another_breaker_has_done_that() {
    for is_told in [false, true] {
        let mut world = World::new(1, json!({"mode": "Notify"}));
        world.facts.onsets =
            vec![Onset { namespace: "shop".into(), at: at(0), failure: FailureKind::Loop }; 9];
        world.facts.is_outage_told = is_told;
        world.burst_three_times();
        world.burst_three_times();
        assert_eq!((world.told(ADMINS).len(), world.told(EVERYTHING)), (usize::from(!is_told), vec![]));
        world.pass(7200);
        world.crash(0);
        world.pass(10);
        assert_eq!(world.told(EVERYTHING), [Held], "a loop that outlasts the outage is its owner's");
    }
}

#[test]
fn a_pod_that_cannot_start_is_told_of_once_after_as_long_as_a_trip_takes() {
    let mut world = World::new(2, json!({}));
    world.start(1, true);
    world.keep_waiting(0, "ErrImagePull");
    world.pass(599);
    assert_eq!(world.status().reason, Reason::Watching);
    for _ in 0..100 {
        world.pass(300);
        world.keep_waiting(0, "ImagePullBackOff");
    }
    assert_eq!(world.standing(), (State::Closed, Reason::NeverStarts, 2));
    assert!(world.status().message.contains("pod-1 cannot start: ErrImagePull (not found)"));
    world.start(0, true);
    world.pass(121);
    assert_eq!((world.told(EVERYTHING), world.status().reason), (vec![Held, Recovered], Reason::Watching));
}

#[test]
fn a_pod_that_starts_at_last_and_then_loops_trips() {
    let mut world = World::new(1, json!({}));
    world.keep_waiting(0, "CreateContainerConfigError");
    world.pass(610);
    world.burst_three_times();
    assert_eq!(world.told(TRIPS_ONLY), [Held, Tripped]);
}

#[test]
fn one_failed_pull_in_the_middle_of_a_loop_is_not_a_pod_that_cannot_start() {
    let mut world =
        World::with_readiness_probe(1, json!({"trip": {"burstCooldown": "5m", "burstThreshold": 3}}));
    world.run(0, false, 900, 1);
    world.keep_waiting(0, "ErrImagePull");
    assert_eq!(world.status().reason, Reason::Failing);
}

#[test]
fn an_outages_alert_is_resolved_when_no_workload_is_held_any_more() {
    let mut world = World::new(1, json!({}));
    world.facts.audience.as_mut().unwrap().admins[0].channel = Ok(crate::api::Channel::PagerDuty);
    world.facts.onsets =
        vec![Onset { namespace: "shop".into(), at: world.facts.now, failure: FailureKind::Loop }; 9];
    world.burst_three_times();
    world.pass(60);
    world.facts.are_others_held = true;
    world.serve();
    assert!(!world.sent.iter().any(|sent| sent.ends_outage));
    world.facts.are_others_held = false;
    world.pass(30);
    let of_outage: Vec<bool> =
        world.sent.iter().filter(|sent| sent.is_of_outage()).map(|sent| sent.ends_outage).collect();
    assert_eq!(of_outage, [false, true]);
}

#[test]
fn an_alert_is_resolved_where_it_was_opened_also_when_its_receiver_is_no_longer_named() {
    let mut world = World::new(1, json!({}));
    world.facts.audience.as_mut().unwrap().recipients[0].channel = Ok(crate::api::Channel::PagerDuty);
    world.burst_three_times();
    world.facts.audience.as_mut().unwrap().recipients.clear();
    world.facts.workload = None;
    world.look();
    world.pass(60);
    assert_eq!(world.told(TRIPS_ONLY), [Tripped, Released]);
}

#[test]
fn a_hold_for_a_serving_pod_says_what_it_waits_for_once_none_serves() {
    let mut world = World::with_readiness_probe(2, json!({}));
    world.start(1, true);
    for seconds in [0, 300, 300] {
        world.pass(seconds);
        world.crash(0);
    }
    assert!(world.status().message.contains("pod pod-2 is Ready"));
    world.pass(20);
    world.crash(1);
    assert!(
        world
            .status()
            .message
            .contains("in its last run. It is stopped only if its runs stop doing any work")
    );
    world.crash(1);
    assert!(world.status().message.contains("waits for 3 more bursts"), "{}", world.status().message);
    world.pass(300);
    world.crash_all();
    assert!(world.status().message.contains("waits for 2 more bursts"));
}

#[test]
fn a_hold_whose_cause_ends_between_two_crashes_says_so() {
    let mut world = World::with_readiness_probe(2, json!({}));
    world.start(1, false);
    for seconds in [0, 300, 300] {
        world.pass(seconds);
        world.crash(0);
    }
    assert!(world.status().message.contains("pod pod-2 is running"));
    world.members.pods.pop();
    world.look();
    assert!(world.status().message.contains("decides at its next crash"), "{}", world.status().message);
}
