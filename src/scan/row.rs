//! One workload's findings, summed up.

use std::{collections::BTreeSet, time::Duration};

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::finding::{self, Finding, Shape, WEEK};
use crate::{
    api::{
        BreakerSpec, CrashLoopBreaker, Diagnosis, NO_EXIT_CODE, Reason, Rules, TargetKind, TargetRef, Time,
    },
    decide::{Action, Facts, Trouble, forecast},
    kinds::{self, PodOwner},
    model::{Members, Pod, SpecialNamespaces},
};

#[skip_serializing_none]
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
    /// A breaker has stopped it.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stopped: bool,
    /// The reason of the breaker that has decided to leave it running.
    pub breaker_reason: Option<Reason>,
    pub diagnosis: Option<Diagnosis>,
    /// The name of the pod that the row speaks of.
    #[serde(skip)]
    pub pod: String,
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
    pub fn of(owner: PodOwner, pods: &Pods, rules: &Rules, special: &SpecialNamespaces) -> Option<Self> {
        let mut by_pod: Vec<Vec<Finding>> = Vec::new();
        let mut lost = Vec::new();
        let went_well_at =
            if owner.has_runs() { pods.succeeded_at } else { pods.ready_at.max(pods.succeeded_at) };
        for (pod, now) in &pods.suspects {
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
        let trouble = match worst.shape {
            Shape::CannotStart | Shape::Unblamed | Shape::Slow => Trouble::NoFailedStarts,
            _ if owner.has_runs() && is_in_first_retries(pods, worst, lost.len(), rules) => Trouble::Retries,
            Shape::FailedStarts | Shape::LostPod => Trouble::Loop,
        };
        let action = ask_decide(&owner, pods, trouble, special);
        let periods = findings().filter_map(|found| found.period).chain(mean_gap(&lost));
        Some(Self {
            container: worst.container.clone(),
            reason: worst.reason.clone(),
            exit_code: worst.exit_code,
            pods: (by_pod.len() + lost.len()) as u64,
            restarts: findings().map(|found| u64::from(found.restarts)).sum(),
            failed_starts_per_week: periods.map(|period| WEEK.as_secs() / period.as_secs().max(1)).sum(),
            guardable: owner.target_kind.is_some(),
            action,
            stopped: false,
            breaker_reason: None,
            diagnosis: None,
            pod: worst.pod.clone(),
            may_have_recovered: findings().all(|found| found.may_have_recovered),
            goes_uncounted: worst.shape == Shape::Unblamed
                || (worst.shape == Shape::Slow && worst.exit_code == 0),
            namespace: owner.namespace,
            name: owner.name,
            kind: owner.kind,
        })
    }

    /// For a workload that has no pod left to show its loop.
    pub fn of_stopped(breaker: &CrashLoopBreaker) -> Self {
        let status = breaker.status.clone().unwrap_or_default();
        let (container, reason, exit_code) = match (status.cannot_start, status.last_crash) {
            (Some(pod), _) => (pod.container.unwrap_or_default(), pod.reason, NO_EXIT_CODE),
            (None, Some(crash)) => (crash.container, crash.reason, crash.exit_code),
            (None, None) => (String::new(), status.reason.to_string(), NO_EXIT_CODE),
        };
        Self {
            namespace: breaker.namespace().into(),
            name: breaker.spec.target_ref.name.clone(),
            kind: breaker.spec.target_ref.kind.to_string(),
            container,
            reason,
            exit_code,
            pods: 0,
            restarts: 0,
            failed_starts_per_week: 0,
            guardable: true,
            action: Action::Trip,
            may_have_recovered: false,
            stopped: true,
            breaker_reason: None,
            diagnosis: status.diagnosis,
            pod: String::new(),
            goes_uncounted: false,
        }
    }

    /// A breaker knows more than the pods show, so its decision goes ahead of the guess.
    pub fn follow(&mut self, breaker: &CrashLoopBreaker) {
        let Some(reason) = breaker.status.as_ref().map(|status| status.reason) else { return };
        match Action::of(reason) {
            // What is only reported stays so when its hold ends.
            Some(Action::Hold) if self.action == Action::Report => return,
            Some(action) => self.action = action,
            None => return,
        }
        self.breaker_reason = Some(reason);
    }

    pub fn waits_for(&self, other: &Self) -> bool {
        let upstream = self.diagnosis.as_ref().and_then(|diagnosis| diagnosis.upstream.as_ref());
        upstream.is_some_and(|it| {
            (&it.namespace, &it.kind, &it.name) == (&other.namespace, &other.kind, &other.name)
        })
    }

    pub fn is_of_same_workload(&self, other: &Self) -> bool {
        (&self.namespace, &self.kind, &self.name) == (&other.namespace, &other.kind, &other.name)
    }
}

/// A Job's usual retries are over before a breaker has counted its bursts.
fn is_in_first_retries(pods: &Pods, worst: &Finding, lost_pods: usize, rules: &Rules) -> bool {
    const USUAL_RETRIES: usize = 6;
    let jobs: BTreeSet<&str> =
        pods.suspects.iter().map(|(pod, _)| pod.controller().map_or("", |job| &job.name)).collect();
    jobs.len() < rules.trip.burst_threshold && lost_pods.max(worst.restarts as usize) <= USUAL_RETRIES
}

fn mean_gap(lost: &[Finding]) -> Option<Duration> {
    let times = || lost.iter().map(|found| found.time);
    times().max()?.since(times().min()?).checked_div(lost.len().saturating_sub(1).try_into().ok()?)
}

/// As for a policy's breaker at the default settings, and for a workload of which only the pods are known.
fn ask_decide(owner: &PodOwner, pods: &Pods, trouble: Trouble, special: &SpecialNamespaces) -> Action {
    let target = TargetRef::new(owner.target_kind.unwrap_or(TargetKind::Other), &owner.name);
    let spec = BreakerSpec { target_ref: target.clone(), ..BreakerSpec::default() };
    let suspects = pods.suspects.iter().map(|(pod, _)| Pod::clone(pod));
    let sound = pods.has_sound_pod.then(|| Pod::ready(pods.ready_at));
    let facts = Facts {
        now: pods.suspects.iter().map(|(_, now)| *now).max().unwrap_or_default(),
        workload: Some(kinds::blank(target.kind)),
        members: Some(Members { pods: suspects.chain(sound).collect(), ..Members::default() }),
        stand_down: special.protected.matches(&owner.namespace).then_some(Reason::Protected),
        is_platform_namespace: special.platform.matches(&owner.namespace),
        has_mask: true,
        ..Facts::default()
    };
    forecast(&CrashLoopBreaker::of_policy("", &owner.namespace, spec), &facts, trouble)
}
