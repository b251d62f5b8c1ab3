//! What might not come back is left to the kubelet, as it would be with no breaker. Beside it runs a copy with
//! `trip.force`, which shows the harm.

use crate::support::{global::Global, shell::assert_has, *};

/// Both have worked.
fn plain_and_forced(space: &Space, manifest: impl Fn(&str) -> Manifest) -> [App<'_>; 2] {
    let apps = ["plain", "forced"].map(|name| {
        space.app(name).mend();
        space.guarded(&manifest(name), json!({"trip": {"force": name == "forced"}}))
    });
    apps.iter().for_each(|app| app.await_healthy(app.replicas()));
    apps
}

/// After an outage the plain one has its own pods back, and the forced one has been given back with none.
fn meet_an_outage([plain, forced]: &[App; 2], cause: &str) {
    let (count, pod) = (plain.replicas(), plain.pods()[0]["metadata"]["uid"].clone());
    plain.spoil();
    forced.spoil();
    plain.await_reason("ReportOnly");
    assert_has(text(&plain.status()["message"]), &[cause, "trip.force"]);
    forced.await_trip();
    plain.mend();
    forced.mend();
    plain.await_ready(count);
    assert_eq!(plain.pods()[0]["metadata"]["uid"], pod);
    forced.request_probe();
    forced.await_reason("Probing");
}

fn await_refused_pod(app: &App, words: &str) {
    until("the refusal", || api::get(&app.path())["status"]["conditions"].to_string().contains(words));
    assert_eq!(app.pods(), [] as [Value; 0]);
}

#[test]
fn a_fail_closed_webhook_that_matches_its_own_pods_is_left_running_and_gets_no_stand_in() {
    let space = Space::new("webhook");
    let apps = plain_and_forced(&space, Manifest::new);
    let webhooks = apps.each_ref().map(|app| {
        app.expose();
        json!({
            "name": format!("{}.example.com", app.name), "failurePolicy": "Fail", "timeoutSeconds": 1,
            "sideEffects": "None", "admissionReviewVersions": ["v1"],
            "clientConfig": {"service": {"namespace": space.name, "name": app.name, "port": 80}},
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": space.name}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}],
        })
    });
    let _webhooks = Global(api::create(&json!({
        "apiVersion": "admissionregistration.k8s.io/v1", "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": space.name}, "webhooks": webhooks,
    })));
    meet_an_outage(&apps, "admission webhook");
    await_refused_pod(&apps[1], "failed calling webhook");
    assert_has(&apps[1].status()["response"]["skipped"].to_string(), &["behind the admission webhook"]);
    assert!(space.stand_ins().is_empty());
}

#[test]
fn a_conversion_webhook_is_left_running() {
    let space = Space::new("conversion");
    let group = format!("{}.example.com", space.name);
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let client = json!({"service": {"namespace": space.name, "name": "bot"}});
    let _crd = Global(api::create(&json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("things.{group}")},
        "spec": {
            "group": group, "scope": "Namespaced", "names": {"plural": "things", "kind": "Thing"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
            "conversion": {"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}},
        },
    })));
    space.app("bot").expose();
    space.guarded(&Manifest::new("bot"), json!({})).await_message("conversion webhook of things.");
}

#[test]
fn a_workload_in_a_namespace_that_has_gained_a_quota_is_left_running() {
    let space = Space::new("quota");
    let apps = plain_and_forced(&space, Manifest::new);
    space.create("v1", "ResourceQuota", "cpu", json!({"spec": {"hard": {"requests.cpu": "2"}}}));
    meet_an_outage(&apps, "ResourceQuota cpu is newer than its pods");
    await_refused_pod(&apps[1], "failed quota");
}

#[test]
fn a_quota_that_admitted_the_pods_holds_nothing_until_it_is_exceeded() {
    let space = Space::new("old-quota");
    let quota = space.create("v1", "ResourceQuota", "pods", json!({"spec": {"hard": {"pods": "2"}}}));
    space.tripped("stopped", json!({}));
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    app.await_more_restarts(2);
    api::merge(&quota, &json!({"spec": {"hard": {"pods": "1"}}}));
    app.guard(json!({}));
    app.await_message("ResourceQuota pods is exceeded");
}

#[test]
fn a_workload_in_a_namespace_that_has_gained_a_pod_security_level_is_left_running() {
    let space = Space::new("pod-security");
    let apps = plain_and_forced(&space, Manifest::new);
    api::merge(
        &space.own_path(),
        &json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}),
    );
    meet_an_outage(&apps, "Pod Security level, restricted");
    await_refused_pod(&apps[1], "violates PodSecurity");
}

#[test]
fn an_ordered_set_whose_members_need_a_peer_is_left_running() {
    let space = Space::new("peers");
    // Once it has formed, a member is Ready only if the second one has started since the outage.
    let script = r#"
        [ -e /flags/$APP ] || exit 1
        touch /flags/$HOSTNAME
        until [ -e /flags/$APP-1 ] || [ ! -e /flags/formed ]; do sleep 1; done
        trap 'rm /flags/$HOSTNAME' EXIT"#;
    let apps = plain_and_forced(&space, |name| {
        Manifest::new(name).stateful("OrderedReady").replicas(2).starting_with(script)
    });
    space.write("formed", "");
    meet_an_outage(&apps, "OrderedReady");
    until("the first member to wait", || space.file("forced-0").exists());
    assert!(apps[1].pods().len() == 1 && !space.file("forced-1").exists());
}

#[test]
fn a_set_with_its_data_in_an_empty_dir_keeps_it() {
    let space = Space::new("empty-dir");
    let apps = ["plain", "forced"].map(|name| {
        let manifest = Manifest::new(name).stateful("Parallel");
        let mut object = manifest.within(&space);
        // A hostPath would count as a lasting volume, so the flag is a file in the emptyDir.
        object["spec"]["template"]["spec"]["volumes"] = json!([{"name": "flags", "emptyDir": {}}]);
        let script = "[ -e /flags/broken ] && exit 1; httpd -p 8080; until [ -e /flags/broken ]; do sleep 1; done; exit 1";
        object["spec"]["template"]["spec"]["containers"][0]["command"][2] = script.into();
        api::create(&object);
        let app = App { kind: "StatefulSet".into(), ..space.app(name) };
        app.guard(json!({"trip": {"force": name == "forced"}}));
        app.await_healthy(1);
        space.kubectl(&format!("exec {name}-0 -- touch /flags/broken"));
        app
    });
    apps[0].await_message("its data is in emptyDir");
    apps[1].await_trip();
    apps[1].request_probe();
    // The forced one works again only because its file is lost.
    apps[1].await_back("ProbeSucceeded", 1);
    apps[0].await_more_restarts(1);
}

#[test]
fn a_stuck_rollout_whose_good_pods_meet_an_outage_keeps_them() {
    let space = Space::new("stuck-outage");
    space.app("bot").mend();
    let app = space.guarded(&Manifest::new("bot").short_deadline(), json!({}));
    app.await_healthy(1);
    app.deploy_bad_revision();
    app.await_reason("StillServing");
    app.spoil();
    app.await_message("would not come back after a stop");
    app.await_more_restarts(4);
    app.mend();
    space.until("the good pod", || api::get(&app.path())["status"]["readyReplicas"] == 1);
    assert_eq!(app.status()["trippedAt"], Value::Null);
}

#[test]
fn a_policy_reports_what_an_operator_owns_or_what_asks_not_to_be_disturbed() {
    let space = Space::new("hands-off");
    let _policy = Policy::new(&space, 1, json!({}));
    let uid = api::get(&space.create("v1", "ConfigMap", "database", json!({})))["metadata"]["uid"].take();
    let owner =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "name": "database", "uid": uid, "controller": true});
    let owned = space.deploy(&Manifest::new("owned").with(json!({"metadata": {"ownerReferences": [owner]}})));
    let annotations = json!({"annotations": {"karpenter.sh/do-not-disrupt": "true"}});
    let touchy =
        space.deploy(&Manifest::new("touchy").with(json!({"spec": {"template": {"metadata": annotations}}})));
    owned.await_message("ConfigMap database controls it");
    assert_has(text(&owned.status()["message"]), &["describe configmap/database"]);
    touchy.await_message("ask not to be disturbed");

    let platform = Space::new("gke");
    let _policy = Policy::new(&platform, 1, json!({}));
    platform.deploy(&Manifest::new("dns")).await_message("belongs to the platform");
}

#[test]
fn a_worker_that_finds_its_queue_empty_is_left_running_unless_it_says_nothing() {
    let space = Space::new("empty-queue");
    let worker = |name, script| space.guarded(&Manifest::new(name).script(script), json!({}));
    let (talker, mute) = (worker("talker", "echo 'no jobs'"), worker("mute", "true"));
    talker.await_message("as a worker with an empty queue does");
    mute.await_trip();
    talker.await_more_restarts(2);
    assert_eq!(talker.replicas(), 1);
}

#[test]
fn a_helper_that_is_listed_first_does_not_take_the_app_down() {
    let space = Space::new("helper-first");
    let mut manifest = Manifest::new("bot").fixed();
    let helper = json!({"name": "cloud-sql-proxy", "image": "local/busybox:1", "command": ["false"]});
    manifest.0["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().insert(0, helper);
    space.guarded(&manifest, json!({})).await_message("the main container app stays up");
}

#[test]
fn with_grace_what_has_worked_keeps_its_pod_and_what_is_new_and_broken_is_stopped() {
    let space = Space::new("grace");
    let _policy =
        Policy::new(&space, 1, json!({"template": {"trip": {"grace": "24h", "burstThreshold": 2}}}));
    space.app("old").mend();
    let (old, new) = (space.deploy(&Manifest::new("old")), space.deploy(&Manifest::new("new")));
    old.await_ready(1);
    new.await_trip();
    old.spoil();
    old.await_reason("InGrace");
    assert!(text(&old.status()["graceUntil"]) > in_seconds(23 * 3600).as_str());
    space.kubectl("delete pod -l app=old");
    old.await_more_restarts(3);
    assert_eq!((old.replicas(), text(&old.status()["reason"])), (1, "InGrace"));
    old.mend();
    old.await_ready(1);
}
