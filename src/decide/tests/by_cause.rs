//! Probes and advice follow the cause.

use serde_json::json;

use super::{
    contained::{burst_new_pod, stuck_rollout},
    world::{TRIPS_ONLY, World},
};
use crate::{
    api::{
        BreakerStatus, Cause, ConditionType, Diagnosis, MendedBy, Reason, Schedule, State, Topic, Truth,
        Upstream,
    },
    decide::{
        advice::{Situation, remedies},
        case::Case,
    },
    detect::testing::at,
    model::Risk,
};

const HOUR: u64 = 3600;

pub fn needs_deploy() -> Diagnosis {
    Diagnosis {
        cause: Cause::BadCommand,
        mended_by: Some(MendedBy::Deploy),
        summary: "No command.".into(),
        ..Diagnosis::default()
    }
}

pub fn waits_for_db() -> Diagnosis {
    Diagnosis {
        cause: Cause::DependencyUnreachable,
        mended_by: Some(MendedBy::Service),
        service: Some("shop/db".into()),
        upstream: Some(Upstream { kind: "StatefulSet".into(), namespace: "shop".into(), name: "db".into() }),
        summary: "No db.".into(),
        ..Diagnosis::default()
    }
}

fn bad_config_map() -> Diagnosis {
    Diagnosis {
        cause: Cause::InvalidConfig,
        mended_by: Some(MendedBy::Outside),
        config: Some("configmap/site".into()),
        undo_is_useless: true,
        summary: "A typo.".into(),
        ..Diagnosis::default()
    }
}

fn tripped_with(diagnosis: Diagnosis) -> World {
    let mut world = World::new(1, json!({}));
    (world.diagnosis, world.has_mask, world.facts.config_hash) = (Some(diagnosis), true, Some("0".into()));
    world.set_service("db", false);
    world.set_service("api", false);
    world.burst_three_times();
    world
}

/// The first sentence of each.
fn purposes(world: &World) -> Vec<String> {
    remedies(&world.breaker, &Situation::of_status(world.status()))
        .iter()
        .map(|remedy| remedy.purpose.split('.').next().unwrap().into())
        .collect()
}

#[test]
fn the_schedule_and_the_first_advice_follow_the_cause() {
    for (diagnosis, schedule, is_rare, advice) in [
        (waits_for_db(), Schedule::AwaitsService, true, "Fix what it waits for"),
        (needs_deploy(), Schedule::NeedsDeploy, true, "Deploy a fix"),
        (bad_config_map(), Schedule::OutsideCause, false, "Correct its configuration at its source"),
        (Diagnosis::default(), Schedule::Usual, false, "Deploy a fix"),
    ] {
        let mut world = tripped_with(diagnosis);
        world.await_probe();
        world.crash_all();
        let wait = world.status().next_probe_at.unwrap().since(world.facts.now).as_secs();
        assert_eq!(
            (
                world.status().probe.as_ref().unwrap().schedule,
                wait >= 12 * HOUR,
                purposes(&world)[0].as_str()
            ),
            (Some(schedule), is_rare, advice)
        );
    }
}

#[test]
fn only_a_service_that_it_names_is_said_to_be_awaited_and_none_beside_another_cause() {
    let message = tripped_with(Diagnosis::default()).status().message.clone();
    assert!(message.contains("shop/db") && !message.contains("shop/api"), "{message}");
    assert!(!tripped_with(bad_config_map()).status().message.contains("shop/db"));
}

#[test]
fn another_cause_at_a_probe_is_a_new_incident() {
    let mut world = tripped_with(waits_for_db());
    world.diagnosis = Some(bad_config_map());
    for _ in 0..2 {
        world.await_probe();
        world.crash_all();
    }
    assert_eq!((world.told(TRIPS_ONLY), world.records.len()), (vec![Topic::Tripped; 2], 2));
    assert!(world.status().message.starts_with("A typo. The probe failed"));
}

#[test]
fn the_promise_that_it_comes_back_by_itself_is_corrected_once() {
    let second_host =
        Diagnosis { subject: Some("cache".into()), service: None, upstream: None, ..waits_for_db() };
    let same_host = Diagnosis { service: None, upstream: None, ..waits_for_db() };
    for (next, failures_to_know) in
        [(Diagnosis::default(), 1), (second_host, 1), (needs_deploy(), 1), (same_host, 2)]
    {
        for mode in ["Enforce", "Notify"] {
            let mut world = World::new(1, json!({"mode": mode}));
            world.diagnosis = Some(waits_for_db());
            world.burst_three_times();
            world.pass(10);
            world.diagnosis = Some(next.clone());
            for failures in 1..=4 {
                if world.status().is_tripped() {
                    world.await_probe()
                } else {
                    world.pass(300)
                }
                world.crash(0);
                let expected = if failures < failures_to_know { 1 } else { 2 };
                assert_eq!(world.told(TRIPS_ONLY).len(), expected, "{mode} {next:?} {failures}");
            }
            assert_eq!(world.sent[1].diagnosis.as_ref(), Some(&next));
        }
    }
}

#[test]
fn workloads_share_a_message_only_if_its_reason_is_true_of_each() {
    let gist = |spec, arrange: fn(&mut World)| {
        let mut world = World::with_readiness_probe(2, spec);
        world.diagnosis = Some(waits_for_db());
        arrange(&mut world);
        for _ in 0..4 {
            world.pass(300);
            world.crash(0);
            if !world.members.pods.get(1).is_some_and(|pod| pod.is_ready()) {
                world.crash(1);
            }
        }
        world.pass(10);
        world.sent[0].gist.clone().unwrap()
    };
    let gists = [
        gist(json!({}), |_| ()),
        gist(json!({}), |world| world.refuses.scale_down = true),
        gist(json!({"mode": "Notify"}), |_| ()),
        gist(json!({}), |world| world.start(1, true)),
        gist(json!({"trip": {"grace": "24h"}}), |world| world.run(0, true, 20, 1)),
        gist(json!({}), |world| world.facts.risk = Some(Risk::NewerQuota("cpu".into()))),
        gist(json!({}), |world| world.facts.risk = Some(Risk::CleanExit)),
    ];
    assert_eq!(std::collections::BTreeSet::from_iter(&gists).len(), gists.len());
    assert_eq!(gists[0], gist(json!({}), |world| world.pass(77)));
}

#[test]
fn each_edit_gets_its_probe_and_repeats_wait_longer_each_time() {
    let mut world = tripped_with(bad_config_map());
    let mut waits = Vec::new();
    for edit in 1..5 {
        let edited_at = world.facts.now;
        world.facts.config_hash = Some(edit.to_string());
        world.look();
        if world.status().state == State::Open {
            world.await_probe();
        }
        waits.push(world.facts.now.since(edited_at).as_secs());
        world.crash_all();
    }
    assert_eq!(waits, [0, 10, 30, 90]);
}

#[test]
fn a_second_raise_is_announced_and_made_when_its_time_comes() {
    let mut world = tripped_with(Diagnosis::default());
    world.scale(1);
    world.crash_all();
    world.scale(2);
    assert!(world.status().message.contains("raised its replicas again, so it is tried again by"));
    world.pass(10);
    assert_eq!(world.standing(), (State::HalfOpen, Reason::Probing, 2));
}

#[test]
fn an_undo_over_a_broken_config_map_is_not_offered_and_proves_nothing() {
    let mut world = stuck_rollout(json!({"badRollout": "Rollback"}));
    world.diagnosis = Some(bad_config_map());
    burst_new_pod(&mut world);
    assert!(
        world.status().rollback.is_none()
            && !purposes(&world).contains(&"Go back to the last good revision".into())
    );
    world.return_to("v1");
    world.look();
    world.pass(3600);
    assert_eq!(world.status().truth(ConditionType::Healthy), Truth::Unknown);
    world.members.pods.clear();
    world.look();
    world.serve();
    assert_eq!(world.status().truth(ConditionType::Healthy), Truth::True);
}

#[test]
fn an_outside_cause_is_tried_often_for_a_day_and_then_like_any_other() {
    const HOUR: i64 = 3600;
    let world = World::tripped(1, json!({}));
    for (failing_for, hours_to_wait) in [(12 * HOUR, 1), (36 * HOUR, 9)] {
        let status = BreakerStatus {
            was_healthy: true,
            failing_since: Some(at(0)),
            since: Some(at(failing_for)),
            ..world.status().clone()
        };
        let due = Case::new(&world.breaker, &world.facts, status).next_probe_at().unwrap();
        assert_eq!((due.0 - at(failing_for).0) / HOUR, hours_to_wait);
    }
}
