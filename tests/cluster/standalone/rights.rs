use crate::support::{
    operator::Operator,
    shell::{assert_has, attempt, run},
    *,
};

#[test]
fn a_missing_right_is_named_and_changes_nothing() {
    let space = Space::new("forbidden");
    let name = &space.name;
    let flag = space.as_user(name);
    assert_has(
        &attempt(&format!("{BINARY} run {flag}")).unwrap_err(),
        &["missing from RBAC", "crashloopbreakers"],
    );

    let chart_role = api::get("/apis/rbac.authorization.k8s.io/v1/clusterroles/crashloop-breaker");
    let rules: Vec<_> = items(&chart_role["rules"])
        .iter()
        .filter(|rule| rule["resources"][0] != "deployments/scale")
        .collect();
    let role = json!({"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole", "metadata": {"name": name}, "rules": rules});
    let role = api::create(&role);
    run(&format!("kubectl create clusterrolebinding {name} --clusterrole {name} --user {name}"));
    let _operator = Operator::start(&space, &flag);
    let app = space.guarded(&Manifest::new("bot"), json!({}));
    space.until("Forbidden", || app.condition("Ready")["reason"] == "Forbidden");
    app.await_more_restarts(2);
    assert_has(text(&app.condition("Ready")["message"]), &["deployments/scale"]);
    assert_eq!((app.replicas(), text(&app.status()["state"])), (1, "Closed"));

    api::merge(&role, &json!({"rules": chart_role["rules"]}));
    app.await_trip();
    until("Ready", || app.condition("Ready")["status"] == "True");
}
