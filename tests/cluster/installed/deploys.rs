use crate::support::*;

fn resets(purpose: &str, deploy: impl Fn(&Space)) {
    let space = Space::new(purpose);
    let app = space.tripped("bot", json!({}));
    app.mend();
    deploy(&space);
    app.await_back("Deployed", 2);
    assert_eq!(app.status()["burstCount"], "0/1");
}

#[test]
fn set_image_resets() {
    resets("set-image", |space| {
        drop(space.kubectl("set image deployment/bot app=docker.io/local/busybox:1"))
    });
}

#[test]
fn rollout_restart_resets() {
    resets("restart", |space| drop(space.kubectl("rollout restart deployment/bot")));
}

#[test]
fn a_deploy_that_is_still_broken_trips_again_and_undo_resets() {
    let space = Space::new("undo");
    let app = space.guarded(&Manifest::new("bot").replicas(2).short_deadline(), json!({}));
    app.await_trip();
    let first = app.status()["incident"]["id"].clone();
    space.kubectl("set env deployment/bot APP=still-broken");
    space.until("the second trip", || app.status()["revision"] == "2" && app.status()["state"] == "Open");
    app.await_trip();
    assert_ne!(app.status()["incident"]["id"], first);
    app.mend();
    space.kubectl("rollout undo deployment/bot");
    app.await_back("Deployed", 2);
}

fn applying_resets(purpose: &str, flag: &str) {
    let space = Space::new(purpose);
    let apply = |manifest: Manifest| {
        space.kubectl(&format!("apply {flag} -f {}", space.write("bot.json", manifest.within(&space))))
    };
    let app = space.app("bot");
    app.guard(json!({}));
    apply(Manifest::new("bot").replicas(2));
    app.await_trip();
    apply(Manifest::new("bot").fixed().replicas(3));
    app.await_back("Deployed", 3);
}

#[test]
fn client_side_apply_resets_and_keeps_its_own_count() {
    applying_resets("client-apply", "");
}

#[test]
fn server_side_apply_resets_and_keeps_its_own_count() {
    applying_resets("server-apply", "--server-side");
}

#[test]
fn deleting_and_creating_resets() {
    let space = Space::new("recreate");
    let app = space.tripped("bot", json!({}));
    space.kubectl("delete deployment bot");
    app.await_reason("TargetNotFound");
    until("the finalizer to go", || app.breaker()["metadata"]["finalizers"].is_null());
    space.deploy(&Manifest::new("bot").fixed());
    app.await_back("Deployed", 1);
}

#[test]
fn a_paused_deployment_resets_when_it_is_resumed() {
    let space = Space::new("paused");
    let app = space.tripped("bot", json!({}));
    space.kubectl("rollout pause deployment/bot");
    app.deploy_fix();
    app.raise(3);
    assert_eq!(app.status()["reason"], "CrashLooping");
    space.kubectl("rollout resume deployment/bot");
    app.await_back("Deployed", 3);
}

#[test]
fn a_template_that_is_only_spelled_another_way_is_still_guarded() {
    let space = Space::new("respelled");
    let app = space.guarded(&staged::manifest("bot"), json!({"trip": {"strict": true}}));
    for memory in ["1Gi", "1073741824"] {
        app.crash_until_open();
        space.kubectl(&format!("set resources deployment/bot --limits memory={memory}"));
        app.await_reason("Deployed");
    }
    app.crash_until_open();
    assert_eq!(app.status()["revision"], "2");
    space.kubectl("rollout pause deployment/bot");
    app.raise(3);
    assert_eq!(app.status()["state"], "Open", "pausing is no deploy");
}

#[test]
fn replacing_it_with_a_fixed_export_gives_the_replicas_back() {
    let space = Space::new("replace");
    let _policy = Policy::new(&space, 1, json!({}));
    let by_policy = space.deploy(&Manifest::new("by-policy").replicas(2));
    for app in [space.tripped("by-hand", json!({})), by_policy] {
        app.await_trip();
        let export =
            space.kubectl(&format!("set env deployment/{} FIXED=1 --dry-run=client -o json", app.name));
        space.kubectl(&format!("replace --force -f {}", space.write("export.json", export)));
        app.await_ready(2);
    }
}

#[test]
fn a_restore_from_a_backup_gives_the_replicas_back_in_either_order() {
    let (lost, space) = (Space::new("backed-up"), Space::new("restored"));
    for (name, is_breaker_first) in [("early", true), ("late", false)] {
        let app = lost.tripped(name, json!({}));
        let restore = |path: String| {
            let identity =
                json!({"namespace": space.name, "uid": null, "resourceVersion": null, "managedFields": null});
            api::create(&merged(api::get(&path), json!({"metadata": identity, "status": null})));
        };
        if is_breaker_first {
            restore(app.breaker_path());
            space.app(name).await_reason("TargetNotFound");
        }
        // Its pods still see the folder of the namespace that it came from. That one stays at zero.
        app.mend();
        restore(app.path());
        if !is_breaker_first {
            restore(app.breaker_path());
        }
        space.app(name).await_ready(2);
        space.app(name).await_nothing_to_undo();
    }
}
