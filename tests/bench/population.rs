//! Workloads whose pods have a realistic size. No kubelet runs them: their status is written here.

use crate::{
    gauge::{in_parallel, patiently},
    support::*,
};

pub fn add_nodes() {
    for name in ["node-0", "node-1"] {
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        api::create(
            &json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}),
        );
    }
}

pub fn manifest(name: &str) -> Manifest {
    let setting = |index| json!({"name": format!("SERVICE_SETTING_{index}"), "value": format!("https://service-{index}.internal.example.com/api/v1")});
    let labels = json!({"app.kubernetes.io/name": name, "app.kubernetes.io/version": "1.2.3", "app.kubernetes.io/managed-by": "Helm"});
    staged::manifest(name)
        .container(json!({"env": (0..35).map(setting).collect::<Vec<_>>()}))
        .with(json!({"metadata": {"labels": labels}, "spec": {"template": {"metadata": {"labels": labels}}}}))
}

pub fn pods(space: &Space) -> Vec<Value> {
    api::list(&space.path("api/v1", "pods"))
}

/// Namespaces of 100 Deployments each, with all their pods made.
pub fn populate(namespaces: usize, shape: impl Fn(Manifest) -> Manifest + Sync, replicas: u32) -> Vec<Space> {
    let spaces: Vec<Space> = (0..namespaces).map(|_| Space::new("bench")).collect();
    in_parallel(&spaces, |space| {
        (0..100).for_each(|index| {
            drop(space.deploy(&shape(manifest(&format!("app-{index}"))).replicas(replicas)))
        });
        let deployments = space.path("apis/apps/v1", "deployments");
        patiently(|| {
            std::thread::sleep(std::time::Duration::from_secs(3));
            api::list(&deployments).iter().all(|deployment| deployment["status"]["replicas"] == replicas)
        });
    });
    spaces
}

/// Each once.
pub fn crash_all(spaces: &[Space]) {
    let all: Vec<Value> = spaces.iter().flat_map(pods).collect();
    in_parallel(&all, |pod| staged::set_status(pod, &staged::crashed(0)));
}

/// A pod with no more than it takes to name it.
pub fn pod_names(space: &Space) -> Vec<Value> {
    let names = space.kubectl("get pods --no-headers");
    let pod = |row: &str| json!({"metadata": {"namespace": space.name, "name": row.split(' ').next()}});
    names.lines().map(pod).collect()
}
