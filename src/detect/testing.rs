//! Pods as a kubelet reports them, for tests.

use serde_json::{Value, json};

use crate::{
    api::{TargetKind, Time},
    model::{Key, Pod},
};

pub const START: i64 = 1_800_000_000;

/// Seconds from the start of a test.
pub fn at(seconds: i64) -> Time {
    Time(START + seconds)
}

pub fn key() -> Key {
    Key::new(TargetKind::Deployment, "shop", "bot")
}

pub fn pod(name: &str, replica_set: &str, ready_since: Option<Time>, container: &Value) -> Pod {
    let ready =
        ready_since.map(|since| json!({"type": "Ready", "status": "True", "lastTransitionTime": since}));
    let pod: Pod = serde_json::from_value(json!({
        "metadata": {
            "name": name, "namespace": "shop", "uid": name, "labels": {"pod-template-hash": replica_set},
            "ownerReferences": [{"kind": "ReplicaSet", "name": format!("bot-{replica_set}"), "uid": replica_set, "controller": true}],
        },
        "status": {"conditions": Vec::from_iter(ready), "containerStatuses": [container]},
    }))
    .unwrap();
    Pod { revision: replica_set.into(), ..pod }
}

pub fn ended(started: Time, finished: Time) -> Value {
    json!({"terminated": {"exitCode": 1, "reason": "Error", "startedAt": started, "finishedAt": finished}})
}

pub fn running(since: Time) -> Value {
    json!({"running": {"startedAt": since}})
}

pub fn backing_off() -> Value {
    json!({"waiting": {"reason": "CrashLoopBackOff"}})
}

pub fn container(restarts: u32, state: &Value, last_state: &Value) -> Value {
    json!({"name": "app", "restartCount": restarts, "state": state, "lastState": last_state})
}
