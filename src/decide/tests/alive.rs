//! Telling a workload that restarts but serves from one that is dead.

use serde_json::{Value, json};

use super::{
    kubelet::{APP, HELPER, container_spec},
    world::World,
};
use crate::{
    api::{Reason, Rules, State},
    model::PodSpec,
};

const HELD: (State, Reason, i32) = (State::Closed, Reason::StillServing, 1);
const TRIPPED: (State, Reason, i32) = (State::Open, Reason::CrashLooping, 0);

fn strict() -> Value {
    json!({"trip": {"strict": true}})
}

/// Five minutes of back-off, then one run, six times over.
fn repeat(mut world: World, run: impl Fn(&mut World)) -> World {
    for _ in 0..6 {
        if !world.status().is_tripped() {
            world.pass(300);
            run(&mut world);
        }
    }
    world
}

/// The helper comes first in the pod, as an injected proxy may.
fn with_helper(spec: Value) -> World {
    let containers = vec![container_spec(HELPER, false), container_spec(APP, false)];
    World::of(1, spec, PodSpec { containers, ..PodSpec::default() })
}

#[test]
fn a_run_that_did_work_holds_the_trip_unless_the_breaker_is_strict() {
    for (has_probe, seconds, exit_code, words) in [
        (false, 480, 137, "ran for 8m"),
        (false, 300, 1, "ran for 5m"),
        (true, 120, 1, "passed its readiness probe for 2m"),
        (false, 90, 0, "was Ready and finished"),
        (true, 10, 0, "was Ready and finished"),
    ] {
        let new = if has_probe { World::with_readiness_probe } else { World::new };
        let run = |world: &mut World| world.run(0, true, seconds, exit_code);
        let world = repeat(new(1, json!({})), run);
        assert_eq!(world.standing(), HELD, "{words}");
        assert!(world.status().message.contains(words), "{}", world.status().message);
        assert_eq!(repeat(new(1, strict()), run).standing(), TRIPPED, "{words}");
    }
}

#[test]
fn a_run_just_short_of_work_trips() {
    for (has_probe, is_ready, seconds, exit_code) in [
        (false, true, 299, 1),
        (true, true, 119, 1),
        (false, true, 9, 0),
        (true, false, 90, 0),
        (true, false, 480, 1),
    ] {
        let new = if has_probe { World::with_readiness_probe } else { World::new };
        let world = repeat(new(1, json!({})), |world| world.run(0, is_ready, seconds, exit_code));
        assert_eq!(world.standing(), TRIPPED, "{seconds} s");
    }
}

#[test]
fn only_the_time_in_which_the_probe_passed_counts_as_work() {
    let world = repeat(World::with_readiness_probe(1, json!({})), |world| {
        world.start(0, false);
        world.pass(200);
        world.set_ready(0, true);
        world.pass(20);
        world.crash(0);
    });
    assert_eq!(world.standing(), TRIPPED);
}

#[test]
fn one_bad_start_between_runs_that_work_trips_nothing() {
    let world = repeat(World::new(1, json!({})), |world| {
        world.run(0, true, 480, 137);
        world.pass(300);
        world.crash(0);
    });
    assert_eq!(world.standing(), HELD);
}

#[test]
fn a_helper_that_loops_beside_the_app_holds_and_an_app_beside_a_healthy_helper_trips() {
    for (spec, up, looping, expected) in
        [(json!({}), APP, HELPER, HELD), (strict(), APP, HELPER, TRIPPED), (json!({}), HELPER, APP, TRIPPED)]
    {
        let mut world = with_helper(spec);
        world.start_container(0, up, true);
        let world = repeat(world, |world| world.exit(0, looping, 1));
        assert_eq!(world.standing(), expected);
        assert_eq!(world.status().message.contains("main container app stays up"), expected == HELD);
    }
}

#[test]
fn the_default_container_annotation_names_the_main_one() {
    let mut world = with_helper(json!({}));
    world.members.pods[0].metadata.annotations.default_container = Some(HELPER.into());
    world.start_container(0, HELPER, true);
    assert_eq!(repeat(world, |world| world.crash(0)).standing(), HELD);
}

#[test]
fn a_ready_pod_holds_whatever_its_init_container_does_even_if_strict() {
    let (init_containers, containers) =
        (vec![container_spec(HELPER, false)], vec![container_spec(APP, false)]);
    let mut world = World::of(1, strict(), PodSpec { init_containers, containers, ..PodSpec::default() });
    world.start(0, true);
    assert_eq!(repeat(world, |world| world.exit(0, HELPER, 1)).standing(), HELD);
}

#[test]
fn a_run_that_never_passed_its_probe_is_a_failed_start_however_long() {
    for seconds in [603, 7200] {
        let run = |is_ready| move |world: &mut World| world.run(0, is_ready, seconds, 137);
        let world = repeat(World::with_readiness_probe(1, json!({})), run(false));
        assert_eq!(world.standing(), TRIPPED);
        assert!(world.status().message.contains("without passing its probe"));
        let world = repeat(World::with_readiness_probe(1, json!({})), run(true));
        assert_eq!(world.status().burst_count, "0/3");
    }
}

#[test]
fn a_min_uptime_of_hours_works() {
    let mut world = World::new(1, json!({"trip": {"minUptime": "6h", "burstThreshold": 1}}));
    world.shows_back_off = false;
    for _ in 0..3 {
        world.start(0, true);
        world.pass(2 * 3600);
        world.tidy();
        world.crash(0);
    }
    assert_eq!(world.standing(), TRIPPED);
}

#[test]
fn a_probe_gives_back_a_workload_that_serves_but_is_never_healthy() {
    let given_back = (State::Closed, Reason::Released, 3);
    let mut worker = World::tripped(3, json!({}));
    worker.await_probe();
    worker.run(0, true, 90, 0);
    assert_eq!(worker.standing(), given_back);

    let mut shipper = with_helper(json!({}));
    shipper.scale(3);
    shipper.burst_three_times();
    shipper.await_probe();
    shipper.start(0, true);
    shipper.exit(0, HELPER, 1);
    shipper.pass(119);
    assert_eq!(shipper.status().state, State::HalfOpen);
    shipper.pass(1);
    assert_eq!(shipper.standing(), given_back);
}

#[test]
fn a_retried_scale_down_spares_a_pod_of_an_earlier_revision() {
    let mut world = World::new(1, json!({}));
    world.deploy();
    for _ in 0..2 {
        world.crash_all();
        world.pass(300);
    }
    world.refuses.scale_down = true;
    world.crash_all();
    assert_eq!(world.status().state, State::Open);
    world.unattended(|world| {
        world.start(0, true);
        world.refuses.scale_down = false;
    });
    assert_eq!(world.replicas(), 1);
    world.pass(121);
    assert_eq!(world.standing(), (State::Closed, Reason::Released, 1));
}

#[test]
fn a_spec_under_which_it_would_not_have_tripped_gives_it_back() {
    let edits: [fn(&mut Rules); 6] = [
        |rules| rules.trip.ignore_exit_codes = vec![0],
        |rules| rules.trip.ignore_containers = vec![APP.into()],
        |rules| rules.trip.min_uptime = "1m".parse().unwrap(),
        |rules| rules.trip.burst_threshold = 4,
        |rules| rules.trip.window = "11m".parse().unwrap(),
        |rules| rules.trip.strict = false,
    ];
    for edit in edits {
        let mut world = repeat(World::new(1, strict()), |world| world.run(0, true, 90, 0));
        world.edit_spec(|rules| rules.trip.ignore_exit_codes = vec![7]);
        assert_eq!(world.standing(), TRIPPED);
        world.edit_spec(edit);
        assert_eq!(world.standing(), (State::Closed, Reason::Released, 1));
    }
}

#[test]
fn a_spec_under_which_the_run_did_work_gives_it_back() {
    let mut unprobed = repeat(World::new(1, json!({})), |world| world.run(0, true, 240, 1));
    unprobed.edit_spec(|rules| rules.trip.min_uptime = "6m".parse().unwrap());
    let mut probed = repeat(World::with_readiness_probe(1, json!({})), |world| world.run(0, true, 90, 1));
    probed.edit_spec(|rules| rules.trip.min_uptime = "2m".parse().unwrap());
    assert_eq!(probed.standing(), TRIPPED);
    probed.edit_spec(|rules| rules.health.stable_for = "1m".parse().unwrap());
    assert_eq!([unprobed.standing(), probed.standing()], [(State::Closed, Reason::Released, 1); 2]);
}

#[test]
fn a_probe_gives_back_an_app_that_runs_beside_an_ignored_helper() {
    let mut world = with_helper(json!({"trip": {"ignoreContainers": [HELPER]}}));
    world.burst_three_times();
    world.await_probe();
    world.start(0, true);
    world.exit(0, HELPER, 1);
    world.pass(120);
    assert_eq!(world.standing(), (State::Closed, Reason::Released, 1));
}

#[test]
fn a_probe_fails_when_a_liveness_probe_kills_its_pod_twice() {
    let mut world = World::tripped(1, json!({}));
    world.await_probe();
    world.start(0, true);
    for reason in [Reason::Probing, Reason::ProbeFailed] {
        world.pass(60);
        world.fail_liveness_probe(0);
        assert_eq!(world.status().reason, reason);
    }
}
