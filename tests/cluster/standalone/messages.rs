use std::time::{Duration, Instant};

use crate::support::{
    inbox::{self, HANG, Inbox, RETRY_AFTER_SECONDS},
    operator::Operator,
    shell::{Process, assert_has, free_port, run},
    *,
};

const SIGNING_KEY: &str = "MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

pub fn config_flag(space: &Space, receivers: &Value) -> String {
    format!("--config {}", space.write("config.json", json!({"clusterName": "test", "receivers": receivers})))
}

fn deliveries(app: &App) -> Vec<Value> {
    items(&app.status()["notifications"][0]["deliveries"]).to_vec()
}

fn await_final_deliveries(app: &App) -> Vec<Value> {
    let is_final = |all: &Vec<Value>| !all.is_empty() && all.iter().all(|one| one["state"] != "Pending");
    wait_for("the deliveries to end", || Some(deliveries(app)).filter(is_final))
}

/// Returns the server, and its settings for a receiver.
fn start_mail_server(space: &Space) -> (Process, Value) {
    let port = free_port();
    let command = format!(
        "/usr/bin/python3 -m aiosmtpd -n -l 127.0.0.1:{port} -c aiosmtpd.handlers.Mailbox {}",
        space.file("mail").display()
    );
    let settings = json!({
        "host": "127.0.0.1", "port": port, "tls": "None",
        "from": "breaker@example.com", "to": ["admin@example.com"], "allowedDomains": ["example.com"],
    });
    (Process::start(&command, &space.file("mail.log")), settings)
}

/// Decoded by Python's own parser.
fn mails(space: &Space) -> Vec<Value> {
    let script = "import email, email.policy, glob, json, sys
mails = [email.message_from_binary_file(open(name, 'rb'), policy=email.policy.default) for name in glob.glob(sys.argv[1] + '/new/*')]
print(json.dumps([dict(mail.items(), body=mail.get_content()) for mail in mails]))";
    let printed =
        run(&format!("/usr/bin/python3 {} {}", space.write("read.py", script), space.file("mail").display()));
    serde_json::from_str(&printed).unwrap()
}

#[test]
fn an_incident_sends_one_signed_message_across_failed_probes_and_restarts() {
    let space = Space::new("one-message");
    let (hook, slack, (_mail_server, smtp)) = (Inbox::open(), Inbox::open(), start_mail_server(&space));
    let webhook = json!({"url": hook.url(), "secret": format!("whsec_{SIGNING_KEY}")});
    let flag = config_flag(
        &space,
        &json!({"default": {"webhook": webhook, "slack": {"url": slack.url()}, "smtp": smtp}}),
    );
    let mut operator = Operator::start(&space, &flag);
    let app = space.tripped("bot", json!({}));
    assert!(await_final_deliveries(&app).iter().all(|delivery| delivery["state"] == "Delivered"));
    for probes in 1..=2 {
        drop(operator);
        operator = Operator::start(&space, &flag);
        app.request_probe();
        app.await_failed_probes(probes);
        app.await_trip();
    }
    app.deploy_fix();
    app.await_back("Deployed", 2);
    assert_eq!((hook.letters().len(), slack.letters().len(), mails(&space).len()), (1, 1, 1));

    let letter = &hook.letters()[0];
    let signed =
        format!("{}.{}.{}", letter.header("webhook-id"), letter.header("webhook-timestamp"), letter.body);
    let signature = run(&format!(
        "openssl dgst -sha256 -mac HMAC -macopt hexkey:$(base64 -d <<<{SIGNING_KEY} | od -An -tx1 | tr -d ' \\n') -binary {} | base64",
        space.write("signed", signed)
    ));
    assert_eq!(letter.header("webhook-signature"), format!("v1,{}", signature.trim()));
    assert!(!letter.body.contains("no database"), "logs are opt-in");
    let story =
        ["Cluster:  test", "revision 1", "container app exited with code 1", "describe deployment/bot"];
    assert_has(text(&mails(&space)[0]["body"]), &story);
}

#[test]
fn failing_receivers_get_it_in_the_end_and_hold_up_nothing() {
    let space = Space::new("retries");
    let answers: [(&str, &[u16]); 5] =
        [("good", &[]), ("hangs", &[HANG]), ("busy", &[429]), ("broken", &[500, 500]), ("gone", &[410])];
    let [good, hangs, busy, broken, gone] = answers.map(|(_, codes)| Inbox::at(free_port(), codes));
    let down_port = free_port();
    let mut receivers = json!({"down": {"webhook": {"url": inbox::url(down_port)}}});
    for ((name, _), inbox) in answers.iter().zip([&good, &hangs, &busy, &broken, &gone]) {
        receivers[name] = json!({"webhook": {"url": inbox.url()}});
    }
    let flag = config_flag(&space, &receivers) + " --log-format json";
    let operator = Operator::start(&space, &flag);
    let names: Vec<_> = receivers.as_object().unwrap().keys().collect();
    let app = space.guarded(&staged::manifest("bot"), json!({"notify": {"receivers": names}}));
    app.crash_until_open();
    let tripped_at = Instant::now();
    good.await_letters(1);
    let attempts = |name: &str| {
        deliveries(&app).into_iter().find(|one| one["receiver"] == name).unwrap()["attempts"].as_u64()
    };
    hangs.await_letters(1);
    assert_eq!(attempts("hangs"), Some(0), "the trip and the good receiver did not wait for it");
    until("the hanging attempt to end", || attempts("hangs") == Some(2));
    let logs = operator.process.log();
    drop(operator);
    let _operator = Operator::start(&space, &flag);
    until("a minute of being down", || tripped_at.elapsed() > Duration::from_mins(1));
    let down = Inbox::at(down_port, &[]);

    for delivery in await_final_deliveries(&app) {
        assert_eq!(delivery["state"], if delivery["receiver"] == "gone" { "Failed" } else { "Delivered" });
    }
    let letters = [good, hangs, busy, broken, gone, down].map(|inbox| inbox.letters());
    assert_eq!(letters.each_ref().map(Vec::len), [1, 2, 2, 3, 1, 1]);
    assert!(letters[2][1].at - letters[2][0].at >= Duration::from_secs(RETRY_AFTER_SECONDS));
    assert!(letters.iter().flatten().all(|letter| letter.body == letters[0][0].body));
    assert!(logs.lines().all(|line| serde_json::from_str::<Value>(line).is_ok()));
    assert!(!(logs + &space.kubectl("get clb,events -o json")).contains("SECRET-TOKEN"));
}

#[test]
fn owners_text_stays_text_and_tenants_keep_to_what_they_are_allowed() {
    let space = Space::new("hostile");
    let (slack, others, (_mail_server, smtp)) = (Inbox::open(), Inbox::open(), start_mail_server(&space));
    let receivers = json!({
        "ours": {"slack": {"url": slack.url()}, "smtp": smtp, "includeLogs": true, "sendRecovery": true, "namespaces": [space.name]},
        "theirs": {"webhook": {"url": others.url()}, "namespaces": ["another"]},
    });
    let _operator = Operator::start(&space, &config_flag(&space, &receivers));
    let annotate = |key: &str, value: &str| json!({"metadata": {"annotations": {format!("crashloopbreaker.io/{key}"): value}}});
    api::merge(&space.own_path(), &annotate("receivers", "ours, theirs"));
    let manifest = Manifest::new("bot")
        .starting_with(r"printf '<!channel> ```x``` \377\376 \033[2J\n.\n'")
        .with(annotate("owner", "owner@example.com\r\nBcc: outsider@example.org"));
    let app = space.guarded(&manifest, json!({"trip": {"burstThreshold": 3}}));
    app.await_trip();
    let states: Vec<_> = await_final_deliveries(&app)
        .iter()
        .map(|one| format!("{} {}", text(&one["receiver"]), text(&one["state"])))
        .collect();
    assert_eq!(states, ["ours Delivered", "ours Delivered", "theirs Failed"]);
    assert!(others.letters().is_empty());

    let posted = slack.letters()[0].json();
    let log = text(&items(&posted["blocks"]).last().unwrap()["text"]["text"]);
    assert_has(log, &["&lt;!channel&gt;", "\u{fffd}"]);
    assert_eq!((log.matches("```").count(), log.contains('\x1b')), (2, false));
    let mail = mails(&space).pop().unwrap();
    assert_eq!((text(&mail["X-RcptTo"]), &mail["Bcc"]), ("owner@example.com", &Value::Null));
    assert_has(text(&mail["body"]), &["> <!channel>", "> fatal: no database"]);

    app.deploy_fix();
    assert_has(&slack.await_letters(2)[1].body, &["was deployed again"]);
}

#[test]
fn a_recovery_is_told_when_a_pod_is_healthy_and_so_are_the_next_trip_and_a_release() {
    let space = Space::new("told");
    let inbox = Inbox::open();
    let receivers = json!({"default": {"webhook": {"url": inbox.url()}, "sendRecovery": true}});
    let _operator = Operator::start(&space, &config_flag(&space, &receivers));
    let types = |count| -> Vec<String> {
        inbox.await_letters(count).iter().map(|letter| text(&letter.json()["type"]).into()).collect()
    };
    let app = space.tripped("bot", json!({"notify": {"receivers": ["mistyped"]}}));
    assert_eq!(types(1), ["breaker.tripped"]);
    until("the Event", || app.event_reasons("Deployment").contains(&"UnknownReceiver".into()));

    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    app.spoil();
    app.await_trip();
    assert_eq!(types(3)[1..], ["breaker.recovered", "breaker.tripped"]);

    space.kubectl("set image deployment/bot app=127.0.0.1:1/mistyped");
    until("the failed pull", || json!(app.pods()).to_string().contains("ImagePull"));
    until("the replicas to be back", || app.status()["savedReplicas"].is_null());
    assert_eq!(app.status()["told"]["tripped"], true, "a deploy alone is no recovery");
    space.kubectl("delete clb bot");
    assert_eq!(types(4)[3..], ["breaker.released"]);
}

#[test]
fn a_message_has_the_diagnosis_by_an_admins_rule_and_its_line_only_with_the_logs() {
    let space = Space::new("why-message");
    let (plain, with_logs) = (Inbox::open(), Inbox::open());
    let receivers = json!({"default": {"webhook": {"url": plain.url()}}, "logs": {"webhook": {"url": with_logs.url()}, "includeLogs": true}});
    let rules = space.write("rules.yaml", "- {cause: BadData, phrases: [no database], advice: Restore it.}");
    let _operator = Operator::start(&space, &format!("{} --rules {rules}", config_flag(&space, &receivers)));
    space.tripped("bot", json!({"notify": {"receivers": ["default", "logs"]}}));
    let [plain, with_logs] = [plain, with_logs]
        .map(|inbox| wait_for("the message", || inbox.letters().pop()).json()["data"]["diagnosis"].take());
    assert_eq!(
        [&plain["cause"], &plain["advice"], &plain["line"]],
        [&json!("BadData"), &json!("Restore it."), &Value::Null]
    );
    assert_eq!(with_logs["line"], "fatal: no database");
}

#[test]
fn workloads_that_wait_for_one_database_share_a_message_and_a_recovery() {
    let space = Space::new("one-upstream");
    let inbox = Inbox::open();
    let _operator = Operator::start(
        &space,
        &config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}, "sendRecovery": true}})),
    );
    let database = space.deploy(&Manifest::new("db").fixed().replicas(0));
    database.expose();
    let spec = merged(
        probing(),
        json!({"trip": {"burstThreshold": 2, "burstCooldown": "5s"}, "health": {"stableFor": "6s"}}),
    );
    let script = r"printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 2 $DB_SERVICE_HOST 80 | grep -q serves || { echo 'dial tcp db:80: connection refused'; exit 1; }; FIXED=1";
    let apps = ["api", "web", "worker"]
        .map(|name| space.guarded(&Manifest::new(name).starting_with(script), spec.clone()));
    apps.iter().for_each(App::await_trip);
    let all_delivered =
        || apps.iter().all(|app| !app.status()["notifications"].to_string().contains("Pending"));
    until("the message", || !inbox.letters().is_empty() && all_delivered());
    let explained = run(&format!("{BINARY} explain api -n {}", space.name));
    assert_has(
        &explained,
        &["What to run\n  # Fix what it waits for", "crashloop-breaker probe", "crashloop-breaker park"],
    );
    assert!(!explained.contains("TZ="));
    database.scale(1);
    apps.iter().for_each(|app| app.await_back("ProbeSucceeded", 1));
    until("the recovery", || inbox.letters().len() > 1 && all_delivered());
    let sent: Vec<Value> = inbox.letters().iter().map(|letter| letter.json()).collect();
    let outline: Vec<_> =
        sent.iter().map(|one| (text(&one["type"]), items(&one["data"]["otherWorkloads"]).len())).collect();
    assert_eq!(outline, [("breaker.tripped", 2), ("breaker.recovered", 2)]);
}
