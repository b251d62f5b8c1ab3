use crate::support::{operator::Operator, *};

fn await_all(space: &Space, reason: &str, count: usize) {
    let has_reason =
        |breaker: &&Value| breaker["status"]["reason"] == reason && breaker["metadata"]["name"] != "old";
    space.until(&format!("all to be {reason}"), || {
        space.breakers().iter().filter(has_reason).count() == count
    });
}

#[test]
fn twelve_that_fail_together_are_held_and_recover_while_an_older_loop_trips() {
    let space = Space::new("outage");
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "20s"}});
    let old = space.guarded(&staged::manifest("old"), spec.clone());
    space.write("database", "");
    let dependent = |index| Manifest::new(&format!("app-{index}")).starting_with("APP=database");
    let apps: Vec<App> = (0..12).map(|index| space.guarded(&dependent(index), spec.clone())).collect();
    apps.iter().for_each(|app| app.await_ready(1));
    old.crash(-3600);
    let operator = Operator::start(&space, "");

    std::fs::remove_file(space.file("database")).unwrap();
    old.crash_until_open();
    await_all(&space, "WidespreadFailure", 12);
    drop(operator);
    let _operator = Operator::start(&space, "");
    apps[0].await_more_restarts(1);
    await_all(&space, "WidespreadFailure", 12);
    space.write("database", "");
    // Those that ran for a while before they died must first last twice as long.
    await_all(&space, "Recovered", 12);
    assert!(apps.iter().all(|app| app.status()["trippedAt"].is_null()));
}

#[test]
fn if_they_stay_dead_they_trip_when_the_hold_ends() {
    let space = Space::new("outage-ends");
    let _operator = Operator::start(&space, "--outage-hold 30s");
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "8s"}});
    let apps: Vec<App> = (0..12)
        .map(|index| space.guarded(&staged::manifest(&format!("app-{index}")), spec.clone()))
        .collect();
    until("the pods", || apps.iter().all(|app| app.pods().len() == 1));
    until("all to trip", || {
        apps.iter().for_each(|app| app.crash(0));
        space.breakers().iter().all(|breaker| breaker["status"]["state"] == "Open")
    });
    for app in &apps {
        let status = app.status();
        assert!(
            status["heldUntil"].is_string() && text(&status["trippedAt"]) >= text(&status["heldUntil"]),
            "{status}"
        );
        assert!(app.event_reasons("Deployment").contains(&"WidespreadFailure".into()));
    }
}

fn twelve(space: &Space) -> Vec<App<'_>> {
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "4s"}, "health": {"stableFor": "1s"}});
    let apps: Vec<App> = (0..12)
        .map(|index| space.guarded(&staged::manifest(&format!("app-{index}")), spec.clone()))
        .collect();
    until("the pods", || apps.iter().all(|app| app.pods().len() == 1));
    apps
}

fn crash_until_held(space: &Space, apps: &[App]) {
    until("all to be held", || {
        apps.iter().for_each(|app| app.crash(0));
        let breakers = space.breakers();
        assert!(breakers.iter().all(|breaker| breaker["status"]["trippedAt"].is_null()));
        breakers.iter().all(|breaker| breaker["status"]["reason"] == "WidespreadFailure")
    });
}

#[test]
fn a_dependency_that_goes_away_while_no_operator_runs_is_an_outage() {
    let space = Space::new("outage-unseen");
    let apps = twelve(&space);
    apps.iter().for_each(|app| app.crash(0));
    let _operator = Operator::start(&space, "");
    crash_until_held(&space, &apps);
}

#[test]
fn a_dependency_that_goes_away_twice_is_one_outage() {
    let space = Space::new("outage-twice");
    let _operator = Operator::start(&space, "");
    let apps = twelve(&space);
    crash_until_held(&space, &apps);
    for pod in api::list(&space.path("api/v1", "pods")) {
        staged::set_status(&pod, &staged::ready(0));
    }
    await_all(&space, "Recovered", 12);
    crash_until_held(&space, &apps);
}
