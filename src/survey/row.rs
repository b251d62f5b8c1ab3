//! One workload's findings, summed up.

use std::time::Duration;

use serde::Serialize;

use super::{
    finding::{self, Finding, Shape, WEEK},
    owner::Owner,
};
use crate::{
    api::{Rules, Time},
    decide::serves_at_next_crash,
    kinds,
    model::Pod,
};

/// What a breaker in Enforce mode would do.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Trip,
    Hold,
    Report,
}

#[derive(Debug, PartialEq, Serialize)]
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
    pub action: Action,
    pub may_have_recovered: bool,
    /// Its runs are no failed starts at the default settings.
    #[serde(skip)]
    pub goes_uncounted: bool,
}

/// What is known of one workload's pods.
#[derive(Default)]
pub struct Pods<'a> {
    /// Each with the time of its snapshot.
    pub suspects: Vec<(&'a Pod, Time)>,
    /// Another pod runs.
    pub has_sound_pod: bool,
    /// The latest time at which such a pod turned Ready.
    pub ready_at: Option<Time>,
    pub succeeded_at: Option<Time>,
}

impl Loop {
    pub fn of(owner: Owner, pods: &Pods, rules: &Rules) -> Option<Self> {
        let mut by_pod: Vec<Vec<Finding>> = Vec::new();
        let mut lost = Vec::new();
        let mut is_served = pods.has_sound_pod;
        let went_well_at =
            if owner.has_runs() { pods.succeeded_at } else { pods.ready_at.max(pods.succeeded_at) };
        for (pod, now) in &pods.suspects {
            is_served |= serves_at_next_crash(pod, rules, *now);
            let findings = finding::of(pod, rules, *now);
            if pod.is_leaving() {
                // Failed pods are kept for a long time. Runs can be a week apart.
                let is_recent = |time| owner.has_runs() || now.since(time) < rules.trip.window.get();
                let counts = |found: &Finding| is_recent(found.time) && Some(found.time) > went_well_at;
                lost.extend(findings.into_iter().filter(counts));
            } else if !findings.is_empty() {
                by_pod.push(findings);
            }
        }
        if lost.len() < rules.trip.restarts_per_burst {
            lost.clear();
        }
        let findings = || by_pod.iter().flatten().chain(&lost);
        let worst =
            findings().max_by_key(|found| (found.shape, found.restarts, found.time, &found.container))?;
        let periods = findings().filter_map(|found| found.period).chain(mean_gap(&lost));
        Some(Self {
            container: worst.container.clone(),
            reason: worst.reason.clone(),
            exit_code: worst.exit_code,
            pods: (by_pod.len() + lost.len()) as u64,
            restarts: findings().map(|found| u64::from(found.restarts)).sum(),
            failed_starts_per_week: periods.map(|period| WEEK.as_secs() / period.as_secs().max(1)).sum(),
            guardable: owner.target_kind.is_some(),
            action: action(&owner, worst.shape, is_served),
            may_have_recovered: findings().all(|found| found.may_have_recovered),
            goes_uncounted: matches!(worst.shape, Shape::Slow | Shape::Unblamed),
            namespace: owner.namespace,
            name: owner.name,
            kind: owner.kind,
        })
    }
}

fn mean_gap(lost: &[Finding]) -> Option<Duration> {
    let times = || lost.iter().map(|found| found.time);
    times().max()?.since(times().min()?).checked_div(lost.len().saturating_sub(1).try_into().ok()?)
}

fn action(owner: &Owner, shape: Shape, is_served: bool) -> Action {
    let can_be_stopped = owner.target_kind.is_some_and(|kind| kinds::blank(kind).unstoppable.is_none());
    if !can_be_stopped || !matches!(shape, Shape::FailedStarts | Shape::LostPod) {
        Action::Report
    } else if is_served && !owner.has_runs() {
        Action::Hold
    } else {
        Action::Trip
    }
}
