use super::refusals::Freeze;
use crate::support::*;

#[test]
fn a_workload_under_an_hpa_comes_back() {
    let space = Space::new("hpa");
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bot"});
    let spec = json!({"spec": {"scaleTargetRef": target, "minReplicas": 2, "maxReplicas": 5}});
    space.create("autoscaling/v2", "HorizontalPodAutoscaler", "bot", spec);
    let app = space.tripped("bot", json!({"health": {"stableFor": "1h"}}));
    app.mend();
    app.request_probe();
    // The HPA raises the probe's one replica to its minimum, which is tolerated.
    app.await_ready(2);
    assert_eq!(app.status()["state"], "HalfOpen");
    api::merge(&app.breaker_path(), &json!({"spec": {"health": {"stableFor": "1s"}}}));
    app.await_back("ProbeSucceeded", 2);
}

const PAUSE: &str = "autoscaling.keda.sh/paused-replicas";

/// Installed after the operator started. Only the annotation matters here, so any schema will do.
fn install_keda_crd(space: &Space) {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": "scaledobjects.keda.sh"},
        "spec": {
            "group": "keda.sh", "scope": "Namespaced", "names": {"kind": "ScaledObject", "plural": "scaledobjects"},
            "versions": [{"name": "v1alpha1", "served": true, "storage": true, "schema": schema}],
        },
    });
    space.kubectl(&format!("apply --server-side -f {}", space.write("crd.json", crd)));
    until("the CRD", || shell::attempt("kubectl get scaledobjects.keda.sh").is_ok());
}

#[test]
fn keda_is_paused_and_its_annotation_goes_back_as_it_was() {
    let space = Space::new("keda");
    install_keda_crd(&space);
    for (name, owners) in [("unpaused", None), ("paused", Some("2")), ("paused-at-zero", Some("0"))] {
        let apply = |pause: Option<&str>| {
            let annotations = merged(json!({"other": "kept"}), json!({PAUSE: pause}));
            let object = json!({
                "apiVersion": "keda.sh/v1alpha1", "kind": "ScaledObject",
                "metadata": {"name": name, "annotations": annotations}, "spec": {"scaleTargetRef": {"name": name}},
            });
            space.kubectl(&format!("apply --server-side -f {}", space.write("scaled.json", object)));
        };
        let path = space.path("apis/keda.sh/v1alpha1", &format!("scaledobjects/{name}"));
        let annotations = || api::get(&path)["metadata"]["annotations"].take();
        apply(owners);
        let before = annotations();
        let app = space.tripped(name, json!({"probe": {"escalate": false}}));
        assert_eq!(annotations()[PAUSE], "0");
        app.mend();
        app.request_probe();
        until("KEDA to be paused at the probe's count", || annotations()[PAUSE] == "1");
        app.await_back("ProbeSucceeded", 2);
        assert_eq!(annotations(), before);
        // This fails if the operator has become the annotation's manager.
        apply(Some("7"));
    }
}

#[test]
fn a_scaled_object_that_cannot_be_changed_holds_up_neither_the_trip_nor_the_fix() {
    let space = Space::new("keda-frozen");
    install_keda_crd(&space);
    for (name, is_frozen_at_trip) in [("early", true), ("late", false)] {
        let path = space.create(
            "keda.sh/v1alpha1",
            "ScaledObject",
            name,
            json!({"spec": {"scaleTargetRef": {"name": name}}}),
        );
        let freeze = is_frozen_at_trip.then(|| Freeze::new(&space, "keda.sh", "scaledobjects", &path));
        let app = space.tripped(name, json!({}));
        app.expose();
        until("the stand-in", || space.stand_ins().len() == 1);
        let freeze = freeze.unwrap_or_else(|| Freeze::new(&space, "keda.sh", "scaledobjects", &path));
        app.deploy_fix();
        app.await_ready(2);
        until("the stand-in to go", || space.stand_ins().is_empty());
        drop(freeze);
        app.await_back("Deployed", 2);
        assert_eq!(api::get(&path)["metadata"]["annotations"][PAUSE], Value::Null);
    }
}

fn scaled_object(space: &Space) -> String {
    install_keda_crd(space);
    space.create(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "bot",
        json!({"spec": {"scaleTargetRef": {"name": "bot"}}}),
    )
}

#[test]
fn a_deleted_breaker_stays_until_its_pause_of_keda_can_be_ended() {
    let space = Space::new("keda-deleted");
    let path = scaled_object(&space);
    let app = space.tripped("bot", json!({}));
    until("the pause", || api::get(&path)["metadata"]["annotations"][PAUSE] == "0");
    let freeze = Freeze::new(&space, "keda.sh", "scaledobjects", &path);
    app.mend();
    api::delete(&app.breaker_path());
    app.await_ready(2);
    let long_after = in_seconds(40);
    until("the freeze to have lasted", || in_seconds(0) > long_after);
    // As KEDA may, for as long as it is paused at zero.
    app.scale(0);
    drop(freeze);
    until("the breaker to go", || app.breaker().is_null());
    assert_eq!((app.replicas(), &api::get(&path)["metadata"]["annotations"][PAUSE]), (2, &Value::Null));
}

#[test]
fn keda_is_not_told_to_scale_to_zero_where_the_breaker_may_not() {
    let space = Space::new("keda-refused");
    let path = scaled_object(&space);
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    let freeze = Freeze::new(&space, "apps", "deployments/scale", &format!("{}/scale", app.path()));
    app.guard(json!({}));
    app.await_message("left running");
    assert_eq!(api::get(&path)["metadata"]["annotations"][PAUSE], Value::Null);
    drop(freeze);
    app.await_trip();
    until("the pause", || api::get(&path)["metadata"]["annotations"][PAUSE] == "0");
}
