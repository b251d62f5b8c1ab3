//! The life of a bad rollout, with what must be true after each step however much goes wrong in it.

use super::{life::Outcome, rig::Rig};
use crate::support::{proxy::Proxy, *};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Contain,
    Rollback,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Step {
    BadDeploy,
    FailedProbe,
    GoodProbe,
    BadDeployAgain,
}

/// Each step with the reason, template, number of its pods and number of message ids that it must end in.
fn steps(action: Action) -> Vec<(Step, &'static str, &'static str, usize, usize)> {
    match action {
        Action::Contain => vec![
            (Step::BadDeploy, "Contained", "bad", 0, 1),
            (Step::FailedProbe, "Contained", "bad", 0, 1),
            (Step::GoodProbe, "ProbeSucceeded", "bad", 2, 1),
        ],
        Action::Rollback => {
            vec![
                (Step::BadDeploy, "RolledBack", "good", 0, 1),
                (Step::BadDeployAgain, "Contained", "bad", 0, 2),
            ]
        }
    }
}

/// Two staged pods of a revision named good, which the breaker has seen healthy.
pub fn serving<'a>(space: &'a Space, name: &str, spec: Value) -> App<'a> {
    let good = json!({"spec": {"template": {"metadata": {"labels": {"revision": "good"}}}}});
    let app = space.guarded(&staged::manifest(name).replicas(2).with(good), spec);
    until("the good revision to be healthy", || {
        app.start_new_pods(0);
        app.status()["lastGood"].is_object() && api::get(&app.path())["status"]["readyReplicas"] == 2
    });
    app
}

pub fn template(app: &App) -> String {
    text(&api::get(&app.path())["spec"]["template"]["metadata"]["labels"]["revision"]).into()
}

pub fn pods_of(app: &App, revision: &str) -> Vec<Value> {
    app.pods().into_iter().filter(|pod| pod["metadata"]["labels"]["revision"] == revision).collect()
}

pub fn owns_fields(app: &App) -> bool {
    let is_own = |entry: &Value| entry["manager"] == "crashloop-breaker" && entry["subresource"] != "status";
    items(&api::get(&app.path())["metadata"]["managedFields"]).iter().any(is_own)
}

/// Its pods' spec differs too, or the diagnosis would say that going back cannot help.
fn deploy_bad(app: &App) {
    let template =
        json!({"metadata": {"labels": {"revision": "bad"}}, "spec": {"enableServiceLinks": false}});
    api::merge(&app.path(), &json!({"spec": {"template": template}}));
}

pub fn live(action: Action, name: &str, disturb: impl Fn(&Proxy)) -> Outcome {
    let space = Space::new("rollout-life");
    let mut rig = Rig::start(&space, |_| ());
    let app =
        serving(&space, "bot", json!({"badRollout": format!("{action:?}"), "health": {"stableFor": "1s"}}));
    let mut most_writes_in_a_step = 0;
    for (step, reason, revision, bad_pods, message_ids) in steps(action) {
        let earlier_writes = rig.proxy.writes().len();
        disturb(&rig.proxy);
        match step {
            Step::BadDeploy | Step::BadDeployAgain => deploy_bad(&app),
            Step::FailedProbe | Step::GoodProbe => app.request_probe(),
        }
        let expected = json!({
            "reason": reason, "template": revision, "badPods": bad_pods, "messageIds": message_ids, "replicas": 2,
            "ready": 2, "ownsFields": false, "finalizers": u8::from(reason == "Contained"), "pending": false,
            "failedProbes": u8::from(step == Step::FailedProbe),
        });
        rig.await_outcome(&format!("{step:?} of {action:?} under {name}"), &expected, |rig| {
            if step == Step::GoodProbe {
                app.start_new_pods(0);
            } else {
                pods_of(&app, "bad").iter().for_each(|pod| staged::set_status(pod, &staged::crashed(0)));
            }
            let (breaker, deployment) = (app.breaker(), api::get(&app.path()));
            let status = &breaker["status"];
            json!({
                "reason": status["reason"], "template": template(&app), "badPods": pods_of(&app, "bad").len(),
                "messageIds": rig.message_ids(), "replicas": deployment["spec"]["replicas"],
                "ready": deployment["status"]["readyReplicas"], "ownsFields": owns_fields(&app),
                "finalizers": items(&breaker["metadata"]["finalizers"]).len(),
                "pending": status["notifications"].to_string().contains(r#""Pending""#),
                "failedProbes": status["probe"]["failures"].as_u64().unwrap_or(0),
            })
        });
        most_writes_in_a_step = most_writes_in_a_step.max(rig.proxy.writes().len() - earlier_writes);
    }
    let faults = rig.proxy.plan.lock().struck;
    Outcome { most_writes_in_a_step, faults }
}
