use crate::support::{
    shell::{assert_has, attempt, run},
    *,
};

fn can(user: &str, request: &str) -> bool {
    let answer = attempt(&format!("kubectl auth can-i --as {user} {request}"));
    assert!(answer.is_ok() || answer.as_ref().is_err_and(|text| text.starts_with("no")), "{answer:?}");
    answer.is_ok()
}

#[test]
fn the_operator_can_scale_but_not_edit_deployments_create_pods_or_read_secrets() {
    let operator = format!("system:serviceaccount:{SYSTEM}:crashloop-breaker");
    assert!(can(&operator, "patch deployments --subresource scale -A"));
    assert!(can(&operator, "create endpointslices --subresource restricted -A"));
    for request in [
        "patch deployments",
        "patch deployments --subresource status",
        "update deployments",
        "patch statefulsets",
        "patch daemonsets",
        "patch cronjobs",
        "patch jobs",
        "create jobs",
        "create pods",
        "get secrets",
        "list secrets",
        "patch services",
    ] {
        assert!(!can(&operator, &format!("{request} -n {SYSTEM}")), "{request}");
    }
}

#[test]
fn the_responder_can_read_its_config_and_remove_stand_ins_but_redirect_nothing() {
    let responder = format!("system:serviceaccount:{SYSTEM}:crashloop-breaker-responder");
    assert!(can(&responder, &format!("watch configmaps/crashloop-breaker-responder -n {SYSTEM}")));
    for request in [
        "patch configmaps/crashloop-breaker-responder",
        "list configmaps",
        "list clb",
        "list pods",
        "get secrets",
        "create endpointslices",
        "patch endpointslices",
        "update endpointslices",
        "patch leases/crashloop-breaker",
    ] {
        assert!(!can(&responder, &format!("{request} -n {SYSTEM}")), "{request}");
    }
    let space = Space::new("others-slice");
    space.create(
        "discovery.k8s.io/v1",
        "EndpointSlice",
        "db",
        json!({"addressType": "IPv4", "endpoints": []}),
    );
    let refusal = attempt(&format!("kubectl -n {} delete endpointslice db --as {responder}", space.name));
    assert_has(&refusal.unwrap_err(), &["may delete only stand-ins"]);
}

#[test]
fn tenants_write_specs_but_never_status() {
    let space = Space::new("tenant");
    space.kubectl("create rolebinding editor --clusterrole edit --user editor");
    space.kubectl("create rolebinding viewer --clusterrole view --user viewer");
    let can = |user, request| can(user, &format!("{request} -n {}", space.name));
    assert!(can("editor", "create clb") && can("editor", "list clb") && can("viewer", "list clb"));
    assert!(!can("viewer", "create clb") && !can("editor", "create clp"));
    assert!(
        !can("editor", "patch clb --subresource status") && !can("editor", "update clb --subresource status")
    );
}

#[test]
fn the_operator_cannot_change_a_workloads_metadata_through_its_status() {
    let space = Space::new("limits");
    let manifest = staged::manifest("any");
    for manifest in [manifest.clone().stateful("Parallel"), manifest.scheduled(jobs::NEVER, "Never")] {
        let url = format!("https://10.200.0.1:6443{}/status", space.deploy(&manifest).path());
        let patch = |body: Value| {
            run(&format!(
                "curl -sS --cacert $CLUSTER_DIR/ca.crt -X PATCH {url} -d '{body}' -H 'Content-Type: application/merge-patch+json' \
                 -H \"Authorization: Bearer $(kubectl config view --raw -o jsonpath={{.users[0].user.token}})\" \
                 -H 'Impersonate-User: system:serviceaccount:{SYSTEM}:crashloop-breaker'"
            ))
        };
        assert_has(
            &patch(json!({"metadata": {"annotations": {"any": "thing"}}})),
            &["may not change a workload's annotations"],
        );
        assert_has(&patch(json!({"status": {"lastScheduleTime": in_seconds(0)}})), &["\"resourceVersion\""]);
    }
}

#[test]
fn without_the_right_to_roll_back_a_bad_rollout_is_contained_and_the_breaker_says_so() {
    let space = Space::new("no-rollback");
    space.app("bot").mend();
    let app = space.guarded(&Manifest::new("bot"), json!({"badRollout": "Rollback"}));
    app.await_healthy(1);
    assert_has(&app.condition("Ready").to_string(), &["RollbackDisabled", "rollback.enabled"]);
    app.deploy_bad_revision();
    space.until("the bad pod to go", || app.status()["reason"] == "Contained" && app.pods().len() == 1);
}
