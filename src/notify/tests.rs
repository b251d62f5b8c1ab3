use std::time::Duration;

use serde_json::{Value, json};

use super::{
    Receivers,
    http::retry_after,
    message::Message,
    pager_duty::{self, Severity},
    slack,
    smtp::Smtp,
    teams, webhook,
};
use crate::api::{CrashLoopBreaker, Reason, Time};

fn refusal(receiver: &Value) -> String {
    let document = json!({"receivers": {"ops": receiver}});
    Receivers::new(document, "/nonexistent".as_ref()).err().unwrap().to_string()
}

#[test]
fn a_bad_receiver_names_its_key_and_never_its_value() {
    crate::cli::choose_tls_provider();
    let smtp = |key: &str, value: Value| {
        let mut smtp = json!({"host": "mail", "from": "a@example.com", "to": ["b@example.com"]});
        smtp[key] = value;
        json!({"smtp": smtp})
    };
    for (receiver, expected) in [
        (json!({}), "receivers.ops: needs a webhook"),
        (json!({"webhook": {"url": "HUSH"}}), "receivers.ops.webhook.url: is not a URL"),
        (json!({"webhook": {"url": "ftp://a/HUSH"}}), "receivers.ops.webhook.url: must start with"),
        (json!({"webhook": {"url": ["HUSH"]}}), "receivers.ops.webhook.url: has the wrong type"),
        (json!({"webhook": {"uri": "HUSH"}}), "receivers.ops.webhook.uri: unknown field"),
        (json!({"webhook": {"url": "http://a", "secret": "HUSH!"}}), "receivers.ops.webhook.secret: must be"),
        (json!({"slack": "https://a/HUSH"}), "receivers.ops.slack: has the wrong type"),
        (
            json!({"slack": {"url": {"secretKeyRef": {"name": "s", "key": "k"}}}}),
            "receivers.ops.slack.url: cannot read key k",
        ),
        (json!({"pagerDuty": {"routingKey": ""}}), "receivers.ops.pagerDuty.routingKey: is empty"),
        (
            json!({"alertmanager": {"url": "http://a", "labels": {"a-b": "HUSH"}}}),
            "receivers.ops.alertmanager.labels: a name may",
        ),
        (smtp("password", "HUSH".into()), "receivers.ops.smtp: needs both username and password"),
        (smtp("from", "nobody".into()), "receivers.ops.smtp.from: is not an e-mail address"),
        (smtp("host", "smtp://a:HUSH@mail".into()), "receivers.ops.smtp.host: must be a host name"),
        (smtp("to", json!([])), "receivers.ops.smtp: needs to or allowedDomains"),
    ] {
        let refusal = refusal(&receiver);
        assert!(refusal.starts_with(expected) && !refusal.contains("HUSH"), "{refusal}");
    }
}

#[test]
fn mail_goes_only_to_allowed_domains() {
    let config = json!({"host": "mail", "tls": "None", "from": "a@example.com", "to": ["admin@example.com"], "allowedDomains": ["example.com"]});
    let smtp = Smtp::new(serde_json::from_value(config).unwrap(), "".as_ref()).unwrap();
    for (owner, expected) in [
        ("Team <team@EXAMPLE.com>, b@example.com", "team@EXAMPLE.com b@example.com"),
        ("the billing team", "admin@example.com"),
        ("a@example.com.example.org", "admin@example.com"),
        ("a@sub.example.com", "admin@example.com"),
        ("a%example.org@example.com", "admin@example.com"),
        (r#""a@example.org"@example.com"#, "admin@example.com"),
    ] {
        let recipients: Vec<String> = smtp.recipients(owner).0.iter().map(ToString::to_string).collect();
        assert_eq!(recipients.join(" "), expected, "{owner}");
    }
}

#[test]
fn retry_after_is_seconds_or_a_date() {
    let read = |value: &str| {
        let headers = http::HeaderMap::from_iter([(http::header::RETRY_AFTER, value.parse().unwrap())]);
        retry_after(&headers, Time(0))
    };
    assert_eq!(read("7"), Some(Duration::from_secs(7)));
    assert_eq!(read("Thu, 01 Jan 1970 00:01:00 GMT"), Some(Duration::from_mins(1)));
    assert_eq!(read("soon"), None);
}

fn message() -> Message {
    let breaker: CrashLoopBreaker =
        serde_json::from_str(include_str!("../../tests/fixtures/stored/open.json")).unwrap();
    let mut message =
        Message::new("production-eu", &breaker, &breaker.status.as_ref().unwrap().notifications[0]);
    message.crash.as_mut().unwrap().log_tail = None;
    message
}

/// The text of the first block in this language in docs/reference/messages.md.
fn documented(language: &str) -> &'static str {
    let (_, block) =
        include_str!("../../docs/reference/messages.md").split_once(&format!("```{language}\n")).unwrap();
    block.split_once("```").unwrap().0
}

#[test]
fn the_payload_and_the_mail_are_as_documented() {
    assert_eq!(webhook::payload(&message()), serde_json::from_str::<Value>(documented("json")).unwrap());
    assert_eq!(message().text(), documented("text"));
}

#[test]
fn a_slack_section_stays_within_its_limit_after_escaping() {
    let mut message = message();
    message.crash.as_mut().unwrap().log_tail = Some("<".repeat(4096) + "end");
    let payload = slack::payload(&message);
    let log = payload["blocks"][3]["text"]["text"].as_str().unwrap();
    assert!(log.len() <= 3000 && log.ends_with("&lt;end\n```"));
}

#[test]
fn a_teams_card_holds_text_only_in_runs_and_stays_within_28_kb() {
    let mut message = message();
    message.owner = Some("[click](https://example.com) ".repeat(17));
    message.crash.as_mut().unwrap().log_tail = Some(format!("{}\n", "\"".repeat(204)).repeat(20));
    let payload = teams::payload(&message);
    let attachment = &payload["attachments"][0];
    assert_eq!(
        [&payload["type"], &attachment["contentType"]],
        ["message", "application/vnd.microsoft.card.adaptive"]
    );
    let body = attachment["content"]["body"].as_array().unwrap();
    assert!(
        body.iter().all(|block| block["type"] == "RichTextBlock" && block["inlines"][0]["type"] == "TextRun")
    );
    assert!(payload.to_string().contains("[click]") && 2 * payload.to_string().len() < 28 * 1024);
}

#[test]
fn a_pager_duty_alert_is_resolved_by_the_end_of_any_later_incident() {
    let event = |reason, incident: &str| {
        let message = Message { reason, incident: incident.into(), summary: "é".repeat(600), ..message() };
        pager_duty::event(&message, "KEY", Severity::Critical)
    };
    let (trip, hold, end) =
        (event(Reason::CrashLooping, "a"), event(Reason::StillServing, "a"), event(Reason::Deployed, "b"));
    assert_eq!(
        [&trip["event_action"], &trip["payload"]["severity"], &hold["payload"]["severity"]],
        ["trigger", "critical", "warning"]
    );
    assert_eq!(
        (trip["payload"]["summary"].as_str().unwrap().len(), &trip["payload"]["source"]),
        (1024, &json!("production-eu"))
    );
    assert_eq!(end, json!({"routing_key": "KEY", "dedup_key": trip["dedup_key"], "event_action": "resolve"}));
}
