//! The benchmarks that `hack/bench` runs. They print figures and judge nothing.

mod crowd;
mod diagnose;
mod down;
mod fixes;
mod footprint;
mod gates;
mod gauge;
mod large;
mod latency;
mod population;
mod refusals;
mod replay;
mod report;
mod responder;
mod sleeping;
mod storm;
#[allow(dead_code, unused_imports, reason = "the cluster tests use the rest")]
#[path = "../cluster/support/mod.rs"]
mod support;

fn main() {
    let only = std::env::var("BENCH_ONLY").ok();
    let benchmarks: [(&str, fn()); 11] = [
        ("diagnose", diagnose::run),
        ("replay", replay::run),
        ("responder", responder::run),
        ("latency", latency::run),
        ("fixes", fixes::run),
        ("storm", storm::run),
        ("down", down::run),
        ("crowd", crowd::run),
        ("report", report::run),
        ("large", large::run),
        ("footprint", footprint::run),
    ];
    let mut with_node: Vec<(&str, fn())> =
        vec![("gates", gates::run), ("sleeping", sleeping::run), ("refusals", refusals::run)];
    with_node.retain(|(name, _)| only.as_ref().is_some_and(|only| only.contains(name)));
    if !with_node.is_empty() {
        return with_node.into_iter().for_each(|(_, run)| run());
    }
    population::add_nodes();
    for (name, run) in benchmarks {
        if only.as_ref().is_none_or(|only| only.contains(name)) {
            println!("\n## {name}");
            gauge::have_policy_stop_with("KeepCount");
            gauge::await_quiet_cluster();
            run();
        }
    }
}
