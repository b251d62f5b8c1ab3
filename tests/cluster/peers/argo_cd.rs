use super::git_ops::*;
use crate::support::{
    peer::Peer,
    shell::{Process, free_port},
    *,
};

const VERSION: &str = "argoproj.io/v1alpha1";

struct Application(String);

impl Tool for Application {
    fn refresh(&self) {
        // Argo CD drops a request that comes while it handles the one before.
        until("the last refresh to end", || {
            api::get(&self.0)["metadata"]["annotations"]["argocd.argoproj.io/refresh"].is_null()
        });
        api::merge(&self.0, &json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}));
    }

    fn verdict_on(&self, commit: &str) -> Option<bool> {
        let status = api::get(&self.0)["status"].take();
        (status["sync"]["revision"] == commit)
            .then(|| status["health"]["status"] == "Healthy" && status["sync"]["status"] == "Synced")
    }
}

/// The YAML block of docs/admins/gitops.md that holds these words.
fn documented(words: &str) -> Value {
    let block = include_str!("../../../docs/admins/gitops.md")
        .split("```")
        .find(|block| block.starts_with("yaml") && block.contains(words));
    serde_saphyr::from_str(block.unwrap().trim_start_matches("yaml")).unwrap()
}

fn start(space: &Space) -> [Process; 3] {
    let peer = Peer::install("ARGO_CD");
    let part_of = json!({"metadata": {"labels": {"app.kubernetes.io/part-of": "argocd"}}});
    space.create(
        "v1",
        "ConfigMap",
        "argocd-cm",
        merged(part_of.clone(), documented("resource.customizations")),
    );
    space.create(
        "v1",
        "Secret",
        "argocd-secret",
        merged(part_of, json!({"stringData": {"server.secretkey": "test"}})),
    );
    let all = json!({"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}], "clusterResourceWhitelist": [{"group": "*", "kind": "*"}]});
    space.create(VERSION, "AppProject", "default", json!({"spec": all}));
    let (redis, repositories) = (free_port(), free_port());
    let start = |part: &str, flags: String| {
        let environment = format!(
            "ARGOCD_BINARY_NAME=argocd-{part} ARGOCD_FAKE_IN_CLUSTER=true ARGOCD_GPG_ENABLED=false TMPDIR={} PATH=$ARGO_CD:$(dirname $HELM4):$PATH",
            space.file("").display()
        );
        peer.start(
            space,
            &environment,
            "argocd",
            &format!("{flags} --redis 127.0.0.1:{redis} --metrics-port {}", free_port()),
        )
    };
    [
        Process::start(&format!("redis-server --port {redis} --save ''"), &space.file("redis.log")),
        start("repo-server", format!("--port {repositories} --disable-tls --client-ca-path=")),
        start(
            "application-controller",
            format!("-n {} --repo-server 127.0.0.1:{repositories} --repo-server-plaintext", space.name),
        ),
    ]
}

fn application(space: &Space, repository: &Repository, rest: Value) -> Application {
    let spec = json!({
        "project": "default", "source": {"repoURL": repository.url, "targetRevision": "main", "path": "."},
        "destination": {"server": "https://kubernetes.default.svc", "namespace": space.name},
        "syncPolicy": {"automated": {"prune": true}},
    });
    Application(space.create(VERSION, "Application", &space.name, merged(json!({"spec": spec}), rest)))
}

fn live_under_argo_cd(settings: Value) {
    let space = Space::new("argo-cd");
    let (repository, _argo_cd) = (Repository::new(&space), start(&space));
    live(&space, &repository, &application(&space, &repository, settings));
}

fn self_heal() -> Value {
    json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}})
}

#[test]
#[ignore = "needs ARGO_CD"]
fn with_self_heal() {
    live_under_argo_cd(self_heal());
}

#[test]
#[ignore = "needs ARGO_CD"]
fn with_self_heal_and_the_count_ignored() {
    live_under_argo_cd(merged(self_heal(), documented("ignoreDifferences")));
}

#[test]
#[ignore = "needs ARGO_CD"]
fn without_self_heal() {
    live_under_argo_cd(json!({}));
}

#[test]
#[ignore = "needs ARGO_CD"]
fn under_the_charts_policy() {
    let space = Space::new("argo-cd-kept");
    let (repository, _argo_cd) = (Repository::new(&space), start(&space));
    let application = application(&space, &repository, self_heal());
    live_with_count_kept(&space, &repository, &application, &format!("Argo CD's Application {}", space.name));
}

#[test]
#[ignore = "needs ARGO_CD"]
fn our_own_chart() {
    // Taking the hook out of the chart does what Argo CD does when it skips the hook.
    for change in ["true", "rm chart/templates/uninstall.yaml"] {
        install_and_delete_our_chart(change);
    }
}

fn install_and_delete_our_chart(change: &str) {
    let space = Space::new("argo-cd-chart");
    let (repository, _argo_cd) = (Repository::new(&space), start(&space));
    let commit = repository.commit_chart(change);
    let source = json!({"path": "chart", "helm": {"releaseName": "crashloop-breaker", "skipCrds": true, "valuesObject": chart_values()}});
    let settings = json!({"metadata": {"finalizers": ["resources-finalizer.argocd.argoproj.io"]}, "spec": {"source": source, "destination": {"namespace": SYSTEM}}});
    let application = application(&space, &repository, merged(self_heal(), settings));
    until("the sync", || application.verdict_on(&commit) == Some(true));
    removing_the_chart_gives_back(&space, || api::delete(&application.0));
    until("the Application to go", || api::get(&application.0).is_null());
}
