//! An operator that keeps running while etcd is restored from a backup.

use crate::{
    standalone::rig::stage_responder,
    support::{operator::Operator, shell::run, *},
};

/// More than the cluster makes by itself while a test waits, so the restored versions cannot catch up.
const LOST_WRITES: usize = 2000;

#[test]
fn the_operator_follows_objects_whose_versions_have_gone_down() {
    let space = Space::new("restore");
    stage_responder(&space);
    let operator = Operator::start(&space, &format!("-n {} --responder responder", space.name));
    space.create("v1", "Service", "db", json!({"spec": {"ports": [{"port": 5432}]}}));
    let endpoints =
        |is_ready| json!({"endpoints": [{"addresses": ["10.244.3.9"], "conditions": {"ready": is_ready}}]});
    let slice = json!({"metadata": {"labels": {"kubernetes.io/service-name": "db"}}, "addressType": "IPv4"});
    let slice = space.create("discovery.k8s.io/v1", "EndpointSlice", "db", merged(slice, endpoints(false)));
    let waiting = space.guarded(
        &staged::manifest("waiting"),
        merged(probing(), json!({"probe": {"dependsOn": [{"name": "db"}]}})),
    );
    let [asked, called] = ["asked", "called"].map(|name| space.guarded(&staged::manifest(name), json!({})));
    called.expose();
    [&waiting, &asked, &called].into_iter().for_each(App::crash_until_open);
    until("it to wait for the Service", || items(&waiting.status()["probe"]["waitsFor"]).len() == 1);
    let answers = || api::get(&space.path("api/v1", "configmaps/responder"))["data"].to_string();
    until("the answer", || answers().contains("tenant"));
    run("hack/cluster backup");

    let counter = space.create("v1", "ConfigMap", "counter", json!({}));
    (0..LOST_WRITES)
        .for_each(|count| _ = api::merge(&counter, &json!({"data": {"count": count.to_string()}})));
    let touch = json!({"metadata": {"annotations": {"touched": "yes"}}});
    [&slice, &asked.breaker_path()].into_iter().for_each(|path| _ = api::merge(path, &touch));
    let reword =
        || api::merge(&called.breaker_path(), &json!({"spec": {"response": {"message": "Back soon"}}}));
    reword();
    until("the new answer", || answers().contains("Back soon"));
    run("hack/cluster restore");
    assert!(api::get(&counter).is_null() && !answers().contains("Back soon"));

    asked.request_probe();
    asked.await_reason("Probing");
    until("the metrics to show it", || {
        operator.metrics().lines().any(|line| line.contains("\"asked\"") && line.contains("HalfOpen"))
    });
    reword();
    until("the new answer, again", || answers().contains("Back soon"));
    api::merge(&slice, &endpoints(true));
    waiting.await_reason("Probing");
}
