use std::time::{Duration, Instant};

use crate::{
    gauge::{self, cpu_seconds, in_parallel, patiently, peak_mib},
    population,
    support::{proxy::Proxy, *},
};

const SMALL: usize = 10_000;
const ONE_IN: usize = 100;
const STARTS: usize = 3;
/// The same for both programs, since the API server also uses CPU when nobody asks it anything.
const START_TIME: Duration = Duration::from_secs(10);

/// What one start costs.
struct Start {
    mib: f64,
    cpu: f64,
    server_cpu: f64,
}

impl Start {
    fn of(start: impl FnOnce() -> shell::Process) -> Self {
        gauge::await_quiet_cluster();
        let (began, before) = (Instant::now(), gauge::api_server_cpu_seconds());
        let process = start();
        std::thread::sleep(START_TIME.saturating_sub(began.elapsed()));
        let server_cpu = gauge::api_server_cpu_seconds() - before;
        gauge::await_idle(&process);
        Self { mib: peak_mib(&process), cpu: cpu_seconds(&process), server_cpu }
    }

    fn median(starts: &[Self]) -> Self {
        let median = |of: fn(&Self) -> f64| gauge::percentile(&Vec::from_iter(starts.iter().map(of)), 50);
        Self {
            mib: median(|one| one.mib),
            cpu: median(|one| one.cpu),
            server_cpu: median(|one| one.server_cpu),
        }
    }
}

pub fn run() {
    let on_node = |manifest: Manifest| manifest.pod(json!({"nodeName": "node-0"}));
    let mut spaces = population::populate(SMALL / 1000, on_node, 10);
    let pods: Vec<Value> = spaces.iter().flat_map(population::pod_names).collect();
    in_parallel(&pods, |pod| staged::set_status(pod, &staged::ready(0)));
    let sample = population::pods(&spaces[0]).pop().unwrap();
    println!("one pod is {} bytes of JSON", sample.to_string().len());
    let baseline = baseline(&spaces[0]);
    println!("a start at {SMALL} pods, while nothing fails:");
    compare_starts(&baseline);
    let (small_at_rest, _) = measure();
    println!("peak memory over a start and a relist: {small_at_rest:.1} MiB");

    with_half_restarted(&pods, 3 * 3600);
    with_half_restarted(&pods, 30);

    let failing = crash_some(&spaces);
    println!("the same while one pod in {ONE_IN} crash-loops:");
    compare_starts(&baseline);
    let (small_failing, _) = measure();
    println!("peak memory over a start and a relist: {small_failing:.1} MiB");
    idle_requests(&spaces[0]);

    let large: usize = std::env::var("BENCH_PODS").map_or(100_000, |count| count.parse().unwrap());
    if large <= SMALL {
        return;
    }
    failing.iter().for_each(|pod| staged::set_status(pod, &staged::ready(0)));
    shell::run("kubectl delete crashloopbreakers --all --all-namespaces");
    spaces.extend(grow(&sample, (large - SMALL) / 1000));
    compare_with_small(&format!("{large} pods, while nothing fails"), small_at_rest);
    crash_some(&spaces);
    compare_with_small(&format!("{large} pods, while one in {ONE_IN} crash-loops"), small_failing);
}

/// The operator remembers such deaths, in case they turn out to be a slow loop.
fn with_half_restarted(pods: &[Value], run_seconds: i64) {
    let half: Vec<(usize, &Value)> = pods.iter().step_by(2).enumerate().collect();
    in_parallel(&half, |(index, pod)| {
        staged::set_status(pod, &staged::restarted(1 + index % 2, run_seconds))
    });
    let Start { mib, .. } = Start::of(|| gauge::operator(""));
    println!(
        "peak memory of a start where {} healthy pods have restarted once or twice, after {run_seconds} s: {mib:.1} MiB",
        half.len()
    );
    in_parallel(&half, |(_, pod)| staged::set_status(pod, &staged::ready(0)));
}

/// Returns the pods that now crash-loop.
fn crash_some(spaces: &[Space]) -> Vec<Value> {
    let pods: Vec<Value> = spaces.iter().flat_map(population::pod_names).step_by(ONE_IN).collect();
    pods.iter().for_each(|pod| staged::set_status(pod, &staged::crashed(0)));
    // The first run makes the breakers, as in a cluster where the operator has long been installed.
    gauge::await_idle(&gauge::operator(""));
    pods
}

fn compare_with_small(case: &str, small_mib: f64) {
    let (mib, cpu) = measure();
    println!("peak memory at {case}: {mib:.1} MiB, ratio {:.2}; CPU to start {cpu:.2} s", mib / small_mib);
}

fn compare_starts((name, command): &(&str, String)) {
    let (mut theirs, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..STARTS {
        theirs.push(Start::of(|| gauge::start(command)));
        ours.push(Start::of(|| gauge::operator("")));
    }
    let (theirs, ours) = (Start::median(&theirs), Start::median(&ours));
    for (what, own, other) in [
        ("own CPU seconds", ours.cpu, theirs.cpu),
        ("API server's CPU seconds", ours.server_cpu, theirs.server_cpu),
        ("peak MiB", ours.mib, theirs.mib),
    ] {
        println!("  {what}: {own:.2}, {name} {other:.2}, ratio {:.3}", own / other);
    }
}

/// Its name and its command.
fn baseline(space: &Space) -> (&'static str, String) {
    let common = "--kubeconfig $KUBECONFIG --secure-port 0";
    if std::env::var("DESCHEDULER").is_err() {
        let command = format!(
            "kube-controller-manager {common} --leader-elect=false --controllers deployment,replicaset"
        );
        return ("kube-controller-manager", command);
    }
    let plugin = "RemovePodsHavingTooManyRestarts";
    let profile = json!({
        "name": "restarts", "plugins": {"deschedule": {"enabled": [plugin]}},
        "pluginConfig": [{"name": plugin, "args": {"podRestartThreshold": 1_000_000}}],
    });
    let policy =
        json!({"apiVersion": "descheduler/v1alpha2", "kind": "DeschedulerPolicy", "profiles": [profile]});
    let policy = space.write("policy.json", policy);
    ("descheduler", format!("$DESCHEDULER {common} --policy-config-file {policy} --descheduling-interval 1h"))
}

/// Peak memory over a start and a relist, and the CPU of the start.
fn measure() -> (f64, f64) {
    let operator = gauge::operator("--metrics-port 10002");
    gauge::await_idle(&operator);
    let cpu = cpu_seconds(&operator);
    // A restarted API server has no history, so every watch expires.
    shell::run("kill -KILL $(pgrep -x kube-apiserver)");
    patiently(|| operator.log().lines().any(|line| line.contains("\"pods\"") && line.contains("too old")));
    patiently(|| shell::run("curl -s 127.0.0.1:10002/metrics").contains("watch_up{watch=\"pods\"} 1"));
    gauge::await_idle(&operator);
    (peak_mib(&operator), cpu)
}

/// Of the healthy Deployments whose pods change, every other one has a hand-written breaker.
fn idle_requests(space: &Space) {
    let proxy = Proxy::start(space);
    let operator = gauge::operator(&proxy.flag);
    let apps = (0..100).map(|index| space.app(&format!("app-{index}")));
    let healthy: Vec<App> = apps.filter(|app| app.breaker().is_null()).take(6).collect();
    for app in healthy.iter().step_by(2) {
        app.guard(json!({}));
        until("health", || app.condition("Healthy")["status"] == "True");
    }
    gauge::await_idle(&operator);
    let asked = proxy.requests_during(|| {
        for (app, pod) in healthy.iter().flat_map(|app| app.pods().into_iter().map(move |pod| (app, pod))) {
            staged::set_status(&pod, &staged::ready(0));
            api::merge(
                &app.path(),
                &json!({"metadata": {"annotations": {"touched": pod["metadata"]["name"]}}}),
            );
            std::thread::sleep(Duration::from_secs(1));
        }
    });
    println!(
        "requests in a minute of changes to healthy workloads, but for the lease and watches: {}",
        asked.len()
    );
}

/// Adds namespaces of 100 Deployments and 1,000 pods. The controller manager would need gigabytes for
/// them, so it is ended, and their ReplicaSets and pods are made here.
fn grow(sample: &Value, namespaces: usize) -> Vec<Space> {
    let spaces: Vec<Space> = (0..namespaces).map(|_| Space::new("more")).collect();
    shell::run("kill -KILL $(pgrep -f ^kube-controller-manager)");
    let identity =
        json!({"uid": null, "resourceVersion": null, "managedFields": null, "creationTimestamp": null});
    let pod = merged(
        sample.clone(),
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": identity, "status": null}),
    );
    let create = |object: &Value| api::send(http::Method::POST, &api::collection(object), object);
    let owned_by = |owner: &Value| {
        let (kind, metadata) = (&owner["kind"], &owner["metadata"]);
        json!([{"apiVersion": "apps/v1", "kind": kind, "name": metadata["name"], "uid": metadata["uid"], "controller": true}])
    };
    in_parallel(&spaces, |space| {
        for app in 0..100 {
            let revision = json!({"metadata": {"annotations": {"deployment.kubernetes.io/revision": "1"}}});
            let manifest =
                population::manifest(&format!("app-{app}")).replicas(10).with(revision).within(space);
            let labels = merged(
                manifest["spec"]["template"]["metadata"]["labels"].clone(),
                json!({"pod-template-hash": "hash"}),
            );
            let metadata = json!({"name": format!("app-{app}-hash"), "labels": labels, "ownerReferences": owned_by(&create(&manifest))});
            let set = create(&merged(manifest, json!({"kind": "ReplicaSet", "metadata": metadata})));
            let metadata =
                json!({"namespace": space.name, "labels": labels, "ownerReferences": owned_by(&set)});
            let pod = merged(pod.clone(), json!({"metadata": metadata}));
            for index in 0..10 {
                let pod = merged(pod.clone(), json!({"metadata": {"name": format!("app-{app}-{index}")}}));
                create(&pod);
                staged::set_status(&pod, &staged::ready(0));
            }
        }
    });
    spaces
}
