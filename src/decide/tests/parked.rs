//! A parked workload stays stopped until its owner says otherwise.

use serde_json::json;

use super::world::World;
use crate::{
    api::{DEBUG_PODS_ANNOTATION, PARK_ANNOTATION, PROBE_ANNOTATION, Reason, SNOOZE_ANNOTATION, State},
    decide::{Facts, decide},
};

const PARKED: (State, Reason, i32) = (State::Open, Reason::Parked, 0);
const PROBING: (State, Reason, i32) = (State::HalfOpen, Reason::Probing, 1);

impl World {
    fn ask(&mut self, key: &str, value: Option<&str>) {
        self.annotate(key, value);
        self.look();
    }

    /// `kubectl scale`, which leaves no field manager.
    fn scale_by_hand(&mut self, replicas: i32) {
        self.set_replicas(replicas);
        self.workload().capacity_manager = None;
        self.look();
    }
}

fn parked(spec: serde_json::Value, value: &str) -> World {
    let mut world = World::tripped(3, spec);
    world.has_mask = true;
    world.ask(PARK_ANNOTATION, Some(value));
    assert_eq!((world.standing(), world.status().next_probe_at), (PARKED, None));
    world
}

#[test]
fn neither_time_nor_a_signal_nor_a_sync_starts_it() {
    let mut world = parked(json!({}), "true");
    let pods_made = world.pods_made;
    world.facts.config_hash = Some("edited".into());
    world.set_service("db", true);
    world.scale(3);
    world.pass(7 * 24 * 3600);
    assert_eq!((world.standing(), world.pods_made), (PARKED, pods_made));
}

#[test]
fn its_end_a_probe_and_a_deploy_each_start_it_and_leave_no_annotation() {
    let ends: [(fn(&mut World), _); 3] = [
        (|world| world.ask(PARK_ANNOTATION, None), PROBING),
        (|world| world.ask(PROBE_ANNOTATION, Some("now")), PROBING),
        (World::deploy, (State::Closed, Reason::Deployed, 3)),
    ];
    for (end, outcome) in ends {
        let mut world = parked(json!({}), "true");
        end(&mut world);
        assert_eq!((world.standing(), world.breaker.park_request()), (outcome, None));
    }
}

#[test]
fn with_probes_off_its_end_starts_nothing() {
    let mut world = parked(json!({"probe": {"enabled": false}}), "true");
    world.ask(PARK_ANNOTATION, Some("false"));
    assert_eq!(world.standing(), (State::Open, Reason::CrashLooping, 0));
}

#[test]
fn a_park_that_format_3_stored_for_a_pod_ends_with_that_pod() {
    let mut world = parked(json!({}), "pod/repair");
    assert_eq!(world.breaker.annotation(DEBUG_PODS_ANNOTATION), Some("repair"));
    world.facts.ended_debug_pods = vec!["repair".into()];
    world.look();
    assert_eq!((world.standing(), world.breaker.debug_pods()), (PROBING, Vec::new()));
}

#[test]
fn nothing_starts_it_until_the_last_debug_pod_has_ended() {
    let attempts: [(fn(&mut World), _); 4] = [
        (|_| (), PROBING),
        (World::restart_rollout, (State::Closed, Reason::Deployed, 3)),
        (|world| world.ask(PROBE_ANNOTATION, Some("now")), PROBING),
        (
            |world| world.ask(SNOOZE_ANNOTATION, Some("2100-01-01T00:00:00Z")),
            (State::Closed, Reason::Snoozed, 3),
        ),
    ];
    for (attempt, outcome) in attempts {
        let mut world = World::tripped(3, json!({}));
        world.ask(DEBUG_PODS_ANNOTATION, Some("first,second"));
        attempt(&mut world);
        for (ended, standing) in [("second", PARKED), ("first", outcome)] {
            world.pass(3600);
            world.facts.ended_debug_pods.push(ended.into());
            world.look();
            assert_eq!(world.standing(), standing);
        }
        assert!(world.breaker.debug_pods().is_empty());
    }
}

#[test]
fn scaling_a_probe_to_zero_parks_it_until_it_is_scaled_up() {
    let mut world = World::tripped(3, json!({}));
    world.await_probe();
    world.scale_by_hand(0);
    world.pass(24 * 3600);
    assert_eq!((world.standing(), world.records[0].failed_probes), (PARKED, 0));
    world.scale_by_hand(1);
    assert_eq!(world.standing(), PROBING);
}

#[test]
fn scaling_a_probe_to_zero_parks_it_also_while_its_pod_is_still_ready() {
    for is_growing in [false, true] {
        let mut world = World::tripped(3, json!({"probe": {"escalate": is_growing}}));
        world.await_probe();
        // The write that grows the probe has not gone through.
        world.refuses.scale_up = true;
        world.start(0, true);
        world.pass(10);
        world.set_replicas(0);
        world.workload().capacity_manager = None;
        let facts = Facts { members: Some(world.members.clone()), ..world.facts.clone() };
        let decision = decide(&world.breaker, &facts);
        assert!(decision.effects.iter().all(|effect| effect.count().is_none()), "{:?}", decision.effects);
        assert_eq!(decision.status.reason, Reason::Parked);
    }
}

#[test]
fn it_ends_a_probe_but_takes_no_pod_that_serves() {
    let mut world = World::tripped(1, json!({}));
    world.await_probe();
    world.start(0, true);
    world.ask(PARK_ANNOTATION, Some("true"));
    assert_eq!(world.standing(), PROBING);
    world.crash(0);
    assert_eq!(world.standing(), PARKED);
}
