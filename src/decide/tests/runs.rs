//! A workload that starts runs on a schedule.

use serde_json::json;

use super::world::{EVERYTHING, World};
use crate::{
    api::{Reason, State, Time, Topic},
    detect::testing::key,
    model::{FailedRun, Schedule},
};

const MINUTE: i64 = 60;
const WEEK: i64 = 7 * 24 * 3600;

fn scheduled() -> World {
    let mut world = World::new(0, json!({}));
    world.workload().schedule = Some(Schedule::default());
    world
}

fn fail(world: &mut World, began_at: Time) {
    world.show_run(FailedRun {
        workload: key(),
        name: format!("bot-{}", began_at.0 / 60),
        container: "app".into(),
        began_at,
        ended_at: world.facts.now,
        reason: "DeadlineExceeded".into(),
        message: "too slow".into(),
    });
}

/// Returns how many runs the mask let through.
fn keep_failing(world: &mut World, period: i64, times: usize) -> usize {
    let run = |_: &usize| {
        world.pass(period);
        let is_let_through = world.status().state != State::Open;
        if is_let_through {
            fail(world, world.facts.now);
        }
        is_let_through
    };
    (0..times).filter(run).count()
}

fn succeed(world: &mut World) {
    world.pass(1);
    world.workload().schedule = Some(Schedule { succeeded_at: Some(world.facts.now), ..Schedule::default() });
    world.look();
}

#[test]
fn a_run_every_minute_trips_in_ten_minutes_and_then_runs_only_as_probes() {
    let mut world = scheduled();
    keep_failing(&mut world, MINUTE, 10);
    assert_eq!(world.status().state, State::Closed);
    keep_failing(&mut world, MINUTE, 1);
    assert_eq!(world.status().state, State::Open);
    assert!(keep_failing(&mut world, MINUTE, 24 * 60) < 25);
    assert_eq!(
        (world.told(EVERYTHING), world.scalings, world.has_stand_in),
        (vec![Topic::Tripped], 0, false)
    );
}

#[test]
fn a_weekly_run_trips_in_its_third_week_and_each_later_one_is_a_probe() {
    let mut world = scheduled();
    keep_failing(&mut world, WEEK, 3);
    assert_eq!(world.status().reason, Reason::CrashLooping);
    assert_eq!(keep_failing(&mut world, WEEK, 2), 2);
    world.pass(WEEK);
    succeed(&mut world);
    assert_eq!(world.told(EVERYTHING), [Topic::Tripped, Topic::Recovered]);
}

#[test]
fn one_success_among_failures_keeps_it_running() {
    let mut world = scheduled();
    for _ in 0..20 {
        keep_failing(&mut world, MINUTE, 9);
        succeed(&mut world);
    }
    assert_eq!((world.status().tripped_at, world.status().bursts.len()), (None, 0));
}

#[test]
fn a_run_of_the_earlier_template_counts_for_nothing_after_a_deploy() {
    let mut world = scheduled();
    keep_failing(&mut world, WEEK, 3);
    let began_at = world.facts.now + std::time::Duration::from_mins(1);
    world.pass(120);
    world.deploy();
    fail(&mut world, began_at);
    assert_eq!((world.status().reason, world.status().bursts.len()), (Reason::Deployed, 0));
}

#[test]
fn a_pod_that_cannot_start_is_forgotten_once_a_later_run_has_succeeded() {
    let mut world = scheduled();
    let stuck = world.new_pod("stuck".into(), "v1");
    world.members.pods.push(stuck);
    world.keep_waiting(0, "ImagePullBackOff");
    world.pass(600);
    assert_eq!(world.status().reason, Reason::NeverStarts);
    succeed(&mut world);
    assert_eq!(world.status().reason, Reason::Watching);
}

#[test]
fn a_probe_holds_other_runs_back_unless_they_replace_it() {
    for replaces_runs in [false, true] {
        let mut world = scheduled();
        world.workload().schedule = Some(Schedule { replaces_runs, ..Schedule::default() });
        keep_failing(&mut world, MINUTE, 11);
        world.await_probe();
        let run = world.new_pod("probe".into(), "v1");
        world.members.pods.push(run);
        world.start(0, true);
        assert_eq!(world.status().probe.as_ref().unwrap().others_wait_until.is_none(), replaces_runs);
    }
}
