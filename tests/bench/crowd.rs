//! What `wait` costs for a large release: its watches, its other requests and its memory.

use std::time::Duration;

use crate::{
    gauge::{self, in_parallel, patiently},
    population,
    support::{proxy::Proxy, shell::Process, *},
};

const REPLICAS: u32 = 3;

pub fn run() {
    for workloads in [2, 200] {
        measure(workloads, "become Ready", || staged::ready(0));
        measure(workloads, "crash", || staged::crashed(0));
    }
}

/// The pods get their status while `wait` watches.
fn measure(workloads: usize, fate: &str, status: fn() -> Value) {
    let space = Space::new("crowd");
    for index in 0..workloads {
        space.deploy(&population::manifest(&format!("app-{index}")).replicas(REPLICAS));
    }
    patiently(|| population::pod_names(&space).len() == workloads * REPLICAS as usize);
    gauge::await_quiet_cluster();

    // The proxy counts requests but speaks no TLS, so the memory is that of a second process.
    let (proxy, peak_file) = (Proxy::start(&space), space.file("peak"));
    let wait = format!("$OPERATOR wait -l app.kubernetes.io/managed-by=Helm -n {} --timeout 2m", space.name);
    let mut counted = gauge::start(&format!("{wait} {}", proxy.flag));
    let mut weighed = gauge::start(&format!("/usr/bin/time --quiet -f %M -o {} {wait}", peak_file.display()));
    let pods = population::pod_names(&space);
    // A crash has to repeat before it counts.
    for _ in 0..3 {
        std::thread::sleep(Duration::from_secs(3));
        in_parallel(&pods, |pod| staged::set_status(pod, &status()));
    }
    let exit_code = |process: &mut Process| process.child.wait().unwrap().code().unwrap_or(-1);
    let exit_codes = [exit_code(&mut counted), exit_code(&mut weighed)];

    let peak_kib: f64 = std::fs::read_to_string(peak_file).unwrap().trim().parse().unwrap();
    let requests = proxy.plan.lock().exchanges.clone();
    let watches = requests.iter().filter(|request| request.path.contains("watch=true")).count();
    println!(
        "wait for {workloads} workloads whose {} pods {fate}: exit codes {exit_codes:?}, {watches} watches, {} other requests, peak memory {:.1} MiB",
        pods.len(),
        requests.len() - watches,
        peak_kib / 1024.0
    );
}
