//! What each kind has to reach, and what its result says was not tried.

use serde_json::{Value, json};

use super::world::*;
use crate::{
    detect::testing::{at, ended},
    diagnose::Outlook::*,
    wait::{Images, Kind, Outcome, Outcome::*, Topic},
};

fn changed(mut object: Value, changes: &Value) -> Value {
    for (part, fields) in changes.as_object().unwrap() {
        fields.as_object().unwrap().iter().for_each(|(field, value)| object[part][field] = value.clone());
    }
    object
}

/// Three replicas, whose Ready pods have these revisions.
fn result(kind: Kind, changes: &Value, revisions: &[&str]) -> Outcome {
    let mut world = World::waiting_for(kind, &["db"], &Images::new());
    let status = json!({"status": {"desiredNumberScheduled": 3}});
    world.put(Topic::Workloads(kind), &changed(changed(workload("db", "v2", 3), &status), changes));
    for (ordinal, revision) in revisions.iter().enumerate() {
        let mut pod = pod("db", revision, &[(-5, NEVER)], 0);
        pod["metadata"]["name"] = format!("db-{ordinal}").into();
        world.put(Topic::Pods, &pod);
    }
    ["v1", "v2"].iter().for_each(|image| world.put(Topic::ReplicaSets, &replica_set("db", image)));
    world.play(|_| ()).0
}

#[test]
fn a_pass_names_what_was_not_tried() {
    let strategy = |strategy: Value| json!({"spec": {"updateStrategy": strategy}});
    let (rolling, on_delete) = (strategy(json!({})), strategy(json!({"type": "OnDelete"})));
    let partition = strategy(json!({"rollingUpdate": {"partition": 2}}));
    for (kind, changes, revisions, expected) in [
        (Kind::StatefulSet, &rolling, &["v2", "v2", "v2"][..], Ready),
        (Kind::StatefulSet, &rolling, &["v1", "v2", "v2"], Undecided),
        (Kind::StatefulSet, &partition, &["v1", "v1", "v2"], Partitioned),
        (Kind::StatefulSet, &partition, &["v2", "v1", "v1"], Undecided),
        (Kind::StatefulSet, &partition, &["v1", "v1"], Undecided),
        (Kind::StatefulSet, &partition, &["v2", "v2", "v2"], Ready),
        (Kind::DaemonSet, &on_delete, &["v1", "v1", "v1"], OnDelete),
        (Kind::DaemonSet, &on_delete, &["v2", "v2"], Undecided),
        (Kind::DaemonSet, &on_delete, &["v2", "v2", "v2"], Ready),
        (Kind::DaemonSet, &json!({"status": {"desiredNumberScheduled": 0}}), &[], ScaledToZero),
        (Kind::Deployment, &json!({"spec": {"replicas": 0}}), &[], ScaledToZero),
        (Kind::Deployment, &json!({"status": {"availableReplicas": 2}}), &["v2", "v2", "v2"], Undecided),
        (Kind::Deployment, &json!({"status": {"replicas": "odd"}}), &[], Undecided),
    ] {
        assert_eq!(result(kind, changes, revisions), expected, "{kind} {changes} {revisions:?}");
    }
}

#[test]
fn a_rollout_goes_by_its_controllers_steps() {
    let update = json!({"status": {"observedGeneration": "1", "currentPodHash": "v2", "stableRS": "v1", "phase": "Progressing"}});
    let pause = |reason| json!({"pauseConditions": [{"reason": reason}]});
    let (canary, all) = (["v1", "v1", "v2"], ["v2"; 3]);
    for (status, revisions, expected) in [
        (pause("CanaryPauseStep"), canary, PlannedPause),
        (pause("CanaryPauseStep"), ["v1"; 3], Undecided),
        (pause("InconclusiveAnalysisRun"), canary, Undecided),
        (json!({}), all, Undecided),
        (json!({"stableRS": "v2", "phase": "Healthy"}), all, Ready),
        (json!({"stableRS": "v2", "phase": "Healthy", "observedGeneration": "0"}), all, Undecided),
        (json!({"abort": true}), canary, Aborted),
        (json!({"abort": true, "observedGeneration": "0"}), canary, Undecided),
    ] {
        let changes = changed(update.clone(), &json!({"status": status}));
        assert_eq!(result(Kind::Rollout, &changes, &revisions), expected, "{status}");
    }
}

#[test]
fn a_job_fails_early_only_if_its_tries_keep_failing() {
    let play = |outlook, changes: Value, tries: &[i64]| {
        let mut world = World { outlook, ..World::waiting_for(Kind::Job, &["migrate"], &Images::new()) };
        let job = changed(changed(workload("migrate", "v2", 0), &json!({"status": {"failed": 1}})), &changes);
        world.put(Topic::Workloads(Kind::Job), &job);
        world.is_only_of_crashes = true;
        world.play(|world| {
            let second = world.second;
            for (number, began) in tries.iter().enumerate().filter(|(_, began)| **began <= second) {
                let name = format!("migrate-{number}");
                let metadata = json!({"name": name, "uid": name, "creationTimestamp": at(*began), "ownerReferences": owned_by("Job", "migrate")});
                // The kubelet reports the container's end a moment before the pod's.
                let (phase, state) = match second - began {
                    0..3 => ("Pending", json!({"waiting": {"reason": "ContainerCreating"}})),
                    3 => ("Running", ended(at(began + 3), at(began + 3))),
                    _ => ("Failed", ended(at(began + 3), at(began + 3))),
                };
                let status = json!({"phase": phase, "containerStatuses": [{"name": "app", "state": state}]});
                world.put(Topic::Pods, &json!({"metadata": metadata, "spec": {"restartPolicy": "Never"}, "status": status}));
            }
            if second == 200 {
                let done = json!({"status": {"conditions": [{"type": "Complete", "status": "True"}]}});
                world.put(Topic::Workloads(Kind::Job), &changed(job.clone(), &done));
            }
        })
    };
    let tries = [1, 11, 31, 71, 151];
    assert_eq!(play(NeedsDeploy, json!({}), &tries[..1]), (Completed, 200));
    assert_eq!(play(NeedsDeploy, json!({}), &tries), (Failed, 14));
    assert_eq!(play(Doubtful, json!({}), &tries), (Failed, 34));
    assert!(matches!(play(MayHeal, json!({}), &tries), (Failed, 74..=84)));
    assert_eq!(play(NeedsDeploy, json!({"spec": {"parallelism": 3}}), &[1, 1, 2]), (Completed, 200));
    assert_eq!(play(NeedsDeploy, json!({"status": {"succeeded": 1}}), &tries), (Completed, 200));
    let given_up = json!({"status": {"conditions": [{"type": "Failed", "status": "True"}]}});
    assert_eq!(play(MayHeal, given_up, &[]), (Failed, 0));
}
