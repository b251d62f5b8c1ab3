use http::Method;

use crate::support::{
    shell::{assert_has, run},
    *,
};

fn refusal(object: &Value) -> String {
    let (code, status) =
        api::try_send(Method::POST, &format!("{}?dryRun=All", api::collection(object)), object).unwrap();
    assert_eq!(code, 422, "{object}");
    text(&status["message"]).into()
}

#[test]
fn the_api_server_refuses_nonsense_and_names_the_field() {
    let head = json!({"apiVersion": "crashloopbreaker.io/v1alpha1", "metadata": {"name": "bot"}});
    let breaker = json!({"kind": "CrashLoopBreaker", "metadata": {"namespace": "default"}, "spec": {"targetRef": {"name": "bot"}}});
    let breaker = merged(head.clone(), breaker);
    for (spec, field) in [
        (json!({"targetRef": {"name": null}}), "spec.targetRef.name"),
        (json!({"targetRef": {"name": "$(reboot)"}}), "spec.targetRef.name"),
        (json!({"targetRef": {"kind": "ReplicaSet"}}), "spec.targetRef.kind"),
        (json!({"mode": "enforce"}), "spec.mode"),
        (json!({"trip": {"burstThreshold": 0}}), "spec.trip.burstThreshold"),
        (json!({"trip": {"window": "10m"}}), "spec.trip.window"),
        (json!({"trip": {"window": "1d"}}), "spec.trip.window"),
        (json!({"trip": {"minUptime": ""}}), "spec.trip.minUptime"),
        (json!({"health": {"stableFor": "-2m"}}), "spec.health.stableFor"),
        (json!({"probe": {"minInterval": "13h"}}), "spec.probe.minInterval"),
        (json!({"probe": {"replicas": 0}}), "spec.probe.replicas"),
        (json!({"response": {"statusCode": 302}}), "spec.response.statusCode"),
        (json!({"response": {"message": "x".repeat(501)}}), "spec.response.message"),
        (json!({"notify": {"receivers": ["https://example.com"]}}), "spec.notify.receivers"),
    ] {
        assert_has(&refusal(&merged(breaker.clone(), json!({"spec": spec}))), &[field]);
    }
    for spec in [json!({"trip": {"window": "1d"}}), json!({"probe": {"maxInterval": "1d"}})] {
        let refusal = refusal(&merged(breaker.clone(), json!({"spec": spec})));
        assert!(
            refusal.ends_with("24h for a day") && refusal.matches("Invalid value").count() == 1,
            "{refusal}"
        );
    }
    let policy = |spec| merged(head.clone(), json!({"kind": "ClusterCrashLoopPolicy", "spec": spec}));
    assert_has(&refusal(&policy(json!({"template": {}}))), &["spec.template.mode"]);
    let selector = json!({"matchExpressions": [{"key": "team", "operator": "In"}]});
    assert_has(
        &refusal(&policy(json!({"template": {"mode": "Observe"}, "selector": selector}))),
        &["values must be given"],
    );
}

#[test]
fn defaults_are_those_of_the_example_and_fields_are_explained() {
    let space = Space::new("defaults");
    let spec = json!({"spec": {"targetRef": {"name": "billing-bot"}}});
    let path = space.create("crashloopbreaker.io/v1alpha1", "CrashLoopBreaker", "minimal", spec);
    let example: Value = serde_saphyr::from_str(include_str!("../../../examples/breaker.yaml")).unwrap();
    assert_eq!(api::get(&path)["spec"], example["spec"]);
    let retarget = json!({"spec": {"targetRef": {"name": "other"}}});
    assert_has(text(&api::try_send(Method::PATCH, &path, &retarget).unwrap().1["message"]), &["immutable"]);
    assert_has(&run("kubectl explain clb.spec.trip.window"), &["How long a burst is remembered"]);
    space.kubectl("apply --dry-run=server -f examples");
}

#[test]
fn a_missing_target_is_reported_until_it_appears() {
    let space = Space::new("no-target");
    let app = space.app("bot");
    app.guard(json!({}));
    app.await_reason("TargetNotFound");
    assert_eq!(
        [&app.condition("Ready")["status"], &app.condition("Ready")["reason"]],
        ["False", "TargetNotFound"]
    );
    space.deploy(&Manifest::new("bot").fixed());
    until("Ready", || app.condition("Ready")["status"] == "True");
}

#[test]
fn of_two_breakers_on_one_workload_only_one_acts() {
    let space = Space::new("duplicate");
    let first = space.tripped("bot", json!({}));
    let second = space.app("another");
    second.guard(json!({"targetRef": {"name": "bot"}}));
    second.await_message("the breaker bot guards");
    assert_eq!(second.status()["reason"], "Duplicate");
    assert_eq!((first.replicas(), text(&first.status()["state"])), (0, "Open"));
    space.kubectl("delete clb bot");
    space.until("the second to take over", || second.status()["state"] == "Open");
    assert_eq!(second.status()["savedReplicas"], 2);
}
