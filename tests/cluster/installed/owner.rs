use crate::support::{
    shell::{assert_has, attempt, run},
    *,
};

#[test]
fn an_owner_with_the_edit_role_explains_debugs_snoozes_fixes_and_reads_the_record() {
    let space = Space::new("owner");
    space.kubectl("create rolebinding owner --clusterrole edit --user owner");
    let flag = space.as_user("owner");
    let clb = |arguments: &str| attempt(&format!("{BINARY} {arguments} {flag}"));
    let kubectl = |arguments: &str| attempt(&format!("kubectl {flag} {arguments}"));
    let _policy = Policy::new(&space, 1, json!({"template": {"trip": {"burstThreshold": 2}}}));
    let owned = json!({"metadata": {"annotations": {"crashloopbreaker.io/owner": "billing"}}});
    let app = space
        .deploy(&Manifest::new("bot").starting_with("echo 'no database'; sleep 1").replicas(2).with(owned));
    app.expose();
    app.await_trip();
    until("the record", || !space.records().is_empty());

    let explained = clb("explain bot").unwrap();
    assert_has(
        &explained,
        &[
            "Open (CrashLooping)",
            "exited with code 1",
            "no database",
            "Timeline",
            "What happens next",
            "describe deployment/bot",
        ],
    );
    assert!(explained.lines().count() <= 40, "{explained}");

    let printed = clb("debug bot --for 5s").unwrap();
    let pod = printed.split(' ').nth(1).unwrap();
    assert_eq!(
        kubectl(&format!("get pod {pod} -o jsonpath={{.metadata.labels}}")).unwrap(),
        r#"{"crashloopbreaker.io/debug":"true"}"#
    );
    let lasting = clb("debug deployment/bot").unwrap();
    assert_eq!(
        kubectl(&format!("exec {} -- sh -c 'echo $APP'", lasting.split(' ').nth(1).unwrap())).unwrap(),
        "bot\n"
    );
    assert!(!space.kubectl("get endpointslices -o json").contains("-debug-"));
    until("the debug pod to end", || {
        kubectl(&format!("get pod {pod} -o jsonpath={{.status.phase}}")).unwrap() == "Succeeded"
    });
    assert_eq!(app.status()["state"], "Open");

    assert_has(&clb("snooze bot --for 30d").unwrap(), &["the longest that this cluster allows"]);
    app.await_more_restarts(4);
    assert_eq!((app.replicas(), text(&app.status()["reason"])), (2, "Snoozed"));
    assert_has(&clb("explain bot").unwrap(), &["The snooze ends at", "exited with code 1"]);
    clb("snooze bot --for 3s").unwrap();
    app.await_trip();

    kubectl("set env deployment/bot FIXED=1").unwrap();
    app.await_ready(2);
    until("the record's end", || space.records()[0]["spec"]["endedBy"] == "Deployed");
    kubectl("delete clb --all").unwrap();
    assert_has(&clb("explain bot").unwrap(), &["has no breaker now", "no database", "Snoozed", "Deployed"]);
    assert_has(&kubectl("get clinc").unwrap(), &["bot", "Deployed"]);
    assert_has(&kubectl("delete clinc --all").unwrap_err(), &["Forbidden"]);
    let report: Value = serde_json::from_str(&clb("report -o json").unwrap()).unwrap();
    let row = &report["rows"][0];
    assert_eq!([&row["owner"], &row["loops"], &row["trips"]], [&json!("billing"), &json!(1), &json!(2)]);
    assert_has(&clb("report").unwrap(), &["billing", "TOTAL", "Estimates"]);
    assert_has(&clb("report -o html").unwrap(), &["<svg", "billing", "an estimate"]);
    assert_has(&clb("report -A").unwrap_err(), &["missing from RBAC"]);
}

#[test]
fn an_owners_commands_say_what_is_wrong() {
    let space = Space::new("owner-errors");
    let clb = |arguments: &str| attempt(&format!("{BINARY} {arguments} -n {}", space.name));
    let claim = json!({"metadata": {"name": "data"}, "spec": {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}});
    let database = Manifest::new("db")
        .stateful("Parallel")
        .replicas(0)
        .with(json!({"spec": {"volumeClaimTemplates": [claim]}}));
    space.deploy(&database.container(json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]})));
    let apart =
        json!([{"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}}]);
    let affinity = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": apart}});
    let app = space.deploy(&Manifest::new("db").fixed().replicas(0).pod(json!({"affinity": affinity})));
    assert_has(&clb("explain typo").unwrap_err(), &["no workload named \"typo\""]);
    assert_has(&clb("debug db").unwrap_err(), &["deployment/db or statefulset/db"]);
    assert_has(&clb("explain deployment/db").unwrap(), &["no breaker and no incident"]);
    assert_has(&clb("snooze db --for 2").unwrap_err(), &["such as 90m"]);
    assert_has(&clb("debug deployment/db -c typo").unwrap_err(), &["one of: app"]);
    assert_has(&clb("debug deployment/db --image 127.0.0.1:1/none").unwrap_err(), &["ImagePull"]);
    until("the pod that cannot start to be removed", || {
        !space.kubectl("get pods -o name").contains("db-debug")
    });
    assert_has(
        &run(&format!("{BINARY} debug statefulset/db -n {} 2>&1", space.name)),
        &["volume data is an empty stand-in", "sleeps for 1h"],
    );
    app.scale(1);
    app.await_ready(1);
    let ignored = Manifest::new("ignored")
        .replicas(0)
        .with(json!({"metadata": {"labels": {"crashloopbreaker.io/ignore": "true"}}}));
    space.guarded(&ignored, json!({})).await_reason("Ignored");
    assert_has(&clb("snooze ignored --for 2h").unwrap_err(), &["nothing to snooze", "ignore=true"]);
    assert_has(&clb("report").unwrap(), &["No incident is on record"]);
    assert_has(&attempt(&format!("{BINARY} report -n typo")).unwrap_err(), &["no namespace"]);
    space.kubectl("delete pods --all --wait=false");
}
