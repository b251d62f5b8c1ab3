//! The annotation that changes one setting of a policy, for one workload or namespace.

use crate::support::{shell::assert_has, *};

fn with_settings(text: &str) -> Value {
    json!({"metadata": {"annotations": {"crashloopbreaker.io/settings": text}}})
}

fn await_warning(space: &Space, object: &str) -> String {
    let path = space
        .path("api/v1", &format!("events?fieldSelector=reason=InvalidSettings,involvedObject.name={object}"));
    text(&wait_for("the Event", || api::list(&path).pop())["message"]).into()
}

#[test]
fn a_workloads_settings_go_over_its_namespaces_and_those_over_the_policys() {
    let space = Space::new("settings");
    let _policy = Policy::of_chart(&space, json!({}));
    api::merge(&space.own_path(), &with_settings("probe:\n  timeout: 20m\n  maxInterval: 3h\n"));
    let app = space.deploy(&staged::manifest("bot").with(with_settings("{probe: {timeout: 30m}}")));
    app.crash_until_open();
    let spec = app.breaker()["spec"].take();
    let kept =
        [&spec["probe"]["timeout"], &spec["probe"]["maxInterval"], &spec["trip"]["grace"], &spec["stop"]];
    assert_eq!(kept, ["30m", "3h", "24h", "KeepCount"]);

    api::merge(&space.own_path(), &with_settings("mode: Notify"));
    until("its pod to be back", || app.pods().len() == 1 && app.status()["state"] != "Open");
    api::merge(&space.own_path(), &with_settings("mode: Notfy"));
    assert_has(
        &await_warning(&space, &space.name),
        &["on namespace/", "mode must be Observe, Notify or Enforce"],
    );
}

#[test]
fn settings_that_cannot_be_used_get_an_event_before_any_crash_and_stop_nothing() {
    let space = Space::new("bad-settings");
    let _policy = Policy::of_chart(&space, json!({}));
    let too_long = format!("response: {{message: {}}}", "a".repeat(100_000));
    let apps = [
        ("yaml", "{probe: {timeout: 30m}", "is not valid YAML"),
        ("unknown", "probe: {timeOut: 30m}", "unknown field probe.timeOut"),
        ("range", "probe: {replicas: 0}", "spec.probe.replicas"),
        ("force", "trip: {force: true}", "may not set trip.force"),
        ("long", &too_long, "longer than 2048 bytes"),
    ]
    .map(|(name, text, words)| {
        let app = space.deploy(&staged::manifest(name).with(with_settings(text)));
        assert_has(&await_warning(&space, name), &[words, "Nothing is stopped until that is corrected"]);
        app
    });
    for app in &apps {
        until("the loop to be only reported", || {
            app.crash(0);
            app.status()["reason"] == "WouldTrip"
        });
        assert_eq!(app.breaker()["spec"]["mode"], "Notify");
    }
    api::merge(&apps[0].path(), &with_settings("{probe: {timeout: 30m}}"));
    apps[0].crash_until_open();
}

#[test]
fn the_mode_of_the_charts_own_policy_cannot_be_raised() {
    let space = Space::new("raised-mode");
    let app = space.deploy(&staged::manifest("bot").with(with_settings("mode: Enforce")));
    assert_has(&await_warning(&space, "bot"), &["not raise it from Observe to Enforce"]);
    until("its breaker", || {
        app.crash(0);
        !app.breaker().is_null()
    });
    assert_eq!(app.breaker()["spec"]["mode"], "Observe");
}

#[test]
fn a_typo_ends_no_park_and_keeps_the_namespaces_settings() {
    let space = Space::new("typo");
    let _policy = Policy::of_chart(&space, json!({}));
    let app = space.deploy(&staged::manifest("bot"));
    app.crash_until_open();
    shell::run(&format!("{BINARY} park bot -n {}", space.name));
    app.await_message("parked");
    api::merge(&app.path(), &with_settings("probe: {timeOut: 30m}"));
    await_warning(&space, "bot");
    app.expose();
    until("a later pass to answer for it", || app.status()["response"].to_string().contains("bot"));
    assert_eq!([&app.breaker()["spec"]["mode"], &app.status()["reason"]], ["Enforce", "Parked"]);

    api::merge(&space.own_path(), &with_settings("mode: Observe"));
    let other = space.deploy(&staged::manifest("other").with(with_settings("probe: {timeOut: 30m}")));
    until("its breaker", || {
        other.crash(0);
        !other.breaker().is_null()
    });
    assert_eq!(other.breaker()["spec"]["mode"], "Observe");
}
