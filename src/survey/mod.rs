//! What loops now, judged from one snapshot of each pod with the default settings.

use std::{cmp::Reverse, collections::BTreeMap};

use serde::Serialize;

use crate::{
    api::{Rules, Time},
    detect::looping,
    model::Pod,
    target,
};

const WEEK_SECONDS: u64 = 7 * 24 * 3600;
/// The kubelet's default longest back-off, which a loop reaches within minutes.
const BACK_OFF_SECONDS: u64 = 300;

#[derive(Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Loop {
    pub namespace: String,
    pub name: String,
    pub kind: String,
    pub container: String,
    pub reason: String,
    pub exit_code: i32,
    pub pods: u64,
    pub restarts: u64,
    pub failed_starts_per_week: u64,
    pub guardable: bool,
}

/// Keeps only the pods that loop, so its size does not depend on the cluster's.
#[derive(Default)]
pub struct Survey {
    rules: Rules,
    suspects: Vec<Pod>,
    now: Time,
    pub pods: u64,
}

impl Survey {
    /// Time starts at `now`, and moves on to the newest timestamp of any pod.
    pub fn at(now: Time) -> Self {
        Self { now, ..Self::default() }
    }

    pub fn add(&mut self, pod: Pod) {
        self.pods += 1;
        self.now = self.now.max(pod.newest_time().unwrap_or_default());
        if looping(&pod, &self.rules, self.now).next().is_some() {
            self.suspects.push(pod);
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.pods += other.pods;
        self.now = self.now.max(other.now);
        self.suspects.extend(other.suspects);
    }

    /// One row for each workload, worst first.
    pub fn loops(&self, namespace: Option<&str>) -> Vec<Loop> {
        let mut rows = BTreeMap::new();
        for pod in
            self.suspects.iter().filter(|pod| namespace.is_none_or(|only| only == pod.metadata.namespace))
        {
            let repeats = looping(pod, &self.rules, self.now).filter(|(container, _)| {
                container.is_backing_off() || container.deaths() >= self.rules.trip.restarts_per_burst
            });
            for (index, (container, crash)) in repeats.enumerate() {
                let (kind, name) = owner(pod);
                let (most_restarts, row): &mut (Option<u32>, Loop) =
                    rows.entry((pod.metadata.namespace.clone(), name, kind)).or_default();
                row.pods += u64::from(index == 0);
                row.restarts += u64::from(container.restart_count);
                row.failed_starts_per_week += WEEK_SECONDS / (crash.ran_for().as_secs() + BACK_OFF_SECONDS);
                if Some(container.restart_count) > *most_restarts {
                    *most_restarts = Some(container.restart_count);
                    (row.container, row.reason, row.exit_code) =
                        (crash.container, crash.reason, crash.exit_code);
                }
            }
        }
        let mut loops: Vec<Loop> = rows
            .into_iter()
            .map(|((namespace, name, kind), (_, row))| Loop {
                namespace,
                name,
                guardable: kind == "Deployment",
                kind,
                ..row
            })
            .collect();
        loops.sort_by_key(|row| Reverse((row.failed_starts_per_week, row.restarts)));
        loops
    }
}

fn owner(pod: &Pod) -> (String, String) {
    match (target::owner(pod), pod.controller()) {
        (Some(claim), _) => (claim.workload.kind.to_string(), claim.workload.name),
        (None, Some(owner)) if owner.kind != "Node" => (owner.kind.clone(), owner.name.clone()),
        _ => ("Pod".into(), pod.metadata.name.clone()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::testing::*;

    #[test]
    fn a_survey_finds_a_loop_between_crashes_and_leaves_out_a_pod_that_recovered() {
        let loops = |running_for| {
            let mut survey = Survey::at(at(running_for));
            survey.add(pod(
                "a",
                "v1",
                Some(at(0)),
                &container(7, &running(at(0)), &ended(at(-345), at(-300))),
            ));
            survey.loops(None)
        };
        assert_eq!(loops(30)[0].failed_starts_per_week, 7 * 24 * 3600 / 345);
        assert_eq!(loops(600), []);
    }
}
