//! Pods whose owner is of no kind that a breaker stops.

use crate::support::{shell::assert_has, *};

fn create_pod<'a>(space: &'a Space, name: &str, owner: &str, metadata: Value) -> App<'a> {
    let spec = Manifest::new(owner).script(
        "[ -e /flags/$APP ] && exec httpd -f -p 8080; echo 'write /data/log: no space left on device'; exit 1",
    );
    space.create(
        "v1",
        "Pod",
        name,
        json!({"metadata": metadata, "spec": spec.within(space)["spec"]["template"]["spec"]}),
    );
    App { kind: "Other".into(), ..space.app(owner) }
}

#[test]
fn an_operators_pods_and_a_bare_pod_are_told_of_diagnosed_and_recorded_and_never_touched() {
    let space = Space::new("other-owners");
    let _policy = Policy::new(
        &space,
        1,
        json!({"kinds": ["Other"], "template": {"trip": {"force": true}, "notify": {"holds": true, "receivers": ["unused"]}}}),
    );
    let set = json!({"apiVersion": "core.strimzi.io/v1beta2", "kind": "StrimziPodSet", "name": "events-kafka", "uid": "1", "controller": true});
    let labels = json!({"strimzi.io/kind": "Kafka", "strimzi.io/cluster": "events"});
    let kafka =
        create_pod(&space, "events-kafka-0", "events", json!({"ownerReferences": [set], "labels": labels}));
    let bare = create_pod(&space, "lone", "lone", json!({}));
    for (app, kind) in [(&kafka, "Kafka"), (&bare, "Pod")] {
        app.await_reason("ReportOnly");
        space.until("its message", || app.status()["told"]["held"] == true);
        let status = app.status();
        assert_eq!([&status["ownerKind"], &status["diagnosis"]["cause"]], [kind, "DiskFull"]);
    }
    assert_has(
        &shell::run(&format!("{BINARY} explain events -n {}", space.name)),
        &["Kafka ", "Its disk is full"],
    );
    until("the records", || space.records().len() == 2);
    kafka.mend();
    kafka.await_reason("Recovered");
    space.kubectl("delete pods --all --now");
    bare.await_reason("TargetNotFound");
}
