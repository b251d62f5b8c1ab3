//! `wait` with no operator. Each test starts all its waits at once. The times at the kubelet's own back-off are the
//! benchmark's business.

mod faults;
mod verdicts;

use crate::support::*;

fn job(manifest: Manifest, space: &Space, retries: u32) -> Value {
    let manifest = manifest.container(json!({"readinessProbe": null})).pod(json!({"restartPolicy": "Never"}));
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "spec": {"replicas": null, "selector": null, "backoffLimit": retries}});
    manifest.with(job).within(space)
}
