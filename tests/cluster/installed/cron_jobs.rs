use crate::support::{
    jobs::{EVERY_MINUTE, NEVER},
    shell::assert_has,
    *,
};

#[test]
fn a_cron_job_that_keeps_failing_stops_and_a_fixed_one_runs_with_no_conflict() {
    let space = Space::new("cron");
    let _policy = Policy::new(&space, 1, json!({"kinds": ["CronJob"]}));
    let apply = |manifest: &Manifest| {
        space.kubectl(&format!(
            "apply --server-side -f {}",
            space.write("cron.json", manifest.within(&space))
        ));
        App { kind: "CronJob".into(), ..space.app(manifest.name()) }
    };
    let manifests = [("never", "Never"), ("on-failure", "OnFailure")].map(|(name, restart_policy)| {
        Manifest::new(name).scheduled(EVERY_MINUTE, restart_policy).with(json!({"spec": {"backoffLimit": 1}}))
    });
    let apps = manifests.each_ref().map(apply);
    for app in &apps {
        app.await_refused_job();
        assert_eq!(
            (text(&app.status()["state"]), &app.status()["lastCrash"]["exitCode"]),
            ("Open", &json!(1))
        );
    }

    apps[1].request_probe();
    apps[1].await_failed_probes(1);

    space.kubectl("create job by-hand --from cronjob/never");
    for (manifest, app) in manifests.into_iter().zip(&apps) {
        apply(&manifest.script("true"));
        until("a Job to succeed", || api::get(&app.path())["status"]["lastSuccessfulTime"].is_string());
    }
    until("the breakers to go", || space.breakers().is_empty());
}

#[test]
fn one_success_among_failures_keeps_a_cron_job_running_and_any_success_closes_its_breaker() {
    let space = Space::new("cron-mixed");
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "1s"}, "probe": {"enabled": true}});
    let app = space.guarded(&Manifest::new("report").scheduled(NEVER, "Never"), spec);
    let run_until = |reason: &str| {
        app.start_job();
        app.await_reason(reason);
    };
    run_until("Failing");
    assert_has(text(&app.status()["lastCrash"]["logTail"]), &["no database"]);
    app.mend();
    run_until("Watching");
    app.spoil();
    run_until("Failing");
    assert!(!app.refuses_job_in(0));
    run_until("CrashLooping");
    until("the mask", || app.refuses_job_in(0));
    assert!(!app.refuses_job_in(7 * 24 * 3600), "a weekly Job comes after the next probe");

    app.request_probe();
    until("the mask to lift", || !app.refuses_job_in(0));
    run_until("ProbeFailed");
    app.mend();
    space.kubectl("create job by-hand --from cronjob/report");
    app.await_reason("ProbeSucceeded");
}

#[test]
fn other_jobs_are_refused_while_the_job_of_a_probe_runs() {
    let space = Space::new("cron-probe");
    let manifest = staged::manifest("report").scheduled(NEVER, "Never");
    let app = space.guarded(&manifest, json!({"probe": {"enabled": true, "timeout": "10m"}}));
    app.start_job();
    until("the trip", || {
        app.end_job_pods(1);
        !app.has_unfinished_job() && app.refuses_job_in(0)
    });
    app.request_probe();
    until("the mask to lift", || !app.refuses_job_in(0));
    app.start_listed_job();
    until("the mask", || app.refuses_job_in(0));
    assert_eq!(app.status()["state"], "HalfOpen");
    assert!(!app.refuses_job_in(11 * 60), "a Job that hangs stops the others only until the timeout");
}

/// The probe's Job is still running when the next one is due.
fn recovers_with_one_job_at_a_time(concurrency: &str) {
    let space = Space::new("cron-overlap");
    let manifest =
        Manifest::new("report").scheduled(NEVER, "Never").script("[ -e /flags/report ] && sleep 35");
    let app = space.guarded(&manifest, json!({}));
    app.start_job();
    until("the mask", || app.refuses_job_in(0));
    let two_minutes_ago = in_seconds(-120 - jiff::Timestamp::now().as_second() % 60);
    api::merge(&format!("{}/status", app.path()), &json!({"status": {"lastScheduleTime": two_minutes_ago}}));
    api::merge(&app.path(), &json!({"spec": {"schedule": EVERY_MINUTE, "concurrencyPolicy": concurrency}}));
    app.await_refused_job();
    let refused_at = in_seconds(12);
    until("a back-off, and the second half of a minute", || {
        in_seconds(0) > refused_at && (30..45).contains(&(jiff::Timestamp::now().as_second() % 60))
    });
    app.mend();
    app.request_probe();
    until("a Job to succeed", || {
        let running = app.jobs().into_iter().filter(|job| job["status"]["active"] == 1);
        assert!(running.count() <= 1, "two Jobs run at once");
        app.status()["reason"] == "ProbeSucceeded"
    });
    let recovered_at = in_seconds(0);
    let scheduled = |job: &Value| -> jiff::Timestamp {
        let time = &job["metadata"]["annotations"]["batch.kubernetes.io/cronjob-scheduled-timestamp"];
        text(time).parse().unwrap_or_default()
    };
    let next = wait_for("the next run", || {
        app.jobs().into_iter().find(|job| scheduled(job).to_string() > recovered_at)
    });
    let made_at: jiff::Timestamp = text(&next["metadata"]["creationTimestamp"]).parse().unwrap();
    assert!(made_at.as_second() - scheduled(&next).as_second() < 15, "it is late: {next}");
}

#[test]
fn a_cron_job_that_forbids_overlaps_recovers_with_one_job_at_a_time() {
    recovers_with_one_job_at_a_time("Forbid");
}

#[test]
fn a_cron_job_that_replaces_its_jobs_recovers_with_one_job_at_a_time() {
    recovers_with_one_job_at_a_time("Replace");
}
