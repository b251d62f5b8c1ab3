use crate::support::{app::quick_rules, shell::run, *};

#[test]
fn only_the_dead_get_breakers_and_a_hand_written_one_takes_precedence() {
    let space = Space::new("fleet");
    let policy = Policy::new(&space, 1, json!({}));
    policy.await_counts([0; 4]);
    space.deploy(&Manifest::new("healthy").fixed());
    let ignored = space.deploy(
        &Manifest::new("ignored")
            .with(json!({"metadata": {"labels": {"crashloopbreaker.io/ignore": "true"}}})),
    );
    let own = space.guarded(&Manifest::new("own"), json!({"mode": "Observe"}));
    let dead = space.deploy(&Manifest::new("dead"));
    dead.await_trip();
    own.await_reason("WouldTrip");
    ignored.await_more_restarts(2);
    let targets: Vec<_> =
        space.breakers().iter().map(|breaker| breaker["spec"]["targetRef"]["name"].clone()).collect();
    assert_eq!(targets, ["dead", "own"]);
    assert_eq!((own.replicas(), ignored.replicas()), (1, 1));
    policy.await_counts([2, 1, 0, 1]);

    let version = api::get(&policy.0)["metadata"]["resourceVersion"].take();
    ignored.await_more_restarts(2);
    assert_eq!(
        api::get(&policy.0)["metadata"]["resourceVersion"],
        version,
        "an unchanged status is not written"
    );
    dead.deploy_fix();
    dead.await_ready(1);
    until("the idle breaker to be removed", || dead.breaker().is_null());
    policy.await_counts([2, 0, 0, 0]);
}

#[test]
fn a_protected_namespace_is_left_alone() {
    let space = Space::new("protected");
    let selector = json!({"matchLabels": {"kubernetes.io/metadata.name": "kube-system"}});
    let _policy = Policy::new(&space, 1, json!({"namespaceSelector": selector}));
    let manifest = merged(
        staged::manifest(&space.name).within(&space),
        json!({"metadata": {"namespace": "kube-system"}}),
    );
    let path = api::create(&manifest);
    let pod = wait_for("the pod", || {
        api::list(&format!("/api/v1/namespaces/kube-system/pods?labelSelector=app={}", space.name)).pop()
    });
    staged::set_status(&pod, &staged::crashed(0));
    space.tripped("witness", json!({}));
    assert_eq!(run("kubectl -n kube-system get clb -o name"), "");

    let spec = merged(quick_rules(), json!({"targetRef": {"name": space.name}}));
    let breaker = space.create(
        "crashloopbreaker.io/v1alpha1",
        "CrashLoopBreaker",
        &space.name,
        json!({"metadata": {"namespace": "kube-system"}, "spec": spec}),
    );
    until("Protected", || api::get(&breaker)["status"]["reason"] == "Protected");
    assert_eq!(api::get(&path)["spec"]["replicas"], 1);
    api::delete(&breaker);
    api::delete(&path);
}

#[test]
fn changing_policies_and_labels_takes_effect_and_strands_nothing() {
    let space = Space::new("policies");
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    let source = || app.breaker()["metadata"]["annotations"]["crashloopbreaker.io/policy"].take();
    space.until("the chart's policy to observe it", || source() == "catch-all");
    assert_eq!(app.breaker()["spec"]["mode"], "Observe");
    let await_given_back =
        || space.until("the replicas", || app.replicas() == 2 && app.status()["state"] != "Open");

    let policy = Policy::new(
        &space,
        1,
        json!({"selector": {"matchExpressions": [{"key": "exempt", "operator": "DoesNotExist"}]}}),
    );
    app.await_trip();
    space.kubectl("label deployment bot exempt=yes");
    await_given_back();
    space.kubectl("label deployment bot exempt-");
    app.await_trip();
    let higher = Policy::new(&space, 2, json!({"template": {"mode": "Observe"}}));
    await_given_back();
    app.await_reason("WouldTrip");
    higher.await_counts([1, 1, 1, 0]);
    drop(higher);
    app.await_trip();
    api::merge(&policy.0, &json!({"spec": {"namespaceSelector": {"matchLabels": {"guarded": "yes"}}}}));
    await_given_back();
    run(&format!("kubectl label namespace {} guarded=yes", space.name));
    app.await_trip();
    drop(policy);
    await_given_back();
}

#[test]
fn names_at_the_length_limit_work() {
    let space = Space::new("long");
    let policy = Policy::new(&space, 1, json!({}));
    policy.await_counts([0; 4]);
    // Older controllers cannot cut a ReplicaSet's name to fit its hash, so a longer name gets no pods.
    let longest = if text(&api::get("/version")["minor"]) >= "34" { 253 } else { 242 };
    let name = |last: char| format!("{}{last}", "x".repeat(longest - 1));
    let twin = json!({"spec": {"selector": {"matchLabels": {"app": "twin"}}, "template": {"metadata": {"labels": {"app": "twin"}}}}});
    let healthy = space.deploy(&Manifest::new(&name('a')).fixed().with(twin));
    let dead = space.deploy(&Manifest::new(&name('b')));
    let spec = json!({"spec": {"selector": {"app": "x".repeat(40)}, "ports": [{"port": 80}]}});
    space.create("v1", "Service", &"s".repeat(63), spec);
    dead.await_trip();
    until("the stand-in", || space.stand_ins().len() == 1);
    healthy.await_ready(1);
    assert_eq!(space.breakers().len(), 1);
}

#[test]
fn an_edit_to_a_policys_breaker_is_undone_with_an_event_and_a_change_of_the_policy_leaves_none() {
    let space = Space::new("edited");
    let policy = Policy::new(&space, 1, json!({}));
    let app = space.deploy(&staged::manifest("bot"));
    app.crash_until_open();
    let undone = || app.event_reasons("Deployment").iter().filter(|reason| *reason == "EditUndone").count();
    api::merge(&policy.0, &json!({"spec": {"template": {"probe": {"replicas": 2}}}}));
    until("the breaker to follow", || {
        app.breaker()["spec"]["probe"]["replicas"] == 2
            && app.status()["observedGeneration"] == app.breaker()["metadata"]["generation"]
    });
    assert_eq!(undone(), 0);
    let path = space.app(text(&app.breaker()["metadata"]["name"])).breaker_path();
    api::merge(&path, &json!({"spec": {"mode": "Observe"}}));
    until("the Event", || undone() == 1);
    assert_eq!(app.breaker()["spec"]["mode"], "Enforce");
}

#[test]
fn a_policy_finds_its_label_among_very_many() {
    let space = Space::new("labels");
    let _policy = Policy::new(&space, 1, json!({"selector": {"matchLabels": {"zone": "guarded"}}}));
    let mut labels: serde_json::Map<String, Value> =
        (0..500).map(|index| (format!("a-{index}"), "b".into())).collect();
    labels.insert("zone".into(), "guarded".into());
    space.deploy(&staged::manifest("bot").with(json!({"metadata": {"labels": labels}}))).crash_until_open();
}
