//! The lives of an Argo Rollout, for its real controller and for a played one.

use super::*;

pub const ARGO: &str = "apis/argoproj.io/v1alpha1";

#[derive(Clone, Copy, PartialEq)]
pub enum Template {
    Own,
    /// It is in a Deployment, and the Rollout has no `replicas`.
    Referenced,
}

pub fn canary() -> Value {
    json!({"canary": {"stableService": "bot", "steps": [{"setWeight": 50}, {"pause": {}}]}})
}

pub fn blue_green() -> Value {
    json!({"blueGreen": {"activeService": "bot", "autoPromotionEnabled": false, "abortScaleDownDelaySeconds": 1}})
}

fn create(space: &Space, template: Template, strategy: Value) -> App<'_> {
    let app = App { kind: "Rollout".into(), ..space.app("bot") };
    app.expose();

    let manifest = Manifest::new("bot").replicas(2);
    let mut spec = merged(manifest.within(space)["spec"].take(), json!({"strategy": strategy}));
    if template == Template::Referenced {
        space.deploy(&manifest.replicas(0));
        let reference = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bot"});
        spec = merged(spec, json!({"template": null, "replicas": null, "workloadRef": reference}));
    }
    space.create("argoproj.io/v1alpha1", "Rollout", "bot", json!({"spec": spec}));
    app
}

fn set_variable(app: &App, template: Template, name: &str, value: &str) {
    let path = if template == Template::Own { app.path() } else { app.space.app("bot").path() };
    let pointer = "/spec/template/spec/containers/0/env";
    let mut variables = items(api::get(&path).pointer(pointer).unwrap()).to_vec();
    variables.retain(|variable| variable["name"] != name);
    variables.push(json!({"name": name, "value": value}));
    api::merge(&path, &json!([{"op": "replace", "path": pointer, "value": variables}]));
}

pub fn stable_revision_loops(space: &Space, template: Template) {
    let count = if template == Template::Own { 2 } else { 1 };
    let _policy = Policy::of_chart(space, json!({"trip": {"grace": "0s"}}));
    let app = create(space, template, canary());
    app.await_trip();
    until("the stand-in", || space.stand_ins().len() == 1);
    app.request_probe();
    app.await_failed_probes(1);
    app.await_trip();
    app.await_refusal();
    assert_eq!((app.replicas(), text(&app.status()["stop"])), (count, "KeepCount"));
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", count);
    app.spoil();
    app.await_trip();
    set_variable(&app, template, "FIXED", "1");
    space.until("the deploy to be seen", || app.status()["state"] != "Open");
    // The update may pause at its step beside broken stable pods, as it would with no breaker.
    until("a pod of the fix", || api::get(&app.path())["status"]["readyReplicas"].as_u64() >= Some(1));
    assert_eq!(app.replicas(), count);
    app.await_nothing_to_undo();
}

pub fn bad_update(space: &Space, strategy: Value) {
    space.app("bot").mend();
    let app = create(space, Template::Own, strategy);
    app.guard(json!({}));
    app.await_healthy(2);
    let status = || api::get(&app.path())["status"].take();
    let stable = status()["stableRS"].take();
    set_variable(&app, Template::Own, "APP", "broken");
    app.await_reason("StillServing");
    api::merge(&app.breaker_path(), &json!({"spec": {"badRollout": "Contain"}}));
    app.await_message("was aborted");
    assert_eq!(status()["abort"], true);
    app.await_ready(2);

    app.spoil();
    app.await_message("in the middle of an update");
    assert_eq!((app.replicas(), &status()["stableRS"]), (2, &stable));
}

pub fn paused_rollout_loops(space: &Space) {
    let _policy = Policy::of_chart(space, json!({}));
    let app = create(space, Template::Own, canary());
    app.await_trip();
    api::merge(&app.path(), &json!({"spec": {"paused": true}}));
    app.await_reason("ReportOnly");
    app.await_message("it is paused");
    app.await_more_restarts(2);
}

/// Argo scales the Deployment away as soon as it takes the Rollout for healthy.
pub fn broken_rollout_takes_over(space: &Space) {
    let _policy = Policy::of_chart(space, json!({}));
    // The Deployment's pods work, and the same template fails in the Rollout's.
    let hash = json!({"fieldRef": {"fieldPath": "metadata.labels['pod-template-hash']"}});
    let manifest = Manifest::new("bot")
        .replicas(2)
        .container(json!({"env": [{"name": "FIXED", "valueFrom": hash}, {"name": "APP", "value": "bot"}]}));
    let deployment = space.deploy(&manifest);
    deployment.await_ready(2);
    let reference =
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bot", "scaleDown": "onsuccess"});
    let spec = json!({"replicas": 2, "workloadRef": reference, "strategy": {"canary": {}}});
    space.create("argoproj.io/v1alpha1", "Rollout", "bot", json!({"spec": spec}));
    let rollout = App { kind: "Rollout".into(), ..space.app("bot") };
    for failed_probes in 1..=2 {
        space.until("the stop", || rollout.status()["state"] == "Open" && rollout.pods().len() == 2);
        assert_ne!(api::get(&rollout.path())["status"]["phase"], "Healthy");
        rollout.request_probe();
        rollout.await_failed_probes(failed_probes);
    }
    assert_eq!(deployment.generation(), 1);
    deployment.await_ready(2);
}

pub fn broken_preview_beside_active_pods(space: &Space) {
    let _policy = Policy::of_chart(space, json!({"trip": {"grace": "0s"}}));
    space.app("bot").mend();
    let app = create(space, Template::Own, blue_green());
    app.await_ready(2);
    let selector = || api::get(&space.path("api/v1", "services/bot"))["spec"]["selector"].take();
    until("the active Service", || selector()["rollouts-pod-template-hash"].is_string());
    let active = selector();
    app.spoil();
    app.await_trip();
    set_variable(&app, Template::Own, "APP", "broken");
    app.await_message("in the middle of an update");
    assert_eq!(selector(), active);
    app.mend();
    space.until("the active pods to serve", || api::get(&app.path())["status"]["readyReplicas"] == 2);
    assert_eq!(selector(), active);
}
