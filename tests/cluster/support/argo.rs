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

fn create(space: &Space, template: Template, strategy: Value, rules: Value) -> App<'_> {
    let app = App { kind: "Rollout".into(), ..space.app("bot") };
    app.expose();
    app.guard(rules);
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
    let app = create(space, template, canary(), json!({}));
    app.await_trip();
    until("the stand-in", || space.stand_ins().len() == 1);
    app.request_probe();
    app.await_failed_probes(1);
    app.await_trip();
    app.raise(count);
    let refusals = space.path("api/v1", "events?fieldSelector=reason=FailedCreate");
    until("the mask", || json!(api::list(&refusals)).to_string().contains("describe clb bot"));
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", count.into());
    app.spoil();
    app.await_trip();
    set_variable(&app, template, "FIXED", "1");
    app.await_reason("Deployed");
    // The update may pause at its step beside broken stable pods, as it would with no breaker.
    until("a pod of the fix", || api::get(&app.path())["status"]["readyReplicas"].as_u64() >= Some(1));
    assert_eq!(app.replicas(), u64::from(count));
    app.await_nothing_to_undo();
}

pub fn bad_update(space: &Space, strategy: Value) {
    space.app("bot").mend();
    let app = create(space, Template::Own, strategy, json!({}));
    app.await_healthy(2);
    let status = || api::get(&app.path())["status"].take();
    let stable = status()["stableRS"].take();
    set_variable(&app, Template::Own, "APP", "broken");
    app.await_reason("StillServing");
    api::merge(&app.breaker_path(), &json!({"spec": {"badRollout": "Contain"}}));
    app.await_message("was aborted");
    assert_eq!(status()["abort"], true);
    app.await_ready(2);

    // Even with no pod serving, zero would promote the broken revision.
    app.spoil();
    app.await_message("would promote the new revision");
    assert_eq!((app.replicas(), &status()["stableRS"]), (2, &stable));
}
