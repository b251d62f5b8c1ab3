//! What an earlier release stored, found by an operator that has been down ever since.

use crate::support::{operator::Operator, *};

fn fixture(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(format!("tests/fixtures/stored/{name}.json")).unwrap())
        .unwrap()
}

/// A new workload, and what identifies its revision.
pub fn workload<'a>(space: &'a Space, name: &str, replicas: u32) -> (App<'a>, Value) {
    let operator = Operator::start(space, "");
    let app = space.guarded(&staged::manifest(name).replicas(replicas), json!({}));
    let rollout = wait_for("the rollout", || {
        Some(app.status()["rollout"].take()).filter(|one| one["replicaSetUid"].is_string())
    });
    drop(operator);
    api::delete(&app.breaker_path());
    (app, rollout)
}

/// Fields that a later release adds get their defaults.
fn assert_kept(saved: &Value, stored: &Value) {
    assert_eq!(merged(saved.clone(), stored.clone()), *saved, "the schema keeps every field");
}

fn restore<'a>(space: &'a Space, name: &str, replicas: u32) -> App<'a> {
    let (app, rollout) = workload(space, "bot", replicas);
    store(&app, name, &rollout);
    app
}

/// Stores the fixture on the workload, whose identity it takes, and then makes its rules quick.
pub fn store(app: &App, name: &str, rollout: &Value) {
    let stored = merged(fixture(name), json!({"spec": {"targetRef": {"name": app.name}}}));
    let metadata =
        json!({"labels": stored["metadata"]["labels"], "finalizers": stored["metadata"]["finalizers"]});
    let path = app.space.create(
        "crashloopbreaker.io/v1alpha1",
        "CrashLoopBreaker",
        &app.name,
        json!({"metadata": metadata, "spec": stored["spec"]}),
    );
    let status = merged(stored["status"].clone(), json!({"rollout": rollout}));
    let saved = api::merge(&format!("{path}/status"), &json!({"status": status}));
    assert_kept(&saved, &json!({"spec": stored["spec"], "status": status}));
    api::merge(
        &path,
        &json!({"spec": merged(merged(app::quick_rules(), probing()), json!({"mode": "Enforce"}))}),
    );
}

#[test]
fn a_stored_closed_breaker_carries_on() {
    let space = Space::new("stored-closed");
    let app = restore(&space, "closed", 3);
    let _operator = Operator::start(&space, "");
    until("the old bursts to leave the window", || app.status()["burstCount"] == "0/1");
    assert_eq!(app.replicas(), 3);
    app.crash_until_open();
    assert_eq!(app.status()["savedReplicas"], 3);
}

#[test]
fn a_stored_open_breaker_probes_once_and_closes_only_on_evidence() {
    let space = Space::new("stored-open");
    let app = restore(&space, "open", 0);
    let _operator = Operator::start(&space, "");
    until("the overdue probe", || app.pods().len() == 1);
    assert_eq!(app.status()["state"], "HalfOpen");
    app.start_pods_until_at(3);
    app.await_reason("ProbeSucceeded");
}

#[test]
fn a_stored_probe_with_no_evidence_fails_and_a_deploy_gives_the_replicas_back() {
    let space = Space::new("stored-probe");
    let app = restore(&space, "half-open", 1);
    api::merge(&app.breaker_path(), &json!({"spec": {"probe": {"timeout": "1s"}}}));
    let _operator = Operator::start(&space, "");
    app.await_trip();
    assert_eq!(app.status()["reason"], "ProbeFailed");
    app.deploy_revision("2");
    until("the replicas", || app.replicas() == 3);
}

#[test]
fn what_the_second_format_stored_carries_on_from_each_step_of_a_trip() {
    let space = Space::new("stored-2");
    // Each with the counts that the workload had been scaled to by then.
    let steps: [(&str, &[u32]); 10] = [
        ("failing", &[]),
        ("held", &[]),
        ("trip-refused", &[]),
        ("open", &[0]),
        ("raised", &[0, 3]),
        ("launching", &[0]),
        ("probing", &[0, 1]),
        ("grown", &[0, 1, 3]),
        ("restoring", &[0]),
        ("snoozed", &[0, 3]),
    ];
    let workloads = steps.map(|(step, _)| workload(&space, step, 3));
    for ((step, counts), (app, rollout)) in steps.iter().zip(&workloads) {
        counts.iter().for_each(|count| app.scale(*count));
        store(app, &format!("format-2/{step}"), rollout);
    }
    let _operator = Operator::start(&space, "");
    for (app, _) in &workloads {
        app.request_probe();
    }
    until("every workload to serve at its count, with nothing left to undo", || {
        workloads.iter().for_each(|(app, _)| app.start_new_pods(0));
        workloads.iter().all(|(app, _)| {
            api::get(&app.path())["status"]["readyReplicas"] == 3
                && app.replicas() == 3
                && items(&app.breaker()["metadata"]["finalizers"]).is_empty()
        })
    });
}

#[test]
fn a_stored_policy_is_kept_whole() {
    let stored = merged(fixture("policy"), json!({"metadata": {"resourceVersion": null, "uid": null}}));
    let created = api::send(http::Method::POST, &format!("{}?dryRun=All", api::collection(&stored)), &stored);
    assert_kept(&created["spec"], &stored["spec"]);
}
