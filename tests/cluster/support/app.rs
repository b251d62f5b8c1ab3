//! A workload under test, with the breaker of the same name.

use super::{Space, Value, api, items, json, merged, text};

pub const BREAKERS: &str = "apis/crashloopbreaker.io/v1alpha1";

/// Serves its own name while its flag file exists or FIXED is set, and crashes otherwise.
const SCRIPT: &str = r#"
up() { [ -e "/flags/$APP" ] || [ -n "$FIXED" ]; }
if up; then echo "$APP serves" >/tmp/index.html; httpd -p 8080 -h /tmp; fi
while up; do sleep 1; done
echo "fatal: no database"
exit 1
"#;

#[derive(Clone)]
pub struct Manifest(pub Value);

impl Manifest {
    pub fn new(name: &str) -> Self {
        let label = &name[..name.len().min(40)];
        Self(json!({
            "apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": name},
            "spec": {"replicas": 1, "selector": {"matchLabels": {"app": label}}, "template": {
                "metadata": {"labels": {"app": label}},
                "spec": {"terminationGracePeriodSeconds": 1, "automountServiceAccountToken": false, "containers": [{
                    "name": "app", "image": "local/busybox:1", "command": ["sh", "-c", SCRIPT],
                    "env": [{"name": "APP", "value": label}],
                    "readinessProbe": {"tcpSocket": {"port": 8080}, "periodSeconds": 1},
                    "volumeMounts": [{"name": "flags", "mountPath": "/flags"}],
                }]},
            }},
        }))
    }

    pub fn name(&self) -> &str {
        text(&self.0["metadata"]["name"])
    }

    pub fn with(self, patch: Value) -> Self {
        Self(merged(self.0, patch))
    }

    pub fn kind(&self) -> &str {
        text(&self.0["kind"])
    }

    pub fn stateful(self, pod_management: &str) -> Self {
        self.with(json!({"kind": "StatefulSet", "spec": {"serviceName": "none", "podManagementPolicy": pod_management}}))
    }

    pub fn rollout(self) -> Self {
        self.with(json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout"}))
    }

    pub fn per_node(self) -> Self {
        self.with(json!({"kind": "DaemonSet", "spec": {"replicas": null}}))
    }

    /// A CronJob whose Jobs succeed while its flag file exists or FIXED is set.
    pub fn scheduled(self, schedule: &str, restart_policy: &str) -> Self {
        self.script(r#"[ -e "/flags/$APP" ] || [ -n "$FIXED" ] || { echo "fatal: no database"; exit 1; }"#)
            .container(json!({"readinessProbe": null}))
            .pod(json!({"restartPolicy": restart_policy}))
            .with(json!({"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"schedule": schedule}}))
    }

    pub fn replicas(self, count: u32) -> Self {
        self.with(json!({"spec": {"replicas": count}}))
    }

    /// An upgrade is held until its progress deadline has passed.
    pub fn short_deadline(self) -> Self {
        self.with(json!({"spec": {"progressDeadlineSeconds": 1}}))
    }

    pub fn pod(self, patch: Value) -> Self {
        self.with(json!({"spec": {"template": {"spec": patch}}}))
    }

    pub fn container(mut self, patch: Value) -> Self {
        let container = &mut self.0["spec"]["template"]["spec"]["containers"][0];
        *container = merged(container.take(), patch);
        self
    }

    pub fn script(self, script: &str) -> Self {
        self.container(json!({"command": ["sh", "-c", script]}))
    }

    /// Runs `first`, then behaves as usual.
    pub fn starting_with(self, first: &str) -> Self {
        self.script(&format!("{first}\n{SCRIPT}"))
    }

    pub fn fixed(self) -> Self {
        self.starting_with("FIXED=1")
    }

    pub fn within(&self, space: &Space) -> Value {
        let volumes = json!({"volumes": [{"name": "flags", "hostPath": {"path": space.file("")}}]});
        let mut object = self.clone().pod(volumes).with(json!({"metadata": {"namespace": space.name}})).0;
        if self.kind() == "CronJob" {
            let spec = object["spec"].take();
            let job = json!({"template": spec["template"], "backoffLimit": spec["backoffLimit"].as_u64().unwrap_or(0)});
            object["spec"] =
                json!({"schedule": spec["schedule"], "suspend": false, "jobTemplate": {"spec": job}});
        }
        object
    }
}

/// Rules that trip at the first crash, find health in seconds, probe only when asked, and tell of no hold.
pub fn quick_rules() -> Value {
    json!({
        "trip": {"burstThreshold": 1, "burstCooldown": "2s", "restartsPerBurst": 1},
        "health": {"stableFor": "3s"},
        "probe": {"enabled": false, "minInterval": "1h"},
        "notify": {"holds": false},
    })
}

/// Probes also start by themselves, though not by the clock within a test.
pub fn probing() -> Value {
    json!({"probe": {"enabled": true, "minInterval": "30m"}})
}

pub struct App<'a> {
    pub space: &'a Space,
    pub name: String,
    pub kind: String,
}

impl App<'_> {
    pub fn path(&self) -> String {
        let group = match self.kind.as_str() {
            "CronJob" => "apis/batch/v1",
            "Rollout" => super::argo::ARGO,
            _ => "apis/apps/v1",
        };
        self.space.path(group, &format!("{}s/{}", self.kind.to_lowercase(), self.name))
    }

    pub fn breaker_path(&self) -> String {
        self.space.path(BREAKERS, &format!("crashloopbreakers/{}", self.name))
    }

    pub fn guard(&self, spec: Value) {
        let spec =
            merged(merged(quick_rules(), json!({"targetRef": {"kind": self.kind, "name": self.name}})), spec);
        self.space.create(
            "crashloopbreaker.io/v1alpha1",
            "CrashLoopBreaker",
            &self.name,
            json!({"spec": spec}),
        );
    }

    /// The breaker of the same name, or else the one that a policy made.
    pub fn breaker(&self) -> Value {
        let is_own = |target: &Value| target["name"] == self.name && target["kind"] == self.kind;
        let made = || self.space.breakers().into_iter().find(|one| is_own(&one["spec"]["targetRef"]));
        Some(api::get(&self.breaker_path())).filter(|own| !own.is_null()).or_else(made).unwrap_or_default()
    }

    pub fn status(&self) -> Value {
        self.breaker()["status"].take()
    }

    pub fn condition(&self, kind: &str) -> Value {
        items(&self.status()["conditions"])
            .iter()
            .find(|one| one["type"] == kind)
            .cloned()
            .unwrap_or_default()
    }

    pub fn replicas(&self) -> u64 {
        api::get(&self.path())["spec"]["replicas"].as_u64().unwrap_or(1)
    }

    pub fn generation(&self) -> Value {
        api::get(&self.path())["metadata"]["generation"].take()
    }

    pub fn scale(&self, count: u32) {
        api::merge(&format!("{}/scale", self.path()), &json!({"spec": {"replicas": count}}));
    }

    pub fn pods(&self) -> Vec<Value> {
        let selector = format!("pods?labelSelector=app={}", &self.name[..self.name.len().min(40)]);
        api::list(&self.space.path("api/v1", &selector))
    }

    pub fn pod_uids(&self) -> Vec<Value> {
        self.pods().iter().map(|pod| pod["metadata"]["uid"].clone()).collect()
    }

    #[track_caller]
    pub fn await_ready_for(&self, count: u64, seconds: i64) {
        self.await_ready(count);
        let has_lasted = |one: &Value| {
            one["type"] == "Ready" && text(&one["lastTransitionTime"]) < &*super::in_seconds(-seconds)
        };
        super::until("its pods to stay Ready", || {
            self.pods().iter().all(|pod| items(&pod["status"]["conditions"]).iter().any(has_lasted))
        });
    }

    pub fn restarts(&self) -> u64 {
        let count = |pod: &Value| pod["status"]["containerStatuses"][0]["restartCount"].as_u64();
        self.pods().iter().filter_map(count).sum()
    }

    pub fn mend(&self) {
        self.space.write(&self.name, "");
    }

    pub fn spoil(&self) {
        std::fs::remove_file(self.space.file(&self.name)).unwrap();
    }

    /// A new revision that crashes until `mend_bad_revision`.
    pub fn deploy_bad_revision(&self) {
        self.space.kubectl(&format!("set env {}/{} APP=broken", self.kind, self.name));
    }

    pub fn mend_bad_revision(&self) {
        self.space.write("broken", "");
    }

    /// Runs the command that follows these words in the status, as it stands there.
    #[track_caller]
    pub fn follow_advice(&self, purpose: &str) {
        let status = self.status();
        let (_, rest) = text(&status["message"]).split_once(&format!("{purpose}: `")).unwrap();
        let tools =
            format!("crashloop-breaker() {{ {} \"$@\"; }}; helm() {{ $HELM4 \"$@\"; }}", super::BINARY);
        super::shell::run(&format!("{tools}; {}", rest.split_once('`').unwrap().0));
    }

    #[track_caller]
    pub fn await_healthy(&self, count: u64) {
        self.await_ready(count);
        super::until("health", || self.condition("Healthy")["status"] == "True");
    }

    pub fn deploy_fix(&self) {
        self.space.kubectl(&format!("set env {}/{} FIXED=1", self.kind, self.name));
    }

    pub fn request_probe(&self) {
        let annotations = json!({"crashloopbreaker.io/probe-requested-at": jiff::Timestamp::now()});
        let path = self.space.app(text(&self.breaker()["metadata"]["name"])).breaker_path();
        api::merge(&path, &json!({"metadata": {"annotations": annotations}}));
    }

    pub fn event_reasons(&self, kind: &str) -> Vec<String> {
        let selector =
            format!("involvedObject.kind={kind},involvedObject.name={},source=crashloop-breaker", self.name);
        let events = api::list(&self.space.path("api/v1", &format!("events?fieldSelector={selector}")));
        events.iter().map(|event| text(&event["reason"]).into()).collect()
    }

    /// Returns the Service's cluster IP.
    pub fn expose(&self) -> String {
        let spec = json!({"selector": {"app": self.name}, "ports": [{"name": "http", "port": 80, "targetPort": 8080}]});
        text(&api::get(&self.space.create("v1", "Service", &self.name, json!({"spec": spec})))["spec"]["clusterIP"]).into()
    }

    #[track_caller]
    pub fn await_reason(&self, reason: &str) {
        self.space.until(&format!("{} to be {reason}", self.name), || self.status()["reason"] == reason);
    }

    #[track_caller]
    pub fn await_message(&self, words: &str) {
        self.space.until(&format!("{} to say {words:?}", self.name), || {
            text(&self.status()["message"]).contains(words)
        });
    }

    pub fn is_probe_launched(&self) -> bool {
        let status = self.status();
        status["state"] == "HalfOpen" && status["resize"]["isDone"] == true
    }

    #[track_caller]
    pub fn await_trip(&self) {
        self.space.until(&format!("{} to trip", self.name), || self.is_stopped());
    }

    pub fn is_stopped(&self) -> bool {
        let status = self.status();
        let is_done = status["podRemoval"]["isComplete"] == true || self.replicas() == 0;
        status["state"] == "Open" && is_done && self.pods().is_empty()
    }

    /// Until its controller has asked for a pod, and the mask has refused that.
    #[track_caller]
    pub fn await_refusal(&self) {
        let refusals = self.space.path("api/v1", "events?fieldSelector=reason=FailedCreate");
        let words = format!("describe clb {}", self.name);
        super::until("the mask", || json!(api::list(&refusals)).to_string().contains(&words));
    }

    /// The operator has seen every earlier change to the workload once it has noted this one.
    #[track_caller]
    pub fn raise(&self, count: u32) {
        self.scale(count);
        self.space.until("the raise to be noted", || self.status()["savedReplicas"] == count);
    }

    #[track_caller]
    pub fn await_failed_probes(&self, count: u64) {
        self.space.until("the probe to fail", || self.status()["probe"]["failures"].as_u64() >= Some(count));
    }

    /// Each gets a wait of its own, since the kubelet's back-off can be minutes.
    #[track_caller]
    pub fn await_more_restarts(&self, count: u64) {
        let before = self.restarts();
        for more in 1..=count {
            self.space.until("more restarts", || self.restarts() >= before + more);
        }
    }

    #[track_caller]
    pub fn await_ready(&self, count: u64) {
        self.space.until(&format!("{count} ready replicas of {}", self.name), || {
            let workload = api::get(&self.path());
            let (wanted, status) = (workload["spec"]["replicas"].as_u64().unwrap_or(1), &workload["status"]);
            wanted == count && [&status["readyReplicas"], &status["replicas"]] == [count; 2]
        });
    }

    /// Closed for this reason, with its replicas ready and nothing left to undo.
    #[track_caller]
    pub fn await_back(&self, reason: &str, count: u64) {
        self.await_reason(reason);
        self.await_ready(count);
        self.await_nothing_to_undo();
    }

    #[track_caller]
    pub fn await_nothing_to_undo(&self) {
        self.space
            .until("the finalizer to go", || items(&self.breaker()["metadata"]["finalizers"]).is_empty());
        assert_eq!(self.status()["savedReplicas"], Value::Null);
    }

    /// Whether a pod of the tripped revision would be refused.
    pub fn is_masked(&self) -> bool {
        let uid = self.status()["rollout"]["replicaSetUid"].take();
        let sets = api::list(&self.space.path("apis/apps/v1", "replicasets"));
        let set = sets.iter().find(|set| set["metadata"]["uid"] == uid).unwrap();
        let owner = json!({"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "any", "uid": uid});
        let labels = json!({"pod-template-hash": set["metadata"]["labels"]["pod-template-hash"]});
        let pod = json!({
            "metadata": {"name": "trial", "labels": labels, "ownerReferences": [owner]},
            "spec": {"containers": [{"name": "app", "image": "any"}]},
        });
        let (code, _) =
            api::try_send(http::Method::POST, &self.space.path("api/v1", "pods?dryRun=All"), &pod).unwrap();
        assert!([201, 403].contains(&code), "{code}");
        code == 403
    }

    /// A policy that was just installed takes up to 30 s to take effect.
    #[track_caller]
    pub fn await_mask(&self) {
        super::until("the mask", || self.is_masked());
    }
}
