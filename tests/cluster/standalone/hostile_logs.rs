//! A log is a stranger's text.

use super::messages::config_flag;
use crate::support::{inbox::Inbox, operator::Operator, shell::run, *};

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
