//! Pods as large as any tenant can make them.

use std::time::Duration;

use crate::{
    gauge::{self, in_parallel, patiently, peak_mib},
    population,
    support::{proxy::Proxy, *},
};

const CRASHING: usize = 5;
const CRASHES: usize = 12;

pub fn run() {
    for (count, kilobytes) in [(250, 550), (1000, 167)] {
        let space = Space::new("large");
        let ballast = json!({"env": [{"name": "BALLAST", "value": "x".repeat(kilobytes * 1000)}]});
        let app = space.deploy(&staged::manifest("large").container(ballast).replicas(count));
        app.guard(json!({"trip": {"burstCooldown": "5s"}}));
        patiently(|| api::get(&app.path())["status"]["replicas"] == count);
        let pods = population::pod_names(&space);
        in_parallel(&pods, |pod| staged::set_status(pod, &staged::ready(0)));
        pods[..CRASHING].iter().for_each(|pod| staged::set_status(pod, &staged::crashed(0)));
        gauge::await_quiet_cluster();

        let proxy = Proxy::start(&space);
        let operator = gauge::operator(&proxy.flag);
        patiently(|| {
            staged::set_status(&pods[0], &staged::crashed(0));
            let status = app.status();
            status["reason"] == "StillServing" && status["servedAt"].is_string()
        });
        gauge::await_idle(&operator);
        crash_traffic(&app, &pods, &proxy);
        println!("peak memory beside {count} pods of {kilobytes} KB: {:.1} MiB", peak_mib(&operator));
    }
}

fn crash_traffic(app: &App, pods: &[Value], proxy: &Proxy) {
    let asked = proxy.requests_during(|| {
        for pod in pods[..CRASHING].iter().cycle().take(CRASHES) {
            staged::set_status(pod, &staged::crashed(0));
            std::thread::sleep(Duration::from_secs(1));
        }
    });
    let bytes: usize = asked.iter().map(|exchange| exchange.body.len() + exchange.answer_bytes).sum();
    let bursts = asked.iter().filter(|exchange| exchange.path.contains("/status?")).count();
    println!(
        "{CRASHES} crashes of a workload that is held as {}: {} requests, of which {bursts} write a burst; {bytes} bytes",
        app.status()["reason"],
        asked.len()
    );
}
