use super::{Peer, git_ops::*};
use crate::support::{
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
