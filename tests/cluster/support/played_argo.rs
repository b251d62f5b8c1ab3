//! The part of Argo Rollouts' controller, for the tests that run without it.

use std::sync::LazyLock;

use super::{argo::ARGO, global::Global, *};

/// It comes later than the operator, and stays until `hack/test` removes it.
pub static CRD: LazyLock<Global> = LazyLock::new(|| {
    let scale = json!({"specReplicasPath": ".spec.replicas", "statusReplicasPath": ".status.replicas"});
    global::crd(
        "argoproj.io",
        "Rollout",
        json!({"name": "v1alpha1", "subresources": {"status": {}, "scale": scale}}),
    )
});

/// As much of the controller as these tests need: the first step of an update lasts for ever, and an update
/// with no steps is complete at once.
pub fn play_controller(space: &Space) {
    let path = space.path(ARGO, "rollouts/bot");
    let rollout = api::get(&path);
    if rollout.is_null() {
        return;
    }
    let holder = match rollout["spec"]["workloadRef"]["name"].as_str() {
        Some(name) => api::get(&space.app(name).path()),
        None => rollout.clone(),
    };
    let (template, replicas) =
        (&holder["spec"]["template"], rollout["spec"]["replicas"].as_u64().unwrap_or(1));
    let hash = format!("h{}", template.to_string().bytes().map(usize::from).sum::<usize>());
    let has_steps = rollout["spec"]["strategy"].is_object();
    let stable =
        rollout["status"]["stableRS"].as_str().filter(|_| replicas > 0 && has_steps).unwrap_or(&hash);
    let is_aborted = rollout["status"]["abort"] == true && rollout["status"]["currentPodHash"] == hash;
    let mut sets =
        api::list(&space.path("apis/apps/v1", "replicasets?labelSelector=rollouts-pod-template-hash"));
    if sets.iter().all(|set| set["metadata"]["labels"]["rollouts-pod-template-hash"] != hash) {
        let labels = json!({"app": "bot", "rollouts-pod-template-hash": hash});
        let owner = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Rollout", "name": "bot", "uid": rollout["metadata"]["uid"], "controller": true});
        let annotations = json!({"rollout.argoproj.io/revision": (sets.len() + 1).to_string()});
        let set = json!({
            "metadata": {"labels": labels, "annotations": annotations, "ownerReferences": [owner]},
            "spec": {"replicas": 0, "selector": {"matchLabels": labels}, "template": merged(template.clone(), json!({"metadata": {"labels": labels}}))},
        });
        sets.push(api::get(&space.create("apps/v1", "ReplicaSet", &format!("bot-{hash}"), set)));
    }
    for set in &sets {
        let own = text(&set["metadata"]["labels"]["rollouts-pod-template-hash"]);
        let count = if own == stable { replicas } else { u64::from(own == hash && !is_aborted) };
        api::merge(
            &space.path("apis/apps/v1", &format!("replicasets/bot-{own}")),
            &json!({"spec": {"replicas": count}}),
        );
    }
    api::merge(
        &space.path("api/v1", "services/bot"),
        &json!({"spec": {"selector": {"rollouts-pod-template-hash": stable}}}),
    );
    let sum = |field: &str| sets.iter().filter_map(|set| set["status"][field].as_u64()).sum::<u64>();
    let status = json!({
        "observedGeneration": rollout["metadata"]["generation"].to_string(), "currentPodHash": hash, "stableRS": stable,
        "workloadObservedGeneration": holder["metadata"]["generation"].to_string(), "abort": is_aborted,
        "replicas": sum("replicas"), "readyReplicas": sum("readyReplicas"),
    });
    let version = json!({"resourceVersion": rollout["metadata"]["resourceVersion"]});
    // A conflict only means that the next round reads again.
    api::try_send(
        http::Method::PATCH,
        &format!("{path}/status"),
        &json!({"metadata": version, "status": status}),
    );
}
