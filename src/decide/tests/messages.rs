//! What the owner is told, and when.

use serde_json::json;

use super::world::{EVERYTHING, TRIPS_ONLY, World};
use crate::{
    api::{Advised, Cause, Channel, DeliveryState, Diagnosis, Mode, Reason, Topic::*},
    decide::{
        deliveries::{self, Reply},
        notices::note_diagnosis,
    },
    detect::testing::at,
};

#[test]
fn a_deploy_is_a_recovery_only_once_a_pod_is_healthy() {
    let mut world = World::tripped(1, json!({}));
    world.deploy();
    world.pass(3 * 3600);
    assert_eq!(world.told(EVERYTHING), [Tripped]);
    world.start(0, true);
    world.pass(121);
    assert_eq!(world.told(EVERYTHING), [Tripped, Recovered]);
    assert_eq!((world.sent[1].reason, world.sent[1].saved_replicas), (Reason::Deployed, 1));
    assert!(world.status().incident.is_none());
}

#[test]
fn a_deploy_that_never_gets_healthy_ends_as_a_release() {
    let mut world = World::tripped(1, json!({}));
    world.deploy();
    world.pass(24 * 3600);
    assert_eq!(world.told(EVERYTHING), [Tripped, Released]);
}

#[test]
fn a_second_stop_is_told_to_everyone_and_an_hour_of_health_ends_the_incident() {
    let mut world = World::tripped(1, json!({}));
    world.recover_by_probe();
    world.pass(3500);
    world.crash_all();
    let failing_since = world.facts.now;
    world.crash_until_open();
    assert_eq!(world.told(EVERYTHING), [Tripped, Recovered, Tripped]);
    assert_eq!(world.told(TRIPS_ONLY), [Tripped, Tripped]);
    assert_eq!(
        (&world.sent[2].incident, world.sent[2].failing_since),
        (&world.sent[0].incident, failing_since)
    );
    world.recover_by_probe();
    world.pass(3600);
    world.crash_until_open();
    assert_ne!(world.sent[0].incident, world.sent[4].incident);
}

#[test]
fn the_hourly_limit_delays_a_recovery_and_never_a_stop() {
    let mut world = World::new(1, json!({"trip": {"burstCooldown": "10s"}}));
    for _ in 0..5 {
        world.crash_until_open();
        world.deploy();
    }
    world.serve();
    let healthy_at = world.facts.now;
    world.pass(600);
    let limits: Vec<_> = world.sent.iter().map(|sent| sent.quiet_until).collect();
    assert_eq!(limits, [None, None, Some(at(20 + 3600)), Some(at(40 + 3600)), Some(at(60 + 3600))]);
    world.pass(3000);
    assert_eq!(world.told(EVERYTHING)[4..], [Tripped, Recovered]);
    assert_eq!(world.sent[5].time, healthy_at);
}

#[test]
fn a_stop_is_told_after_a_recovery_that_the_limit_kept_back() {
    let mut world =
        World::tripped(1, json!({"trip": {"burstCooldown": "10s"}, "probe": {"minInterval": "10s"}}));
    for _ in 0..4 {
        world.recover_by_probe();
        world.crash_until_open();
    }
    assert_eq!(world.told(TRIPS_ONLY), [Tripped; 5]);
}

#[test]
fn a_hold_is_told_again_when_it_gets_a_date_for_its_stop() {
    let mut world = World::with_readiness_probe(2, json!({"trip": {"grace": "24h"}}));
    world.serve();
    for _ in 0..3 {
        world.crash(0);
        world.pass(300);
    }
    for _ in 0..10 {
        world.crash_all();
        world.pass(300);
    }
    let reasons: Vec<_> = world.sent.iter().map(|sent| sent.reason).collect();
    assert_eq!((reasons, world.told(TRIPS_ONLY).len()), (vec![Reason::StillServing, Reason::InGrace], 2));
}

#[test]
fn giving_back_is_told_as_a_release_also_by_a_breaker_that_now_only_observes() {
    let mut world = World::tripped(1, json!({}));
    world.breaker.spec.mode = Mode::Observe;
    world.look();
    world.look();
    assert_eq!((world.told(EVERYTHING), world.told(TRIPS_ONLY)), (vec![Tripped, Released], vec![Tripped]));
    assert!(world.status().notifications[1].is_pending());
}

#[test]
fn a_lasting_refusal_is_told_and_so_is_its_end() {
    let mut world = World::new(1, json!({}));
    world.refuses.scale_down = true;
    world.burst_three_times();
    assert_eq!(world.told(TRIPS_ONLY), []);
    world.pass(10);
    world.refuses.scale_down = false;
    world.look();
    let refusals: Vec<_> = world.sent.iter().map(|sent| sent.refusal.as_deref()).collect();
    assert_eq!((refusals, world.told(TRIPS_ONLY).len()), (vec![Some("denied by policy"), None], 2));
}

#[test]
fn a_trip_that_the_first_release_told_of_is_not_told_again() {
    let mut world = World::tripped(1, json!({}));
    world.breaker.status.as_mut().unwrap().told = None;
    world.recover_by_probe();
    assert_eq!(world.told(EVERYTHING), [Tripped, Recovered]);
}

#[test]
fn a_delivery_is_retried_for_three_days() {
    let mut world = World::tripped(3, json!({}));
    while let Some((_, attempt)) = deliveries::due(world.status(), world.facts.now)
        .into_iter()
        .find(|(_, attempt)| attempt.receiver == TRIPS_ONLY)
    {
        world.facts.attempts = vec![(attempt, Reply::Retry { error: "down".into(), after: None })];
        world.look();
        let next = world.status().notifications[0].deliveries[0].next_attempt_at;
        world.pass(next.map_or(0, |next| next.0 - world.facts.now.0));
    }
    assert_eq!(world.status().notifications[0].deliveries[0].state, DeliveryState::Failed);
    assert_eq!((world.facts.now.0 - at(600).0) / 3600, 72);
}

#[test]
fn a_raise_does_not_pass_for_the_end_of_a_refusal() {
    let mut world = World::new(1, json!({"probe": {"enabled": false}}));
    (world.has_mask, world.refuses.scale_down) = (true, true);
    world.burst_three_times();
    world.pass(10);
    world.members.pods.clear();
    world.workload().is_stalled = true;
    world.marks.mask = true;
    world.scale(2);
    assert_eq!((world.replicas(), world.sent.len()), (2, 1));
}

#[test]
fn a_workload_that_is_replaced_after_a_deploy_is_not_told_of_as_deleted() {
    let mut world = World::tripped(1, json!({}));
    world.deploy();
    world.pass(600);
    world.facts.workload = None;
    world.look();
    assert_eq!(world.told(EVERYTHING), [Tripped]);
}

#[test]
fn a_trip_message_that_the_first_release_saved_before_a_refused_scale_down_is_not_sent() {
    let mut world = World::tripped(1, json!({}));
    let status = world.breaker.status.as_mut().unwrap();
    status.told = None;
    world.workload().metadata.generation -= 1;
    world.workload().capacity = 1;
    world.refuses.scale_down = true;
    world.look();
    world.pass(10);
    let refusals: Vec<_> = world.status().notifications.iter().map(|owed| owed.refusal.is_some()).collect();
    assert_eq!(refusals, [true]);
}

#[test]
fn a_held_breaker_with_an_alert_stays_for_two_minutes_of_trying_to_resolve_it() {
    let mut world = World::new(1, json!({"mode": "Notify"}));
    world.facts.audience.as_mut().unwrap().recipients[1].channel = Ok(Channel::PagerDuty);
    let answer = |world: &mut World, outcome: Reply| {
        let due = deliveries::due(world.status(), world.facts.now);
        world.facts.attempts = due.into_iter().map(|(_, attempt)| (attempt, outcome.clone())).collect();
        world.look();
    };
    world.burst_three_times();
    world.pass(10);
    answer(&mut world, Reply::Delivered(None));
    assert!(world.marks.finalizer && !world.marks.mask);

    let deleted_at = world.facts.now;
    world.breaker.metadata.deletion_timestamp =
        Some(jiff::Timestamp::from_second(deleted_at.0).unwrap().into());
    world.facts.workload = None;
    world.look();
    assert_eq!(world.told(EVERYTHING), [Held, Released]);
    while world.marks.finalizer {
        world.pass(1);
        answer(&mut world, Reply::Retry { error: "down".into(), after: None });
    }
    assert!((60..=120).contains(&world.facts.now.since(deleted_at).as_secs()));
}

#[test]
fn advice_is_corrected_at_most_three_times() {
    let of = |cause| Diagnosis { cause, ..Diagnosis::default() };
    let world = World::tripped(1, json!({}));
    for (corrections, is_corrected) in [(2, true), (3, false)] {
        let mut status = world.status().clone();
        let told = status.told.as_mut().unwrap();
        (told.advised, told.corrections) = (Some(Advised::of(Some(&of(Cause::BadData)))), corrections);
        note_diagnosis(&mut status, &of(Cause::DiskFull));
        assert_eq!(status.told.unwrap().is_outdated, is_corrected);
    }
}

#[test]
fn the_detail_of_a_hold_repeats_neither_the_cause_nor_the_commands() {
    let mut world = World::new(1, json!({"mode": "Notify"}));
    world.diagnosis = Some(Diagnosis {
        cause: Cause::BadData,
        summary: "Its table is gone.".into(),
        ..Diagnosis::default()
    });
    world.burst_three_times();
    world.pass(10);
    let detail = world.sent[0].detail.as_ref().unwrap();
    assert!(
        world.status().message.starts_with(&format!("Its table is gone. {detail} Deploy a fix")),
        "{detail}"
    );
}
