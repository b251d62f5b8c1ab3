use crate::support::{
    shell::{assert_has, run},
    *,
};

#[test]
fn a_dead_workload_stays_open_through_five_probes_and_closes_when_its_dependency_returns() {
    let space = Space::new("probes");
    let app = space.tripped("bot", json!({}));
    let probe_every = |interval| json!({"spec": {"probe": {"enabled": true, "minInterval": interval, "maxInterval": interval}}});
    api::merge(&app.breaker_path(), &probe_every("2s"));
    let (tripped_at, incident) = (app.status()["trippedAt"].clone(), app.status()["incident"]["id"].clone());
    app.await_failed_probes(5);
    assert_eq!((&app.status()["trippedAt"], &app.status()["savedReplicas"]), (&tripped_at, &json!(2)));
    assert!(!app.event_reasons("CrashLoopBreaker").contains(&"ProbeSucceeded".into()));
    app.mend();
    app.await_back("ProbeSucceeded", 2);
    assert_eq!(app.condition("Healthy")["status"], "True");
    api::merge(&app.breaker_path(), &probe_every("1h"));
    app.spoil();
    app.await_trip();
    assert_eq!(app.status()["incident"]["id"], incident, "the incident continues");
}

/// Returns the status message.
fn fails_closed(space: &Space, manifest: &Manifest, hinder: impl Fn()) -> String {
    let app = space.guarded(manifest, json!({"probe": {"timeout": "12s"}}));
    app.await_trip();
    app.mend();
    hinder();
    run(&format!("{BINARY} probe -n {} bot", space.name));
    app.await_failed_probes(1);
    app.await_trip();
    text(&app.status()["message"]).into()
}

#[test]
fn a_probe_pod_that_never_becomes_ready_does_not_close_it() {
    let manifest = Manifest::new("bot").container(json!({"readinessProbe": {"tcpSocket": {"port": 1}}}));
    assert_has(&fails_closed(&Space::new("unready"), &manifest, || ()), &["no pod was Ready within 12s"]);
}

#[test]
fn a_probe_pod_that_cannot_be_scheduled_does_not_close_it() {
    let space = Space::new("unschedulable");
    let anchor = space.deploy(&Manifest::new("anchor").fixed());
    anchor.await_ready(1);
    let term =
        json!({"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "anchor"}}});
    let affinity =
        json!({"affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}});
    let message = fails_closed(&space, &Manifest::new("bot").pod(affinity), || {
        anchor.scale(0);
        until("the anchor to go", || anchor.pods().is_empty());
    });
    assert_has(&message, &["no pod was Ready within 12s", "cannot be scheduled", "affinity"]);
}

#[test]
fn a_probe_pod_that_cannot_pull_its_image_does_not_close_it() {
    let space = Space::new("no-image");
    let image = format!("127.0.0.1:1/{}:1", space.name);
    run(&format!("ctr -n k8s.io images tag docker.io/local/busybox:1 {image}"));
    let manifest = Manifest::new("bot").container(json!({"image": image}));
    let message = fails_closed(&space, &manifest, || drop(run(&format!("ctr -n k8s.io images rm {image}"))));
    assert_has(&message, &["no pod was Ready within 12s"]);
}

#[test]
fn the_count_is_saved_anew_at_each_trip() {
    let space = Space::new("twenty");
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    for count in [2, 20] {
        app.scale(count);
        until("the pods", || app.pods().len() == count as usize);
        app.crash_until_open();
        assert_eq!(app.status()["savedReplicas"], count);
        app.request_probe();
        until("the replicas", || {
            app.start_new_pods(0);
            api::get(&app.path())["status"]["readyReplicas"] == count
        });
        app.await_back("ProbeSucceeded", count.into());
    }
}

#[test]
fn a_probe_whose_pod_a_liveness_probe_keeps_killing_fails_at_the_second_kill() {
    let space = Space::new("liveness");
    let liveness = json!({"exec": {"command": ["false"]}, "initialDelaySeconds": 6, "failureThreshold": 1, "periodSeconds": 1});
    let manifest = Manifest::new("bot").script("[ -e /flags/bot ] && exec sleep 600; exit 1");
    let app = space.guarded(
        &manifest.container(json!({"readinessProbe": null, "livenessProbe": liveness})),
        json!({"health": {"stableFor": "1m"}}),
    );
    app.await_trip();
    app.mend();
    app.request_probe();
    until("the probe to fail", || {
        assert!(app.restarts() <= 3);
        app.status()["reason"] == "ProbeFailed"
    });
}

#[test]
fn a_typo_in_a_config_map_that_is_corrected_at_once_is_back_within_a_minute() {
    let space = Space::new("typo");
    let config = space.create("v1", "ConfigMap", "site", json!({"data": {"SITE_MODE": "first"}}));
    let manifest = Manifest::new("bot").starting_with(
        r#"[ $SITE_MODE = good ] || { echo "invalid value for SITE_MODE"; exit 1; }; FIXED=1"#,
    );
    let app = space
        .guarded(&manifest.container(json!({"envFrom": [{"configMapRef": {"name": "site"}}]})), probing());
    app.await_trip();
    api::merge(&config, &json!({"data": {"SITE_MODE": "typo"}}));
    app.await_failed_probes(1);
    api::merge(&config, &json!({"data": {"SITE_MODE": "good"}}));
    until("the probe to be due", || text(&app.status()["nextProbeAt"]) <= in_seconds(11).as_str());
    app.await_back("ProbeSucceeded", 1);
}

#[test]
fn a_second_scale_after_a_repair_gets_its_pod() {
    let space = Space::new("second-scale");
    let app = space.tripped("db", probing());
    app.await_mask();
    app.scale(1);
    app.await_failed_probes(1);
    app.await_message("Setting the same count again does nothing");
    app.mend();
    app.scale(2);
    app.await_back("ProbeSucceeded", 2);
}

#[test]
fn no_undo_is_offered_after_a_restart_over_a_broken_config_map() {
    let space = Space::new("no-undo");
    let config = space.create("v1", "ConfigMap", "site", json!({"data": {"SITE_MODE": "good"}}));
    let manifest = Manifest::new("bot").starting_with(
        r#"[ $SITE_MODE = good ] || { echo "invalid value for SITE_MODE"; exit 1; }; FIXED=1"#,
    );
    let app = space
        .guarded(&manifest.container(json!({"envFrom": [{"configMapRef": {"name": "site"}}]})), json!({}));
    app.await_healthy(1);
    api::merge(&config, &json!({"data": {"SITE_MODE": "typo"}}));
    space.kubectl("rollout restart deployment/bot");
    app.await_message("describe configmap/site");
    assert!(!text(&app.status()["message"]).contains("rollout undo"));
    space.kubectl("rollout undo deployment/bot");
    app.await_message("healthy only once a new pod works");
}
