use std::{io::Write, net::TcpListener};

use super::messages::config_flag;
use crate::support::{
    operator::Operator,
    shell::{Process, assert_has, attempt, free_port, run},
    *,
};

/// Returns the server, and its settings for a receiver. The cluster's own CA signs its certificate.
pub fn start_server(space: &Space, tls: &str) -> (Process, Value) {
    let (port, folder) = (free_port(), space.file("").display().to_string());
    run(&format!("cp $CLUSTER_DIR/server.crt {folder}/tls.crt; cp $CLUSTER_DIR/server.key {folder}/tls.key"));
    let command = format!("/usr/bin/python3 tests/fixtures/mail_server.py {port} {tls} {folder}");
    let server = Process::start(&command, &space.file(&format!("mail-{port}.log")));
    until("the mail server", || server.log().contains("listening"));
    let login = if tls == "None" { json!({}) } else { json!({"username": "breaker", "password": "HUSH"}) };
    let settings = json!({
        "host": "10.200.0.1", "port": port, "tls": tls, "from": "breaker@example.com",
        "to": ["admin@example.com"], "allowedDomains": ["example.com"],
    });
    (server, merged(settings, login))
}

#[test]
fn each_recipient_gets_one_mail_whatever_happens_to_the_others() {
    let space = Space::new("recipients");
    let (server, smtp) = start_server(&space, "None");
    let _operator = Operator::start(&space, &config_flag(&space, &json!({"default": {"smtp": smtp}})));
    let owner = json!({"crashloopbreaker.io/owner": "gone@example.com, busy@example.com, slow@example.com"});
    let app =
        space.guarded(&staged::manifest("bot").with(json!({"metadata": {"annotations": owner}})), json!({}));
    app.crash_until_open();
    let delivery = || app.status()["notifications"][0]["deliveries"][0].clone();
    until("the delivery", || delivery()["state"] == "Delivered");
    assert_eq!(delivery()["error"], "SMTP 550 for a recipient");
    let log = server.log();
    let mails: Vec<&str> = log.lines().filter(|line| line.starts_with("mail")).collect();
    assert_eq!(mails, ["mail example.com slow@example.com", "mail example.com busy@example.com"]);
}

#[test]
fn mail_goes_over_either_kind_of_tls_and_only_to_a_server_that_is_trusted() {
    let space = Space::new("mail-tls");
    for tls in ["STARTTLS", "Implicit"] {
        let (server, smtp) = start_server(&space, tls);
        let send = |environment: &str, settings| {
            let flag = config_flag(&space, &json!({"default": {"smtp": merged(smtp.clone(), settings)}}));
            attempt(&format!("{environment} {BINARY} test-message {flag}"))
        };
        let trust = "SSL_CERT_FILE=$CLUSTER_DIR/ca.crt";
        assert_has(&send("", json!({})).unwrap_err(), &["UnknownIssuer"]);
        assert_has(&send(trust, json!({"password": "wrong"})).unwrap_err(), &["SMTP 535"]);
        send(trust, json!({"helloName": "breaker.example.org"})).unwrap();
        assert_has(&server.log(), &["mail breaker.example.org admin@example.com"]);
    }
}

#[test]
fn a_reply_with_no_end_is_cut_off() {
    let space = Space::new("endless");
    let port = free_port();
    let listener = TcpListener::bind(("127.0.0.1", port)).unwrap();
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        while stream.write_all(&[b'2'; 4096]).is_ok() {}
    });
    let smtp = json!({"host": "127.0.0.1", "port": port, "tls": "None", "from": "a@example.com", "to": ["b@example.com"]});
    let flag = config_flag(&space, &json!({"default": {"smtp": smtp}}));
    assert_has(&attempt(&format!("{BINARY} test-message {flag}")).unwrap_err(), &["reply is too long"]);
}
