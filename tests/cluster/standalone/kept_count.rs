//! A workload that keeps its count is not stranded by an operator that is down.

use crate::support::{operator::Operator, shell::run, *};

#[test]
fn a_fix_serves_with_no_operator_and_the_operator_then_closes_the_incident() {
    let space = Space::new("kept-fix");
    let _policy = Policy::of_chart(&space, json!({}));
    let operator = Operator::start(&space, "");
    let app = space.deploy(&Manifest::new("bot"));
    app.await_trip();
    until("the record", || space.records().len() == 1);
    drop(operator);
    app.deploy_fix();
    space.kubectl("rollout status deployment/bot --timeout 30s");
    let _operator = Operator::start(&space, "");
    until("the incident to end", || space.records()[0]["spec"]["endedBy"] == "Deployed");
}

#[test]
fn with_no_operator_the_pods_come_back_when_the_probe_is_due_and_count_as_that_probe() {
    let space = Space::new("kept-alone");
    let _policy = Policy::of_chart(&space, json!({"probe": {"minInterval": "30s"}}));
    let operator = Operator::start(&space, "");
    let apps =
        [staged::manifest("bot"), staged::manifest("db").stateful("Parallel")].map(|it| space.deploy(&it));
    until("both stops", || {
        apps.iter().for_each(|app| app.crash(0));
        apps.iter().all(App::is_stopped)
    });
    drop(operator);
    let pods = apps.each_ref().map(|app| {
        let pod = wait_for("its pod", || app.pods().pop());
        assert!(text(&pod["metadata"]["creationTimestamp"]) >= text(&app.status()["nextProbeAt"]));
        app.pod_uids()
    });
    let _operator = Operator::start(&space, "");
    for app in &apps {
        app.await_reason("Probing");
        app.start_new_pods(0);
        app.await_back("ProbeSucceeded", 1);
    }
    assert_eq!(apps.each_ref().map(App::pod_uids), pods);
}

#[test]
fn release_wakes_the_controllers_that_the_mask_has_put_in_their_back_off() {
    let space = Space::new("kept-release");
    let _policy = Policy::of_chart(&space, json!({}));
    let operator = Operator::start(&space, "");
    let apps =
        [staged::manifest("bot"), staged::manifest("db").stateful("Parallel")].map(|it| space.deploy(&it));
    apps.iter().for_each(App::crash_until_open);
    drop(operator);
    // Each change is another refused try, and doubles the back-off, which is then longer than this test would wait.
    for round in 0..25 {
        space.kubectl(&format!("label --overwrite replicasets,statefulsets --all round={round}"));
    }
    run(&format!("{BINARY} release --all -n {}", space.name));
    apps.iter().for_each(|app| until("its pod", || app.pods().len() == 1));
}
