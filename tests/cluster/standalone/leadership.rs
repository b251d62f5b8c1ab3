use crate::support::{
    operator::Operator,
    proxy::Proxy,
    shell::{assert_has, attempt, run},
    *,
};

fn lease(space: &Space) -> Value {
    api::get(&space.path("apis/coordination.k8s.io/v1", "leases/crashloop-breaker"))["spec"].take()
}

fn candidate(space: &Space, name: &str, flags: &str) -> Operator {
    let operator = Operator::spawn(space, &format!("POD_NAME={name}"), &format!("-n {} {flags}", space.name));
    operator.await_log("caches are synced");
    operator
}

#[test]
fn sigterm_hands_the_lease_over_instead_of_letting_it_expire() {
    let space = Space::new("handover");
    let mut first = candidate(&space, "first", "");
    first.await_log("leading");
    run(&format!("kill -TERM {}", first.process.child.id()));
    assert!(first.process.child.wait().unwrap().success());
    assert_eq!(lease(&space)["holderIdentity"], "");
    candidate(&space, "second", "").await_log("leading");
}

#[test]
fn a_leader_that_is_cut_off_stops_before_the_standby_starts() {
    let space = Space::new("cut-off");
    let proxy = Proxy::start(&space);
    let first = candidate(&space, "first", &proxy.flag);
    first.await_log("leading");
    let second = candidate(&space, "second", "");
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    app.crash_until_open();
    assert_has(&second.metrics(), &["crashloop_breaker_leader 0"]);

    proxy.plan.lock().cut_off = true;
    first.await_log("lost the lease");
    assert_eq!(lease(&space)["holderIdentity"], "first");
    let writes = proxy.writes().len();
    second.await_log("leading");
    proxy.plan.lock().cut_off = false;
    app.deploy_revision("2");
    until("the replicas", || app.replicas() == 2);
    assert_eq!(proxy.writes().len(), writes);
    assert_has(&first.metrics(), &["crashloop_breaker_leader 0"]);
}

#[test]
fn readiness_waits_for_the_caches() {
    let space = Space::new("readiness");
    let proxy = Proxy::start(&space);
    let list = "/pods?limit=500";
    proxy.plan.lock().refused = Some(list);
    let operator = Operator::spawn(&space, "", &proxy.flag);
    let is_ok =
        |path| attempt(&format!("curl -sf --max-time 5 127.0.0.1:{}/{path}", operator.metrics_port)).is_ok();
    let lists = || -> Vec<String> {
        let exchanges = &proxy.plan.lock().exchanges;
        exchanges.iter().map(|one| one.path.clone()).filter(|path| path.contains(list)).collect()
    };
    until("a refused list to be repeated", || lists().len() > 2);
    assert!(is_ok("healthz") && !is_ok("readyz"));
    proxy.plan.lock().refused = None;
    until("readiness", || is_ok("readyz"));
    let from_cache: Vec<bool> = lists().iter().map(|path| path.contains("resourceVersion=0")).collect();
    assert!(from_cache[0] && !from_cache[1..].contains(&true), "only the first may lag: {from_cache:?}");
}
