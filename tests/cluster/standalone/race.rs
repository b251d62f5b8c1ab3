use std::time::Duration;

use super::rollout_life::{owns_fields, pods_of, serving, template};
use crate::support::{
    operator::Operator,
    proxy::{Proxy, Refusal},
    *,
};

const WORKLOADS: u64 = 8;

#[test]
fn no_deploy_that_races_a_trip_or_a_probe_ends_at_zero() {
    let space = Space::new("race");
    let proxy = &Proxy::start(&space);
    let _operator = Operator::start(&space, &format!("--outage-workloads 0 {}", proxy.flag));
    let rounds = if sweeps_all() { 25 } else { 5 };
    std::thread::scope(|scope| {
        for seed in 0..WORKLOADS {
            let app = space.guarded(&staged::manifest(&format!("app-{seed}")).replicas(2), json!({}));
            scope.spawn(move || {
                let mut random = fastrand::Rng::with_seed(seed);
                until("the pods", || app.pods().len() == 2);
                (1..=rounds).for_each(|round| race(&app, proxy, round, &mut random));
            });
        }
    });
}

fn race(app: &App, proxy: &Proxy, round: u64, random: &mut fastrand::Rng) {
    let saved = app.replicas();
    let rival = random.choice(["the trip", "a probe's start", "a probe's failure"]).unwrap();
    if rival != "the trip" {
        app.crash_until_open();
        app.request_probe();
    }
    if rival == "a probe's failure" {
        until("the probe's pod", || !app.pods().is_empty());
    }
    if random.u8(..4) == 0 {
        proxy.plan.lock().refusals.push(Refusal::lasting(&format!("/{}/scale", app.name), 422));
    }
    app.crash(0);
    // Spread over the time that the operator takes to act, most densely at its start.
    std::thread::sleep(Duration::from_millis(random.u64(..20).pow(2)));
    let template = json!({"metadata": {"labels": {"revision": round.to_string()}}});
    let set_count = random.bool().then(|| random.u64(2..5));
    let expected = set_count.unwrap_or(saved);
    let spec = merged(json!({"template": template}), json!({"replicas": set_count}));
    api::merge(&app.path(), &json!({"spec": spec}));
    until("the breaker to let go", || {
        app.start_new_pods(0);
        let breaker = app.breaker();
        text(&breaker["status"]["revision"]).parse() == Ok(round + 1)
            && items(&breaker["metadata"]["finalizers"]).is_empty()
    });
    assert_eq!(app.replicas(), expected, "deploy {round} of {} raced {rival}", app.name);
    until("the rollout", || {
        app.start_new_pods(0);
        let deployment = api::get(&app.path());
        let status = &deployment["status"];
        [&status["replicas"], &status["updatedReplicas"], &status["availableReplicas"]] == [expected; 3]
            && status.to_string().contains("NewReplicaSetAvailable")
    });
}

#[test]
fn a_deploy_that_races_a_rollback_wins() {
    let space = Space::new("race-rollback");
    let proxy = &Proxy::start(&space);
    // Widens the gap between the operator's read and its write.
    proxy.plan.lock().delay = Duration::from_millis(30);
    let _operator = Operator::start(&space, &format!("--outage-workloads 0 --rollback {}", proxy.flag));
    let rounds = if sweeps_all() { 12 } else { 2 };
    std::thread::scope(|scope| {
        for seed in 0..WORKLOADS {
            let space = &space;
            scope.spawn(move || {
                let spec = json!({"badRollout": "Rollback", "health": {"stableFor": "1s"}});
                let app = serving(space, &format!("app-{seed}"), spec);
                // With no deadline a rollback does not wait.
                api::merge(&app.path(), &json!({"spec": {"progressDeadlineSeconds": i32::MAX}}));
                let mut random = fastrand::Rng::with_seed(seed);
                (1..=rounds).for_each(|round| race_rollback(&app, round, &mut random));
            });
        }
    });
    let to_templates = proxy.writes().into_iter().filter(|write| write.body.contains("/spec/template"));
    let codes: Vec<Option<u16>> = to_templates.map(|write| write.code).collect();
    println!("the writes of a template were answered with {codes:?}");
    assert!(!codes.is_empty(), "nothing was raced");
}

fn race_rollback(app: &App, round: u64, random: &mut fastrand::Rng) {
    let (bad, fix) = (format!("bad-{round}"), format!("fix-{round}"));
    app.deploy_revision(&bad);
    let pod = wait_for("the bad pod", || pods_of(app, &bad).pop());
    until("the deploy to be seen", || {
        app.status()["revision"]
            == api::get(&app.path())["metadata"]["annotations"]["deployment.kubernetes.io/revision"]
    });
    staged::set_status(&pod, &staged::crashed(0));
    if round == 1 {
        // However slow the machine is, this deploy meets a write.
        until("the attempt", || app.status()["rollback"]["attempts"].is_array());
    } else {
        std::thread::sleep(Duration::from_millis(random.u64(..1200)));
    }
    app.deploy_revision(&fix);
    until("the fix to be healthy", || {
        assert_eq!(template(app), fix, "a rollback undid a deploy of {}", app.name);
        pods_of(app, &fix)
            .iter()
            .filter(|pod| pod["status"]["phase"] == "Pending")
            .for_each(|pod| staged::set_status(pod, &staged::ready(0)));
        let status = app.status();
        let is_good = status["lastGood"]["id"] == status["rollout"]["replicaSetUid"];
        pods_of(app, &fix).len() == 2 && app.pods().len() == 2 && is_good && status["rollback"].is_null()
    });
    assert!(!owns_fields(app));
}
