//! What an earlier release stored, found by an operator that has been down ever since.

use crate::support::{operator::Operator, *};

fn fixture(name: &str) -> Value {
    serde_json::from_str(&std::fs::read_to_string(format!("tests/fixtures/stored/{name}.json")).unwrap())
        .unwrap()
}

/// A new workload, and what identifies its revision.
pub fn workload<'a>(space: &'a Space, name: &str, replicas: u32) -> (App<'a>, Value) {
    workload_of(space, &staged::manifest(name).replicas(replicas))
}

fn workload_of<'a>(space: &'a Space, manifest: &Manifest) -> (App<'a>, Value) {
    let operator = Operator::start(space, "--argo-rollouts");
    let app = space.guarded(manifest, json!({}));
    let rollout = wait_for("the rollout", || {
        played_argo::play_controller(space);
        let has_revision = |one: &Value| one["replicaSetUid"].is_string() || one["revisionHash"].is_string();
        Some(app.status()["rollout"].take()).filter(has_revision)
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

/// Until it serves at that count, with nothing left to undo.
fn await_whole(app: &App, count: u64) {
    until(&format!("{} to serve at its count", app.name), || {
        played_argo::play_controller(app.space);
        app.start_new_pods(0);
        api::get(&app.path())["status"]["readyReplicas"] == count
            && app.replicas() == count
            && items(&app.breaker()["metadata"]["finalizers"]).is_empty()
    });
}

#[test]
fn what_the_third_format_stored_carries_on_from_each_state() {
    let space = Space::new("stored-3");
    // Each with the count that it had been scaled to, and its own.
    let states =
        [("failing", 3, 3), ("open", 0, 2), ("parked", 0, 1), ("contained", 3, 3), ("stateful-set", 0, 1)];
    let workloads = states.map(|(state, scaled_to, _)| {
        let manifest = staged::manifest(state).replicas(scaled_to);
        workload_of(
            &space,
            &if state == "stateful-set" { manifest.stateful("OrderedReady") } else { manifest },
        )
    });
    for (app, rollout) in &workloads {
        store(app, &format!("format-3/{}", app.name), rollout);
    }
    let _operator = Operator::start(&space, "");
    for ((app, _), (.., count)) in workloads.iter().zip(states) {
        app.request_probe();
        await_whole(app, count);
    }
}

/// Its probe fails with the whole count, which it keeps from then on.
fn fails_a_probe_and_recovers(app: &App) {
    let has_asked = std::cell::Cell::new(app.status()["state"] == "HalfOpen");
    until("its whole count", || {
        played_argo::play_controller(app.space);
        if !has_asked.replace(true) {
            app.request_probe();
        }
        app.pods().len() == 3 && app.status()["stop"] == "KeepCount"
    });
    app.crash_until_open();
    assert_eq!((app.replicas(), text(&app.status()["reason"])), (3, "ProbeFailed"));
    app.request_probe();
    await_whole(app, 3);
}

#[test]
fn a_rollout_that_the_third_format_scaled_gets_its_whole_count_back_for_good() {
    std::sync::LazyLock::force(&played_argo::CRD);
    for (state, scaled_to) in [("rollout", 0), ("rollout-probing", 1)] {
        let space = Space::new("stored-rollout");
        let (app, rollout) = workload_of(&space, &staged::manifest("bot").rollout().replicas(3));
        [0, scaled_to].into_iter().for_each(|count| app.scale(count));
        store(&app, &format!("format-3/{state}"), &rollout);
        let _operator = Operator::start(&space, "--argo-rollouts");
        fails_a_probe_and_recovers(&app);
    }
}

#[test]
fn a_pause_of_keda_that_the_third_format_stored_ends_at_the_probe_or_the_deploy() {
    const PAUSE: &str = "autoscaling.keda.sh/paused-replicas";
    for (state, paused_at, is_deployed) in [("keda", 0, false), ("keda-probing", 1, false), ("keda", 0, true)]
    {
        let space = Space::new("stored-keda");
        let (app, rollout) = workload(&space, "keda", 3);
        [0, paused_at].into_iter().for_each(|count| app.scale(count));
        let path = keda::idle_scaled_object(
            &app,
            json!({"annotations": {PAUSE: paused_at.to_string(), "other": "kept"}}),
        );
        store(&app, &format!("format-3/{state}"), &rollout);
        let _operator = Operator::start(&space, "");
        if is_deployed {
            app.deploy_revision("2");
            await_whole(&app, 3);
        } else {
            fails_a_probe_and_recovers(&app);
        }
        assert_eq!(api::get(&path)["metadata"]["annotations"], json!({"other": "kept"}));
    }
}

#[test]
fn a_stored_policy_is_kept_whole() {
    let stored = merged(fixture("policy"), json!({"metadata": {"resourceVersion": null, "uid": null}}));
    let created = api::send(http::Method::POST, &format!("{}?dryRun=All", api::collection(&stored)), &stored);
    assert_kept(&created["spec"], &stored["spec"]);
}
