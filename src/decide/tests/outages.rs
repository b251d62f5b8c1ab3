//! Many workloads that fail together.

use std::time::Duration;

use serde_json::json;

use super::world::{ADMINS, EVERYTHING, World};
use crate::{
    api::{Reason, State, Time, Topic},
    decide::{FailureKind, Onset, OutageRule},
    detect::testing::at,
};

fn onsets(count: usize, namespace: &str, second: i64) -> Vec<Onset> {
    vec![Onset { namespace: namespace.into(), at: at(second), failure: FailureKind::Loop }; count]
}

fn failing_as(failure: FailureKind) -> Vec<Onset> {
    onsets(20, "shop", 0).into_iter().map(|onset| Onset { failure, ..onset }).collect()
}

fn reason_beside(onsets: &[Vec<Onset>]) -> Reason {
    let mut world = World::new(1, json!({}));
    world.facts.onsets = onsets.concat();
    world.burst_three_times();
    world.status().reason
}

#[test]
fn ten_workloads_within_fifteen_minutes_are_an_outage_and_nine_are_not() {
    assert_eq!(reason_beside(&[onsets(8, "shop", -900), onsets(20, "shop", -901)]), Reason::CrashLooping);
    assert_eq!(reason_beside(&[onsets(9, "shop", -900)]), Reason::WidespreadFailure);
}

#[test]
fn with_a_window_of_zero_no_two_workloads_fail_together() {
    let within = |seconds| OutageRule { within: Duration::from_secs(seconds), ..OutageRule::default() };
    assert!(within(1).are_together(Time(7), Time(7)));
    assert!(!within(0).are_together(Time(7), Time(7)));
}

#[test]
fn what_does_not_loop_keeps_no_loop_from_being_stopped() {
    for failure in [FailureKind::OneOff, FailureKind::CannotStart] {
        assert_eq!(reason_beside(&[failing_as(failure)]), Reason::CrashLooping);
    }
}

#[test]
fn many_that_cannot_start_are_one_outage_and_share_their_messages_after_it() {
    let blocked_beside = |onsets| {
        let mut world = World::new(1, json!({}));
        world.facts.onsets = onsets;
        world.keep_waiting(0, "ImagePullBackOff");
        world.pass(700);
        world
    };
    let alone = blocked_beside(failing_as(FailureKind::OneOff));
    assert_eq!((alone.status().reason, &alone.sent[0].gist), (Reason::NeverStarts, &None));

    let mut world = blocked_beside(failing_as(FailureKind::CannotStart));
    assert_eq!(world.status().reason, Reason::WidespreadFailure);
    assert_eq!((world.told(ADMINS), world.told(EVERYTHING)), (vec![Topic::Held], Vec::new()));
    world.pass(7200);
    assert_eq!(world.status().reason, Reason::NeverStarts);
    world.serve();
    assert_eq!(world.told(EVERYTHING), [Topic::Held, Topic::Recovered]);
    assert!(world.sent[1..].iter().all(|message| message.gist.is_some()));
}

#[test]
fn another_namespace_counts_for_at_most_three() {
    assert_eq!(reason_beside(&[onsets(90, "previews", 0), onsets(5, "shop", 0)]), Reason::CrashLooping);
    assert_eq!(
        reason_beside(&["a", "b", "c"].map(|namespace| onsets(3, namespace, 0))),
        Reason::WidespreadFailure
    );
}

#[test]
fn the_hold_lasts_two_hours_and_then_it_takes_a_crash_to_trip() {
    let mut world = World::new(1, json!({}));
    world.facts.onsets = onsets(9, "shop", 0);
    world.burst_three_times();
    world.facts.onsets.clear();
    world.pass(7200 - 601);
    world.crash(0);
    assert_eq!(world.status().reason, Reason::WidespreadFailure);
    world.pass(1);
    assert_eq!(world.status().state, State::Closed, "time alone trips nothing");
    world.crash(0);
    assert_eq!(world.status().state, State::Open);
}

/// Two bursts, and then ten minutes of health.
fn recovered(onsets: Vec<Onset>) -> World {
    let mut world = World::with_readiness_probe(1, json!({"notify": {"holds": false}}));
    world.facts.onsets = onsets;
    world.crash(0);
    world.pass(300);
    world.crash(0);
    world.facts.onsets.clear();
    world.start(0, true);
    world.pass(600);
    assert_eq!(world.status().reason, Reason::Recovered);
    world
}

#[test]
fn a_dependency_that_goes_away_twice_is_one_outage() {
    let mut world = recovered(onsets(9, "shop", 0));
    world.burst_three_times();
    assert_eq!(world.standing(), (State::Closed, Reason::WidespreadFailure, 1));
    world.start(0, true);
    world.pass(7200);
    assert!(world.status().is_idle());
}

#[test]
fn nothing_trips_on_the_burst_that_starts_its_spell() {
    let mut world = recovered(Vec::new());
    for _ in 0..6 {
        world.crash(0);
        world.pass(60);
    }
    assert_eq!((world.status().state, world.status().bursts.len()), (State::Closed, 3));
    world.crash(0);
    assert_eq!(world.status().state, State::Open);
}

#[test]
fn an_outage_of_pods_that_could_not_start_does_not_hold_the_loop_that_follows() {
    let mut world = World::new(1, json!({}));
    world.facts.onsets = failing_as(FailureKind::CannotStart);
    world.keep_waiting(0, "ImagePullBackOff");
    world.pass(700);
    assert_eq!(world.status().reason, Reason::WidespreadFailure);
    world.burst_three_times();
    assert_eq!(world.status().reason, Reason::CrashLooping);
}
