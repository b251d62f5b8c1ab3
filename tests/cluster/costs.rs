//! What the operator asks of the API server, and what it does when that has no time for it.
//!
//! These run apart from the tests that make a policy, since a new policy has every operator read its workloads again.

use http::Method;

use crate::{
    standalone::rig::stage_responder,
    support::{
        operator::Operator,
        proxy::{Exchange, Proxy, RETRY_AFTER},
        *,
    },
};

/// With no records, whose writes come when they like.
fn start(space: &Space) -> (Proxy, Operator) {
    let proxy = Proxy::start(space);
    let operator = Operator::start(space, &format!("--history-max-records 0 {}", proxy.flag));
    until("the one list of records that follows a start", || {
        proxy.plan.lock().exchanges.iter().any(|one| one.path.contains("/crashloopincidents?"))
    });
    (proxy, operator)
}

fn healthy<'a>(space: &'a Space, replicas: u32, spec: Value) -> App<'a> {
    let app = space.guarded(&staged::manifest("bot").replicas(replicas), spec);
    until("health", || {
        app.start_new_pods(0);
        app.condition("Healthy")["status"] == "True"
            && api::get(&app.path())["status"]["readyReplicas"] == replicas
    });
    app
}

fn is_from_cache(list: &Exchange) -> bool {
    list.path.contains("NotOlderThan")
}

fn lists_pods(exchange: &Exchange) -> bool {
    exchange.method == Method::GET && exchange.path.contains("/pods?")
}

#[test]
fn crashes_beside_a_pod_that_serves_list_pods_from_the_cache_but_the_trip_lists_them_live() {
    let space = Space::new("routine");
    let (proxy, _operator) = start(&space);
    let app = healthy(&space, 3, json!({}));
    let victim = app.pods().remove(0);
    let count_a_burst = || {
        let latest = app.status()["bursts"][0].clone();
        until("a burst", || {
            staged::set_status(&victim, &staged::crashed(0));
            let status = app.status();
            status["bursts"][0] != latest && status["reason"] == "StillServing"
        });
    };
    count_a_burst();
    count_a_burst();
    let asked = proxy.requests_during(|| (0..2).for_each(|_| count_a_burst()));
    let lists: Vec<&Exchange> = asked.iter().filter(|one| lists_pods(one)).collect();
    assert!(!lists.is_empty() && lists.iter().all(|list| is_from_cache(list)), "{lists:#?}");

    let asked = proxy.requests_during(|| app.crash_until_open());
    let before_the_scale_down: Vec<_> =
        asked.iter().take_while(|one| !one.path.contains("/bot/scale")).collect();
    assert!(!is_from_cache(before_the_scale_down.into_iter().rfind(|one| lists_pods(one)).unwrap()));
}

#[test]
fn the_first_look_after_a_start_lists_pods_from_the_cache_unless_there_is_something_to_do() {
    let space = Space::new("first-look");
    let operator = Operator::start(&space, "");
    let _resting = healthy(&space, 1, json!({}));
    let probed = space.guarded(&staged::manifest("probed"), json!({}));
    probed.crash_until_open();
    drop(operator);
    probed.request_probe();

    let (proxy, _operator) = start(&space);
    probed.await_reason("Probing");
    let from_cache = |name: &str| -> Vec<bool> {
        let exchanges = &proxy.plan.lock().exchanges;
        let lists =
            exchanges.iter().filter(|one| lists_pods(one) && one.path.contains(&format!("%3D{name}")));
        lists.map(is_from_cache).collect()
    };
    assert!(from_cache("bot").contains(&true) && !from_cache("bot").contains(&false));
    assert_eq!(from_cache("probed")[..2], [true, false]);
}

#[test]
fn a_pod_that_leaves_its_workload_no_longer_holds_a_trip() {
    let space = Space::new("orphan");
    let (_proxy, _operator) = start(&space);
    let app = healthy(&space, 2, json!({}));
    let pods = app.pods();
    staged::set_status(&pods[0], &staged::crashed(0));
    app.await_reason("StillServing");
    // Its replacement never starts.
    space.kubectl(&format!("label pod {} app-", text(&pods[1]["metadata"]["name"])));
    until("the trip", || {
        staged::set_status(&pods[0], &staged::crashed(0));
        app.replicas() == 0
    });
}

#[test]
fn a_healthy_workload_that_is_scaled_or_annotated_causes_no_request() {
    let space = Space::new("idle");
    let (proxy, _operator) = start(&space);
    let app = healthy(&space, 2, json!({}));
    let scale_to = |count: u32| {
        app.scale(count);
        until("the pods", || {
            app.start_new_pods(0);
            api::get(&app.path())["status"]["readyReplicas"] == count
        });
    };
    scale_to(3);
    let asked = proxy.requests_during(|| {
        space.kubectl(&format!("annotate deployment {} owner=shop", app.name));
        [5, 2, 4].into_iter().for_each(scale_to);
    });
    assert!(asked.is_empty(), "{asked:#?}");
    app.deploy_revision("2");
    until("the deploy to be noticed", || app.status()["revision"] == "2");
}

#[test]
fn a_healthy_workload_that_loses_its_last_ready_pod_no_longer_shows_as_healthy() {
    let space = Space::new("unready");
    let (_proxy, _operator) = start(&space);
    let app = healthy(&space, 2, json!({}));
    let unready = json!({"conditions": [{"type": "Ready", "status": "False"}]});
    app.pods().iter().for_each(|pod| staged::set_status(pod, &unready));
    until("its health to be unknown", || app.condition("Healthy")["status"] == "Unknown");
}

#[test]
fn a_paused_rollout_whose_new_pod_is_no_longer_ready_no_longer_shows_as_healthy() {
    let space = Space::new("half-way");
    let (_proxy, _operator) = start(&space);
    let app = healthy(&space, 2, json!({}));
    let earlier = app.pod_uids();
    app.deploy_revision("2");
    let new = wait_for("the new pod", || {
        app.pods().into_iter().find(|pod| !earlier.contains(&pod["metadata"]["uid"]))
    });
    api::merge(&app.path(), &json!({"spec": {"paused": true}}));
    staged::set_status(&new, &staged::ready(0));
    until("its health", || app.status()["revision"] == "2" && app.condition("Healthy")["status"] == "True");
    staged::set_status(&new, &json!({"conditions": [{"type": "Ready", "status": "False"}]}));
    until("its health to be unknown", || app.condition("Healthy")["status"] == "Unknown");
}

#[test]
fn a_throttled_list_waits_as_it_is_told_and_goes_on_from_its_page() {
    let space = Space::new("throttled");
    // One more than a page. Suspended Jobs cost the cluster least.
    let template =
        staged::manifest("job").pod(json!({"restartPolicy": "Never"})).within(&space)["spec"]["template"]
            .take();
    let job = json!({"spec": {"suspend": true, "managedBy": "example.com/nobody", "template": template}});
    (0..501).for_each(|index| drop(space.create("batch/v1", "Job", &format!("job-{index}"), job.clone())));
    let proxy = Proxy::start(&space);
    proxy.plan.lock().throttled = Some("/jobs?limit=500&continue=ey");
    let asked = proxy.requests_during(|| drop(Operator::start(&space, &proxy.flag)));
    api::delete_all(&space.path("apis/batch/v1", "jobs"));

    let pages: Vec<&Exchange> = asked.iter().filter(|one| one.path.contains("/jobs?limit=500")).collect();
    let [_first, refused, repeated] = pages[..] else { panic!("{pages:#?}") };
    assert_eq!((&repeated.path, repeated.code), (&refused.path, Some(200)));
    assert!(repeated.asked_at - refused.asked_at >= RETRY_AFTER);
}

#[test]
fn a_full_responder_config_shows_in_the_status_until_there_is_room() {
    let space = Space::new("full");
    stage_responder(&space);
    // For one answer of 500 characters that take three bytes each.
    let room = 2500;
    api::merge(
        &space.path("api/v1", "configmaps/responder"),
        &json!({"data": {"filler": "x".repeat((1 << 20) - room)}}),
    );
    let _operator = Operator::start(&space, &format!("-n {} --responder responder", space.name));
    let wordy = json!({"response": {"message": "語".repeat(500)}});
    let [first, second] = ["first", "second"].map(|name| {
        let app = space.guarded(&staged::manifest(name), wordy.clone());
        app.expose();
        app.crash_until_open();
        until("its response", || {
            app.status()["response"].as_object().is_some_and(|report| !report.is_empty())
        });
        app
    });
    assert_eq!(
        second.status()["response"]["skipped"],
        json!(["Service second: the responder's ConfigMap is full"])
    );
    assert_eq!(second.condition("Ready")["status"], "True");
    api::delete(&first.breaker_path());
    until("the stand-in", || second.status()["response"]["services"] == json!(["second"]));
}

#[test]
fn a_tripped_revision_whose_replica_set_is_made_again_is_followed() {
    let space = Space::new("remade");
    let _operator = Operator::start(&space, "");
    let app = space.guarded(&staged::manifest("bot"), json!({}));
    app.crash_until_open();
    until("the Deployment to rest", || api::get(&app.path())["status"]["replicas"].is_null());
    let masked = || app.status()["rollout"]["replicaSetUid"].take();
    let first = masked();
    space.kubectl("delete replicasets --all");
    until("the new ReplicaSet", || masked() != first);
    assert_eq!(app.status()["state"], "Open");
}
