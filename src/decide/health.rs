//! Observed health: the only evidence that forgives bursts or closes a probe.

use std::time::Duration;

use super::{Step, words};
use crate::{
    api::{ConditionType, LastCrash, Reason, State, Time, Truth},
    detect,
    model::Pod,
};

impl<'a> Step<'a> {
    /// The current revision's pods that are meant to run.
    pub(super) fn current_pods(&self) -> Vec<&'a Pod> {
        let current = |pod: &&Pod| !pod.is_leaving() && Some(pod.revision.as_str()) == self.revision_id();
        self.facts.members.pods.iter().filter(current).collect()
    }

    pub(super) fn is_looping(&self, pod: &Pod) -> bool {
        detect::looping(pod, self.rules, self.now).next().is_some()
    }

    pub(super) fn proof_period(&self, pod: &Pod) -> Duration {
        let own = detect::crashed(pod, &self.rules.trip).map(|(_, crash)| crash.ran_for());
        let runs = own.chain(self.status.last_crash.iter().map(LastCrash::ran_for));
        let failed_starts = runs.filter(|ran| *ran < self.rules.trip.min_uptime.get());
        detect::proof_period(self.rules, failed_starts.max().unwrap_or_default())
    }

    /// When the pod is healthy, if it stays Ready.
    pub(super) fn healthy_from(&self, pod: &Pod) -> Option<Time> {
        // Times are whole seconds, so the extra one makes sure that the whole period was seen.
        let proof = self.proof_period(pod).saturating_add(Duration::from_secs(1));
        self.facts.ready_clock.ready_since(pod).map(|since| since + proof)
    }

    pub(super) fn has_healthy_pod(&mut self) -> bool {
        self.current_pods()
            .into_iter()
            .any(|pod| self.healthy_from(pod).is_some_and(|from| self.is_due(from)))
    }

    /// A pod has long been Ready, as when no operator ran. That is only its node's word, so it is
    /// neither taken down nor believed.
    pub(super) fn is_serving_again(&self) -> bool {
        self.current_pods().into_iter().any(|pod| {
            pod.ready_since().is_some_and(|since| self.now.since(since) >= self.proof_period(pod))
                && !self.is_looping(pod)
        })
    }

    pub(super) fn follow_health(&mut self) {
        let pods = self.current_pods();
        let troubled = pods.iter().any(|pod| self.is_looping(pod));
        let proven = self.has_healthy_pod();
        if proven && troubled {
            // No event marks the moment when a restarted pod stops counting as looping.
            let (rules, now) = (self.rules, self.now);
            for (container, crash) in pods.iter().flat_map(|pod| detect::looping(pod, rules, now)) {
                if let Some(since) = container.running_since() {
                    self.is_due(since + detect::proof_period(rules, crash.ran_for()));
                }
            }
        }
        if proven && !troubled && !self.new_crash {
            self.set_healthy();
            if self.status.failing_since.is_some() {
                self.forget_onset();
                self.enter(State::Closed, Reason::Recovered, words::recovered(self.rules));
            }
        } else if self.status.truth(ConditionType::Healthy) == Truth::True
            && (troubled || !pods.iter().any(|pod| pod.is_ready()))
        {
            self.set_health_unknown();
        }
        if let Some(&last) = self.status.bursts.last()
            && proven
            && self.is_due(last + self.rules.health.forgive_after.get())
        {
            self.forget_bursts();
            self.enter(State::Closed, Reason::Watching, words::WATCHING.into());
        }
    }

    pub(super) fn set_healthy(&mut self) {
        self.set_condition(ConditionType::Healthy, Truth::True, "Stable", "A pod has stayed Ready.");
    }

    pub(super) fn set_health_unknown(&mut self) {
        let message = "No pod has been seen to stay Ready for long enough.";
        self.set_condition(ConditionType::Healthy, Truth::Unknown, "NoEvidence", message);
    }
}
