//! A test's own namespace, and a folder that its pods can see.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use parking_lot::Mutex;

use super::{App, Manifest, Value, api, app::BREAKERS, items, json, merged, shell, text, until};

pub struct Space {
    pub name: String,
    folder: tempfile::TempDir,
    nudged_at: Mutex<Instant>,
}

impl Space {
    pub fn new(purpose: &str) -> Self {
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"generateName": format!("{purpose}-")}});
        let name = api::create(&namespace).rsplit('/').next().unwrap().to_owned();
        let space =
            Self { name, folder: tempfile::tempdir().unwrap(), nudged_at: Mutex::new(Instant::now()) };
        until("the service account", || {
            !api::get(&space.path("api/v1", "serviceaccounts/default")).is_null()
        });
        space
    }

    pub fn own_path(&self) -> String {
        format!("/api/v1/namespaces/{}", self.name)
    }

    pub fn path(&self, group: &str, rest: &str) -> String {
        format!("/{group}/namespaces/{}/{rest}", self.name)
    }

    /// In the folder that pods have at /flags.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl ToString) -> String {
        std::fs::write(self.file(name), content.to_string()).unwrap();
        self.file(name).display().to_string()
    }

    #[track_caller]
    pub fn create(&self, version: &str, kind: &str, name: &str, rest: Value) -> String {
        let head =
            json!({"apiVersion": version, "kind": kind, "metadata": {"namespace": self.name, "name": name}});
        api::create(&merged(head, rest))
    }

    #[track_caller]
    pub fn kubectl(&self, arguments: &str) -> String {
        shell::run(&format!("kubectl -n {} {arguments}", self.name))
    }

    /// The flag that makes a command act as a user who has no rights until a test grants some.
    pub fn as_user(&self, user: &str) -> String {
        let mut config: Value =
            serde_json::from_str(&shell::run("kubectl config view --raw -o json")).unwrap();
        config["users"][0]["user"]["as"] = user.into();
        config["contexts"][0]["context"]["namespace"] = self.name.as_str().into();
        format!("--kubeconfig {}", self.write(&format!("{user}.kubeconfig"), config))
    }

    pub fn records(&self) -> Vec<Value> {
        api::list(&self.path(BREAKERS, "crashloopincidents"))
    }

    pub fn app(&self, name: &str) -> App<'_> {
        App { space: self, name: name.into(), kind: "Deployment".into() }
    }

    fn app_of(&self, manifest: &Manifest) -> App<'_> {
        App { kind: manifest.kind().into(), ..self.app(manifest.name()) }
    }

    /// A workload with a breaker that trips at its first crash.
    pub fn guarded(&self, manifest: &Manifest, spec: Value) -> App<'_> {
        self.app_of(manifest).guard(spec);
        self.deploy(manifest)
    }

    pub fn deploy(&self, manifest: &Manifest) -> App<'_> {
        api::create(&manifest.within(self));
        self.app_of(manifest)
    }

    /// Two replicas that crash until they are mended, already tripped.
    pub fn tripped(&self, name: &str, spec: Value) -> App<'_> {
        let app = self.guarded(&Manifest::new(name).replicas(2), spec);
        app.await_trip();
        app
    }

    pub fn breakers(&self) -> Vec<Value> {
        api::list(&self.path(BREAKERS, "crashloopbreakers"))
    }

    pub fn stand_ins(&self) -> Vec<Value> {
        let slices =
            "endpointslices?labelSelector=endpointslice.kubernetes.io/managed-by=crashloopbreaker.io";
        api::list(&self.path("apis/discovery.k8s.io/v1", slices))
    }

    /// Waits, and meanwhile has the kubelet restart crashed containers without its usual 10 s delay.
    #[track_caller]
    pub fn until(&self, what: &str, mut holds: impl FnMut() -> bool) {
        until(what, || {
            let done = holds();
            if !done && self.nudged_at.lock().elapsed() > Duration::from_millis(1500) {
                *self.nudged_at.lock() = Instant::now();
                self.nudge();
            }
            done
        });
    }

    fn nudge(&self) {
        let pods = self.path("api/v1", "pods");
        for pod in api::list(&format!("{pods}?fieldSelector=spec.nodeName=node")) {
            if items(&pod["status"]["containerStatuses"]).iter().any(|container| container["ready"] == false)
            {
                let patch = json!({"metadata": {"annotations": {"nudged": jiff::Timestamp::now()}}});
                api::merge(&format!("{pods}/{}", text(&pod["metadata"]["name"])), &patch);
            }
        }
    }
}

impl Drop for Space {
    fn drop(&mut self) {
        if std::thread::panicking() {
            for kinds in [
                "deployments,replicasets,statefulsets,cronjobs,jobs,pods,clb,endpointslices",
                "events --field-selector source=crashloop-breaker",
            ] {
                eprintln!(
                    "{}",
                    shell::attempt(&format!("kubectl -n {} get {kinds}", self.name)).unwrap_or_default()
                );
            }
            self.breakers().iter().for_each(|breaker| eprintln!("{}", breaker["status"]));
        }
        // Much cheaper than deleting the namespace, and done even if no operator is left to let go.
        for (group, kind) in [
            (super::argo::ARGO, "rollouts"),
            ("apis/apps/v1", "deployments"),
            ("apis/apps/v1", "statefulsets"),
            ("apis/apps/v1", "daemonsets"),
            ("apis/batch/v1", "cronjobs"),
            ("apis/batch/v1", "jobs"),
            ("api/v1", "pods"),
            ("api/v1", "services"),
            (BREAKERS, "crashloopbreakers"),
        ] {
            api::delete_all(&self.path(group, kind));
        }
        for breaker in self.breakers() {
            let path = self.app(text(&breaker["metadata"]["name"])).breaker_path();
            api::merge(&path, &json!({"metadata": {"finalizers": null}}));
        }
    }
}
