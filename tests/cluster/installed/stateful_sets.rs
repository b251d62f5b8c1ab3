use crate::support::{shell::assert_has, *};

/// Two replicas, each with a volume of its own.
pub fn with_volumes(space: &Space, manifest: Manifest) -> Manifest {
    let class = format!("{}-{}", space.name, manifest.name());
    let size = json!({"storage": "1Mi"});
    let access = json!({"storageClassName": class, "accessModes": ["ReadWriteOnce"]});
    for index in 0..2 {
        let spec = merged(access.clone(), json!({"capacity": size, "hostPath": {"path": space.file("")}}));
        let metadata = json!({"name": format!("{class}-{index}")});
        api::create(
            &json!({"apiVersion": "v1", "kind": "PersistentVolume", "metadata": metadata, "spec": spec}),
        );
    }
    let claim = json!({"metadata": {"name": "data"}, "spec": merged(access, json!({"resources": {"requests": size}}))});
    manifest.replicas(2).with(json!({"spec": {"volumeClaimTemplates": [claim]}}))
}

fn volumes(space: &Space) -> Vec<Value> {
    let claims = api::list(&space.path("api/v1", "persistentvolumeclaims"));
    let kept = claims.iter().filter(|claim| claim["metadata"]["deletionTimestamp"].is_null());
    kept.map(|claim| claim["metadata"]["uid"].clone()).collect()
}

fn trips_and_comes_back(pod_management: &str) {
    let space = Space::new("stateful");
    space.write("db", "");
    let app = space.guarded(
        &with_volumes(&space, Manifest::new("db").stateful(pod_management)),
        json!({"stop": "ScaleToZero", "trip": {"force": pod_management == "OrderedReady"}}),
    );
    app.await_ready(2);
    let before = volumes(&space);
    app.spoil();
    app.await_trip();
    assert_eq!((before.len(), volumes(&space)), (2, before));

    app.raise(3);
    app.await_refusal();
    app.raise(2);
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);

    app.spoil();
    app.await_trip();
    app.request_probe();
    app.await_failed_probes(1);
    assert_eq!(app.status()["probe"]["replicas"], 2, "a probe runs at full size");
    app.deploy_fix();
    app.await_back("Deployed", 2);
}

#[test]
fn an_ordered_stateful_set_trips_keeps_its_volumes_and_comes_back() {
    trips_and_comes_back("OrderedReady");
}

#[test]
fn a_parallel_stateful_set_trips_keeps_its_volumes_and_comes_back() {
    trips_and_comes_back("Parallel");
}

#[test]
fn a_stateful_set_that_would_lose_its_volumes_is_never_scaled_down() {
    let space = Space::new("volumes");
    let loses_volumes = json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}});
    let manifest = with_volumes(&space, Manifest::new("db").stateful("Parallel")).with(loses_volumes.clone());
    let app = space.guarded(&manifest, json!({}));
    app.await_reason("ReportOnly");
    app.await_more_restarts(2);
    assert_eq!(
        (api::get(&app.path())["metadata"]["generation"].as_u64(), volumes(&space).len()),
        (Some(1), 2)
    );

    let changed_later = space.guarded(&staged::manifest("later").stateful("Parallel").replicas(2), json!({}));
    changed_later.crash_until_open();
    api::merge(&changed_later.path(), &loses_volumes);
    until("it to be given back", || changed_later.pods().len() == 2);
    assert_has(text(&changed_later.status()["message"]), &["would delete its volumes"]);
}

/// A policy that covers StatefulSets, and takes long to trip.
fn patient_policy(space: &Space) -> Policy {
    let trip = json!({"burstThreshold": 50, "burstCooldown": "5m"});
    Policy::new(space, 1, json!({"kinds": ["StatefulSet"], "template": {"trip": trip}}))
}

#[test]
fn a_broken_pod_that_blocks_its_own_fix_is_replaced_and_those_that_serve_are_left_to_the_rollout() {
    let space = Space::new("blocked-fix");
    let _policy = patient_policy(&space);
    let app = space.deploy(&Manifest::new("db").stateful("OrderedReady").replicas(2).fixed());
    app.await_ready(2);
    space.kubectl("set image statefulset/db app=127.0.0.1:1/mistyped");
    until("the failed pull", || json!(app.pods()).to_string().contains("ImagePull"));
    space.kubectl("set image statefulset/db app=local/busybox:1");
    app.await_ready(2);
    assert_eq!(app.event_reasons("StatefulSet").iter().filter(|reason| *reason == "PodReplaced").count(), 1);
}

#[test]
fn a_fix_replaces_looping_pods_within_the_partition_and_never_under_on_delete() {
    let space = Space::new("strategies");
    let _policy = patient_policy(&space);
    let deploy = |name: &str, strategy: Value| {
        let manifest = staged::manifest(name).stateful("OrderedReady").replicas(2);
        let app = space.deploy(&manifest.with(json!({"spec": {"updateStrategy": strategy}})));
        until("both pods", || {
            app.start_new_pods(0);
            api::get(&app.path())["status"]["readyReplicas"] == 2
        });
        app.crash(0);
        app.deploy_revision("2");
        app
    };

    let kept = [
        deploy("on-delete", json!({"type": "OnDelete"})),
        deploy("partition", json!({"rollingUpdate": {"partition": 1}})),
    ];
    let before = kept.each_ref().map(App::pod_uids);
    for app in [deploy("default", json!({})), deploy("bare", json!({"type": "RollingUpdate"}))] {
        until("the fix on every pod", || {
            app.start_new_pods(0);
            app.pods().iter().filter(|pod| pod["metadata"]["labels"]["revision"] == "2").count() == 2
        });
    }
    for app in &kept {
        app.guard(json!({}));
        until("the loop to be reported", || {
            app.crash(0);
            app.status()["reason"] == "ReportOnly"
        });
    }
    assert_eq!(kept.each_ref().map(App::pod_uids), before);
}

#[test]
fn a_deployment_and_a_stateful_set_of_one_name_do_not_collide() {
    let space = Space::new("namesakes");
    let _policy = Policy::new(&space, 1, json!({"kinds": ["Deployment", "StatefulSet"]}));
    let deployment = space.deploy(&Manifest::new("shop").replicas(2));
    let set = space.deploy(&Manifest::new("shop").stateful("Parallel"));
    deployment.await_trip();
    set.await_trip();
    let release = |name: &str| shell::attempt(&format!("{BINARY} release {name} -n {}", space.name));
    assert_has(&release("shop").unwrap_err(), &["deployment/shop", "statefulset/shop"]);
    set.mend();
    release("statefulset/shop").unwrap();
    set.await_ready(1);
    assert_eq!((deployment.replicas(), &deployment.status()["savedReplicas"]), (0, &json!(2)));
}

#[test]
fn one_corrupt_member_does_not_end_the_probe_of_those_that_start_slowly() {
    let space = Space::new("corrupt-member");
    let first = r#"case $HOSTNAME in *-0) exit 1;; esac; [ -e /flags/db ] && sleep 40"#;
    let app =
        space.guarded(&Manifest::new("db").stateful("Parallel").replicas(3).starting_with(first), json!({}));
    app.await_trip();
    app.mend();
    app.request_probe();
    space.until("two members to serve", || {
        assert_ne!(app.status()["reason"], "ProbeFailed");
        api::get(&app.path())["status"]["readyReplicas"] == 2 && app.status()["state"] == "Closed"
    });
}
