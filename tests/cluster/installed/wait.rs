//! `wait` beside the chart's operator.

use super::helm::try_helm;
use crate::support::{waiter::Waiter, *};

#[test]
fn wait_fails_on_a_stopped_release_and_passes_a_fix_to_its_config_map() {
    let space = Space::new("wait-kept");
    let _policy = Policy::of_chart(&space, json!({}));
    let (app, wait) = (space.app("bot"), || Waiter::start(&space, "--release bot"));
    try_helm(4, &space, "").unwrap();
    app.await_trip();
    wait().ends_with(3, &["deployment/bot: Stopped.", "What failed"]);
    try_helm(4, &space, "--set setting=good").unwrap();
    wait().ends_with(0, &["deployment/bot: Ready. 2 of 2"]);
    app.await_back("ProbeSucceeded", 2);
}

#[test]
fn wait_does_not_take_a_breakers_zero_for_its_owners_and_passes_the_fix() {
    let space = Space::new("wait-zero");
    let app = space.tripped("bot", json!({}));
    assert_eq!(app.replicas(), 0);
    let rows = Waiter::start(&space, "bot -o json").rows(3);
    assert_eq!((text(&rows[0]["result"]), &rows[0]["diagnosis"]), ("Stopped", &app.status()["diagnosis"]));
    app.deploy_fix();
    Waiter::start(&space, "bot").ends_with(0, &["deployment/bot: Ready. 2 of 2"]);
}
