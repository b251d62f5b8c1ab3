//! A probe's schedule, size and timeout.

use serde_json::json;

use super::world::World;

fn wait_for_probe(world: &World) -> i64 {
    world.status().next_probe_at.unwrap().0 - world.facts.now.0
}

#[test]
fn the_second_nights_outage_is_probed_as_early_as_the_firsts() {
    let mut world = World::tripped(1, json!({}));
    world.recover_by_probe();
    // Never Ready for a whole hour, so the incident goes on.
    for _ in 0..46 {
        world.pass(1800);
        world.set_ready(0, false);
        world.set_ready(0, true);
    }
    let incident = world.status().incident.clone().unwrap().id;
    world.crash_until_open();
    assert_eq!(world.status().incident.as_ref().unwrap().id, incident);
    assert!((300..=330).contains(&wait_for_probe(&world)));
}

#[test]
fn a_revision_that_ran_well_before_its_breaker_was_made_waits_a_twelfth_of_the_spell() {
    for (first_run, share) in [(3600, 12), (1, 4)] {
        let mut world = World::new(1, json!({}));
        world.start(0, true);
        world.unattended(|world| {
            world.facts.now.0 += first_run;
            world.crash(0);
        });
        world.crash_until_open();
        let began = world.status().failing_since.unwrap();
        while world.facts.now.since(began).as_secs() < 4 * 3600 {
            world.await_probe();
            world.crash_until_open();
        }
        let expected = (world.facts.now.0 - began.0) / share;
        assert!((expected..=expected * 11 / 10).contains(&wait_for_probe(&world)), "{share}");
    }
}
