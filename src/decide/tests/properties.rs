use std::cell::Cell;

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

use super::world::World;
use crate::api::{ConditionType, State, Truth};

#[derive(Clone, Debug)]
enum Happening {
    Crash(usize),
    CrashAll,
    Start(usize, bool),
    Pass(i64),
    Scale(i32),
    Deploy,
}

fn history() -> impl Strategy<Value = Vec<Happening>> {
    let happening = prop_oneof![
        6 => (0..4usize).prop_map(Happening::Crash),
        6 => Just(Happening::CrashAll),
        4 => (0..4usize, any::<bool>()).prop_map(|(index, is_ready)| Happening::Start(index, is_ready)),
        8 => (0..700i64).prop_map(Happening::Pass),
        1 => (0..100_000i64).prop_map(Happening::Pass),
        2 => (1..4).prop_map(Happening::Scale),
        1 => Just(Happening::Deploy),
    ];
    prop::collection::vec(happening, 0..60)
}

/// `World::look` itself asserts that nothing trips while another pod is Ready.
fn check(after_each: impl Fn(&mut World), at_the_end: impl Fn(&mut World)) {
    let config =
        Config { cases: 200, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() };
    let (trips, holds) = (Cell::new(0), Cell::new(0));
    let result =
        TestRunner::new(config).run(&(1..4, any::<bool>(), history()), |(replicas, has_mask, history)| {
            let mut world = World::new(replicas, json!({"trip": {"burstThreshold": 2}}));
            world.has_mask = has_mask;
            for happening in history {
                match happening {
                    Happening::Crash(index) => world.crash(index),
                    Happening::CrashAll => world.crash_all(),
                    Happening::Start(index, is_ready) => world.start(index, is_ready),
                    Happening::Pass(seconds) => world.pass(seconds),
                    Happening::Scale(replicas) => world.scale(replicas),
                    Happening::Deploy => world.deploy(),
                }
                after_each(&mut world);
            }
            for (count, reason) in [(&trips, "CrashLooping"), (&holds, "StillServing")] {
                count.set(count.get() + usize::from(world.events.iter().any(|event| event == reason)));
            }
            at_the_end(&mut world);
            Ok(())
        });
    result.unwrap();
    assert!(trips.get() > 50 && holds.get() > 20, "too tame: {trips:?} trips, {holds:?} holds");
}

#[test]
fn nothing_trips_while_another_pod_is_ready_and_the_status_stays_coherent() {
    let is_coherent = |world: &mut World| {
        let status = world.status();
        assert_eq!(status.is_tripped(), status.saved_replicas.is_some_and(|saved| saved > 0));
        assert_eq!(status.is_tripped(), status.truth(ConditionType::Tripped) == Truth::True);
        assert!(!status.is_tripped() || status.truth(ConditionType::Healthy) == Truth::False);
        assert_eq!(status.next_probe_at.is_some(), status.state == State::Open);
    };
    check(is_coherent, |_| ());
}

#[test]
fn elapsed_time_alone_never_closes_a_breaker() {
    check(
        |_| (),
        |world| {
            if world.status().is_tripped() && !world.members.pods.iter().any(|pod| pod.is_ready()) {
                world.events.clear();
                world.pass(30 * 24 * 3600);
                assert!(world.status().is_tripped());
                assert!(world.events.iter().all(|event| event != "ProbeSucceeded"));
            }
        },
    );
}

#[test]
fn a_repeated_event_changes_nothing() {
    let repeat = |world: &mut World| {
        let before = (world.status().clone(), world.scalings, world.events.len());
        (0..world.members.pods.len()).for_each(|index| world.show(index));
        world.look();
        assert_eq!((world.status().clone(), world.scalings, world.events.len()), before);
    };
    check(repeat, |_| ());
}

#[test]
fn a_deploy_always_ends_closed_with_replicas() {
    check(
        |_| (),
        |world| {
            world.deploy();
            assert!(world.replicas() > 0 && !world.status().is_tripped() && world.status().bursts.is_empty());
        },
    );
}
