use crate::support::{jobs::EVERY_MINUTE, operator::Operator, *};

#[test]
fn with_no_operator_a_cron_job_runs_again_at_its_next_probe() {
    let space = Space::new("cron-alone");
    let operator = Operator::start(&space, "");
    let spec = json!({"probe": {"enabled": true, "minInterval": "65s"}});
    let app = space.guarded(&Manifest::new("report").scheduled(EVERY_MINUTE, "Never"), spec);
    app.await_reason("CrashLooping");
    drop(operator);
    app.mend();
    app.await_refused_job();
    let succeeded_at = wait_for("a Job to succeed", || {
        api::get(&app.path())["status"]["lastSuccessfulTime"].as_str().map(String::from)
    });
    assert!(succeeded_at.as_str() >= text(&app.status()["nextProbeAt"]));
    let _operator = Operator::start(&space, "");
    app.await_reason("ProbeSucceeded");
}
