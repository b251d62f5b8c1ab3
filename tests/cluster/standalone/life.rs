//! A breaker's whole life, with what must be true after each step however much goes wrong in it.

use super::rig::Rig;
use crate::support::{proxy::Proxy, *};
use std::sync::LazyLock;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Trip,
    FailedProbe,
    GoodProbe,
    SecondTrip,
    Deploy,
    TripOfTheDeploy,
    Deletion,
}

/// Each step with the state, reason, replicas and number of message ids that it must end in.
const STEPS: [(Step, &str, &str, u64, usize); 7] = [
    (Step::Trip, "Open", "CrashLooping", 0, 1),
    (Step::FailedProbe, "Open", "ProbeFailed", 0, 1),
    (Step::GoodProbe, "Closed", "ProbeSucceeded", 3, 1),
    (Step::SecondTrip, "Open", "CrashLooping", 0, 2),
    (Step::Deploy, "Closed", "Deployed", 3, 2),
    (Step::TripOfTheDeploy, "Open", "CrashLooping", 0, 3),
    (Step::Deletion, "", "", 3, 3),
];

/// The kinds that can be stopped. A plain Deployment is the only one that is scaled to zero.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Deployment,
    DeploymentThatKeepsItsCount,
    StatefulSet,
    Rollout,
    CronJob,
}

impl Kind {
    fn manifest(self) -> Manifest {
        let deployment = staged::manifest("bot").replicas(3);
        match self {
            Self::Deployment | Self::DeploymentThatKeepsItsCount => deployment,
            Self::Rollout => deployment.rollout(),
            Self::StatefulSet => deployment.stateful("OrderedReady"),
            Self::CronJob => deployment.scheduled(jobs::NEVER, "Never"),
        }
    }

    /// Plays the kubelet, and for a CronJob the clock too.
    fn run_pods(self, app: &App, fails: bool) {
        if self == Self::Rollout {
            played_argo::play_controller(app.space);
        }
        match self {
            Self::CronJob if app.has_unfinished_job() => app.end_job_pods(fails.into()),
            Self::CronJob => app.start_job(),
            _ if fails => app.crash(0),
            _ => app.start_new_pods(0),
        }
    }

    /// Of what `observe` sees, a CronJob has no replicas and no callers.
    fn narrow(self, seen: Value) -> Value {
        let absent = json!({"replicas": null, "ready": null, "pods": null, "saved": null, "standIns": null, "answers": null});
        merged(seen, if self == Self::CronJob { absent } else { json!({"refusesJobs": null}) })
    }
}

pub struct Outcome {
    pub most_writes_in_a_step: usize,
    pub faults: usize,
}

fn observe(app: &App, rig: &Rig) -> Value {
    let (breaker, deployment) = (api::get(&app.breaker_path()), api::get(&app.path()));
    let status = &breaker["status"];
    let config = api::get(&app.space.path("api/v1", "configmaps/responder"));
    json!({
        "state": text(&status["state"]), "reason": text(&status["reason"]),
        "replicas": deployment["spec"]["replicas"], "ready": deployment["status"]["readyReplicas"].as_u64().unwrap_or(0),
        "pods": app.pods().len(), "messageIds": rig.message_ids(), "saved": status["savedReplicas"].as_u64().unwrap_or(0),
        "finalizers": items(&breaker["metadata"]["finalizers"]).len(), "standIns": app.space.stand_ins().len(),
        "masks": breaker["metadata"]["labels"].as_object().map_or(0, serde_json::Map::len),
        "answers": config["data"].to_string().matches("tenant").count(),
        "refusesJobs": app.kind == "CronJob" && app.refuses_job_in(0),
        "pending": status["notifications"].to_string().contains("Pending"),
        "ownsReplicas": items(&deployment["metadata"]["managedFields"]).iter().any(|entry| entry["manager"] == "crashloop-breaker" && entry["subresource"] != "status"),
    })
}

/// `disturb` is called just before each step.
pub fn live(kind: Kind, name: &str, prepare: impl Fn(&Proxy), disturb: impl Fn(Step, &Proxy)) -> Outcome {
    if kind == Kind::Rollout {
        LazyLock::force(&played_argo::CRD);
    }
    let space = Space::new("life");
    let mut rig = Rig::start(&space, prepare);
    let proxy = rig.proxy.clone();
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "1s", "force": kind == Kind::StatefulSet}, "health": {"stableFor": "1s"}});
    let spec =
        merged(spec, json!({"stop": (kind == Kind::DeploymentThatKeepsItsCount).then_some("KeepCount")}));
    let is_scaled = kind == Kind::Deployment;
    let app = space.deploy(&kind.manifest());
    app.expose();
    let mut most_writes_in_a_step = 0;

    for (step, state, reason, replicas, message_ids) in STEPS {
        let earlier_writes = proxy.writes().len();
        disturb(step, &proxy);
        match step {
            Step::Trip => app.guard(spec.clone()),
            Step::FailedProbe | Step::GoodProbe => app.request_probe(),
            Step::Deploy => app.deploy_revision("2"),
            Step::Deletion => api::delete(&app.breaker_path()),
            Step::SecondTrip | Step::TripOfTheDeploy => {}
        }
        let held = u64::from(state == "Open");
        let expected = kind.narrow(json!({
            "state": state, "reason": reason, "replicas": if is_scaled { replicas } else { 3 }, "ready": replicas, "pods": replicas,
            "messageIds": message_ids, "saved": if is_scaled { 3 * held } else { 0 }, "finalizers": held, "standIns": held, "masks": held,
            "answers": held, "pending": false, "ownsReplicas": false, "refusesJobs": state == "Open",
        }));
        rig.await_outcome(&format!("{step:?} of a {kind:?} under {name}"), &expected, |rig| {
            kind.run_pods(&app, state == "Open");
            kind.narrow(observe(&app, rig))
        });
        until("the step's last Job", || {
            kind != Kind::CronJob || {
                app.end_job_pods((state == "Open").into());
                !app.has_unfinished_job()
            }
        });
        let writes = proxy.writes().split_off(earlier_writes);
        most_writes_in_a_step = most_writes_in_a_step.max(writes.len());
        let mut scalings = writes.iter().filter(|write| write.path.contains("/scale"));
        assert!(is_scaled || scalings.clone().count() == 0, "{step:?} under {name} wrote the count");
        let scaled_down =
            scalings.any(|write| write.code == Some(200) && write.body.contains(r#""replicas":0"#));
        assert!(state == "Open" || !scaled_down, "{step:?} under {name} was scaled to zero");
    }
    let faults = proxy.plan.lock().struck;
    Outcome { most_writes_in_a_step, faults }
}
