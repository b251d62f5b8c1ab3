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
