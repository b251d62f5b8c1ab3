use crate::support::{
    shell::{assert_has, attempt},
    *,
};

pub fn try_helm(version: u8, space: &Space, flags: &str) -> Result<String, String> {
    attempt(&format!(
        "$HELM{version} upgrade --install -n {} bot tests/fixtures/bot-chart {flags}",
        space.name
    ))
}

fn helm(version: u8, space: &Space, flags: &str) {
    try_helm(version, space, flags).unwrap();
}

fn tripped_release(version: u8, space: &Space, spec: Value) -> App<'_> {
    let app = space.app("bot");
    app.guard(merged(probing(), spec));
    helm(version, space, "");
    app.await_trip();
    app
}

#[test]
fn helm_3_and_4_upgrades_reset() {
    for version in [3, 4] {
        let space = Space::new("helm");
        let app = tripped_release(version, &space, json!({}));
        helm(version, &space, "--set build=b,setting=good --wait");
        app.await_back("Deployed", 2);
    }
}

fn mend_setting(space: &Space) {
    let config = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "bot"}, "data": {"SETTING": "good"}});
    space.kubectl(&format!(
        "apply --server-side --field-manager helm -f {}",
        space.write("config.json", config)
    ));
}

/// Helm 3 leaves no trace when it sets the same count that a running probe has. So with Helm 3 that count is scaled
/// back if the probe fails.
#[test]
fn helm_4_upgrades_during_a_probe() {
    let space = Space::new("helm-probe");
    let app = tripped_release(4, &space, json!({"health": {"stableFor": "1h"}}));
    mend_setting(&space);
    app.await_ready(2);
    assert_eq!(app.status()["state"], "HalfOpen");
    helm(4, &space, "--set build=b,setting=good,replicas=3");
    app.await_back("Deployed", 3);
}

#[test]
fn helm_4_keeps_a_fix_to_a_config_map_and_upgrades_after_the_probe() {
    let space = Space::new("helm-config");
    let app = tripped_release(4, &space, json!({}));
    helm(4, &space, "--set setting=good --rollback-on-failure --timeout 2m");
    app.await_back("ProbeSucceeded", 2);
    assert_eq!(space.kubectl("get configmap bot -o jsonpath={.data.SETTING}"), "good");
    helm(4, &space, "--set setting=good,replicas=1");
    app.await_ready(1);
}

#[test]
fn helm_4_upgrades_after_a_probe_has_restored_the_replicas() {
    let space = Space::new("helm-restored");
    let app = tripped_release(4, &space, json!({}));
    mend_setting(&space);
    app.await_back("ProbeSucceeded", 2);
    helm(4, &space, "--set setting=good,replicas=3");
    app.await_ready(3);
}

#[test]
fn helm_fails_and_rolls_back_a_broken_upgrade_that_recreates_its_pods() {
    for (version, flag) in [(3, "--atomic"), (4, "--rollback-on-failure")] {
        let space = Space::new("helm-rollback");
        let app = space.app("bot");
        app.guard(json!({}));
        helm(version, &space, "--set setting=good,strategy=Recreate --wait");
        let broken =
            try_helm(version, &space, &format!("--set build=b,strategy=Recreate {flag} --timeout 30s"));
        assert_has(&broken.unwrap_err(), &["rolled back"]);
        app.await_ready(2);
        let events = app.event_reasons("Deployment");
        assert!(
            events.contains(&"RollingOut".into()) && !events.contains(&"CrashLooping".into()),
            "{events:?}"
        );
    }
}

#[test]
fn the_same_broken_upgrade_fails_again_while_it_is_open() {
    for version in [3, 4] {
        let space = Space::new("helm-again");
        let app = tripped_release(version, &space, json!({}));
        app.await_mask();
        try_helm(version, &space, "--wait --timeout 20s").unwrap_err();
        app.await_failed_probes(1);
        until("the probe's pods to go", || app.pods().is_empty());
        assert_eq!((app.replicas(), text(&app.status()["state"])), (2, "Open"));
    }
}
