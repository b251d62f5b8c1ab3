//! Pods and claims that hold data.

use crate::{
    installed::stateful_sets::with_volumes,
    support::{
        operator::Operator,
        shell::{Process, assert_has, attempt, run},
        *,
    },
};

fn a_restart_in_an_outage_deletes_no_member(strategy: Value) {
    let space = Space::new("own-data");
    let _operator = Operator::start(&space, "");
    let _policy = Policy::new(&space, 1, json!({"kinds": ["StatefulSet"]}));
    let manifest = Manifest::new("db").stateful("OrderedReady").replicas(3);
    let mut set = manifest.with(json!({"spec": {"updateStrategy": strategy}})).within(&space);
    // Its other volume is a hostPath.
    set["spec"]["template"]["spec"]["volumes"]
        .as_array_mut()
        .unwrap()
        .push(json!({"name": "data", "emptyDir": {}}));
    let app = App { kind: "StatefulSet".into(), ..space.app("db") };
    app.mend();
    api::create(&set);
    app.await_ready_for(3, 4);
    let members = app.pod_uids();

    app.spoil();
    app.await_message("its data is in emptyDir");
    // A member that has just started again counts as serving for a moment.
    space.until("a scan to say that it is only reported", || {
        let rows: Value =
            serde_json::from_str(&run(&format!("{BINARY} scan -n {} -o json", space.name))).unwrap();
        assert_ne!(rows[0]["action"], "trip");
        [&rows[0]["action"], &rows[0]["breakerReason"]] == ["report", "ReportOnly"]
    });
    space.kubectl("rollout restart statefulset/db");
    space.until("the rollout to wait", || {
        assert_eq!(app.pod_uids(), members);
        text(&app.status()["message"]).contains("does not delete that pod")
    });

    app.mend();
    space.until("the rollout to end", || app.pod_uids().iter().all(|uid| !members.contains(uid)));
    app.await_ready(3);
    assert!(!app.event_reasons("StatefulSet").contains(&"PodReplaced".into()));
}

#[test]
fn a_restart_in_an_outage_deletes_no_member_under_the_default_strategy() {
    a_restart_in_an_outage_deletes_no_member(json!({}));
}

#[test]
fn a_restart_in_an_outage_deletes_no_member_with_no_rolling_update_block() {
    a_restart_in_an_outage_deletes_no_member(json!({"type": "RollingUpdate"}));
}

fn debug(space: &Space) -> String {
    let printed = run(&format!("{BINARY} debug db --with-volumes -n {}", space.name));
    printed.split(' ').nth(1).unwrap().into()
}

fn stays_stopped_until_the_last_debug_pod_is_gone(space: &Space, manifest: Manifest) {
    let _operator = Operator::start(space, "");
    let app = space.guarded(&manifest.replicas(1), probing());
    app.await_trip();
    let (first, second) = (debug(space), debug(space));
    app.mend();
    space.kubectl(&format!("delete pod {second}"));
    app.await_message(&format!("parked for as long as pod {first} exists"));
    assert_has(&attempt(&format!("{BINARY} probe db -n {}", space.name)).unwrap_err(), &["has its claims"]);

    space.kubectl(&format!("rollout restart {}/db", app.kind));
    app.scale(2);
    let refusals = space.path("api/v1", "events?fieldSelector=reason=FailedCreate");
    until("the new revision to be refused", || {
        json!(api::list(&refusals)).to_string().contains("a debug pod has the claims")
    });
    assert_eq!((text(&app.status()["reason"]), app.pods().len()), ("Parked", 0));

    space.kubectl(&format!("delete pod {first}"));
    app.await_back("Deployed", 2);
}

#[test]
fn a_stateful_set_stays_stopped_until_the_last_debug_pod_is_gone() {
    let space = Space::new("lent-set");
    stays_stopped_until_the_last_debug_pod_is_gone(
        &space,
        with_volumes(&space, Manifest::new("db").stateful("Parallel")),
    );
}

#[test]
fn a_deployment_stays_stopped_until_the_last_debug_pod_is_gone() {
    let on_its_node = Manifest::new("db").pod(json!({"nodeName": "node"}));
    stays_stopped_until_the_last_debug_pod_is_gone(&Space::new("lent-deployment"), on_its_node);
}

#[test]
fn an_interrupted_debug_command_leaves_no_pod_and_no_park() {
    let space = Space::new("interrupted");
    let _operator = Operator::start(&space, "");
    // No scheduler takes its pods, so the command waits.
    let app = space.guarded(&staged::manifest("db"), probing());
    app.crash_until_open();
    let command = format!("{BINARY} debug db --with-volumes -n {}", space.name);
    let mut command = Process::start(&command, &space.file("debug.log"));
    app.await_reason("Parked");
    run(&format!("kill -INT {}", command.child.id()));
    assert!(!command.child.wait().unwrap().success());
    app.await_reason("Probing");
    assert!(!space.kubectl("get pods").contains("debug"));
}
