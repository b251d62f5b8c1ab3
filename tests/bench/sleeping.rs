//! How long the callers of a stopped, sleeping bot wait, through KEDA's HTTP add-on.

use crate::{
    gauge::percentile,
    support::{keda::HttpAddOn, *},
};

pub fn run() {
    let space = Space::new("sleeping");
    let _policy = Policy::of_chart(&space, json!({"trip": {"grace": "0s"}}));
    let app = space.deploy(&Manifest::new("bot").replicas(0));
    let add_on = HttpAddOn::in_front_of(&app);
    until("our answer", || add_on.call(3).contains("503 Service Unavailable") && app.is_stopped());
    let each = format!(
        "-H 'Connection: close' -o /dev/null -w '%{{http_code}} %{{time_total}}\\n' {}",
        add_on.arguments("?[1-1000]")
    );
    let report = shell::run(&format!("curl {each}"));
    let answered = report.lines().filter_map(|line| line.strip_prefix("503 "));
    let times: Vec<f64> = answered.map(|seconds| seconds.parse::<f64>().unwrap() * 1000.0).collect();
    println!(
        "{} of 1,000 calls got our answer: median {:.1} ms, p99 {:.1} ms; {} pods",
        times.len(),
        percentile(&times, 50),
        percentile(&times, 99),
        app.pods().len()
    );
}
