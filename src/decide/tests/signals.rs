//! Probes that start because a dependency is back.

use serde_json::json;

use super::world::World;
use crate::api::State;

impl World {
    /// And gives the nodes' proxies their time.
    fn bring_back(&mut self, service: &str) {
        self.set_service(service, true);
        self.pass(2);
    }
}

fn waiting_for_db(replicas: i32) -> World {
    let mut world = World::new(replicas, json!({"probe": {"minInterval": "12h"}}));
    world.set_service("db", false);
    world.crash_until_open();
    world.pass(600);
    world
}

#[test]
fn the_status_names_the_service_and_its_return_starts_a_probe() {
    let mut world = waiting_for_db(1);
    assert!(world.status().message.contains("waiting for Service shop/db"));
    world.bring_back("db");
    assert!(world.status().message.contains("because Service shop/db has a ready endpoint again"));
}

#[test]
fn a_return_that_no_operator_saw_counts_and_a_service_that_was_always_ready_does_not() {
    for (name, expected) in [("db", State::HalfOpen), ("cache", State::Open)] {
        let mut world = waiting_for_db(1);
        world.unattended(|world| {
            world.set_service(name, true);
            world
                .facts
                .dependencies
                .iter_mut()
                .flatten()
                .for_each(|dependency| dependency.returned_at = None);
        });
        assert_eq!(world.status().state, expected);
    }
}

#[test]
fn a_return_during_a_probe_that_fails_starts_the_next_at_once() {
    let mut world = waiting_for_db(1);
    world.await_probe();
    world.bring_back("db");
    world.crash(0);
    assert_eq!((world.status().state, world.status().probe.as_ref().unwrap().failures), (State::HalfOpen, 1));
}

#[test]
fn a_first_return_is_good_for_a_second_probe_at_full_size_and_no_third() {
    let mut world = waiting_for_db(3);
    world.bring_back("db");
    assert_eq!(world.replicas(), 1);
    world.crash_until_open();
    world.pass(10);
    assert_eq!(world.replicas(), 3);
    world.crash_until_open();
    world.pass(11 * 3600);
    assert_eq!(world.status().probe.as_ref().unwrap().failures, 2);
}

#[test]
fn a_service_that_flaps_is_trusted_less_each_time_and_costs_another_no_trust() {
    let mut world = waiting_for_db(1);
    let mut minutes = Vec::new();
    for minute in 0..200 {
        world.set_service("flapper", false);
        world.pass(58);
        world.bring_back("flapper");
        if world.status().state == State::HalfOpen {
            minutes.push(minute);
            world.crash_until_open();
        }
    }
    assert_eq!(minutes, [0, 1, 4, 13, 40, 121]);
    world.bring_back("db");
    assert_eq!(world.status().state, State::HalfOpen);
}

#[test]
fn with_probes_off_a_return_starts_none() {
    let mut world = waiting_for_db(1);
    world.edit_spec(|rules| rules.probe.enabled = false);
    world.bring_back("db");
    assert!(world.status().state == State::Open && !world.status().message.contains("shop/db"));
}

#[test]
fn a_namespace_full_of_new_services_costs_few_probes_and_does_not_hide_the_real_one() {
    let mut world = waiting_for_db(1);
    for index in 0..100 {
        world.pass(5);
        world.bring_back(&format!("new-{index}"));
        world.crash_until_open();
    }
    assert!(world.status().probe.as_ref().unwrap().failures <= 22);
    for _ in 0..240 {
        world.pass(60);
        world.crash_until_open();
    }
    world.bring_back("db");
    assert_eq!(world.status().state, State::HalfOpen);
}

#[test]
fn a_service_that_is_ready_but_distrusted_is_not_said_to_be_down() {
    let mut world = waiting_for_db(1);
    for is_ready in [true, true, false, true] {
        world.pass(20);
        world.crash_until_open();
        world.set_service("db", is_ready);
    }
    assert!(world.status().state == State::Open && !world.status().message.contains("shop/db"));
}

#[test]
fn a_probe_waits_until_the_nodes_know_that_a_service_is_back() {
    let mut world = World::tripped(1, json!({}));
    world.set_service("db", false);
    world.pass(30);
    world.set_service("db", true);
    assert_eq!(world.status().state, State::Open);
    world.pass(2);
    assert_eq!(world.status().state, State::HalfOpen);
}
