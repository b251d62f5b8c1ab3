use super::messages::config_flag;
use crate::support::{
    inbox::Inbox,
    operator::Operator,
    shell::{Process, assert_has, attempt, free_port, run},
    *,
};

/// It notifies this inbox of an alert that has lasted for a few seconds.
fn start_alertmanager(space: &Space, port: u16, inbox: &Inbox) -> Process {
    let receiver = json!({"name": "inbox", "webhook_configs": [{"url": inbox.url()}]});
    let route = json!({"receiver": "inbox", "group_wait": "3s"});
    let config = space.write("alertmanager.json", json!({"route": route, "receivers": [receiver]}));
    let flags = format!(
        "--config.file {config} --storage.path {} --web.listen-address 127.0.0.1:{port}",
        space.file("alerts").display()
    );
    let process = Process::start(
        &format!("prometheus-alertmanager {flags} --cluster.listen-address="),
        &space.file("alertmanager.log"),
    );
    until("Alertmanager", || attempt(&format!("curl -sSf 127.0.0.1:{port}/-/ready")).is_ok());
    process
}

#[test]
fn an_alert_outlasts_restarts_and_a_broken_fix_and_resolves_when_the_workload_is_healthy() {
    let space = Space::new("paging");
    let (port, pager_duty, teams, notified) = (free_port(), Inbox::open(), Inbox::open(), Inbox::open());
    let alertmanager = start_alertmanager(&space, port, &notified);
    let alerts = || {
        serde_json::from_str::<Vec<Value>>(&run(&format!(
            "curl -sSf 127.0.0.1:{port}/api/v2/alerts?filter=workload=bot"
        )))
        .unwrap()
    };
    let receiver = json!({
        "alertmanager": {"url": format!("http://127.0.0.1:{port}"), "labels": {"team": "billing"}},
        "pagerDuty": {"url": pager_duty.url(), "routingKey": "ROUTING-KEY"},
        "teams": {"url": teams.url()},
    });
    let flag = config_flag(&space, &json!({"default": receiver}));
    assert_has(
        &run(&format!("{BINARY} test-message {flag}")),
        &["Teams: delivered", "Alertmanager: accepted"],
    );
    assert_eq!((alerts().len(), pager_duty.letters().len()), (0, 2));

    assert_eq!(notified.await_letters(1)[0].json()["status"], "firing");

    let operator = Operator::start(&space, &flag);
    let app = space.guarded(&staged::manifest("bot"), json!({"trip": {"strict": true}}));
    app.crash_until_open();
    let alert = wait_for("the alert", || alerts().pop());
    assert_eq!([&alert["labels"]["workload"], &alert["labels"]["team"]], ["bot", "billing"]);
    assert_has(
        text(&alert["annotations"]["description"]),
        &["exited with code 1", "describe deployment/bot"],
    );
    app.deploy_revision("still-broken");
    app.await_reason("Deployed");
    app.crash_until_open();
    pager_duty.await_letters(4);
    until("the deliveries", || !app.status()["notifications"].to_string().contains("Pending"));

    drop((operator, alertmanager));
    let _alertmanager = start_alertmanager(&space, port, &notified);
    let _operator = Operator::start(&space, &flag);
    until("the alert to be repeated", || alerts().len() == 1);
    app.deploy_revision("fixed");
    until("the alert to resolve", || {
        app.start_new_pods(0);
        alerts().is_empty()
    });
    let events: Vec<Value> = pager_duty.await_letters(5)[2..].iter().map(|letter| letter.json()).collect();
    let actions: Vec<&str> = events.iter().map(|event| text(&event["event_action"])).collect();
    assert_eq!(actions, ["trigger", "trigger", "resolve"]);
    assert!(events.iter().all(|event| event["dedup_key"] == events[0]["dedup_key"]));
    assert_eq!(teams.letters().len(), 3, "the test and two trips, with no sendRecovery");
    assert!(!space.kubectl("get clb,clinc,events -o json").contains("ROUTING-KEY"));
}

#[test]
fn a_secret_that_rotates_is_picked_up_with_no_restart() {
    let space = Space::new("rotation");
    let (old, new) = (Inbox::open(), Inbox::open());
    std::fs::create_dir(space.file("hooks")).unwrap();
    space.write("hooks/url", old.url());
    let receiver = json!({"webhook": {"url": {"secretKeyRef": {"name": "hooks", "key": "url"}}}});
    let flags = format!(
        "{} --secrets-dir {}",
        config_flag(&space, &json!({"default": receiver})),
        space.file("").display()
    );
    let _operator = Operator::start(&space, &flags);
    space.write("hooks/url", "");
    let app = space.guarded(&staged::manifest("bot"), json!({}));
    app.crash_until_open();
    until("the attempt", || app.status()["notifications"][0]["deliveries"][0]["error"] == "url: is empty");
    space.write("hooks/url", new.url());
    new.await_letters(1);
    assert!(old.letters().is_empty());
}

#[test]
fn deleting_a_held_breaker_resolves_its_alert() {
    let space = Space::new("held-deleted");
    // The first attempt to resolve it fails.
    let pager_duty = Inbox::at(free_port(), &[200, 500]);
    let receiver = json!({"pagerDuty": {"url": pager_duty.url(), "routingKey": "ROUTING-KEY"}});
    let _operator = Operator::start(&space, &config_flag(&space, &json!({"default": receiver})));
    let app = space.guarded(&staged::manifest("bot"), json!({"mode": "Notify", "notify": {"holds": true}}));
    until("the alert", || {
        app.crash(0);
        app.status()["notifications"][0]["deliveries"][0]["state"] == "Delivered"
    });
    space.kubectl("delete clb bot --timeout 2m");
    let actions: Vec<Value> =
        pager_duty.letters().iter().map(|letter| letter.json()["event_action"].take()).collect();
    assert_eq!(actions, ["trigger", "resolve", "resolve"]);
}

#[test]
fn every_replica_of_alertmanager_gets_a_resolution_that_is_in_its_past_and_gets_it_again() {
    let space = Space::new("replicas");
    let replicas = [Inbox::open(), Inbox::open()];
    let urls = [replicas[0].url(), replicas[1].url(), "http://127.0.0.1:1".into()];
    let _operator = Operator::start(
        &space,
        &config_flag(&space, &json!({"default": {"alertmanager": {"urls": urls, "bearerToken": "HUSH"}}})),
    );
    let app = space.guarded(&staged::manifest("bot"), json!({}));
    app.crash_until_open();
    until("the alert", || !replicas[1].letters().is_empty());
    assert_eq!(replicas[1].letters()[0].header("authorization"), "Bearer HUSH");
    api::delete(&app.breaker_path());
    for replica in &replicas {
        until("two resolutions", || {
            let is_resolved = |letter: &&crate::support::inbox::Letter| {
                text(&letter.json()[0]["endsAt"]) < in_seconds(-30).as_str()
            };
            replica.letters().iter().filter(is_resolved).count() >= 2
        });
    }
}

#[test]
fn a_stop_after_a_hold_gets_a_pager_duty_incident_of_its_own() {
    let space = Space::new("held-then-stopped");
    let pager_duty = Inbox::open();
    let receiver = json!({"pagerDuty": {"url": pager_duty.url(), "routingKey": "ROUTING-KEY"}});
    let _operator = Operator::start(&space, &config_flag(&space, &json!({"default": receiver})));
    let app = space.guarded(&staged::manifest("bot"), json!({"mode": "Notify", "notify": {"holds": true}}));
    // As PagerDuty has them: an open incident keeps the severity of its first event.
    let open_incidents = || {
        let mut open = std::collections::BTreeMap::new();
        for event in pager_duty.letters().iter().map(|letter| letter.json()) {
            let key = text(&event["dedup_key"]).to_owned();
            match text(&event["event_action"]) {
                "trigger" => _ = open.entry(key).or_insert(event["payload"]["severity"].clone()),
                _ => _ = open.remove(&key),
            }
        }
        Vec::from_iter(open.into_values())
    };
    until("the hold's incident", || {
        app.crash(0);
        open_incidents() == ["warning"]
    });
    api::merge(&app.breaker_path(), &json!({"spec": {"mode": "Enforce"}}));
    app.crash_until_open();
    until("the stop's incident alone", || open_incidents() == ["error"]);
    api::delete(&app.breaker_path());
    until("its resolution", || open_incidents().is_empty());
}

#[test]
fn slack_gets_at_most_one_message_a_second() {
    let space = Space::new("paced");
    let slack = Inbox::open();
    let _operator =
        Operator::start(&space, &config_flag(&space, &json!({"default": {"slack": {"url": slack.url()}}})));
    let apps = ["a", "b", "c", "d", "e", "f"].map(|name| space.guarded(&staged::manifest(name), json!({})));
    until("the pods", || apps.iter().all(|app| app.pods().len() == 1));
    let began = std::time::Instant::now();
    until("the messages", || {
        apps.iter().for_each(|app| app.crash(0));
        slack.letters().len() == apps.len()
    });
    assert!((slack.letters()[5].at - began).as_secs() >= 5);
}
