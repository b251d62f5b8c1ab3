//! A log is a stranger's text.

use super::messages::config_flag;
use crate::support::{inbox::Inbox, operator::Operator, proxy::Proxy, shell::run, *};

#[test]
fn a_secret_that_a_program_quotes_is_neither_stored_nor_sent() {
    let (space, inbox) = (Space::new("secrets"), Inbox::open());
    let _operator =
        Operator::start(&space, &config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}}})));
    let failures = [
        (
            "url",
            "DATABASE_URL",
            "postgres://app:p@hushed1@db/shop",
            r#"could not translate host name \"${DATABASE_URL:17:10}\" to address"#,
        ),
        ("literal", "API_TOKEN", "hushed2", r#"Error: unknown command \"$API_TOKEN\" for \"app\""#),
        ("random", "LICENCE", "hushedQ7zK2xW9vB4nJ8", "open $LICENCE: no such file or directory"),
    ];
    let apps = failures.map(|(name, variable, value, line)| {
        let manifest = Manifest::new(name).script(&format!("echo \"{line}\"; exit 1"));
        space.guarded(
            &manifest.container(json!({"env": [{"name": variable, "value": value}]})),
            json!({"trip": {"burstThreshold": 2}}),
        )
    });
    apps.iter().for_each(App::await_trip);
    let sent = Vec::from_iter(inbox.await_letters(3).into_iter().map(|letter| letter.body)).concat();
    until("the records", || space.records().len() == 3);
    let explained = run(&format!("{BINARY} explain literal -n {}", space.name));
    let everything = [sent, space.kubectl("get clb,clinc,events -o json"), explained].concat();
    assert!(!everything.contains("hushed"), "{everything}");
    let causes = apps.each_ref().map(|app| app.status()["diagnosis"]["cause"].take());
    assert_eq!(causes, ["DependencyUnreachable", "BadCommand", "MissingConfig"]);
}

#[test]
fn a_log_that_repeats_itself_is_diagnosed_and_costs_no_lease() {
    let space = Space::new("loud");
    let operator = Operator::start(&space, &format!("-n {}", space.name));
    let line = "TypeError: 'NoneType' object is not callable ".repeat(8) + "\n";
    let start = "Traceback (most recent call last):\n  File \"/app/a.py\", line 3, in <module>\n";
    space.write("log", start.to_owned() + &line.repeat(490));
    let loud =
        space.guarded(&Manifest::new("loud").script("cat /flags/log; exit 1"), json!({"mode": "Observe"}));
    space.until("its diagnosis", || loud.status()["diagnosis"]["line"].is_string());
    let other = space.tripped("bot", json!({}));
    other.deploy_fix();
    other.await_back("Deployed", 2);
    assert!(!operator.process.log().contains("lost the lease"));
}

#[test]
fn a_diagnosis_that_was_cut_short_is_made_again_at_the_next_burst() {
    let space = Space::new("cut-short");
    let proxy = Proxy::start(&space);
    proxy.plan.lock().stalled = Some("app-settings");
    let _operator = Operator::start(&space, &proxy.flag);
    space.create("v1", "ConfigMap", "app-settings", json!({"data": {"OTHER": "1"}}));
    let manifest = Manifest::new("bot")
        .script("echo 'fatal: DATABASE_URL is not set'; exit 1")
        .container(json!({"envFrom": [{"configMapRef": {"name": "app-settings"}}]}));
    let app = space.guarded(&manifest, json!({"mode": "Observe", "trip": {"burstThreshold": 20}}));
    let diagnosis = || app.status()["diagnosis"].take();
    space.until("a diagnosis from the log alone", || {
        diagnosis()["isCutShort"] == true && diagnosis()["subject"] == "DATABASE_URL"
    });
    proxy.plan.lock().stalled = None;
    space.until("a whole diagnosis", || text(&diagnosis()["summary"]).contains("app-settings"));
    assert_eq!(diagnosis()["isCutShort"], Value::Null);
}

#[test]
fn a_secret_in_the_kubelets_message_is_hidden() {
    let space = Space::new("kubelets-words");
    let _operator = Operator::start(&space, "");
    let variable = json!({"name": "API_TOKEN", "value": "hushed2"});
    let app = space.guarded(&staged::manifest("bot").container(json!({"env": [variable]})), json!({}));
    let message = "cannot run \"hushed2\" for postgres://app:hushed1@db/shop";
    let pod = wait_for("its pod", || app.pods().pop());
    staged::set_status(&pod, &staged::blocked("CreateContainerError", message));
    app.await_message("cannot run \"***\" for postgres://app:***@db/shop");
    until("the record", || space.records().len() == 1);
    let everything = space.kubectl("get clb,clinc,events -o json");
    assert!(!everything.contains("hushed"), "{everything}");
}
