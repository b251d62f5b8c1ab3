//! Under the chart's policy, a stopped workload stays red in every tool, and its fix needs nothing from the operator.

use super::{helm::try_helm, stateful_sets::with_volumes};
use crate::support::{
    shell::{assert_has, attempt, run},
    *,
};

fn under_helm(version: u8, rollback_flag: &str) {
    let space = Space::new("kept-helm");
    let _policy = Policy::of_chart(&space, json!({}));
    let app = space.app("bot");
    let helm = |flags: &str| {
        try_helm(version, &space, &format!("--set replicas=null,strategy=Recreate --wait {flags}"))
    };
    std::thread::scope(|scope| {
        let install = scope.spawn(|| helm("--timeout 60s"));
        app.await_trip();
        assert!(!install.is_finished(), "it was not stopped while Helm waited");
        install.join().unwrap().unwrap_err();
    });
    helm("--timeout 10s").unwrap_err();
    assert_eq!((app.is_stopped(), &app.status()["probe"]["failures"]), (true, &json!(0)));

    helm(&format!("--set setting=good {rollback_flag} --timeout 2m")).unwrap();
    app.await_back("ProbeSucceeded", 1);

    let break_template = || {
        try_helm(version, &space, "--set replicas=null,strategy=Recreate,setting=good,build=broken").unwrap();
        app.await_trip();
    };
    break_template();
    app.await_message(&format!("`helm rollback bot -n {}`", space.name));
    run(&format!("$HELM{version} rollback bot -n {} --wait", space.name));
    until("the rollback to be seen", || app.status()["state"] != "Open");
    break_template();
    helm(&format!("--set setting=good,build=c {rollback_flag} --timeout 2m")).unwrap();
    app.await_ready(1);
}

#[test]
fn helm_3_fails_while_it_is_stopped_and_each_fix_succeeds_at_its_first_try() {
    under_helm(3, "--atomic");
}

#[test]
fn helm_4_fails_while_it_is_stopped_and_each_fix_succeeds_at_its_first_try() {
    under_helm(4, "--rollback-on-failure");
}

fn rollout_status(app: &App, timeout: &str) -> Result<String, String> {
    attempt(&format!(
        "kubectl -n {} rollout status {}/{} --timeout {timeout}",
        app.space.name, app.kind, app.name
    ))
}

#[test]
fn a_stopped_stateful_set_fails_rollout_status_and_its_fix_replaces_every_member() {
    let space = Space::new("kept-sets");
    let _policy = Policy::of_chart(&space, json!({}));
    let sets = [("ordered", "OrderedReady"), ("parallel", "Parallel")].map(|(name, management)| {
        space.deploy(&with_volumes(&space, Manifest::new(name).stateful(management)))
    });
    for app in &sets {
        app.await_trip();
        app.await_refusal();
        assert_has(&rollout_status(app, "3s").unwrap_err(), &["timed out"]);
        assert_eq!((app.generation(), &app.status()["stop"]), (json!(1), &json!("KeepCount")));
        app.deploy_fix();
    }
    for app in &sets {
        rollout_status(app, "2m").unwrap();
        assert_eq!(
            app.pods().iter().filter(|pod| pod["spec"]["containers"][0]["env"][1]["name"] == "FIXED").count(),
            2
        );
    }
}

#[test]
fn nobody_fights_an_hpa_over_the_count_and_a_probe_and_a_fix_both_work() {
    let space = Space::new("kept-hpa");
    let _policy = Policy::of_chart(&space, json!({"trip": {"grace": "0s"}}));
    let target = json!({"apiVersion": "apps/v1", "kind": "Deployment", "name": "bot"});
    let spec = json!({"spec": {"scaleTargetRef": target, "minReplicas": 1, "maxReplicas": 5}});
    let hpa = space.create("autoscaling/v2", "HorizontalPodAutoscaler", "bot", spec);
    let app = space.deploy(&Manifest::new("bot"));
    app.await_trip();
    api::merge(&hpa, &json!({"spec": {"minReplicas": 2}}));
    until("the HPA to raise the count", || app.replicas() == 2);
    assert_has(&rollout_status(&app, "5s").unwrap_err(), &["timed out"]);
    assert_eq!((app.is_stopped(), &app.status()["probe"]["failures"]), (true, &json!(0)));
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    assert_eq!(app.generation(), 2, "only the HPA has written it");
    app.spoil();
    app.await_trip();
    app.deploy_fix();
    app.await_back("Deployed", 2);
}

#[test]
fn two_broken_revisions_are_both_stopped_and_a_new_label_earns_a_probe() {
    let space = Space::new("kept-twice");
    let _policy = Policy::of_chart(&space, json!({}));
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    app.await_trip();
    app.deploy_bad_revision();
    space.until("both revisions to be stopped", || app.status()["revision"] == "2" && app.is_stopped());
    assert_eq!(items(&app.status()["podRemoval"]["earlierRevisions"]).len(), 1);
    app.mend_bad_revision();
    space.kubectl("label deployment bot helm.sh/chart=bot-2");
    app.await_back("ProbeSucceeded", 2);
}

#[test]
fn a_new_annotation_earns_a_probe() {
    let space = Space::new("kept-annotated");
    let _policy = Policy::of_chart(&space, json!({}));
    let app = space.deploy(&Manifest::new("bot"));
    app.await_trip();
    app.mend();
    space.kubectl("annotate deployment bot checksum/config=2");
    app.await_back("ProbeSucceeded", 1);
}

#[test]
fn a_failure_that_points_to_a_secret_is_only_reported() {
    let space = Space::new("kept-secret");
    let _policy = Policy::of_chart(&space, json!({"trip": {"burstThreshold": 2}}));
    space.create("v1", "Secret", "database", json!({}));
    let manifest = Manifest::new("bot")
        .script(r#"echo 'FATAL: password authentication failed for user "bot"'; exit 1"#)
        .container(json!({"envFrom": [{"secretRef": {"name": "database"}}]}));
    let app = space.deploy(&manifest);
    app.await_message("only reported and never stopped, because its failure points to Secret database");
    app.await_more_restarts(2);
}

#[test]
fn a_debug_pod_keeps_every_revision_out_and_the_deploy_starts_when_it_is_gone() {
    let space = Space::new("kept-debug");
    let _policy = Policy::of_chart(&space, json!({}));
    let app = space.deploy(&Manifest::new("bot"));
    app.await_trip();
    run(&format!("{BINARY} debug bot --with-volumes -n {}", space.name));
    assert_eq!(app.status()["nextProbeAt"], Value::Null);
    app.deploy_fix();
    let refusals = space.path("api/v1", "events?fieldSelector=reason=FailedCreate");
    until("the fix to be refused", || {
        let sets = api::list(&space.path("apis/apps/v1", "replicasets"));
        sets.len() == 2
            && sets
                .iter()
                .all(|set| json!(api::list(&refusals)).to_string().contains(text(&set["metadata"]["name"])))
    });
    assert_eq!(app.pods().len(), 0);
    space.kubectl("delete pods --all");
    app.await_back("Deployed", 1);
}
