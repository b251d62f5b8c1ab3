use crate::support::{operator::Operator, shell::run, *};

fn contained<'a>(space: &'a Space, manifest: &Manifest) -> App<'a> {
    space.app("bot").mend();
    let app = space.guarded(manifest, json!({"badRollout": "Contain"}));
    app.await_healthy(app.replicas());
    app.deploy_bad_revision();
    await_containment(&app);
    app
}

fn bad_pods(app: &App) -> usize {
    app.pods().iter().filter(|pod| pod["spec"].to_string().contains("broken")).count()
}

#[track_caller]
fn await_containment(app: &App) {
    app.space.until("the bad pods to go", || app.status()["reason"] == "Contained" && bad_pods(app) == 0);
}

#[test]
fn the_bad_pods_stay_gone_callers_are_served_and_a_probe_finishes_the_rollout() {
    let space = Space::new("contain");
    let _operator = Operator::start(&space, "");
    let app = contained(&space, &Manifest::new("bot").replicas(4));
    let address = app.expose();
    crate::installed::answer::await_answer(&address, "bot serves");
    let answers = run(&format!("curl -sSf -H 'Connection: close' '{address}/?[1-200]'"));
    assert_eq!(answers.matches("bot serves").count(), 200);

    app.follow_advice("Try it again as it is");
    app.await_failed_probes(1);
    await_containment(&app);
    until("a new pod to be refused", || api::get(&app.path()).to_string().contains("describe clb bot"));
    let deployment = api::get(&app.path());
    assert_eq!((&deployment["status"]["readyReplicas"], bad_pods(&app)), (&json!(3), 0));

    app.mend_bad_revision();
    app.request_probe();
    app.await_back("ProbeSucceeded", 4);
    until("the rollout to finish", || bad_pods(&app) == 4);
    let metadata = api::get(&app.path())["metadata"].take();
    assert_eq!(metadata["generation"], 2, "only the owner has written it");
    assert!(!metadata["managedFields"].to_string().contains("crashloop-breaker"));
}

#[test]
fn a_deploy_and_the_advised_undo_work_with_no_operator() {
    let space = Space::new("contain-alone");
    let mut operator = Operator::start(&space, "");
    let app = contained(&space, &Manifest::new("bot").replicas(2));
    drop(operator);
    app.follow_advice("Go back to the last good revision");
    space.kubectl("rollout status deployment/bot --timeout 2m");

    operator = Operator::start(&space, "");
    app.await_back("Deployed", 2);
    app.deploy_bad_revision();
    await_containment(&app);
    drop(operator);
    app.deploy_fix();
    space.kubectl("rollout status deployment/bot --timeout 2m");
}

#[test]
fn it_becomes_a_trip_when_the_old_pods_are_gone_and_the_advice_gives_it_back() {
    let space = Space::new("contain-dies");
    let _operator = Operator::start(&space, "");
    let app = contained(&space, &Manifest::new("bot").short_deadline());
    app.spoil();
    app.await_message("No earlier pod has served");
    app.await_more_restarts(4);
    assert_eq!((text(&app.status()["reason"]), app.replicas()), ("Contained", 1));
    let good = app.pods()[0]["metadata"]["ownerReferences"][0]["name"].take();
    space.kubectl(&format!("delete replicaset {}", text(&good)));
    app.await_trip();
    assert_eq!((text(&app.status()["reason"]), &app.status()["savedReplicas"]), ("CrashLooping", &json!(1)));
    app.follow_advice("Get the pods back for two hours");
    app.await_reason("Snoozed");
    let until = app.status()["snooze"]["until"].take();
    assert!((in_seconds(7000)..=in_seconds(7200)).contains(&text(&until).to_owned()), "{until}");
}

#[test]
fn a_stateful_set_is_contained_and_the_advised_undo_completes_it() {
    let space = Space::new("contain-set");
    let _operator = Operator::start(&space, "");
    let app = contained(&space, &Manifest::new("bot").replicas(2).stateful("OrderedReady"));
    assert_eq!((app.replicas(), app.pods().len()), (2, 1));
    app.follow_advice("Go back to the last good revision");
    app.await_back("Deployed", 2);
}
