use crate::support::{shell::assert_has, *};

#[test]
fn pods_that_the_kubelet_rejects_trip_and_fail_a_probe() {
    let space = Space::new("rejected");
    let misplaced =
        |name| Manifest::new(name).pod(json!({"nodeName": "node", "nodeSelector": {"disk": "none"}}));
    for manifest in [misplaced("bot"), misplaced("db").stateful("OrderedReady")] {
        let app = space.guarded(&manifest, json!({"trip": {"burstThreshold": 2, "restartsPerBurst": 3}}));
        until("the trip", || app.is_stopped() || (app.status()["state"] == "Open" && app.replicas() == 0));
        assert_has(text(&app.status()["message"]), &["NodeAffinity"]);
        app.request_probe();
        app.await_failed_probes(1);
    }
}

#[test]
fn pods_that_the_kubelet_evicts_trip() {
    let space = Space::new("evicted");
    let app = space.guarded(&staged::manifest("bot"), json!({"trip": {"restartsPerBurst": 3}}));
    let disruption = json!({"type": "DisruptionTarget", "status": "True", "reason": "TerminationByKubelet", "lastTransitionTime": in_seconds(0)});
    let evicted = json!({"phase": "Failed", "reason": "Evicted", "message": "The node was low on memory.", "conditions": [disruption]});
    until("the trip", || {
        let waiting = app.pods().into_iter().filter(|pod| pod["status"]["phase"] == "Pending");
        waiting.for_each(|pod| staged::set_status(&pod, &evicted));
        app.replicas() == 0
    });
    assert_has(text(&app.status()["message"]), &["Evicted (The node was low on memory.)"]);
}

#[test]
fn a_drain_is_no_failed_start() {
    let space = Space::new("drained");
    let app = space.guarded(&Manifest::new("bot").fixed(), json!({}));
    for _ in 0..3 {
        app.await_ready(1);
        // What `kubectl drain` does, without the cordon that would stop the other tests.
        for pod in app.pods() {
            let name = text(&pod["metadata"]["name"]);
            let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}});
            let path = space.path("api/v1", &format!("pods/{name}"));
            api::send(http::Method::POST, &format!("{path}/eviction"), &eviction);
            until("the pod to go", || api::get(&path).is_null());
        }
    }
    until("health", || app.condition("Healthy")["status"] == "True");
    assert_eq!((text(&app.status()["reason"]), &app.status()["lastCrash"]), ("Watching", &Value::Null));
}
