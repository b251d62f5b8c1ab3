use crate::{
    standalone::stored::{store, workload},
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

#[test]
fn with_the_released_crds_the_operator_waits_and_with_its_own_it_takes_over_what_is_tripped() {
    let space = Space::new("upgrade");
    let workloads = ["fixed", "probed", "released"].map(|name| workload(&space, name, 0));
    apply_crds("tests/fixtures/released/crds.yaml", false);
    workloads.iter().for_each(|(app, rollout)| store(app, "open", rollout));
    let [fixed, probed, released] = workloads.map(|(app, _)| app);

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
}
