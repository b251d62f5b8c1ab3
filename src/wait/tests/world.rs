//! A namespace as the watches would show it, with a clock that the test moves.

use std::{sync::Arc, time::Duration};

use serde_json::{Value, json};

use crate::{
    detect::testing::{at, backing_off, ended, running},
    diagnose::{Outlook, Signatures},
    evidence::{Diagnoser, Reader, Source},
    wait::{Gate, Images, Item, Kind, Name, Now, Outcome, Store, Table, Topic, Wait},
};

/// When the kubelet starts a container that dies at once.
pub const BACK_OFF: [i64; 7] = [1, 2, 16, 46, 101, 191, 361];
pub const NEVER: i64 = i64::MAX / 2;

pub struct World {
    pub wait: Wait,
    pub store: Store,
    pub second: i64,
    /// What each examination is taken to find.
    pub outlook: Outlook,
    /// A pod that is stuck keeps its real outlook.
    pub is_only_of_crashes: bool,
}

pub fn template(image: &str) -> Value {
    let container =
        json!({"name": "app", "image": image, "envFrom": [{"configMapRef": {"name": "settings"}}]});
    json!({"spec": {"containers": [container]}})
}

pub fn workload(name: &str, image: &str, replicas: u32) -> Value {
    json!({
        "metadata": {"name": name, "uid": name, "generation": 1},
        "spec": {"replicas": replicas, "template": template(image)},
        "status": {"observedGeneration": 1, "replicas": replicas, "availableReplicas": replicas},
    })
}

pub fn owned_by(kind: &str, name: &str) -> Value {
    json!([{"kind": kind, "name": name, "uid": name, "controller": true}])
}

/// A revision's label is its image.
pub fn replica_set(owner: &str, image: &str) -> Value {
    let mut set = workload(&format!("{owner}-{image}"), image, 1);
    set["metadata"]["ownerReferences"] = owned_by("Deployment", owner);
    set["metadata"]["labels"] = json!({"pod-template-hash": image});
    set
}

/// A pod of a Deployment at this second, whose container has these runs, each from a start to an end.
pub fn pod(owner: &str, image: &str, runs: &[(i64, i64)], second: i64) -> Value {
    let begun = Vec::from_iter(runs.iter().copied().filter(|(start, _)| *start <= second));
    let end_of = |(start, end): (i64, i64)| ended(at(start), at(end));
    let (state, last_state, changed_at) = match begun[..] {
        [] => (json!({"waiting": {"reason": "ContainerCreating"}}), Value::Null, 0),
        [.., last] if last.1 <= second => (backing_off(), end_of(last), last.1),
        [.., before, last] => (running(at(last.0)), end_of(before), last.0),
        [only] => (running(at(only.0)), Value::Null, only.0),
    };
    let is_ready = state.get("running").is_some();
    let ready = json!({"type": "Ready", "status": if is_ready { "True" } else { "False" }, "lastTransitionTime": at(changed_at)});
    let (name, made_at) = (format!("{owner}-{image}-0"), runs.first().map_or(0, |run| (run.0 - 1).min(0)));
    let restarts = begun.len().saturating_sub(1);
    json!({
        "metadata": {
            "name": name, "uid": name, "creationTimestamp": at(made_at), "labels": {"pod-template-hash": image},
            "ownerReferences": owned_by("ReplicaSet", &format!("{owner}-{image}")),
        },
        "status": {
            "conditions": [ready],
            "containerStatuses": [{"name": "app", "ready": is_ready, "restartCount": restarts, "state": state, "lastState": last_state}],
        },
    })
}

/// Runs that die at once, of a pod that was made at this second.
pub fn loop_from(made_at: i64) -> Vec<(i64, i64)> {
    BACK_OFF.iter().map(|start| (made_at + start, made_at + start)).collect()
}

impl World {
    pub fn waiting_for(kind: Kind, names: &[&str], images: &Images) -> Self {
        let name =
            |name: &&str| (Name { namespace: String::new(), name: (*name).into(), kind }, images.clone());
        let wait = Wait::new(names.iter().map(name), Duration::from_secs(15));
        let mut world = Self {
            wait,
            store: Store::default(),
            second: 0,
            outlook: Outlook::OnItsWay,
            is_only_of_crashes: false,
        };
        world.store.replace("", Topic::ConfigMaps, Some(Table::new()));
        world
    }

    /// Deployments of one replica, with the image v2.
    pub fn new(names: &[&str], outlook: Outlook) -> Self {
        let mut world = Self { outlook, ..Self::waiting_for(Kind::Deployment, names, &Images::new()) };
        names.iter().for_each(|name| world.deploy(name, "v2"));
        world
    }

    pub fn deploy(&mut self, name: &str, image: &str) {
        self.put(Topic::Workloads(Kind::Deployment), &workload(name, image, 1));
        self.put(Topic::ReplicaSets, &replica_set(name, image));
    }

    pub fn put(&mut self, topic: Topic, object: &Value) {
        let name = object["metadata"]["name"].as_str().unwrap().into();
        self.store.table_mut("", topic).insert(name, Item::parse(topic, object).unwrap());
    }

    pub fn set(&mut self, topic: Topic, table: Option<Table>) {
        self.store.replace("", topic, table);
    }

    pub fn run_pod(&mut self, owner: &str, runs: &[(i64, i64)]) {
        self.put(Topic::Pods, &pod(owner, "v2", runs, self.second));
    }

    pub fn write_config_map(&mut self, second: i64) {
        let metadata = json!({"name": "settings", "resourceVersion": second.to_string(), "managedFields": [{"time": at(second)}]});
        self.put(Topic::ConfigMaps, &json!({"metadata": metadata}));
    }

    pub fn gate(&self) -> &Gate {
        &self.wait.gates[0]
    }

    /// Calls `each_second` until there is a verdict, or for ten minutes. Returns the first workload's result, and when.
    pub fn play(&mut self, mut each_second: impl FnMut(&mut Self)) -> (Outcome, i64) {
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let signatures = Arc::new(Signatures::with(Vec::new()));
        let diagnoser = Diagnoser::new(Source::Nothing, &signatures, Reader::User);
        for second in 0..=600 {
            self.second = second;
            each_second(self);
            let now = Now { time: at(second), elapsed: Duration::from_secs(second.unsigned_abs()) };
            self.wait.look(&self.store, now);
            while let Some(inquiry) = self.wait.next_inquiry(&self.store, |_| false, now.time) {
                let mut answer = runtime.block_on(inquiry.examine(&diagnoser));
                let of_first = answer.report.iter_mut().filter(|_| answer.name == self.gate().name);
                let chosen = of_first.filter(|report| report.crash.is_some() || !self.is_only_of_crashes);
                chosen.for_each(|report| report.outlook = self.outlook);
                self.wait.learn(answer);
            }
            self.wait.look(&self.store, now);
            if self.wait.has_failed() || self.wait.has_passed() {
                break;
            }
        }
        (self.gate().status.outcome, self.second)
    }
}
