//! What an incident's record says after each kind of life.

use serde_json::json;

use super::{
    contained::{burst_new_pod, stuck_rollout},
    world::World,
};
use crate::api::{
    IncidentSpec, Mode,
    Reason::{self, *},
};

fn only_record(world: &World) -> (&IncidentSpec, Vec<Reason>) {
    let [record] = &world.records[..] else { panic!("{:?}", world.records) };
    (record, record.timeline.iter().map(|moment| moment.reason).collect())
}

#[test]
fn a_trip_a_failed_probe_and_a_fix() {
    let mut world = World::tripped(3, json!({}));
    let tripped_at = world.facts.now;
    world.await_probe();
    world.crash_all();
    world.pass(60);
    world.deploy();
    let fixed_at = world.facts.now;
    world.serve();
    let (record, reasons) = only_record(&world);
    assert_eq!(reasons, [CrashLooping, Probing, ProbeFailed, Deployed]);
    assert_eq!((record.trips, record.failed_probes, record.pods), (1, 1, 3));
    assert_eq!((record.ended_at, record.ended_by), (Some(fixed_at), Some(Deployed)));
    assert_eq!((record.seconds.down, record.revision.as_deref()), (fixed_at.0 - tripped_at.0, Some("1")));
    assert!(record.crash.is_some() && record.timeline[0].message.ends_with("Any deploy brings it back."));
}

#[test]
fn an_observed_loop_that_recovers_by_itself_stays_so_after_a_deploy() {
    let mut world = World::new(1, json!({"mode": "Observe"}));
    world.burst_three_times();
    world.serve();
    world.deploy();
    let (record, _) = only_record(&world);
    assert_eq!((record.trips, record.would_trip, record.ended_by), (0, true, Some(Recovered)));
    assert_eq!((record.seconds.down, record.seconds.would_be_down), (0, 121));
}

#[test]
fn a_containment_and_its_probes_are_no_time_down() {
    let mut world = stuck_rollout(json!({"badRollout": "Contain"}));
    burst_new_pod(&mut world);
    for _ in 0..20 {
        world.await_probe();
        world.pass(5);
        world.crash(1);
    }
    let (record, reasons) = only_record(&world);
    assert_eq!((record.trips, record.failed_probes, record.seconds.down, reasons.len()), (1, 20, 0, 30));
    assert_eq!(record.seconds.contained, world.facts.now.0 - record.timeline[0].time.0);
}

#[test]
fn a_rollback_is_a_trip_of_the_bad_revision() {
    let mut world = stuck_rollout(json!({"badRollout": "Rollback"}));
    burst_new_pod(&mut world);
    let (record, _) = only_record(&world);
    assert_eq!((record.trips, record.ended_by, record.revision.as_deref()), (1, Some(RolledBack), Some("2")));
}

#[test]
fn the_time_on_probe_is_no_time_down() {
    let mut world = World::tripped(1, json!({}));
    let tripped_at = world.facts.now;
    world.await_probe();
    let stopped_for = world.facts.now.0 - tripped_at.0;
    world.serve();
    assert_eq!(only_record(&world).0.seconds.down, stopped_for);
}

#[test]
fn an_ended_record_keeps_its_mode() {
    let mut world = World::new(1, json!({"mode": "Observe"}));
    world.burst_three_times();
    world.serve();
    world.breaker.spec.mode = Mode::Enforce;
    world.look();
    assert_eq!(only_record(&world).0.mode, Mode::Observe);
}

#[test]
fn what_a_person_has_mended_has_not_recovered_by_itself() {
    use crate::api::{Cause, Diagnosis, PROBE_ANNOTATION};
    type Help = fn(&mut World);
    let edit: Help = |world| world.facts.config_hash = Some("edited".into());
    let ask: Help = |world| world.annotate(PROBE_ANNOTATION, Some("now"));
    for (mode, cause, help, by_itself) in [
        ("Observe", Cause::Unknown, (|_| ()) as Help, 1),
        ("Enforce", Cause::Unknown, |_| (), 1),
        ("Observe", Cause::Unknown, edit, 0),
        ("Enforce", Cause::Unknown, edit, 0),
        ("Enforce", Cause::Unknown, ask, 0),
        ("Observe", Cause::CredentialsRejected, |_| (), 0),
    ] {
        let mut world = World::new(1, json!({"mode": mode}));
        world.facts.config_hash = Some("first".into());
        world.diagnosis = Some(Diagnosis { cause, ..Diagnosis::default() });
        world.burst_three_times();
        help(&mut world);
        world.look();
        if world.status().state == crate::api::State::Open {
            world.await_probe();
        }
        world.serve();
        let mut summary =
            crate::history::Summary::of_last(std::time::Duration::from_hours(24), world.facts.now);
        summary.add("shop", &world.records[0]);
        assert_eq!(
            (summary.totals.ongoing, summary.totals.recovered_by_themselves),
            (0, by_itself),
            "{mode} {cause}"
        );
    }
}
