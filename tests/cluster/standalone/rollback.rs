use std::time::{Duration, Instant};

use super::messages::config_flag;
use crate::{
    installed::helm::try_helm,
    support::{
        inbox::Inbox,
        operator::Operator,
        proxy::Proxy,
        shell::{assert_has, attempt},
        *,
    },
};

fn rolling_back() -> Value {
    json!({"badRollout": "Rollback", "notify": {"holds": true}})
}

fn apply(space: &Space, manifest: &Manifest, flags: &str) {
    let file = space.write(&format!("{}.json", manifest.name()), manifest.within(space));
    space.kubectl(&format!("apply --server-side --validate=false {flags} -f {file}"));
}

#[test]
fn a_policy_brings_the_good_revision_back_and_the_next_apply_meets_no_conflict() {
    let space = Space::new("rollback");
    let inbox = Inbox::open();
    let flag = config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}}}));
    let _operator = Operator::start(&space, &format!("--rollback {flag}"));
    let _policy = Policy::new(&space, 1, json!({"template": rolling_back()}));
    let strategies = [
        ("recreate", json!({"type": "Recreate"})),
        ("at-once", json!({"rollingUpdate": {"maxUnavailable": "100%"}})),
    ];
    // Each also drops a variable, which the rollback puts back and a later apply must be able to remove.
    let faults = [
        ("crash", json!({"command": ["false"], "env": null})),
        ("image", json!({"image": "127.0.0.1:1/mistyped", "env": null})),
    ];
    std::thread::scope(|scope| {
        for ((how, strategy), (what, fault)) in
            strategies.iter().flat_map(|one| faults.iter().map(move |other| (one, other)))
        {
            let (space, inbox) = (&space, &inbox);
            scope.spawn(move || {
                let good = Manifest::new(&format!("{how}-{what}"))
                    .fixed()
                    .with(json!({"spec": {"strategy": strategy}}));
                let app = space.app(good.name());
                apply(space, &good, "");
                app.await_ready(1);
                let proven_at = in_seconds(4);
                until("it to have served", || in_seconds(0) > proven_at);
                assert!(app.breaker().is_null());

                apply(space, &good.clone().container(fault.clone()), "");
                app.await_back("RolledBack", 1);
                app.await_healthy(1);
                let told: Vec<Value> = inbox
                    .letters()
                    .iter()
                    .map(|letter| letter.json()["data"].take())
                    .filter(|data| data["workload"]["name"] == app.name)
                    .collect();
                assert_eq!(told.len(), 1);
                assert_has(text(&told[0]["summary"]), &["from revision 2 to revision 1"]);

                apply(space, &good.starting_with("FIXED=2").container(json!({"env": null})), "");
                app.await_back("Deployed", 1);
                assert!(api::get(&app.path())["spec"]["template"]["spec"]["containers"][0]["env"].is_null());
            });
        }
    });
}

#[test]
fn a_client_that_keeps_applying_the_bad_template_causes_one_rollback() {
    let space = Space::new("rollback-war");
    let proxy = Proxy::start(&space);
    let _operator = Operator::start(&space, &format!("--rollback {}", proxy.flag));
    let good = Manifest::new("bot").fixed();
    let app = space.app("bot");
    app.guard(rolling_back());
    apply(&space, &good, "--field-manager gitops");
    app.await_healthy(1);

    let (bad, mut applied_at) = (good.script("exit 1"), None::<Instant>);
    let mut applies_while_contained = 0;
    space.until("three applies beside the containment", || {
        if applied_at.is_none_or(|time| time.elapsed() > Duration::from_secs(2)) {
            // Between the rollback's two writes an apply meets a conflict. Such a client tries again.
            let file = space.write("bot.json", bad.within(&space));
            let apply = format!(
                "kubectl -n {} apply --server-side --validate=false --field-manager gitops -f {file}",
                space.name
            );
            until("an apply with no conflict", || shell::attempt(&apply).is_ok());
            applied_at = Some(Instant::now());
            applies_while_contained += u8::from(app.status()["reason"] == "Contained");
        }
        applies_while_contained == 3
    });
    let rollbacks = proxy.writes().into_iter().filter(|write| write.body.contains("/spec/template"));
    assert_eq!(rollbacks.count(), 1);
    assert_eq!(api::get(&app.path())["status"]["readyReplicas"], 1);
}

/// What the tool says of a broken upgrade that is rolled back while it waits.
fn report_of(version: u8, wait: impl Fn(&Space, &str) -> Result<String, String>) -> Result<String, String> {
    let space = Space::new("rollback-tool");
    let _operator = Operator::start(&space, "--rollback");
    let app = space.app("bot");
    app.guard(rolling_back());
    try_helm(version, &space, "--set setting=good,strategy=Recreate,replicas=1").unwrap();
    app.await_healthy(1);
    let report = wait(&space, "--reuse-values --set build=broken");
    app.await_back("RolledBack", 1);
    try_helm(version, &space, "--reuse-values --set build=fixed --wait").unwrap();
    app.await_back("Deployed", 1);
    report
}

#[test]
fn helm_4_reports_a_failure_and_its_next_upgrade_works() {
    let report = report_of(4, |space, flags| try_helm(4, space, &format!("{flags} --wait --timeout 2m")));
    assert_has(&report.unwrap_err(), &["Progress deadline exceeded"]);
}

#[test]
fn rollout_status_reports_a_failure() {
    let report = report_of(4, |space, flags| {
        try_helm(4, space, flags).unwrap();
        attempt(&format!("kubectl -n {} rollout status deployment/bot --timeout 2m", space.name))
    });
    assert_has(&report.unwrap_err(), &["exceeded its progress deadline"]);
}

/// It looks at no condition, so docs/reference/rollouts.md asks for a timeout that ends before a trip.
#[test]
fn helm_3_fails_only_if_its_timeout_comes_first() {
    let report = |timeout| {
        report_of(3, |space, flags| try_helm(3, space, &format!("{flags} --wait --timeout {timeout}")))
    };
    assert_has(&report("5s").unwrap_err(), &["UPGRADE FAILED"]);
    assert_has(&report("2m").unwrap(), &["has been upgraded"]);
}

#[test]
fn an_undo_that_comes_after_the_rollback_does_not_leave_the_bad_revision() {
    let space = Space::new("late-undo");
    let _operator = Operator::start(&space, "--rollback");
    space.app("bot").mend();
    let manifest = Manifest::new("bot").with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let app = space.guarded(&manifest, rolling_back());
    app.await_healthy(1);
    app.deploy_bad_revision();
    app.await_back("RolledBack", 1);
    space.kubectl("rollout undo deployment/bot");
    space.until("the good revision to serve again", || {
        assert_eq!(app.status()["state"], "Closed");
        app.status()["revision"] == "5"
    });
    app.await_back("RolledBack", 1);
}
