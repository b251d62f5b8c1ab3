//! An owner's breaker beside a policy's.

use crate::support::{
    operator::Operator,
    shell::{assert_has, run},
    *,
};

#[test]
fn a_notify_breaker_gives_a_stopped_workload_back_and_keeps_the_next_revision_running() {
    let space = Space::new("notify-wins");
    let (_operator, _policy) = (Operator::start(&space, ""), Policy::new(&space, 1, json!({})));
    let app = space.deploy(&staged::manifest("bot").replicas(2).short_deadline());
    app.crash_until_open();
    app.guard(json!({"mode": "Notify"}));
    until("the replicas", || app.replicas() == 2 && space.breakers().len() == 1);
    app.deploy_revision("2");
    until("the next revision's loop", || {
        app.crash(0);
        app.status()["reason"] == "WouldTrip" && app.status()["revision"] == "2"
    });
    assert_eq!(app.replicas(), 2);
}

#[test]
fn an_enforce_breakers_settings_apply_to_a_workload_that_a_policy_has_stopped() {
    let space = Space::new("settings-win");
    let (_operator, _policy) = (Operator::start(&space, ""), Policy::new(&space, 1, json!({})));
    let app = space.deploy(&staged::manifest("bot").replicas(2));
    app.crash_until_open();
    app.guard(json!({"probe": {"enabled": true, "minInterval": "3s"}}));
    app.await_message("now follows the spec of this one");
    assert_has(&run(&format!("{BINARY} explain bot -n {}", space.name)), &["Open ("]);
    app.start_pods_until_at(2);
    until("the hand-over", || space.breakers().len() == 1 && app.condition("Ready")["status"] == "True");
}

#[test]
fn a_snooze_goes_to_the_breaker_that_takes_over() {
    let space = Space::new("snooze-moves");
    let (_operator, _policy) = (Operator::start(&space, ""), Policy::new(&space, 1, json!({})));
    let app = space.deploy(&staged::manifest("bot"));
    app.crash_until_open();
    run(&format!("{BINARY} snooze bot --for 1h -n {}", space.name));
    let until_then = app.status()["snooze"]["until"].take();
    app.guard(json!({}));
    until("a burst under the owner's breaker", || {
        app.crash(0);
        space.breakers().len() == 1 && !items(&app.status()["bursts"]).is_empty()
    });
    assert_eq!((text(&app.status()["reason"]), &app.status()["snooze"]["until"]), ("Snoozed", &until_then));
}

#[test]
fn a_snooze_on_the_owners_breaker_ends_a_policys_stop() {
    let space = Space::new("snooze-wins");
    let (_operator, _policy) = (Operator::start(&space, ""), Policy::new(&space, 1, json!({})));
    let app = space.deploy(&staged::manifest("bot").replicas(2));
    app.crash_until_open();
    app.guard(json!({}));
    space.kubectl(&format!("annotate clb bot crashloopbreaker.io/snooze-until={}", in_seconds(3600)));
    until("the replicas", || {
        app.replicas() == 2 && space.breakers().len() == 1 && app.status()["reason"] == "Snoozed"
    });
}

#[test]
fn scaling_a_probe_to_zero_parks_it_although_its_pod_is_ready() {
    let space = Space::new("zero-wins");
    let _operator = Operator::start(&space, "");
    let app = space.tripped("bot", json!({"health": {"stableFor": "10m"}}));
    app.mend();
    app.request_probe();
    until("a Ready pod", || api::get(&app.path())["status"]["readyReplicas"].is_number());
    app.scale(0);
    until("its word to be taken", || app.status()["reason"] == "Parked" || app.replicas() > 0);
    assert_eq!(app.replicas(), 0);
}
