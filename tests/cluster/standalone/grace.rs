//! Who keeps the grace, under a policy like the chart's. Its breakers are made only at the first burst.

use crate::support::{operator::Operator, *};

fn with_grace(space: &Space) -> Policy {
    let template = json!({"trip": {"grace": "24h"}, "health": {"stableFor": "2m"}});
    Policy::new(space, 1, json!({"kinds": ["Deployment", "CronJob"], "template": template}))
}

#[track_caller]
fn await_verdict(app: &App, mut meanwhile: impl FnMut()) -> Value {
    let mut status = Value::Null;
    app.space.until("a stop or the grace", || {
        meanwhile();
        status = app.status();
        status["state"] == "Open" || status["reason"] == "InGrace"
    });
    status
}

#[test]
fn ten_seconds_of_work_earn_a_grace_that_outlasts_a_new_label_and_a_replace() {
    let space = Space::new("grace");
    let (_operator, _policy) = (Operator::start(&space, ""), with_grace(&space));
    let manifest =
        |name| Manifest::new(name).short_deadline().with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let apps = ["labelled", "replaced", "replaced-while-well"].map(|name| {
        space.app(name).mend();
        space.deploy(&manifest(name))
    });
    apps.iter().for_each(|app| app.await_ready_for(1, 11));
    let [labelled, replaced, replaced_while_well] = &apps;
    for app in [labelled, replaced] {
        app.spoil();
        assert!(text(&await_verdict(app, || ())["message"]).contains("It has worked before"));
    }

    let replace = |app: &App, manifest: Manifest| {
        space.kubectl(&format!("replace --force -f {}", space.write("again.json", manifest.within(&space))));
        let uid = api::get(&app.path())["metadata"]["uid"].take();
        space.until("the new workload's loop", || app.status()["rollout"]["workloadUid"] == uid);
    };
    labelled.deploy_revision("2");
    space.until("the deploy", || labelled.status()["revision"] == "2");
    replace(replaced, manifest("replaced"));
    // Only its new pods find the dependency gone.
    replaced_while_well.scale(0);
    until("its pod to go", || replaced_while_well.pods().is_empty());
    replaced_while_well.spoil();
    replace(replaced_while_well, manifest("replaced-while-well"));
    for app in &apps {
        assert_eq!(await_verdict(app, || ())["reason"], "InGrace", "{}", app.name);
    }
}

#[test]
fn a_cron_job_with_no_history_has_grace_after_a_new_label_and_none_after_a_bad_deploy() {
    let space = Space::new("cron-grace");
    let (_operator, _policy) = (Operator::start(&space, ""), with_grace(&space));
    for (name, reason) in [("labelled", "InGrace"), ("changed", "CrashLooping")] {
        let app = space.deploy(&staged::manifest(name).scheduled(jobs::NEVER, "Never"));
        api::merge(&app.path(), &json!({"spec": {"successfulJobsHistoryLimit": 0}}));
        app.start_listed_job();
        until("a success that is in the past", || {
            app.end_job_pods(0);
            let succeeded_at = api::get(&app.path())["status"]["lastSuccessfulTime"].take();
            succeeded_at.is_string() && text(&succeeded_at) < in_seconds(0).as_str() && app.jobs().is_empty()
        });
        if name == "changed" {
            app.deploy_bad_revision()
        } else {
            app.deploy_revision("2")
        }
        app.start_job();
        assert_eq!(await_verdict(&app, || app.end_job_pods(1))["reason"], reason);
    }
}
