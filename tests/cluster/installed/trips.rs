use crate::support::{shell::assert_has, *};

fn three_bursts() -> Value {
    json!({"trip": {"burstThreshold": 3, "restartsPerBurst": 2}})
}

/// Returns the crash that the status reports.
fn trip(purpose: &str, manifest: &Manifest) -> Value {
    let space = Space::new(purpose);
    let app = space.guarded(manifest, three_bursts());
    app.await_trip();
    let status = app.status();
    assert_eq!([&status["reason"], &status["burstCount"]], ["CrashLooping", "3/3"]);
    assert_eq!(status["savedReplicas"], 1);
    status["lastCrash"].clone()
}

#[test]
fn exit_1_trips_and_describe_tells_the_whole_story() {
    let space = Space::new("exit-1");
    let app = space.guarded(&Manifest::new("bot").replicas(2), three_bursts());
    app.await_trip();
    space.kubectl("wait --for=condition=Tripped clb/bot --timeout=0");
    assert_has(&space.kubectl("get clb"), &["TARGET", "SINCE", "Open", "CrashLooping", "3/3"]);
    assert_has(
        &space.kubectl("get clb -o wide"),
        &["KIND", "CONTAINER", "EXIT", "NEXT PROBE", " app ", " 1 "],
    );
    let story = ["container app exited with code 1", "fatal: no database", "describe deployment/bot"];
    assert_has(&space.kubectl("describe clb bot"), &story);
    for kind in ["CrashLoopBreaker", "Deployment"] {
        until("the Event", || app.event_reasons(kind).contains(&"CrashLooping".into()));
    }
    assert_eq!([&app.condition("Ready")["status"], &app.condition("Healthy")["status"]], ["True", "False"]);
    assert_eq!(app.status()["notifications"], Value::Null, "having no receiver is not an error");
}

#[test]
fn exit_0_trips() {
    assert_eq!(trip("exit-0", &Manifest::new("bot").script("exit 0"))["exitCode"], 0);
}

#[test]
fn an_oom_kill_trips() {
    let hungry = Manifest::new("bot").script("sleep 1; exec tail /dev/zero");
    let crash = trip("oom", &hungry.container(json!({"resources": {"limits": {"memory": "16Mi"}}})));
    assert_eq!(crash["exitCode"], 137);
}

#[test]
fn a_liveness_kill_trips() {
    let probe =
        json!({"livenessProbe": {"tcpSocket": {"port": 1}, "periodSeconds": 1, "failureThreshold": 1}});
    assert_eq!(trip("liveness", &Manifest::new("bot").script("sleep 999").container(probe))["exitCode"], 137);
}

#[test]
fn a_missing_binary_trips() {
    let crash = trip("no-binary", &Manifest::new("bot").container(json!({"command": ["/missing"]})));
    assert_eq!((text(&crash["reason"]), &crash["ranForSeconds"]), ("StartError", &json!(0)));
}

fn helper() -> Value {
    json!({"name": "helper", "image": "local/busybox:1", "command": ["sh", "-c", "sleep 1; exit 3"]})
}

#[test]
fn an_init_container_trips() {
    let crash = trip("init", &Manifest::new("bot").fixed().pod(json!({"initContainers": [helper()]})));
    assert_eq!(crash["container"], "helper");
}

#[test]
fn a_native_sidecar_is_held_and_trips_only_a_strict_breaker() {
    let space = Space::new("sidecar");
    let sidecar = merged(helper(), json!({"restartPolicy": "Always"}));
    let manifest = Manifest::new("bot").fixed().pod(json!({"initContainers": [sidecar]}));
    let app = space.guarded(&manifest, three_bursts());
    app.await_message("the main container app stays up");
    assert_eq!((app.replicas(), text(&app.status()["reason"])), (1, "StillServing"));
    api::merge(&app.breaker_path(), &json!({"spec": {"trip": {"strict": true}}}));
    app.await_trip();
    assert_eq!(app.status()["lastCrash"]["container"], "helper");
}

#[test]
fn a_workload_that_crashes_each_time_it_is_woken_trips_the_third_time() {
    let space = Space::new("woken");
    let app = space.guarded(
        &Manifest::new("bot").replicas(0),
        merged(three_bursts(), json!({"trip": {"burstCooldown": "8s"}})),
    );
    for bursts in 1..=2 {
        app.scale(1);
        space.until("a burst", || items(&app.status()["bursts"]).len() == bursts);
        app.scale(0);
        until("the pod to go", || app.pods().is_empty());
        assert_eq!(app.status()["state"], "Closed");
    }
    app.scale(1);
    app.await_trip();
}

#[test]
fn a_pod_that_never_passes_its_startup_probe_trips_however_long_it_runs() {
    let space = Space::new("never-ready");
    let probe =
        json!({"startupProbe": {"tcpSocket": {"port": 1}, "periodSeconds": 1, "failureThreshold": 5}});
    let app = space.guarded(
        &Manifest::new("bot").script("sleep 999").container(probe),
        json!({"trip": {"minUptime": "2s"}}),
    );
    app.await_trip();
    assert_eq!(app.status()["lastCrash"]["neverReady"], true);
}

#[test]
fn the_log_tail_is_the_end_even_after_a_huge_line_and_holds_no_colour_or_password() {
    let space = Space::new("log-tail");
    let script = r"head -c 1000000 /dev/zero | tr '\0' x; printf '\n\033[31mfatal\033[0m: postgres://app:hunter2@db\n'; exit 1";
    let app = space.guarded(&Manifest::new("bot").script(script), json!({"mode": "Observe"}));
    space.until("the log", || {
        text(&app.status()["lastCrash"]["logTail"]).ends_with("x\nfatal: postgres://app:***@db")
    });
    assert!(text(&app.status()["lastCrash"]["logTail"]).starts_with("[earlier output is cut]\nxxx"));
}
