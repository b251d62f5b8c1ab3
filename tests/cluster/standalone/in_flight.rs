//! Writes that are refused, or are still on their way, when something else happens.

use super::messages::config_flag;
use crate::{
    installed::refusals::Freeze,
    support::{
        inbox::Inbox,
        operator::Operator,
        proxy::{Proxy, Refusal},
        shell::{Process, assert_has, attempt},
        *,
    },
};

fn apply(app: &App, count: u32) {
    let file = app.space.write("bot.json", staged::manifest("bot").replicas(count).within(app.space));
    app.space.kubectl(&format!("apply --server-side --validate=false -f {file}"));
}

/// Part of the write that takes a count which the operator has just raised back to zero.
const BACK_TO_ZERO: &str = r#""op":"replace","path":"/spec","value":{}"#;

/// Its zero has a field manager, so the operator raises it and passes through zero again to start it.
fn stopped_with_an_applied_zero(space: &Space) -> App<'_> {
    let app = space.app("bot");
    apply(&app, 4);
    app.guard(json!({}));
    app.crash_until_open();
    apply(&app, 0);
    app
}

/// A raise also fails when the owner has just set a count, and zero must not be written over that.
#[test]
fn a_raise_that_fails_is_not_followed_by_the_write_of_zero() {
    let space = Space::new("failed-raise");
    let proxy = Proxy::start(&space);
    let _operator = Operator::start(&space, &proxy.flag);
    let app = stopped_with_an_applied_zero(&space);
    proxy.plan.lock().refusals.push(Refusal { part: "/scale?".into(), code: 409, times: 1 });
    let mut writes = proxy.requests_during(|| {
        app.request_probe();
        until("the launch", || app.is_probe_launched());
    });
    writes.retain(|write| write.is_write() && write.path.contains("/scale?"));
    let writes_zero: Vec<bool> = writes.iter().map(|write| write.body.contains(BACK_TO_ZERO)).collect();
    assert!(writes_zero.starts_with(&[false, false]) && writes_zero.contains(&true), "{writes:#?}");
}

#[test]
fn a_refused_write_on_the_way_through_zero_loses_neither_the_count_nor_the_next_apply() {
    let space = Space::new("through-zero");
    let proxy = Proxy::start(&space);
    let _operator = Operator::start(&space, &proxy.flag);
    let app = stopped_with_an_applied_zero(&space);
    proxy.plan.lock().refusals.push(Refusal { part: BACK_TO_ZERO.into(), code: 403, times: 1 });
    app.request_probe();
    until("the launch", || app.is_probe_launched());
    until("the recovery", || {
        app.start_new_pods(0);
        app.status()["reason"] == "ProbeSucceeded"
    });
    app.await_nothing_to_undo();
    assert_eq!((app.replicas(), proxy.plan.lock().struck), (4, 1));
    apply(&app, 5);
}

#[test]
fn release_waits_for_a_scale_down_that_is_on_its_way_and_undoes_it() {
    let space = Space::new("in-admission");
    let proxy = Proxy::start(&space);
    let operator = Operator::start(&space, &proxy.flag);
    proxy.plan.lock().held = Some("/scale?");
    let app = space.deploy(&staged::manifest("bot").replicas(4));
    // Any later change of the workload would make the scale-down fail by itself.
    until("the workload's status to settle", || {
        let status = api::get(&app.path())["status"].take();
        status["replicas"] == 4
            && status["updatedReplicas"] == 4
            && status.to_string().contains("ReplicaSetUpdated")
    });
    app.guard(json!({}));
    until("the scale-down", || {
        app.crash(0);
        proxy.writes().iter().any(|write| write.path.contains("/scale?"))
    });
    let mut release =
        Process::start(&format!("{BINARY} release bot -n {}", space.name), &space.file("release.log"));
    app.await_reason("Released");
    proxy.plan.lock().victim = operator.process.child.id();
    proxy.plan.lock().held = None;
    until("the scale-down to land", || api::get(&app.path())["metadata"]["generation"].as_u64() > Some(1));
    assert!(release.child.wait().unwrap().success(), "{}", release.log());
    assert_eq!(app.replicas(), 4);
    app.await_nothing_to_undo();
}

fn deleted_during_a_freeze(space: &Space) -> (App<'_>, Freeze) {
    let app = space.guarded(&staged::manifest("bot").replicas(4), json!({}));
    app.crash_until_open();
    let freeze = Freeze::new(space, "apps", "deployments/scale", &format!("{}/scale", app.path()));
    api::delete(&app.breaker_path());
    let long_after = in_seconds(40);
    until("the freeze to have lasted", || in_seconds(0) > long_after);
    assert_eq!(app.status()["savedReplicas"], 4);
    (app, freeze)
}

#[test]
fn a_breaker_that_is_deleted_during_a_freeze_gives_the_count_back_when_that_ends() {
    let space = Space::new("deleted-frozen");
    let inbox = Inbox::open();
    let receivers = json!({"default": {"webhook": {"url": inbox.url()}, "sendRecovery": true}});
    let _operator = Operator::start(&space, &config_flag(&space, &receivers));
    let (app, freeze) = deleted_during_a_freeze(&space);
    assert_eq!(inbox.letters().len(), 1, "it is still at zero");
    drop(freeze);
    until("the breaker to go", || app.breaker().is_null());
    assert_eq!(app.replicas(), 4);
    assert_has(&inbox.await_letters(2)[1].body, &["no longer held at zero"]);
}

#[test]
fn release_frees_a_deleted_breaker_from_a_freeze_and_says_what_is_left_to_run() {
    let space = Space::new("released-frozen");
    let _operator = Operator::start(&space, "");
    let (app, _freeze) = deleted_during_a_freeze(&space);
    let said = attempt(&format!("{BINARY} release bot -n {}", space.name)).unwrap_err();
    assert_has(&said, &["there is a change freeze", "scale deployment/bot --replicas=4"]);
    assert!(app.event_reasons("Deployment").contains(&"Abandoned".into()));
    until("the breaker to go", || app.breaker().is_null());
}

#[test]
fn release_gives_the_count_back_where_it_cannot_read_the_pods() {
    let space = Space::new("release-blind");
    let operator = Operator::start(&space, "");
    let app = space.guarded(&staged::manifest("bot").replicas(4), json!({}));
    app.crash_until_open();
    drop(operator);
    // As if the operator had died on a probe's way through zero.
    apply(&app, 0);
    space.kubectl(r#"patch deployment bot --field-manager crashloop-breaker -p '{"spec":{"replicas":1}}'"#);
    let mut status = app.status();
    status["resize"] = json!({"from": 0, "to": 1, "generation": 1, "isDone": true});
    api::merge(&format!("{}/status", app.breaker_path()), &json!({"status": status}));
    let proxy = Proxy::start(&space);
    proxy.plan.lock().refused = Some("/pods");
    attempt(&format!("{BINARY} release bot -n {} {}", space.name, proxy.flag)).unwrap();
    assert!(proxy.plan.lock().struck > 0, "it asked for no pods");
    assert_eq!(app.replicas(), 4);
}
