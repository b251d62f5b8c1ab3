use super::Peer;
use crate::support::{
    shell::{free_port, run},
    *,
};

#[test]
#[ignore = "needs KEDA"]
fn keda_stays_paused_through_a_trip_and_a_failed_probe_and_resumes_after_a_probe_or_a_deploy() {
    let space = Space::new("real-keda");
    let folder = space.file("").display().to_string();
    run(&format!(
        "cd {folder} && openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=keda -keyout tls.key -out tls.crt && cp tls.crt ca.crt"
    ));
    let flags = format!(
        "--cert-dir {folder} --metrics-bind-address 0 --health-probe-bind-address 0 --metrics-service-bind-address 127.0.0.1:{}",
        free_port()
    );
    let _keda = Peer::install("KEDA").start(
        &space,
        &format!("POD_NAMESPACE={0} KEDA_CLUSTER_OBJECT_NAMESPACE={0} WATCH_NAMESPACE={0}", space.name),
        "keda",
        &flags,
    );
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    let trigger = json!({"type": "cron", "metadata": {"timezone": "Etc/UTC", "start": "0 0 1 1 *", "end": "1 0 1 1 *", "desiredReplicas": "2"}});
    let spec = json!({"scaleTargetRef": {"name": "bot"}, "minReplicaCount": 2, "pollingInterval": 1, "triggers": [trigger]});
    let scaled_object = space.create("keda.sh/v1alpha1", "ScaledObject", "bot", json!({"spec": spec}));
    let is_paused = || {
        items(&api::get(&scaled_object)["status"]["conditions"])
            .iter()
            .any(|it| it["type"] == "Paused" && it["status"] == "True")
    };
    until("KEDA's HPA", || !api::get(&scaled_object)["status"]["hpaName"].is_null());
    app.guard(json!({}));
    app.await_trip();
    until("the pause", is_paused);
    app.request_probe();
    app.await_failed_probes(1);
    app.await_trip();
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    until("KEDA to resume", || !is_paused());
    app.spoil();
    app.await_trip();
    app.deploy_fix();
    app.await_back("Deployed", 2);
    until("KEDA to resume", || !is_paused());
    space.kubectl("delete scaledobjects --all");
}
