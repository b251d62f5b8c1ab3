use crate::support::{operator::Operator, proxy::Proxy, *};

fn names(space: &Space) -> Vec<String> {
    space.records().iter().map(|record| text(&record["spec"]["targetRef"]["name"]).into()).collect()
}

#[test]
fn records_stay_within_their_count_and_go_when_they_expire() {
    let space = Space::new("retention");
    let operator = Operator::start(&space, "--history-max-records 3");
    for name in ["a", "b", "c", "d", "e"] {
        let app = space.guarded(&staged::manifest(name), json!({"mode": "Observe"}));
        until("its record", || {
            app.crash(0);
            let names = names(&space);
            assert!(names.len() <= 3, "{names:?}");
            names.contains(&name.into())
        });
    }
    // A breaker in Observe mode has no finalizer, so it goes with no last pass.
    space.kubectl("delete clb a b e");
    until("the record's end", || space.records().last().unwrap()["spec"]["endedAt"].is_string());
    drop(operator);
    let _operator = Operator::start(&space, "--history-max-records 3 --history-keep 1s");
    until("the one that has ended to go", || !names(&space).contains(&"e".into()));
    assert!(names(&space).contains(&"d".into()));
}

#[test]
fn a_record_that_cannot_be_written_delays_no_trip_and_no_fix_and_is_made_up_for() {
    let space = Space::new("unwritten");
    let proxy = Proxy::start(&space);
    proxy.plan.lock().refused = Some("/crashloopincidents");
    let operator = Operator::start(&space, &proxy.flag);
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    app.crash_until_open();
    operator.await_log("cannot keep the incident records");
    app.deploy_revision("2");
    app.start_pods_until_at(2);
    app.await_nothing_to_undo();
    assert!(app.condition("Ready")["status"] == "True" && space.records().is_empty());

    proxy.plan.lock().refused = None;
    let record = wait_for("the record", || space.records().pop());
    let reasons: Vec<&str> =
        items(&record["spec"]["timeline"]).iter().map(|moment| text(&moment["reason"])).collect();
    assert_eq!(
        (reasons, &record["spec"]["crash"]["exitCode"]),
        (vec!["CrashLooping", "Deployed"], &json!(1))
    );
}
