//! Objects that the API server accepts, and that the operator cannot read.

use crate::support::{
    operator::Operator,
    proxy::Proxy,
    shell::{assert_has, run},
    *,
};

const FAR_OFF: &str = "9999-12-31T23:59:59Z";

fn date_far_off(path: &str) {
    let condition =
        json!({"type": "Odd", "status": "True", "lastTransitionTime": FAR_OFF, "lastUpdateTime": FAR_OFF});
    api::merge(&format!("{path}/status"), &json!({"status": {"conditions": [condition]}}));
}

#[test]
fn one_odd_object_harms_no_other_workload_and_is_named_in_the_log() {
    let space = Space::new("odd");
    let slice = json!({"addressType": "IPv4", "endpoints": [], "ports": [{"port": 543_200}]});
    space.create("discovery.k8s.io/v1", "EndpointSlice", "odd-slice", slice);
    let template =
        staged::manifest("job").pod(json!({"restartPolicy": "Never"})).within(&space)["spec"]["template"]
            .take();
    let job = json!({"spec": {"suspend": true, "managedBy": "example.com/nobody", "template": template}});
    date_far_off(&space.create("batch/v1", "Job", "odd-job", job));

    let operator = Operator::start(&space, "");
    let app = space.guarded(&staged::manifest("bot").replicas(2), probing());
    app.crash_until_open();
    app.request_probe();
    app.start_pods_until_at(2);
    assert_has(&operator.process.log(), &["odd-slice", "odd-job"]);
}

#[test]
fn a_workload_with_an_odd_date_of_its_own_is_given_back() {
    let space = Space::new("odd-date");
    let _operator = Operator::start(&space, "");
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    app.crash_until_open();
    date_far_off(&app.path());
    app.deploy_revision("2");
    until("the replicas", || app.replicas() == 2);
}

#[test]
fn a_server_that_answers_only_in_json_is_understood() {
    let space = Space::new("json-only");
    let proxy = Proxy::start(&space);
    proxy.plan.lock().speaks_only_json = true;
    let _operator = Operator::start(&space, &proxy.flag);
    space.guarded(&staged::manifest("bot"), json!({})).crash_until_open();
    assert_has(&run(&format!("{BINARY} scan -n {} {}", space.name, proxy.flag)), &["bot", "stopped"]);
}
