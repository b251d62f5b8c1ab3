use crate::support::{
    operator::Operator,
    proxy::Proxy,
    shell::{assert_has, run},
    *,
};

#[test]
fn killing_the_operator_loses_neither_bursts_nor_the_saved_replicas() {
    let space = Space::new("killed");
    let operator = Operator::start(&space, "");
    let app = space.guarded(
        &Manifest::new("bot").replicas(2),
        json!({"trip": {"burstThreshold": 2, "burstCooldown": "8s"}}),
    );
    app.await_reason("Failing");
    drop(operator);
    let first_burst = app.status()["bursts"][0].clone();
    let operator = Operator::start(&space, "");
    app.await_trip();
    assert_eq!(app.status()["bursts"][0], first_burst);
    drop(operator);
    let _operator = Operator::start(&space, "");
    app.deploy_fix();
    app.await_back("Deployed", 2);
}

#[test]
fn with_no_operator_the_mask_holds_and_a_fix_rolls_out_through_it() {
    let space = Space::new("down");
    let operator = Operator::start(&space, "");
    let (applied, restarted) = (space.tripped("applied", json!({})), space.tripped("restarted", json!({})));
    drop(operator);
    applied.await_mask();
    applied.scale(3);
    until("the refusal", || api::get(&applied.path())["status"].to_string().contains("keeps crashing"));
    assert!(applied.pods().is_empty());
    space.deploy(&Manifest::new("neighbour").fixed()).await_ready(1);
    applied.deploy_fix();
    applied.await_ready(3);
    restarted.deploy_fix();

    let _operator = Operator::start(&space, "");
    applied.await_back("Deployed", 3);
    restarted.await_back("Deployed", 2);
}

#[test]
fn release_needs_no_operator() {
    let space = Space::new("release");
    let operator = Operator::start(&space, "");
    let apps = ["one", "two"].map(|name| space.tripped(name, json!({})));
    drop(operator);
    apps.iter().for_each(App::mend);
    run(&format!("{BINARY} release --all -n {}", space.name));
    apps.iter().for_each(|app| app.await_back("Released", 2));
}

#[test]
fn crashes_within_a_burst_are_not_written() {
    let space = Space::new("quiet");
    let proxy = Proxy::start(&space);
    let _operator = Operator::start(&space, &proxy.flag);
    let app =
        space.guarded(&Manifest::new("bot"), json!({"trip": {"burstThreshold": 3, "burstCooldown": "5m"}}));
    app.await_reason("Failing");
    let writes = proxy.writes().len();
    app.await_more_restarts(4);
    let later = proxy.writes().split_off(writes);
    assert!(later.is_empty(), "{later:#?}");
}

#[test]
fn uninstalling_does_not_wait_for_ever_on_an_operator_pod_of_a_lost_node() {
    let space = Space::new("lost-node");
    let operator = Operator::start(&space, "");
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    app.crash_until_open();
    drop(operator);
    let taints = json!({"taints": [{"key": "lost", "effect": "NoSchedule"}]});
    let node = api::create(
        &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": "lost"}, "spec": taints}),
    );
    let lost = space.deploy(&staged::manifest("operator").pod(json!({"nodeName": "lost"})));
    staged::set_status(&wait_for("the pod", || lost.pods().pop()), &staged::ready(0));
    let output = run(&format!("{BINARY} release --all -n {0} --uninstall {0}/operator 2>&1", space.name));
    api::delete(&node);
    assert_has(&output, &["its node may be lost", "Released"]);
    assert_eq!((lost.replicas(), app.replicas()), (0, 2));
}

#[test]
fn a_pod_that_stays_waiting_does_not_make_a_policys_breaker_again_and_again() {
    let space = Space::new("churn");
    let proxy = Proxy::start(&space);
    let rules = json!({"trip": {"burstThreshold": 2}, "health": {"stableFor": "1s", "forgiveAfter": "1s"}});
    let _policy = Policy::new(&space, 1, json!({"template": rules}));
    let _operator = Operator::start(&space, &proxy.flag);
    let app = space.deploy(&staged::manifest("bot").replicas(2));
    let pods = wait_for("the pods", || Some(app.pods()).filter(|pods| pods.len() == 2));
    staged::set_status(&pods[0], &staged::ready(0));
    staged::set_status(&pods[1], &staged::crashed(0));
    let count = |method| {
        let writes = proxy.writes().into_iter();
        writes.filter(|write| write.method == method && write.path.contains("/crashloopbreakers")).count()
    };
    until("the burst to be forgiven", || count(http::Method::DELETE) > 0);
    space.guarded(&staged::manifest("witness"), json!({})).crash_until_open();
    assert_eq!(count(http::Method::POST), 1);
}
