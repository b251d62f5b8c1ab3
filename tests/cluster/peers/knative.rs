//! Knative's activator forwards only to pods that answer its own probe, so its workloads are only reported.

use crate::support::{
    peer::Peer,
    shell::{attempt, run},
    *,
};

fn service_address(name: &str) -> String {
    run(&format!("kubectl -n knative-serving get service {name} -o jsonpath={{.spec.clusterIP}}"))
}

/// The cluster has no DNS.
fn let_resolve(deployment: &str, host: &str, service: &str) {
    let alias = json!({"ip": service_address(service), "hostnames": [format!("{host}.svc.cluster.local")]});
    api::merge(
        &format!("/apis/apps/v1/namespaces/knative-serving/deployments/{deployment}"),
        &json!({"spec": {"template": {"spec": {"hostAliases": [alias]}}}}),
    );
}

fn install(space: &Space) {
    Peer::install("KNATIVE");
    run("ctr -n k8s.io images import $KNATIVE/images.tar && kubectl apply -f $KNATIVE/serving-core.yaml");
    run("ctr -n k8s.io images tag --force docker.io/local/busybox:1 dev.local/busybox:1");
    let_resolve("activator", "autoscaler.knative-serving", "autoscaler");
    // It scales to zero only once the revision's address leads to the activator.
    let_resolve("autoscaler", &format!("bot-00001.{}", space.name), "activator-service");
    run("kubectl -n knative-serving rollout status deployment --timeout 5m");
}

#[test]
#[ignore = "needs KNATIVE"]
fn a_sleeping_revision_that_crashes_is_told_and_never_stopped_and_comes_back_by_itself() {
    let space = Space::new("knative");
    install(&space);
    let _policy = Policy::of_chart(&space, json!({"trip": {"grace": "0s", "force": true}}));
    let setting = space.create("v1", "ConfigMap", "bot", json!({"data": {"FIXED": "1"}}));
    let container = json!({
        "image": "dev.local/busybox:1", "command": Manifest::new("bot").0["spec"]["template"]["spec"]["containers"][0]["command"],
        "env": [{"name": "APP", "value": "bot"}], "envFrom": [{"configMapRef": {"name": "bot"}}],
    });
    let metadata = json!({"annotations": {"autoscaling.knative.dev/window": "6s"}});
    let template = json!({"metadata": metadata, "spec": {"containers": [container], "timeoutSeconds": 20}});
    space.create("serving.knative.dev/v1", "Configuration", "bot", json!({"spec": {"template": template}}));
    let app = space.app("bot-00001-deployment");
    let command = format!(
        "curl -sSi --max-time 10 -H 'Knative-Serving-Namespace: {}' -H 'Knative-Serving-Revision: bot-00001' {}",
        space.name,
        service_address("activator-service")
    );
    let is_served = || attempt(&command).is_ok_and(|answer| answer.contains("bot serves"));
    until("it to serve", is_served);
    until("it to sleep", || app.replicas() == 0);

    api::merge(&setting, &json!({"data": {"FIXED": ""}}));
    space.until("its wakes to be reported", || !is_served() && app.status()["reason"] == "ReportOnly");
    app.await_message("Knative starts its pods");
    assert_eq!(space.stand_ins().len(), 0);

    // This is why: with a stand-in behind the revision's own Service, a caller still does not get our answer.
    let selector = api::get(&space.path("api/v1", "services/bot-00001-private"))["spec"]["selector"].take();
    let decoy =
        staged::manifest("decoy").with(json!({"spec": {"template": {"metadata": {"labels": selector}}}}));
    space.guarded(&decoy, json!({"response": {"message": "The bot is off."}})).crash_until_open();
    until("the stand-in", || !space.stand_ins().is_empty());
    assert!(!attempt(&command).unwrap_or_else(|error| error).contains("The bot is off."));
    api::delete(&space.app("decoy").path());

    api::merge(&setting, &json!({"data": {"FIXED": "1"}}));
    space.until("it to serve again", is_served);
    space.kubectl("delete configurations --all");
    run("kubectl delete -f $KNATIVE/serving-core.yaml --wait=false");
}
