use std::time::{Duration, Instant};

use crate::support::{shell::assert_has, *};

/// Serves only if this address answers at its start. It logs the file `last-words`, if there is one.
pub fn needing(name: &str, address: &str) -> Manifest {
    let call = format!(r"printf 'GET / HTTP/1.0\r\n\r\n' | nc -w 2 {address} 80");
    Manifest::new(name)
        .replicas(2)
        .starting_with(&format!("cat /flags/last-words 2>/dev/null\n{call} | grep -q serves && FIXED=1"))
}

/// A Deployment at zero with a Service, and that Service's address.
pub fn stopped_database(space: &Space) -> (App<'_>, String) {
    let database = space.deploy(&Manifest::new("database").fixed().replicas(0));
    let address = database.expose();
    (database, address)
}

/// No probe is due for half an hour, so coming back at all shows that the return was noticed.
pub fn await_full_service(apps: &[&App]) {
    let returned_at = Instant::now();
    apps.iter().for_each(|app| app.await_ready(2));
    println!(
        "{} serves {:?} after the return",
        apps[0].space.name,
        Duration::from_secs(returned_at.elapsed().as_secs())
    );
    apps.iter().for_each(|app| app.await_back("ProbeSucceeded", 2));
}

#[test]
fn an_app_comes_back_when_its_databases_service_does() {
    let space = Space::new("database");
    let (database, address) = stopped_database(&space);
    let app = space.guarded(&needing("bot", &address), probing());
    app.expose();
    app.await_trip();
    assert_eq!(app.status()["probe"]["waitsFor"], json!([format!("{}/database", space.name)]));
    database.scale(1);
    database.await_ready(1);
    await_full_service(&[&app]);
}

#[test]
fn a_service_of_another_namespace_counts_if_the_log_the_environment_or_the_breaker_names_it() {
    let (space, data) = (Space::new("far"), Space::new("data"));
    let (database, address) = stopped_database(&data);
    // Each has a namespace of its own, so that none is woken by a neighbour.
    let spaces = [Space::new("far-log"), Space::new("far-env"), Space::new("far-listed")];
    spaces[0].write("last-words", format!("cannot reach database.{}:5432\n", data.name));
    let check = needing("bot", &address);
    let url = json!([{"name": "APP", "value": "bot"}, {"name": "URL", "value": format!("postgres://database.{}.svc/shop", data.name)}]);
    let listed = json!({"probe": {"dependsOn": [{"name": "database", "namespace": data.name}]}});
    let apps = [
        // Containers restart so fast here that a log can be gone before it is read. Each burst reads it anew.
        spaces[0].guarded(&check, merged(probing(), json!({"trip": {"burstThreshold": 3}}))),
        spaces[1].guarded(&check.clone().container(json!({"env": url})), probing()),
        spaces[2].guarded(&check, merged(probing(), listed)),
    ];
    let unrelated = space.guarded(&check, probing());
    unrelated.await_trip();
    let awaited = json!([format!("{}/database", data.name)]);
    for app in &apps {
        app.await_trip();
        let what = format!("the app in {} to wait for the database", app.space.name);
        until(&what, || app.status()["probe"]["waitsFor"] == awaited);
    }
    assert_eq!(unrelated.status()["probe"]["waitsFor"], Value::Null);
    database.scale(1);
    database.await_ready(1);
    await_full_service(&apps.each_ref());
}

#[test]
fn a_chain_of_three_comes_back_and_a_stand_in_is_no_return() {
    let space = Space::new("chain");
    let (database, mut address) = stopped_database(&space);
    let apps = ["first", "second", "third"].map(|name| {
        let app = space.guarded(&needing(name, &address), probing());
        address = app.expose();
        app
    });
    apps.iter().for_each(App::await_trip);
    until("the stand-ins", || space.stand_ins().len() == 3);
    let second = json!(format!("{}/second", space.name));
    until("third to know that second is down", || {
        // Which list has it depends on whether the log of its crash names the address.
        let probe = apps[2].status()["probe"].take();
        ["waitsFor", "alsoDown"].iter().any(|list| items(&probe[list]).contains(&second))
    });
    let signals = apps.each_ref().map(|app| app.status()["probe"]["signals"].to_string());
    assert!(signals.iter().all(|signals| !signals.contains(&space.name)), "{signals:?}");
    database.scale(1);
    database.await_ready(1);
    await_full_service(&apps.each_ref());
}

/// Each pod leaves a sign of life in the shared folder, and `alive` counts the fresh ones.
const ALIVE: &str = r#"(while touch /flags/alive-$HOSTNAME; do sleep 1; done) &
alive() { n=0; for f in /flags/alive-*; do [ $(($(date +%s) - $(stat -c %Y $f))) -le 2 ] && n=$((n+1)); done; echo $n; }
[ -e /flags/bot ] || exit 1"#;

fn probing_often() -> Value {
    json!({"trip": {"restartsPerBurst": 3}, "probe": {"enabled": true, "minInterval": "4s", "maxInterval": "4s"}})
}

#[test]
fn three_replicas_that_need_each_other_come_back_by_themselves() {
    let space = Space::new("quorum");
    let script = format!(
        "{ALIVE}\nfor i in 1 2 3 4; do [ $(alive) -ge 3 ] && exec httpd -f -p 8080; sleep 1; done; exit 1"
    );
    let app = space.guarded(&Manifest::new("bot").replicas(3).script(&script), probing_often());
    app.await_failed_probes(1);
    app.mend();
    app.await_back("ProbeSucceeded", 3);
}

#[test]
fn a_service_whose_load_kills_a_lone_pod_comes_back_by_itself() {
    let space = Space::new("load");
    let script = format!("{ALIVE}\nhttpd -p 8080; sleep 4; [ $(alive) -ge 4 ] || exit 137; exec sleep 9999");
    let spec = merged(probing_often(), json!({"health": {"stableFor": "10s"}}));
    let app = space.guarded(&Manifest::new("bot").replicas(5).script(&script), spec);
    app.await_failed_probes(1);
    app.mend();
    app.await_back("ProbeSucceeded", 5);
}

#[test]
fn a_probe_goes_on_when_a_sync_writes_zero_and_when_its_pod_is_evicted() {
    let space = Space::new("resynced");
    let app = space.guarded(&staged::manifest("bot").replicas(2), json!({}));
    app.crash_until_open();
    app.request_probe();
    let other_than = |old: &Value| {
        wait_for("a new pod", || {
            app.pods().into_iter().find(|pod| pod["metadata"]["uid"] != old["metadata"]["uid"])
        })
    };
    until("the launch", || app.is_probe_launched());
    let first = other_than(&Value::Null);
    api::merge(&app.path(), &json!({"spec": {"replicas": 0}}));
    let second = other_than(&first);
    let eviction = json!({"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": second["metadata"]["name"]}});
    api::try_send(
        http::Method::POST,
        &space.path("api/v1", &format!("pods/{}/eviction", text(&second["metadata"]["name"]))),
        &eviction,
    );
    other_than(&second);
    assert_eq!(app.status()["probe"]["failures"], 0);
    app.start_pods_until_at(2);
    app.await_reason("ProbeSucceeded");
}

#[test]
fn a_probe_that_a_quota_refuses_says_so() {
    let space = Space::new("quota");
    let app = space.tripped("bot", json!({"probe": {"timeout": "5s"}}));
    let quota = space.create("v1", "ResourceQuota", "none", json!({"spec": {"hard": {"pods": "0"}}}));
    until("the quota", || api::get(&quota)["status"]["used"]["pods"] == "0");
    app.request_probe();
    app.await_failed_probes(1);
    assert_has(text(&app.status()["message"]), &["exceeded quota: none"]);
}

#[test]
fn a_probe_pod_that_has_served_past_the_timeout_may_be_unready_for_a_moment() {
    let space = Space::new("hiccup");
    let app = space.guarded(
        &staged::manifest("bot"),
        json!({"health": {"stableFor": "1h"}, "probe": {"timeout": "30s"}}),
    );
    app.crash_until_open();
    app.request_probe();
    until("a Ready pod", || {
        app.start_new_pods(0);
        api::get(&app.path())["status"]["readyReplicas"] == 1
    });
    let since = app.status()["since"].take();
    until("the timeout to pass", || text(&since) < in_seconds(-31).as_str());
    let unready =
        json!({"conditions": [{"type": "Ready", "status": "False", "lastTransitionTime": in_seconds(0)}]});
    staged::set_status(&app.pods()[0], &unready);
    space.guarded(&staged::manifest("witness"), json!({})).crash_until_open();
    assert_eq!((text(&app.status()["state"]), app.replicas()), ("HalfOpen", 1));
}
