//! What has worked is left to the kubelet for as long as `trip.grace` says.

use serde_json::json;

use super::world::{EVERYTHING, World};
use crate::{
    api::{GoDuration, Mode, Reason, State, Topic::*},
    detect::testing::at,
    history::Summary,
};

const DAY: i64 = 24 * 3600;
const IN_GRACE: (State, Reason, i32) = (State::Closed, Reason::InGrace, 1);
const STOPPED: (State, Reason, i32) = (State::Open, Reason::CrashLooping, 0);

fn new() -> World {
    World::with_readiness_probe(1, json!({"trip": {"grace": "24h"}}))
}

/// It served for an hour, and its pod has just crashed.
fn has_worked() -> World {
    let mut world = new();
    world.run(0, true, 3600, 1);
    world
}

#[test]
fn new_and_broken_gets_no_grace() {
    for mut world in [new(), World::new(1, json!({"trip": {"grace": "24h"}}))] {
        world.burst_three_times();
        assert_eq!(world.standing(), STOPPED);
    }
}

#[test]
fn what_has_worked_is_told_at_the_third_burst_and_stopped_after_a_day() {
    let mut world = has_worked();
    world.burst_three_times();
    world.pass(10);
    assert_eq!((world.standing(), world.status().grace_until), (IN_GRACE, Some(at(3600 + DAY))));
    assert!(world.sent[0].detail.as_ref().unwrap().contains(&at(3600 + DAY).to_string()));
    while world.facts.now < at(3600 + DAY) {
        assert_eq!(world.standing(), IN_GRACE);
        world.pass(300);
        world.crash(0);
    }
    assert_eq!((world.standing(), world.status().grace_until), (STOPPED, None));
    assert_eq!(world.told(EVERYTHING), [Held, Tripped]);
}

#[test]
fn a_recovery_in_grace_costs_no_pod_and_the_next_spell_has_a_grace_of_its_own() {
    let mut world = has_worked();
    world.burst_three_times();
    world.pass(DAY - 3600);
    world.run(0, true, 7200, 1);
    world.burst_three_times();
    assert_eq!((world.standing(), world.pods_made), (IN_GRACE, 1));
}

#[test]
fn the_evidence_outlasts_the_operator_the_pods_and_a_rollout_restart() {
    let mishaps: [fn(&mut World); 3] =
        [|_| (), |world| world.members.pods.clear(), |world| world.restart_rollout()];
    for mishap in mishaps {
        let mut world = has_worked();
        mishap(&mut world);
        world.restart_operator();
        world.lose_status();
        world.look();
        world.burst_three_times();
        assert_eq!(world.standing(), IN_GRACE);
    }
}

#[test]
fn a_restart_or_an_undo_earns_a_broken_template_no_grace() {
    let undo = |world: &mut World| {
        world.recreate();
        world.members.pods.clear();
        world.return_to("v1");
        world.look();
    };
    for come_back in [World::restart_rollout, undo] {
        let mut world = new();
        world.burst_three_times();
        come_back(&mut world);
        world.burst_three_times();
        assert_eq!(world.standing(), STOPPED);
    }
}

#[test]
fn a_broken_deploy_gets_none_of_the_grace_of_the_revision_before_it() {
    let mut world = new();
    world.serve();
    world.recreate();
    world.burst_three_times();
    assert_eq!(world.standing(), STOPPED);
}

#[test]
fn a_template_that_fails_first_and_then_works_has_worked() {
    let mut world = new();
    world.burst_three_times();
    world.recover_by_probe();
    world.crash(0);
    world.restart_rollout();
    world.burst_three_times();
    assert_eq!(world.standing(), IN_GRACE);
}

#[test]
fn ten_seconds_of_a_passed_readiness_probe_show_that_it_has_worked() {
    for (crashes_first, seconds, outcome) in
        [(false, 10, IN_GRACE), (true, 10, IN_GRACE), (false, 9, STOPPED)]
    {
        let mut world = new();
        if crashes_first {
            world.crash(0);
        }
        world.run(0, true, seconds, 1);
        world.pass(300);
        world.burst_three_times();
        assert_eq!(world.standing(), outcome, "{crashes_first} {seconds}");
    }
}

#[test]
fn the_message_says_that_it_has_worked_only_if_that_is_known() {
    let mut never_seen = new();
    // Its first pods are gone, so nobody knows how they did.
    never_seen.pass(3600);
    never_seen.members.pods.clear();
    never_seen.look();
    for (mut world, words) in
        [(has_worked(), "It has worked before"), (never_seen, "It may have worked before")]
    {
        world.burst_three_times();
        assert_eq!(world.standing(), IN_GRACE);
        assert!(world.status().message.contains(words), "{}", world.status().message);
    }
}

#[test]
fn observe_mode_shows_the_grace_and_then_the_trip_that_it_would_make() {
    let mut world = has_worked();
    world.breaker.spec.mode = Mode::Observe;
    world.burst_three_times();
    assert!(world.status().message.contains("Enforce mode would have it stopped"));
    world.pass(DAY - 900);
    world.burst_three_times();
    assert_eq!(world.status().reason, Reason::WouldTrip);
}

#[test]
fn an_edit_of_the_grace_takes_effect() {
    let mut world = has_worked();
    world.burst_three_times();
    world.edit_spec(|rules| rules.trip.grace = GoDuration::hours(1));
    world.crash(0);
    assert_eq!(world.status().grace_until, Some(at(7200)));
    world.edit_spec(|rules| rules.trip.grace = GoDuration::default());
    world.crash(0);
    assert_eq!(world.standing(), STOPPED);
    world.edit_spec(|rules| rules.trip.grace = GoDuration::hours(24));
    assert_eq!(world.standing(), (State::Closed, Reason::Released, 1));
}

#[test]
fn the_report_counts_a_recovery_in_grace() {
    let mut world = has_worked();
    world.burst_three_times();
    world.serve();
    let mut summary = Summary::of_last(std::time::Duration::from_hours(24), world.facts.now);
    summary.add("shop", &world.records[0]);
    assert_eq!(
        (summary.totals.in_grace, summary.totals.recovered_in_grace, summary.totals.would_trips),
        (1, 1, 0)
    );
}

#[test]
fn a_template_that_format_3_listed_as_never_having_worked_gets_no_grace() {
    let mut world = new();
    world.members.current.as_mut().unwrap().lineage = "without its labels".into();
    world.pass(3600);
    world.members.pods.clear();
    world.breaker.status.as_mut().unwrap().never_worked = vec!["v1".into()];
    world.look();
    world.burst_three_times();
    assert_eq!(world.standing(), STOPPED);
}
