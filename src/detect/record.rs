//! Which revisions were serving when their pods were taken away.
//!
//! A policy makes a breaker only once there is trouble. By then a rollout may have removed every pod that
//! could show the earlier revision to be good.

use std::{collections::HashMap, time::Duration};

use super::Run;
use crate::{
    api::{TargetKind, Time},
    model::{Key, Pod},
};

const KEPT_FOR: Duration = Duration::from_hours(24);
const KEPT_REVISIONS: usize = 3;

#[derive(Clone, Debug)]
pub struct Served {
    pub revision: String,
    /// See `Pod::revision_label`.
    pub label: Option<String>,
    pub has_readiness_probe: bool,
    /// How long a pod of it had been Ready.
    pub ready_for: Duration,
    pub until: Time,
    /// One of its pods has crashed since.
    pub has_crashed: bool,
}

#[derive(Debug, Default)]
pub struct ServiceRecord(HashMap<Key, Vec<Served>>);

/// How long the pod has been Ready, if that is no mere gap between its crashes.
pub fn ready_for(pod: &Pod, now: Time) -> Option<Duration> {
    let ready_for = now.since(pod.ready_since()?);
    let has_outlasted = |container| {
        let last_run = Run::latest(pod, container).and_then(|run| run.length);
        last_run.is_none_or(|length| ready_for >= length.saturating_mul(2).min(super::SETTLED))
    };
    pod.status.container_statuses.iter().all(has_outlasted).then_some(ready_for)
}

impl ServiceRecord {
    pub fn note_leaving(&mut self, workload: Key, pod: &Pod, now: Time) {
        // These have no revisions to go back to, and come and go in thousands.
        let has_no_revisions = pod.controlled_by("Job").is_some() || workload.kind == TargetKind::Other;
        let Some(ready_for) = ready_for(pod, now).filter(|_| !has_no_revisions) else { return };
        let record = self.0.entry(workload).or_default();
        let known = record.extract_if(.., |known| known.revision == pod.revision).next();
        let before = known.filter(|known| !known.has_crashed).map_or(Duration::ZERO, |known| known.ready_for);
        let ready_for = ready_for.max(before);
        record.insert(
            0,
            Served {
                revision: pod.revision.clone(),
                label: pod.revision_label().cloned(),
                has_readiness_probe: pod.has_readiness_probe(),
                ready_for,
                until: now,
                has_crashed: false,
            },
        );
        record.truncate(KEPT_REVISIONS);
    }

    pub fn note_crash(&mut self, workload: &Key, revision: &str) {
        let record = self.0.get_mut(workload).into_iter().flatten();
        record.filter(|known| known.revision == revision).for_each(|known| known.has_crashed = true);
    }

    pub fn of(&self, workload: &Key) -> Vec<Served> {
        self.0.get(workload).cloned().unwrap_or_default()
    }

    pub fn forget_old(&mut self, now: Time) {
        self.0.retain(|_, record| {
            record.retain(|known| now.since(known.until) < KEPT_FOR);
            !record.is_empty()
        });
    }
}
