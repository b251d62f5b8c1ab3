use crate::support::{shell::assert_has, *};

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

/// The test plays KEDA's part: it scales from zero at a call, and back.
#[test]
fn a_sleeping_bot_is_stopped_with_its_count_kept_and_its_next_wake_is_the_probe() {
    let space = Space::new("sleeper");
    let app = space.deploy(&staged::manifest("bot").replicas(0));
    let (scaled_object, address) = (keda::idle_scaled_object(&app, json!({})), app.expose());
    app.guard(json!({"stop": "ScaleToZero", "trip": {"burstThreshold": 2}, "probe": {"timeout": "20s"}}));
    let sleep = || {
        app.scale(0);
        until("its pod to go", || app.pods().is_empty());
    };
    app.scale(1);
    wait_for("its pod", || app.pods().pop());
    app.crash(0);
    app.await_reason("Failing");
    sleep();
    assert_eq!(app.status()["burstCount"], "1/2");
    app.scale(1);
    app.crash_until_open();
    super::answer::await_answer(&address, "http/1.1 503");
    assert_eq!((app.replicas(), &app.status()["stop"]), (1, &json!("KeepCount")));

    sleep();
    app.request_probe();
    until("the stand-in to step aside", || space.stand_ins().is_empty());
    let after_timeout = in_seconds(22);
    until("the probe's timeout to have passed", || in_seconds(0) > after_timeout);
    assert_eq!(app.status()["state"], "HalfOpen");
    app.scale(1);
    app.crash_until_open();
    assert_has(text(&app.status()["probe"]["lastFailure"]), &["exited with code 1"]);

    sleep();
    app.deploy_revision("2");
    app.await_reason("Deployed");
    app.await_nothing_to_undo();
    assert_eq!((app.replicas(), space.stand_ins().len()), (0, 0));
    assert_eq!(api::get(&scaled_object)["metadata"]["annotations"], Value::Null);
}
