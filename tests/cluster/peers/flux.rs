use super::git_ops::*;
use crate::support::{
    peer::Peer,
    shell::{Process, free_port},
    *,
};

const KUSTOMIZATIONS: &str = "kustomize.toolkit.fluxcd.io/v1";

struct Flux {
    source: String,
    kustomization: String,
}

impl Tool for Flux {
    fn refresh(&self) {
        let request =
            json!({"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": in_seconds(0)}}});
        api::merge(&self.source, &request);
        if !api::get(&self.kustomization)["status"]["conditions"].to_string().contains("Reconciling") {
            api::merge(&self.kustomization, &request);
        }
    }

    fn verdict_on(&self, commit: &str) -> Option<bool> {
        let status = api::get(&self.kustomization)["status"].take();
        let health = items(&status["conditions"]).iter().find(|condition| condition["type"] == "Ready")?;
        let is_decided =
            text(&status["lastAttemptedRevision"]).ends_with(commit) && health["status"] != "Unknown";
        is_decided.then(|| health["status"] == "True")
    }
}

/// Returns the controllers, and the path of the GitRepository.
fn start(space: &Space, repository: &Repository) -> ([Process; 2], String) {
    let (peer, environment) = (Peer::install("FLUX"), format!("RUNTIME_NAMESPACE={}", space.name));
    let flags = "--watch-all-namespaces=false --metrics-addr 0 --health-addr 0";
    let storage = format!(
        "--storage-path {} --storage-addr 127.0.0.1:{1} --storage-adv-addr 127.0.0.1:{1}",
        space.file("").display(),
        free_port()
    );
    let controllers = [
        peer.start(space, &environment, "source-controller", &format!("{flags} {storage}")),
        peer.start(space, &environment, "kustomize-controller", &format!("{flags} --requeue-dependency 2s")),
    ];
    let spec = json!({"url": repository.url, "ref": {"branch": "main"}, "interval": "2s"});
    (controllers, space.create("source.toolkit.fluxcd.io/v1", "GitRepository", "shop", json!({"spec": spec})))
}

fn live_under_flux(interval: &str) {
    let space = Space::new("flux");
    let repository = Repository::new(&space);
    let (_controllers, source) = start(&space, &repository);
    let spec = json!({
        "sourceRef": {"kind": "GitRepository", "name": "shop"}, "prune": true, "wait": true,
        "interval": interval, "retryInterval": "3s", "timeout": "30s",
    });
    let kustomization = space.create(KUSTOMIZATIONS, "Kustomization", "shop", json!({"spec": spec}));
    live(&space, &repository, &Flux { source, kustomization });
    space.kubectl("delete kustomizations,gitrepositories --all");
}

#[test]
#[ignore = "needs FLUX"]
fn with_drift_corrected_every_five_seconds() {
    live_under_flux("5s");
}

#[test]
#[ignore = "needs FLUX"]
fn with_drift_corrected_every_hour() {
    live_under_flux("1h");
}

/// The timeout is at its default, which is nearly the whole interval.
#[test]
#[ignore = "needs FLUX"]
fn a_fix_does_not_wait_for_the_health_check_of_an_open_breaker() {
    let space = Space::new("flux-wait");
    let repository = Repository::new(&space);
    let (_controllers, source) = start(&space, &repository);
    let spec = json!({"sourceRef": {"kind": "GitRepository", "name": "shop"}, "prune": true, "wait": true, "interval": "1h"});
    let kustomization = space.create(KUSTOMIZATIONS, "Kustomization", "shop", json!({"spec": spec}));
    let (flux, app) = (Flux { source, kustomization }, space.app("bot"));
    let breaker = json!({
        "apiVersion": "crashloopbreaker.io/v1alpha1", "kind": "CrashLoopBreaker", "metadata": {"name": "bot", "namespace": space.name},
        "spec": merged(app::quick_rules(), json!({"targetRef": {"name": "bot"}})),
    });
    let commit = repository.commit(&space, &[Manifest::new("bot").within(&space), breaker.clone()]);
    app.await_trip();
    flux.await_verdict(&space, &commit, false, "a stop");
    repository.commit(&space, &[Manifest::new("bot").fixed().within(&space), breaker]);
    app.await_back("Deployed", 1);
    space.kubectl("delete kustomizations,gitrepositories --all");
}

#[test]
#[ignore = "needs FLUX"]
fn under_the_charts_policy() {
    let space = Space::new("flux-kept");
    let repository = Repository::new(&space);
    let (_controllers, source) = start(&space, &repository);
    let spec = json!({"sourceRef": {"kind": "GitRepository", "name": "shop"}, "prune": true, "wait": true, "interval": "5s", "timeout": "15s"});
    let kustomization = space.create(KUSTOMIZATIONS, "Kustomization", "shop", json!({"spec": spec}));
    live_with_count_kept(&space, &repository, &Flux { source, kustomization }, "Flux's Kustomization shop");
    space.kubectl("delete kustomizations,gitrepositories --all");
}
