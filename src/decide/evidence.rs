//! Questions about a workload and its pods. Nothing here changes anything.

use std::time::Duration;

use super::{Facts, Transition, phase::Phase};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, LastCrash, Mode, Rules, Time},
    detect::{self, Crash},
    model::{Pod, Revision, Unstoppable, Workload},
};

pub struct Evidence<'a> {
    pub breaker: &'a CrashLoopBreaker,
    pub rules: &'a Rules,
    pub status: &'a BreakerStatus,
    pub facts: &'a Facts,
    pub workload: &'a Workload,
    pub now: Time,
    /// The transitions of this pass, which `status` already shows.
    pub so_far: &'a [Transition],
}

impl<'a> Evidence<'a> {
    pub fn phase(&self) -> Phase {
        Phase::of(self.status)
    }

    pub fn enforces(&self) -> bool {
        self.breaker.spec.mode == Mode::Enforce
    }

    /// Its pods belong to runs that end.
    pub fn is_scheduled(&self) -> bool {
        self.workload.schedule.is_some()
    }

    pub fn succeeded_at(&self) -> Option<Time> {
        self.workload.schedule?.succeeded_at
    }

    /// Runs can be a week apart, so their bursts last until one succeeds.
    pub fn window(&self) -> Duration {
        if self.is_scheduled() { Duration::MAX } else { self.rules.trip.window.get() }
    }

    /// Whether what was made at that time runs an earlier template. Only the time tells that of a run.
    fn predates_deploy(&self, made_at: Option<Time>) -> bool {
        self.is_scheduled() && made_at < self.status.deployed_at
    }

    pub fn has_new_burst(&self) -> bool {
        self.so_far.iter().any(|transition| transition.bursts() > 0)
    }

    /// When the state or the reason last changed.
    pub fn since(&self) -> Time {
        self.status.since.unwrap_or(self.now)
    }

    /// Whether the bursts and the trip belong to this revision's pods.
    pub fn is_current(&self, revision: &str) -> bool {
        let mut earlier = self.facts.members.iter().flat_map(|members| &members.earlier);
        self.is_scheduled()
            || self.status.revision_id() == Some(revision)
            || earlier.any(|kept| kept.is_kept && kept.id == revision)
            || self.pod_for_owner_to_delete().is_some_and(|pod| pod.revision == revision)
    }

    /// The pods that keep the workload's controller from going on.
    pub fn pods_in_the_way(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        let uids = self.facts.members.as_ref().map_or(&[][..], |members| &members.in_the_way);
        let pods = self.pods().take_while(move |_| !uids.is_empty());
        pods.filter(move |pod| uids.contains(&pod.metadata.uid))
    }

    /// It blocks a fix, and this breaker may not delete it.
    pub fn pod_for_owner_to_delete(&self) -> Option<&'a Pod> {
        self.pods_in_the_way().next().filter(|_| !self.enforces())
    }

    pub fn unstoppable(&self) -> Option<Unstoppable> {
        self.workload.unstoppable.or_else(|| self.facts.members.as_ref()?.unstoppable)
    }

    pub fn current_revision(&self) -> Option<&'a Revision> {
        self.facts.members.as_ref()?.current.as_ref()
    }

    pub fn earlier_revisions(&self) -> impl Iterator<Item = &'a Revision> {
        let revisions = self.facts.members.iter().flat_map(|members| members.revisions());
        revisions.filter(|revision| !self.is_current(&revision.id))
    }

    /// The pods of every revision.
    pub fn pods(&self) -> impl Iterator<Item = &'a Pod> + use<'a> {
        self.facts.members.iter().flat_map(|members| &members.pods)
    }

    /// The current revision's pods that are meant to run.
    pub fn current_pods(&self) -> impl Iterator<Item = &'a Pod> {
        let pods = self.pods().filter(|pod| !pod.is_leaving() && self.is_current(&pod.revision));
        pods.filter(|pod| {
            let made_at = pod.metadata.creation_timestamp;
            !self.predates_deploy(made_at) && made_at >= self.succeeded_at()
        })
    }

    /// The current revision's failed starts, oldest first.
    pub fn failed_starts(&self) -> impl Iterator<Item = &'a Crash> {
        let is_past = |crash: &Crash| {
            self.predates_deploy(Some(crash.began_at)) || Some(crash.report.time) <= self.succeeded_at()
        };
        let crashes = self.facts.crashes.iter().filter(move |crash| !is_past(crash));
        crashes.filter(|crash| self.is_current(&crash.revision) && crash.is_failed_start(&self.rules.trip))
    }

    pub fn is_looping(&self, pod: &Pod) -> bool {
        detect::looping(pod, self.rules, self.now).next().is_some()
    }

    pub fn has_looping_pod(&self) -> bool {
        self.current_pods().any(|pod| self.is_looping(pod))
    }

    /// How long the pod must stay Ready to be healthy.
    pub fn proof_period(&self, pod: &Pod) -> Duration {
        let own = detect::crashed(pod, &self.rules.trip).map(|(_, crash)| crash.ran_for());
        let runs = own.chain(self.status.last_crash.iter().map(LastCrash::ran_for));
        let failed_starts = runs.filter(|ran| *ran < self.rules.trip.min_uptime.get());
        detect::proof_period(self.rules, failed_starts.max().unwrap_or_default())
    }

    /// When the pod is healthy, if it stays Ready.
    pub fn healthy_from(&self, pod: &Pod) -> Option<Time> {
        // Times are whole seconds, so the extra one makes sure that the whole period was seen.
        let proof = self.proof_period(pod).saturating_add(Duration::from_secs(1));
        self.facts.ready_clock.ready_since(pod).map(|since| since + proof)
    }

    /// When the first of the current revision's pods is healthy, if it stays Ready.
    pub fn first_healthy_at(&self) -> Option<Time> {
        self.current_pods().filter_map(|pod| self.healthy_from(pod)).min()
    }
}
