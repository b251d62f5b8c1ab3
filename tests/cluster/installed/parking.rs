//! An owner who is at work on a workload.

use super::stateful_sets::with_volumes;
use crate::support::{
    shell::{assert_has, attempt},
    *,
};

fn clb(space: &Space, arguments: &str) -> Result<String, String> {
    attempt(&format!("{BINARY} {arguments} -n {}", space.name))
}

#[test]
fn a_parked_workload_is_listed_by_scan_and_stays_at_zero_until_the_park_ends() {
    let space = Space::new("park");
    let app = space.tripped("bot", probing());
    assert_has(&clb(&space, "scan").unwrap(), &["bot", "stopped"]);
    assert_has(&clb(&space, "park --end bot").unwrap_err(), &["is not parked"]);
    clb(&space, "park bot").unwrap();
    assert_has(&clb(&space, "explain bot").unwrap(), &["Open (Parked)", "park --end"]);
    app.await_mask();
    app.raise(3);
    assert_eq!((text(&app.status()["reason"]), app.pods().len()), ("Parked", 0));
    app.mend();
    clb(&space, "park --end bot").unwrap();
    app.await_back("ProbeSucceeded", 3);
    assert_has(&clb(&space, "park bot").unwrap_err(), &["nothing to park"]);
}

#[test]
fn scaling_a_probe_to_zero_parks_it_and_an_applied_zero_does_not() {
    let space = Space::new("scale-parks");
    let manifest = staged::manifest("bot").replicas(2);
    let app = space.guarded(&manifest, probing());
    app.crash_until_open();
    app.request_probe();
    let await_probes_pod = || until("the probe's pod", || app.pods().len() == 1 && app.is_probe_launched());
    await_probes_pod();
    let zero = space.write("zero.json", manifest.replicas(0).within(&space));
    space.kubectl(&format!("apply --server-side --force-conflicts --field-manager gitops -f {zero}"));
    until("the relaunch", || items(&app.status()["probe"]["relaunches"]).len() == 1 && app.replicas() == 1);
    await_probes_pod();

    space.kubectl("scale deployment/bot --replicas=0");
    app.await_reason("Parked");
    assert_eq!(app.breaker()["metadata"]["annotations"]["crashloopbreaker.io/parked"], "scaled-to-zero");
    app.deploy_revision("2");
    app.start_pods_until_at(2);
    until("the annotation to go", || {
        app.breaker()["metadata"]["annotations"]["crashloopbreaker.io/parked"].is_null()
    });
}

#[test]
fn a_snooze_ahead_of_maintenance_keeps_a_policy_from_stopping_it() {
    let space = Space::new("snooze-ahead");
    space.app("bot").mend();
    let app = space.deploy(&Manifest::new("bot"));
    app.await_ready(1);
    let policy = Policy::new(&space, 1, json!({}));
    policy.await_counts([1, 0, 0, 0]);
    assert_has(&clb(&space, "snooze bot --for 1h").unwrap(), &["Snoozed deployment/bot until"]);
    app.spoil();
    app.await_more_restarts(4);
    assert_eq!((app.replicas(), text(&app.status()["reason"])), (1, "Snoozed"));
    clb(&space, "snooze bot --end").unwrap();
    app.await_trip();

    space.deploy(
        &Manifest::new("db")
            .stateful("Parallel")
            .replicas(0)
            .with(json!({"metadata": {"labels": {"crashloopbreaker.io/ignore": "true"}}})),
    );
    assert_has(&clb(&space, "snooze db --for 1h").unwrap_err(), &["nothing to snooze"]);
}

#[test]
fn debug_with_volumes_repairs_the_data_while_the_workload_is_parked() {
    let space = Space::new("repair");
    let database = Manifest::new("db").stateful("Parallel");
    let database = database.script("[ -e /data/repaired ] || exit 1; httpd -f -p 8080");
    let database = database.container(json!({"volumeMounts": [{"name": "data", "mountPath": "/data"}]}));
    let app = space.deploy(&with_volumes(&space, database).replicas(1));
    assert_has(&clb(&space, "debug db --with-volumes").unwrap_err(), &["needs a workload that is stopped"]);
    app.guard(probing());
    app.await_trip();
    let printed = clb(&space, "debug db --with-volumes").unwrap();
    let pod = printed.split(' ').nth(1).unwrap();
    app.await_message(&format!("parked for as long as pod {pod} exists"));
    space.kubectl(&format!("exec {pod} -- touch /data/repaired"));
    space.kubectl(&format!("delete pod {pod}"));
    app.await_back("ProbeSucceeded", 1);
}
