use crate::{
    standalone::{
        rig::stage_responder,
        stored::{store, workload},
    },
    support::{
        operator::Operator,
        proxy::Proxy,
        shell::{assert_has, attempt, run},
        *,
    },
};

fn apply_crds(path: &str, has_strict: bool) {
    run(&format!("kubectl apply -f {path}"));
    until("the schema", || {
        api::get("/openapi/v3/apis/crashloopbreaker.io/v1alpha1").to_string().contains("\"strict\"")
            == has_strict
    });
}

fn try_chart(helm: &str, flags: &str) -> Result<String, String> {
    attempt(&format!("{helm} install trial charts/crashloop-breaker --dry-run=server {flags}"))
}

#[test]
fn the_chart_refuses_an_earlier_releases_values_and_says_how_to_upgrade() {
    for lacking in ["policy.template.stop", "policy.template.trip.grace", "policy.template"] {
        let error =
            attempt(&format!("$HELM4 template charts/crashloop-breaker --set {lacking}=null")).unwrap_err();
        assert_has(&error, &["--reset-then-reuse-values"]);
    }
}

/// Helm drops a value that is left empty, and the chart would then pass a zero or nothing to the operator.
#[test]
fn the_chart_refuses_a_limit_that_is_left_empty_and_names_it() {
    for empty in [
        "history.maxRecords",
        "history.keep",
        "maxSnooze",
        "outage.workloads",
        "outage.window",
        "outage.hold",
        "responder.maxConnections",
        "responder.idleSeconds",
    ] {
        let error =
            attempt(&format!("$HELM4 template charts/crashloop-breaker --set {empty}=null")).unwrap_err();
        assert_has(&error, &["missing property", empty.rsplit('.').next().unwrap()]);
    }
}

#[test]
fn with_the_released_crds_the_operator_waits_and_with_its_own_it_takes_over_what_is_tripped() {
    let space = Space::new("upgrade");
    let workloads = ["fixed", "probed", "released"].map(|name| workload(&space, name, 0));
    apply_crds("tests/fixtures/released/crds.yaml", false);
    workloads.iter().for_each(|(app, rollout)| store(app, "open", rollout));
    let [fixed, probed, released] = workloads.map(|(app, _)| app);

    for helm in ["$HELM3", "$HELM4"] {
        assert_has(&try_chart(helm, "").unwrap_err(), &["kubectl apply -f crds/"]);
    }
    let proxy = Proxy::start(&space);
    let operator = Operator::spawn(&space, "", &format!("-n {} {}", space.name, proxy.flag));
    operator.await_log("the CRDs are older than this operator");
    assert_has(&operator.process.log(), &["kubectl apply -f crds/"]);
    fixed.deploy_revision("2");
    run(&format!("{BINARY} release released -n {}", space.name));
    assert_eq!(released.replicas(), 3);
    let is_ok = |path| attempt(&format!("curl -sf 127.0.0.1:{}/{path}", operator.metrics_port)).is_ok();
    assert!(is_ok("healthz") && !is_ok("readyz"));
    let asked = proxy.plan.lock().exchanges.len();
    until("it to look again", || proxy.plan.lock().exchanges.len() > asked);
    assert!(
        proxy
            .plan
            .lock()
            .exchanges
            .iter()
            .all(|exchange| exchange.method == http::Method::GET && !exchange.is_lease())
    );

    apply_crds("crds", true);
    until("the fix, and the overdue probe", || fixed.replicas() == 3 && probed.pods().len() == 1);
    probed.start_pods_until_at(3);
    try_chart("$HELM4", "--set policy.template.trip.grace=0").unwrap();
}

#[test]
fn a_breaker_with_a_later_releases_value_is_left_untouched_with_all_that_it_holds() {
    let space = Space::new("later");
    stage_responder(&space);
    let flags = format!("-n {} --responder responder", space.name);
    let operator = Operator::start(&space, &flags);
    let app = space.guarded(&staged::manifest("bot"), json!({}));
    app.expose();
    app.crash_until_open();
    until("its stand-in and its record", || space.stand_ins().len() == 1 && space.records().len() == 1);
    let fixed = space.guarded(&staged::manifest("fixed"), json!({}));
    fixed.crash_until_open();
    drop(operator);
    let second = json!({"spec": {"targetRef": {"name": "fixed"}}});
    let second = space.create("crashloopbreaker.io/v1alpha1", "CrashLoopBreaker", "second", second);

    let later_crds = run(&format!("{BINARY} crds")).replace("- SlowLoop\n", "- FromTheFuture\n");
    run(&format!("kubectl apply -f {}", space.write("crds.yaml", later_crds)));
    let status = format!("{}/status", app.breaker_path());
    until("the later value to be stored", || {
        let patch = json!({"status": {"reason": "FromTheFuture"}});
        api::try_send(http::Method::PATCH, &status, &patch).is_some_and(|(code, _)| code == 200)
    });
    api::merge(&format!("{second}/status"), &json!({"status": {"reason": "FromTheFuture"}}));
    run("kubectl apply -f crds");
    let answers = || api::get(&space.path("api/v1", "configmaps/responder"))["data"].take();
    let record = || space.records().into_iter().find(|record| record["spec"]["targetRef"]["name"] == "bot");
    let held = || (app.breaker(), space.stand_ins(), record(), answers(), app.replicas());
    let before = held();

    let proxy = Proxy::start(&space);
    let operator = Operator::start(&space, &format!("{flags} {}", proxy.flag));
    operator.await_log("so upgrade crashloop-breaker");
    // The tidying of records is the last thing that follows a start.
    until("the list of records", || {
        proxy.plan.lock().exchanges.iter().any(|one| one.path.contains("/crashloopincidents?limit=500"))
    });
    fixed.deploy_revision("2");
    until("the breaker beside an unreadable one to give its workload back", || fixed.replicas() == 1);
    for command in ["explain bot", "probe bot", "release bot", "release --all"] {
        let error = attempt(&format!("{BINARY} {command} -n {}", space.name)).unwrap_err();
        assert_has(&error, &["FromTheFuture", "upgrade crashloop-breaker"]);
    }
    assert_has(&operator.metrics(), &["state=\"Open\""]);
    assert_eq!(held(), before);

    api::merge(&status, &json!({"status": {"reason": "CrashLooping"}}));
    api::delete(&second);
    app.deploy_revision("2");
    until("its replicas", || app.replicas() == 1);
}
