//! Seeded random histories, in a world that can refuse any effect.
//!
//! `World` itself asserts that no effect takes down a pod that serves.

use std::cell::{Cell, RefCell};

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::json;

use super::world::{EVERYTHING, Refusals, TRIPS_ONLY, World};
use crate::{
    api::{ConditionType, CrashLoopBreaker, State, Topic, Truth},
    decide::{Facts, decide},
    detect::PodCache,
    model::Progress,
};

#[derive(Clone, Debug)]
enum Happening {
    Crash(usize),
    CrashAll,
    Start(usize, bool),
    Pass(i64),
    Scale(i32),
    Deploy,
    /// The revision serves, and is replaced by one that keeps crashing. True: its pods stay.
    BadUpgrade(bool),
    Pause(bool),
    RollOut(bool),
    Refuse(Refusals),
    /// These happen before the operator looks.
    Unseen(Vec<Happening>),
}

fn history() -> impl Strategy<Value = Vec<Happening>> {
    let refusals = any::<[bool; 4]>().prop_map(|[scale_down, scale_up, stand_in, rollback]| Refusals {
        rollback,
        scale_down,
        scale_up,
        stand_in,
        keda: false,
    });
    let at_once = prop_oneof![
        6 => (0..4usize).prop_map(Happening::Crash),
        8 => Just(Happening::CrashAll),
        4 => (0..4usize, any::<bool>()).prop_map(|(index, is_ready)| Happening::Start(index, is_ready)),
        2 => (2..5).prop_map(Happening::Scale),
        1 => Just(Happening::Deploy),
        1 => prop::bool::weighted(0.2).prop_map(Happening::Pause),
        1 => prop::bool::weighted(0.2).prop_map(Happening::RollOut),
        2 => refusals.prop_map(Happening::Refuse),
    ]
    .boxed();
    let happening = prop_oneof![
        24 => at_once.clone(),
        2 => prop::collection::vec(at_once, 2..5).prop_map(Happening::Unseen),
        10 => (0..700i64).prop_map(Happening::Pass),
        1 => any::<bool>().prop_map(Happening::BadUpgrade),
        1 => (0..100_000i64).prop_map(Happening::Pass),
    ];
    prop::collection::vec(happening, 0..80)
}

fn happen(world: &mut World, happening: Happening) {
    match happening {
        Happening::Crash(index) => world.crash(index),
        Happening::CrashAll => world.crash_all(),
        Happening::Start(index, is_ready) => world.start(index, is_ready),
        Happening::Pass(seconds) => world.pass(seconds),
        Happening::Scale(replicas) => world.scale(replicas),
        Happening::Deploy => world.deploy(),
        Happening::BadUpgrade(keeps_pods) => {
            world.serve();
            if keeps_pods {
                world.deploy()
            } else {
                world.recreate()
            }
            for seconds in [0, 300] {
                world.pass(seconds);
                world.crash(world.members.pods.len().saturating_sub(1));
            }
        }
        Happening::Pause(is_paused) => world.workload().is_paused = is_paused,
        Happening::RollOut(true) => world.workload().progress = Progress::Underway,
        Happening::RollOut(false) => world.workload().progress = Progress::Settled,
        Happening::Refuse(refusals) => world.refuses = refusals,
        Happening::Unseen(all) => {
            world.unattended(|world| all.into_iter().for_each(|one| happen(world, one)))
        }
    }
    world.look();
}

fn check(after_each: impl Fn(&mut World), at_the_end: impl Fn(&mut World)) {
    let config = Config {
        cases: 300,
        max_shrink_iters: 200,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    };
    let events = RefCell::new(Vec::new());
    let actions = prop::sample::select(&["Hold", "Contain", "Rollback"]);
    let setups = (2..5, any::<[bool; 3]>(), actions, history());
    let result = TestRunner::new(config).run(
        &setups,
        |(replicas, [has_mask, keeps_count, has_probe], action, history)| {
            let new = if has_probe { World::with_readiness_probe } else { World::new };
            let stop = (keeps_count && has_mask).then_some("KeepCount");
            let mut world =
                new(replicas, json!({"badRollout": action, "stop": stop, "trip": {"burstThreshold": 2}}));
            world.has_mask = has_mask;

            for happening in history {
                happen(&mut world, happening);
                after_each(&mut world);
            }
            events.borrow_mut().push(world.events.clone());
            at_the_end(&mut world);
            Ok(())
        },
    );
    result.unwrap();
    for reason in [
        "CrashLooping",
        "StillServing",
        "ProbeFailed",
        "ProbeSucceeded",
        "Deployed",
        "ScaledBack",
        "Contained",
        "RolledBack",
    ] {
        let histories =
            events.borrow().iter().filter(|events| events.iter().any(|event| event == reason)).count();
        assert!(histories >= 10, "too tame: {reason} in {histories} histories");
    }
}

fn stop_refusing(world: &mut World) {
    happen(world, Happening::Refuse(Refusals::default()));
}

/// The cause is gone: every pod that is made starts and stays Ready.
fn heal(world: &mut World) {
    stop_refusing(world);
    for _ in 0..2 * 24 {
        while let Some(index) = world.members.pods.iter().position(|pod| !pod.is_ready()) {
            world.start(index, true);
        }
        let next_probe = world.status().next_probe_at.map(|due| due.0 - world.facts.now.0);
        world.pass(next_probe.unwrap_or(3600));
    }
}

#[test]
fn the_status_stays_coherent() {
    let is_coherent = |world: &mut World| {
        let status = world.status();
        let owes_replicas = status.saved_replicas.is_some_and(|saved| saved > 0);
        assert!(!status.is_tripped() || owes_replicas != status.pod_removal.is_some());
        assert!(world.replicas() > 0 || (status.saved_replicas.is_some() && world.marks.finalizer));
        assert_eq!(status.is_tripped(), status.truth(ConditionType::Tripped) == Truth::True);
        assert!(!status.is_tripped() || status.truth(ConditionType::Healthy) == Truth::False);
        assert_eq!(status.next_probe_at.is_some(), status.state == State::Open);
        assert!(!status.message.contains("Scaled ") || world.replicas() == 0, "{}", status.message);
    };
    check(is_coherent, |_| ());
}

#[test]
fn once_refusals_stop_and_it_is_healthy_it_has_its_replicas() {
    check(
        |_| (),
        |world| {
            heal(world);
            assert!(!world.status().has_undo() && !world.has_stand_in, "{}", world.status().message);
            assert_eq!(world.replicas(), world.wanted_by_owner);

            assert!(world.told(EVERYTHING).last() != Some(&Topic::Tripped));
        },
    );
}

#[test]
fn the_last_message_matches_the_state() {
    let matches = |world: &mut World| {
        let (status, last) = (world.status(), world.sent.last());
        let says_tripped = last.is_some_and(|last| Topic::of(last.reason) == Topic::Tripped);
        let is_limited = last.and_then(|last| last.quiet_until).is_some_and(|until| world.facts.now < until);
        let has_no_pods = world.replicas() == 0 || (status.keeps_count() && world.members.pods.is_empty());
        if status.state == State::Open && has_no_pods {
            assert!(says_tripped && last.unwrap().refusal.is_none(), "at zero, and told {last:?}");
            assert!(Some(last.unwrap().time) >= status.tripped_at, "told only of an earlier stop");
            assert_eq!(world.told(TRIPS_ONLY).last(), Some(&Topic::Tripped));
        }
        if status.truth(ConditionType::Healthy) == Truth::True && !status.is_restoring() && !is_limited {
            assert!(!says_tripped, "healthy, and told {last:?}");
        }
    };
    check(matches, |_| ());
}

#[test]
fn elapsed_time_alone_never_closes_a_breaker() {
    check(
        |_| (),
        |world| {
            if world.status().is_tripped() && world.members.pods.iter().all(|pod| !pod.is_ready()) {
                world.pass(30 * 24 * 3600);
                assert!(world.status().is_tripped());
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
            stop_refusing(world);
            world.deploy();
            assert!(world.replicas() > 0 && !world.status().is_tripped() && world.status().bursts.is_empty());
        },
    );
}

#[test]
fn a_routine_decision_on_the_pod_cache_is_what_whole_pods_would_give() {
    thread_local!(static ROUTINE_BURSTS: Cell<usize> = const { Cell::new(0) });
    fn compare(breaker: &CrashLoopBreaker, live: &Facts) {
        let mut remembered = live.clone();
        let Some(members) = remembered.members.as_mut() else { return };
        let mut pod_cache = PodCache::default();
        for pod in members.pods.drain(..) {
            let seen_at = live.ready_clock.ready_since(&pod).unwrap_or(live.now);
            pod_cache.note(pod, seen_at);
        }
        members.pods = pod_cache.pods(&mut remembered.ready_clock, live.now);
        if decide(breaker, &remembered).is_routine(breaker, &remembered) {
            let outcome = |facts| {
                let decision = decide(breaker, facts);
                (decision.status.state, decision.status.reason, decision.news.bursts, decision.effects)
            };
            assert_eq!(outcome(&remembered), outcome(live));
            ROUTINE_BURSTS.set(ROUTINE_BURSTS.get() + outcome(live).2);
        }
    }
    let watch = |world: &mut World| {
        world.before_deciding = compare;
        world.facts.config_hash = Some("unchanged".into());
    };
    check(watch, |_| ());
    assert!(ROUTINE_BURSTS.get() > 50, "too tame: {}", ROUTINE_BURSTS.get());
}
