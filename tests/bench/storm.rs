//! 1,000 workloads that trip at once.

use std::time::{Duration, Instant};

use crate::{
    gauge::{self, in_parallel, milliseconds, patiently, percentile},
    population,
    support::{
        proxy::{Exchange, Proxy},
        *,
    },
};

const CRASH_AGAIN: Duration = Duration::from_secs(100);

/// The writes of one trip of `app-0`.
struct Sample {
    namespace: String,
    writes: Vec<Exchange>,
}

impl Sample {
    fn take() -> Self {
        let space = Space::new("sample");
        let proxy = Proxy::start(&space);
        let operator = gauge::operator(&proxy.flag);
        let app = space.deploy(&population::manifest("app-0"));
        app.expose();
        app.crash_until_open();
        gauge::await_idle(&operator);
        // Those to the responder's ConfigMap, the masks and the policy are shared with other trips, and records can wait.
        let is_its_own = |write: &Exchange| {
            write.path.contains(&space.name)
                && !write.path.contains("/crashloopincidents")
                && write.code < Some(300)
        };
        Self {
            writes: proxy.writes().into_iter().filter(is_its_own).collect(),
            namespace: space.name.clone(),
        }
    }

    fn send_bare(&self, app: &App) {
        let adapt = |text: &str| text.replace(&self.namespace, &app.space.name).replace("app-0", &app.name);
        for write in &self.writes {
            let body = match serde_json::from_str(&adapt(&write.body)).unwrap() {
                Value::Array(operations) => json!(operations.last_chunk::<1>()),
                object => merged(object, json!({"metadata": {"resourceVersion": null}})),
            };
            assert!(!api::send(write.method.clone(), &adapt(&write.path), &body).is_null());
        }
    }
}

fn exposed_workloads() -> Vec<Space> {
    let spaces = population::populate(10, |manifest| manifest, 1);
    in_parallel(&apps(&spaces), |app| drop(app.expose()));
    gauge::await_quiet_cluster();
    spaces
}

fn apps(spaces: &[Space]) -> Vec<App<'_>> {
    spaces.iter().flat_map(|space| (0..100).map(|index| space.app(&format!("app-{index}")))).collect()
}

/// From the first crash until all have no pod and have a stand-in.
fn seconds_of_storm(spaces: &[Space], trip_all: impl FnOnce()) -> f64 {
    let started = Instant::now();
    population::crash_all(spaces);
    trip_all();
    patiently(|| {
        spaces.iter().all(|space| space.stand_ins().len() == 100 && population::pods(space).is_empty())
    });
    started.elapsed().as_secs_f64()
}

pub fn run() {
    let labels = json!({"kubernetes.io/service-name": "crashloop-breaker-responder"});
    api::create(&json!({
        "apiVersion": "discovery.k8s.io/v1", "kind": "EndpointSlice", "addressType": "IPv4",
        "metadata": {"name": "responder", "namespace": SYSTEM, "labels": labels}, "endpoints": [{"addresses": ["10.244.3.251"]}],
    }));
    gauge::have_policy_stop_with("ScaleToZero");
    let sample = Sample::take();
    let spaces = exposed_workloads();
    let bare = seconds_of_storm(&spaces, || in_parallel(&apps(&spaces), |app| sample.send_bare(app)));
    println!("the {} writes of a trip, sent bare for 1,000 workloads: {bare:.0} s", sample.writes.len());
    drop(spaces);

    for method in ["ScaleToZero", "KeepCount"] {
        gauge::have_policy_stop_with(method);
        free_all_ports();
        storm(method, bare);
    }
}

/// The responder's ports rest after a storm, and there are too few for two.
fn free_all_ports() {
    let ports = format!("/api/v1/namespaces/{SYSTEM}/configmaps/crashloop-breaker-responder");
    api::merge(&ports, &json!({"data": null}));
}

fn storm(method: &str, bare: f64) {
    let operator = gauge::operator("");
    let spaces = exposed_workloads();
    let mut most_files = 0;
    let own = seconds_of_storm(&spaces, || {
        let mut crashed_at = Instant::now();
        patiently(|| {
            // A trip needs a recent crash, and a kubelet would have restarted those that still wait.
            if crashed_at.elapsed() > CRASH_AGAIN {
                population::crash_all(&spaces);
                crashed_at = Instant::now();
            }
            most_files = most_files.max(gauge::open_files(&operator));
            operator.log().matches("reason=\"CrashLooping\"").count() >= 1000
        })
    });
    println!(
        "{method}: 1,000 workloads stopped with a stand-in after {own:.0} s, ratio {:.1}; peak memory {:.1} MiB; at most {most_files} open files",
        own / bare,
        gauge::peak_mib(&operator)
    );
    gauge::await_idle(&operator);
    let mut spaces = spaces;
    spaces.truncate(1);
    gauge::await_quiet_cluster();
    pod_creation(&spaces[0]);
    drop(spaces);
    gauge::await_idle(&operator);
}

fn pod_creation(masked: &Space) {
    masked.app("app-0").await_mask();
    let plain = Space::new("plain");
    let create = |space: &Space, index: usize| {
        let account = api::get(&space.path("api/v1", "serviceaccounts/default"));
        let owner = json!({"apiVersion": "v1", "kind": "ServiceAccount", "name": "default", "uid": account["metadata"]["uid"]});
        let template = population::manifest("new").within(space)["spec"]["template"].take();
        let pod = merged(
            template,
            json!({"metadata": {"labels": {"pod-template-hash": "any"}, "ownerReferences": [owner]}}),
        );
        std::thread::sleep(Duration::from_millis(20));
        milliseconds(|| drop(space.create("v1", "Pod", &format!("new-{index}"), pod)))
    };
    let (with, without): (Vec<f64>, Vec<f64>) =
        (0..200).map(|index| (create(masked, index), create(&plain, index))).unzip();
    let (with, without) = (percentile(&with, 50), percentile(&without, 50));
    println!(
        "pod creation: {with:.1} ms with 100 open breakers, {without:.1} ms with none, ratio {:.2}",
        with / without
    );
}
