//! Starting and measuring processes.

use std::{
    fs,
    time::{Duration, Instant},
};

use crate::support::{
    SYSTEM,
    shell::{Process, run},
};

pub fn start(command: &str) -> Process {
    let log = format!("{}/log/bench-{}.log", std::env::var("CLUSTER_DIR").unwrap(), fastrand::u32(..));
    Process::start(command, log.as_ref())
}

/// With the chart's settings, but for the outage hold.
pub fn spawn_operator(flags: &str) -> Process {
    let settings = format!("-n {SYSTEM} --responder crashloop-breaker-responder --outage-workloads 0");
    start(&format!("env POD_NAME=bench $OPERATOR run {settings} {flags}"))
}

pub fn operator(flags: &str) -> Process {
    let process = spawn_operator(flags);
    patiently(|| process.log().contains("leading"));
    process
}

pub fn have_policy_stop_with(method: &str) {
    run(&format!(
        r#"kubectl patch clp catch-all --type merge -p '{{"spec":{{"template":{{"stop":"{method}"}}}}}}'"#
    ));
}

/// For what can take longer than any test may.
pub fn patiently(mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_mins(15), "timed out");
        std::thread::sleep(Duration::from_millis(500));
    }
}

pub fn peak_mib(process: &Process) -> f64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.child.id())).unwrap();
    let kib = status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap();
    kib.parse::<f64>().unwrap() / 1024.0
}

pub fn cpu_seconds(process: &Process) -> f64 {
    cpu_seconds_of(&process.child.id().to_string())
}

pub fn api_server_cpu_seconds() -> f64 {
    cpu_seconds_of(run("pgrep -x kube-apiserver").trim())
}

fn cpu_seconds_of(id: &str) -> f64 {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).unwrap();
    let ticks = stat.rsplit_once(')').unwrap().1.split_whitespace().skip(11).take(2);
    ticks.map(|ticks| ticks.parse::<f64>().unwrap()).sum::<f64>() / 100.0
}

pub fn open_files(process: &Process) -> usize {
    fs::read_dir(format!("/proc/{}/fd", process.child.id())).unwrap().count()
}

/// Until it has used next to no CPU for five seconds.
pub fn await_idle(process: &Process) {
    patiently(|| {
        let before = cpu_seconds(process);
        std::thread::sleep(Duration::from_secs(5));
        cpu_seconds(process) - before < 0.03
    });
}

/// Until what the last benchmark set off has died down.
pub fn await_quiet_cluster() {
    patiently(|| {
        let before = api_server_cpu_seconds();
        std::thread::sleep(Duration::from_secs(2));
        api_server_cpu_seconds() - before < 0.2
    });
}

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let started = Instant::now();
    work();
    started.elapsed().as_secs_f64() * 1000.0
}

pub fn percentile(samples: &[f64], percent: usize) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    sorted[(sorted.len() * percent).div_ceil(100) - 1]
}

pub fn in_parallel<T: Sync>(items: &[T], work: impl Fn(&T) + Sync) {
    std::thread::scope(|scope| {
        for share in items.chunks(items.len().div_ceil(16).max(1)) {
            scope.spawn(|| share.iter().for_each(&work));
        }
    });
}
