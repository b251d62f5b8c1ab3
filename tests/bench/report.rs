//! `report` over as many records as are kept.

use crate::{
    gauge::{in_parallel, milliseconds},
    support::{app::BREAKERS, *},
};

const RECORDS: i64 = 10_000;
const WEEK: i64 = 7 * 24 * 3600;

pub fn run() {
    let space = Space::new("report");
    in_parallel(&Vec::from_iter(0..RECORDS), |index| {
        let (began, name) = (3600 + index * (WEEK - 7200) / RECORDS, format!("app-{}", index % 500));
        let moment = |after: i64, state, reason| json!({"time": in_seconds(after - began), "state": state, "reason": reason, "message": "x".repeat(150)});
        let crash = json!({
            "pod": name, "container": "app", "exitCode": 1, "reason": "Error", "time": in_seconds(-began),
            "ranForSeconds": 1, "logTail": "fatal: no database\n".repeat(100),
        });
        let spec = json!({
            "targetRef": {"name": name}, "id": format!("{index:08}"), "owner": format!("team-{}", index % 20), "mode": "Enforce",
            "startedAt": in_seconds(-began), "endedAt": in_seconds(1800 - began), "endedBy": "Deployed", "pods": 3, "trips": 1,
            "seconds": {"down": 1200}, "crash": crash,
            "timeline": [moment(600, "Open", "CrashLooping"), moment(1800, "Closed", "Deployed")],
        });
        space.create(
            "crashloopbreaker.io/v1alpha1",
            "CrashLoopIncident",
            &format!("record-{index}"),
            json!({"spec": spec}),
        );
    });
    let report = || drop(shell::run(&format!("$OPERATOR report -n {} --since 7d -o html", space.name)));
    let list = || {
        drop(shell::run(&format!(
            "kubectl get --raw {} >/dev/null",
            space.path(BREAKERS, "crashloopincidents")
        )))
    };
    let (own, bare) = (milliseconds(report) / 1000.0, milliseconds(list) / 1000.0);
    println!(
        "a week of {RECORDS} records as HTML: {own:.1} s, a bare list of them {bare:.1} s, ratio {:.1}",
        own / bare
    );
    in_parallel(&Vec::from_iter(0..RECORDS), |index| {
        api::delete(&space.path(BREAKERS, &format!("crashloopincidents/record-{index}")))
    });
}
