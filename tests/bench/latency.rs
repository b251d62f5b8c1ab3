use std::{sync::mpsc, time::Duration};

use futures::{AsyncBufReadExt, TryStreamExt};

use crate::{
    gauge::{self, milliseconds, percentile},
    population,
    support::*,
};

const SAMPLES: usize = 200;
const ROLLOUTS: usize = 50;

/// The Deployment's replica count at each change.
pub fn watch_replicas(app: &App) -> mpsc::Receiver<u64> {
    let (sender, counts) = mpsc::channel();
    // Without a version the watch fails whenever the API server's cache lags behind etcd.
    let query = format!("watch=true&resourceVersion=0&fieldSelector=metadata.name={}", app.name);
    let path = app.space.path("apis/apps/v1", &format!("deployments?{query}"));
    api::RUNTIME.spawn(async move {
        let mut lines = Box::pin(
            api::CLIENT.request_stream(http::Request::get(path).body(Vec::new()).unwrap()).await.unwrap(),
        )
        .lines();
        while let Ok(Some(line)) = lines.try_next().await {
            let event: Value = serde_json::from_str(&line).unwrap();
            let _ = sender.send(event["object"]["spec"]["replicas"].as_u64().expect(&line));
        }
    });
    counts
}

pub fn run() {
    let _operator = gauge::operator("");
    let space = Space::new("latency");
    let (app, bare) = (
        space.guarded(&population::manifest("bot"), json!({"trip": {"strict": true}})),
        space.deploy(&population::manifest("bare")),
    );
    let counts = watch_replicas(&app);
    // What the controllers do after one sample must not slow the next.
    let rest = || {
        std::thread::sleep(Duration::from_millis(250));
        counts.try_iter().for_each(drop);
    };
    let time_until =
        |count| milliseconds(|| while counts.recv_timeout(Duration::from_mins(1)).unwrap() != count {});
    let trip = || {
        let pod = wait_for("the pod", || app.pods().pop());
        rest();
        staged::set_status(&pod, &staged::crashed(0));
        let elapsed = time_until(0);
        rest();
        elapsed
    };
    let (mut scales, mut trips, mut deploys) = (Vec::new(), Vec::new(), Vec::new());
    for sample in 0..SAMPLES {
        trips.push(trip());
        app.deploy_revision(&sample.to_string());
        deploys.push(time_until(1));
        rest();
        scales.push(milliseconds(|| bare.scale(u32::from(sample % 2 == 1))));
    }
    let (median, p99) = (percentile(&scales, 50), percentile(&scales, 99));
    println!("a bare /scale: median {median:.1} ms, p99 {p99:.1} ms");
    for (name, samples) in [("crash to zero", trips), ("deploy to replicas", deploys)] {
        let (own_median, own_p99) = (percentile(&samples, 50), percentile(&samples, 99));
        println!(
            "{name}: median {own_median:.1} ms ({:.1} x the bare median), p99 {own_p99:.1} ms ({:.1} x the bare p99, {:.1} x its median)",
            own_median / median,
            own_p99 / p99,
            own_p99 / median
        );
    }

    // No pod ever becomes Ready here, so every success is early.
    let is_early = |build: &usize| {
        trip();
        let kubectl = format!("kubectl -n {}", space.name);
        shell::attempt(&format!("{kubectl} set image deployment/bot app=bot:{build} && {kubectl} rollout status deployment/bot --timeout 500ms")).is_ok()
    };
    println!(
        "rollout status succeeded before the replicas were back: {} of {ROLLOUTS}",
        (0..ROLLOUTS).filter(is_early).count()
    );
    space.kubectl("delete clb bot");
}
