//! What 100 stopped workloads cost the API server in an hour, beside the same 100 left to crash.
//!
//! All run at once on a real kubelet, a namespace for each case, and the audit log tells their requests apart.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    time::Duration,
};

use jiff::Timestamp;

use crate::{gauge::patiently, support::*};

const WORKLOADS: usize = 100;
const HOUR: Duration = Duration::from_hours(1);
/// A container has had this many restarts once the kubelet's back-off is at its longest, and so at its cheapest.
const RESTARTS_TO_LONGEST_BACK_OFF: u64 = 6;

struct Group {
    name: &'static str,
    space: Space,
    since: Timestamp,
}

#[derive(Default)]
struct Cost {
    requests: usize,
    writes: usize,
    refused_pods: usize,
    by_operator: usize,
}

fn deployed(metadata: Value) -> Space {
    let space = Space::new("refusals");
    api::merge(&space.own_path(), &json!({"metadata": metadata}));
    (0..WORKLOADS).for_each(|index| drop(space.deploy(&Manifest::new(&format!("app-{index}")))));
    space
}

/// Its hour begins before the first stop, so it has the quick retries that follow each one.
fn stopped(name: &'static str, first_probe: &str) -> Group {
    let settings = json!({"trip": {"grace": "0s"}, "probe": {"minInterval": first_probe}}).to_string();
    let space = deployed(
        json!({"labels": {"crashloopbreaker.io/ignore": "true"}, "annotations": {"crashloopbreaker.io/settings": settings}}),
    );
    await_restarts(&space, 1);
    let since = Timestamp::now();
    space.kubectl(&format!("label namespace {} crashloopbreaker.io/ignore-", space.name));
    slowly(|| {
        space.breakers().iter().filter(|one| one["status"]["stop"] == "KeepCount").count() == WORKLOADS
    });
    Group { name, space, since }
}

fn left_to_crash() -> Group {
    let space = deployed(json!({"labels": {"crashloopbreaker.io/ignore": "true"}}));
    await_restarts(&space, RESTARTS_TO_LONGEST_BACK_OFF);
    Group { name: "left to crash", space, since: Timestamp::now() }
}

fn await_restarts(space: &Space, count: u64) {
    let has_them =
        |pod: &&Value| pod["status"]["containerStatuses"][0]["restartCount"].as_u64() >= Some(count);
    slowly(|| api::list(&space.path("api/v1", "pods")).iter().filter(has_them).count() == WORKLOADS);
}

fn slowly(mut holds: impl FnMut() -> bool) {
    patiently(|| {
        std::thread::sleep(Duration::from_secs(5));
        holds()
    });
}

impl Group {
    fn cost(&self) -> Cost {
        let log = File::open(format!("{}/log/audit.log", std::env::var("CLUSTER_DIR").unwrap())).unwrap();
        let lines =
            BufReader::new(log).lines().map_while(Result::ok).filter(|line| line.contains(&self.space.name));
        let mut cost = Cost::default();
        for request in lines.filter_map(|line| serde_json::from_str::<Value>(&line).ok()) {
            let began: Timestamp = text(&request["requestReceivedTimestamp"]).parse().unwrap();
            let verb = text(&request["verb"]);
            // The benchmark's own requests have no user agent.
            if verb == "watch"
                || request["userAgent"].is_null()
                || !(self.since..self.since + HOUR).contains(&began)
            {
                continue;
            }
            let is_refused = request["responseStatus"]["code"] == 403;
            cost.requests += 1;
            cost.writes += usize::from(!is_refused && !["get", "list"].contains(&verb));
            cost.refused_pods += usize::from(is_refused && request["objectRef"]["resource"] == "pods");
            cost.by_operator +=
                usize::from(text(&request["user"]["username"]).ends_with(":crashloop-breaker"));
        }
        cost
    }
}

pub fn run() {
    let groups = [
        stopped("stopped, with no probe in the hour", "2h"),
        stopped("stopped, with the default probes", "5m"),
        left_to_crash(),
    ];
    std::thread::sleep(HOUR);
    for group in groups {
        let Cost { requests, writes, refused_pods, by_operator } = group.cost();
        println!(
            "{}: {requests} requests, of which {writes} writes, {refused_pods} refused pods and {by_operator} by the operator",
            group.name
        );
    }
}
