use crate::support::*;

#[test]
fn one_burst_and_then_health_is_forgiven() {
    let space = Space::new("one-burst");
    let spec =
        json!({"trip": {"burstThreshold": 2, "burstCooldown": "2m"}, "health": {"forgiveAfter": "5s"}});
    let app = space.guarded(&Manifest::new("bot"), spec);
    app.await_reason("Failing");
    app.await_more_restarts(2);
    assert_eq!(app.status()["burstCount"], "1/2");
    app.mend();
    space.until("forgiveness", || app.status()["burstCount"] == "0/2");
    assert_eq!(app.condition("Healthy")["status"], "True");
    assert_eq!(app.status()["trippedAt"], Value::Null);
}

#[test]
fn one_bad_replica_of_three_is_held() {
    let space = Space::new("one-bad");
    space.app("bot").mend();
    let app = space.guarded(
        &Manifest::new("bot").replicas(3).starting_with("[ -e /flags/$HOSTNAME ] && exit 1"),
        json!({}),
    );
    app.await_ready(3);
    let bad = text(&app.pods()[0]["metadata"]["name"]).to_owned();
    space.write(&bad, "");
    let id =
        text(&app.pods()[0]["status"]["containerStatuses"][0]["containerID"]).replace("containerd://", "");
    shell::run(&format!("ctr -n k8s.io tasks kill --signal KILL {id}"));
    app.await_reason("StillServing");
    app.await_more_restarts(3);
    assert_eq!((app.replicas(), &app.status()["trippedAt"]), (3, &Value::Null));
}

#[test]
fn a_broken_rollout_is_held_while_the_old_pods_serve() {
    let space = Space::new("stuck");
    space.app("bot").mend();
    let app = space.guarded(&Manifest::new("bot"), json!({}));
    app.await_ready(1);
    space.kubectl("set env deployment/bot APP=broken");
    app.await_reason("StillServing");
    app.await_more_restarts(3);
    assert_eq!(app.status()["trippedAt"], Value::Null);
    assert_eq!(api::get(&app.path())["status"]["readyReplicas"], 1);
}

#[test]
fn a_missing_secret_is_reported_and_its_pod_starts_when_it_comes() {
    let space = Space::new("no-secret");
    let manifest = Manifest::new("bot").container(json!({"envFrom": [{"secretRef": {"name": "missing"}}]}));
    let app = space.guarded(&manifest, json!({}));
    app.await_reason("NeverStarts");
    assert_eq!((app.replicas(), text(&app.status()["burstCount"])), (1, "0/1"));
    space.create("v1", "Secret", "missing", json!({"stringData": {"FIXED": "1"}}));
    app.await_ready(1);
    app.await_reason("Watching");
}

#[test]
fn observe_mode_reports_and_touches_nothing_until_it_is_switched() {
    let space = Space::new("observe");
    let app = space.guarded(&Manifest::new("bot"), json!({"mode": "Observe"}));
    app.expose();
    app.await_reason("WouldTrip");
    app.await_more_restarts(3);
    assert_eq!(api::get(&app.path())["metadata"]["generation"], 1);
    assert!(space.stand_ins().is_empty() && app.breaker()["metadata"]["finalizers"].is_null());
    api::merge(&app.breaker_path(), &json!({"spec": {"mode": "Enforce"}}));
    app.await_trip();
}

#[test]
fn a_replica_that_serves_between_its_crashes_is_held() {
    let space = Space::new("leak");
    let leak = Manifest::new("bot").script("httpd -p 8080; sleep 8; exit 137");
    let app = space.guarded(&leak, json!({}));
    app.await_message("passed its readiness probe for");
    app.await_more_restarts(1);
    assert_eq!((app.replicas(), &app.status()["trippedAt"]), (1, &Value::Null));
}

#[test]
fn a_worker_that_exits_0_is_held_and_comes_back_from_a_strict_trip_when_that_code_is_ignored() {
    let space = Space::new("worker");
    let worker = Manifest::new("bot").script("sleep 12").container(json!({"readinessProbe": null}));
    let app = space.guarded(&worker, json!({}));
    app.await_message("was Ready and finished");
    api::merge(&app.breaker_path(), &json!({"spec": {"trip": {"strict": true}}}));
    app.await_trip();
    api::merge(&app.breaker_path(), &json!({"spec": {"trip": {"ignoreExitCodes": [0]}}}));
    app.await_back("Released", 1);
}

#[test]
fn a_policy_tells_of_a_container_that_is_oom_killed_every_four_hours_and_never_stops_it() {
    let space = Space::new("slow-loop");
    let _policy = Policy::new(&space, 1, json!({}));
    let app = space.deploy(&staged::manifest("leak"));
    let pod = wait_for("the pod", || app.pods().pop());
    for death in 1..=3 {
        let [started, finished] = [death - 4, death - 3].map(|runs| in_seconds(runs * 4 * 3600));
        let end =
            json!({"exitCode": 137, "reason": "OOMKilled", "startedAt": started, "finishedAt": finished});
        let mut status = staged::ready(0);
        status["containerStatuses"][0]["lastState"] = json!({"terminated": end});
        status["containerStatuses"][0]["restartCount"] = death.into();
        staged::set_status(&pod, &status);
    }
    app.await_reason("SlowLoop");
    app.await_message("It ran out of memory.");
    assert_eq!((app.replicas(), text(&app.status()["burstCount"])), (1, "0/1"));
    until("the record", || space.records().len() == 1);
    assert!(shell::run(&format!("{BINARY} report -n {}", space.name)).contains("deployment/leak"));
}
