//! The operator's part in the world: gathering facts, deciding, and performing the effects.

use super::world::World;
use crate::{
    api::{BreakerStatus, DEBUG_PODS_ANNOTATION, MANAGER, PARK_ANNOTATION},
    decide::{Effect, Facts, MaskTrial, Needs, Outcome, decide, marks, revisions_to_try, settle},
    detect::testing::key,
    history::Sighting,
    model::{Pod, Progress, Refusal, Scale},
};

impl World {
    pub fn look(&mut self) {
        self.run_controllers();
        if !self.is_attended {
            return;
        }
        for round in 0.. {
            assert!(round < 10, "the operator would spin");
            let facts = self.gather();
            (self.before_deciding)(&self.breaker, &facts);
            let mut decision = decide(&self.breaker, &facts);
            let decided_on = self.breaker.clone();
            self.breaker.status = Some(decision.status.clone());
            self.record(&decision.status, &facts);
            let before = self.what_is_watched();
            let mut outcomes = Vec::new();
            for effect in &decision.effects {
                let is_skipped = decision.skips_next_effect(&outcomes);
                outcomes.push(if is_skipped { Outcome::Unsure } else { self.perform(effect) });
            }
            if let Some(diagnosis) = self.diagnosis.clone().filter(|_| decision.needs_diagnosis()) {
                decision.set_diagnosis(diagnosis, &self.breaker);
            }
            settle(&mut decision, &outcomes, &self.breaker, &facts);
            self.record(&decision.status, &facts);
            self.wake_at = decision.wake_at().filter(|wake_at| *wake_at > facts.now);
            let has_failed = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Refused(_)));
            let wakes_at_once =
                decision.wake_at() == Some(facts.now) && (!has_failed || decision.transition.is_some());
            self.events.extend(decision.events.iter().map(|event| event.reason.to_string()));
            self.marks = marks(&decision.status, &decided_on, &facts);
            self.annotate(PARK_ANNOTATION, self.marks.park.clone().as_deref());
            self.annotate(DEBUG_PODS_ANNOTATION, self.marks.debug_pods.clone().as_deref());
            if let Some(latest) = decision.status.notifications.last()
                && self.sent.iter().all(|sent| sent.id != latest.id)
            {
                self.sent.push(latest.clone());
            }
            self.breaker.status = Some(decision.status);
            self.run_controllers();
            if before == self.what_is_watched() && !wakes_at_once {
                return;
            }
        }
    }

    fn record(&mut self, status: &BreakerStatus, facts: &Facts) {
        let Some(sighting) = Sighting::of(&self.breaker, status, facts) else { return };
        if self.records.last().is_none_or(|last| last.id != sighting.record.id) {
            self.records.push(sighting.record.clone());
        }
        sighting.add_to(self.records.last_mut().unwrap());
    }

    /// A change of it makes the operator look again.
    fn what_is_watched(&self) -> impl PartialEq + use<> {
        let rollout = self.facts.workload.as_ref().map(|workload| (workload.revision, workload.progress));
        (self.scalings, self.pods_made, self.members.pods.len(), rollout)
    }

    /// Only what the rules ask for, as the operator does.
    fn gather(&mut self) -> Facts {
        let now = self.facts.now;
        let (crashes, receipt) = self.tracker.crashes(&key(), now);
        let needs = self.facts.workload.as_ref().map(|workload| Needs::of(&self.breaker, workload, &crashes));
        let gives_back_through_zero = self.facts.workload.as_ref().is_some_and(Needs::pods_to_give_back);
        let needs =
            needs.filter(|_| self.facts.stand_down.is_none() || gives_back_through_zero).unwrap_or_default();
        if needs.members {
            self.facts.ready_clock.observe(&self.members.pods, now);
            self.tracker.acknowledge(&key(), |_| true, receipt);
        }
        let has_scaled_object = needs.surroundings && self.has_scaled_object;
        let facts = Facts {
            risk: None,
            crashes,
            has_mask: (self.has_mask || self.has_idle_binding) && needs.mask_beside(has_scaled_object),
            mask_trial: self.try_mask().filter(|_| needs.members),
            served: self.tracker.served(&key()),
            members: needs.members.then(|| self.members.clone()),
            has_scaled_object,
            ..self.facts.clone()
        };
        Facts {
            risk: decide(&self.breaker, &facts).taking(&self.breaker, &facts).and(self.facts.risk.clone()),
            ..facts
        }
    }

    fn try_mask(&self) -> Option<MaskTrial> {
        let revision = *revisions_to_try(self.breaker.status.as_ref()?, &self.members).first()?;
        Some(match self.has_mask && self.marks.mask {
            true if self.masks(&revision.id) => MaskTrial::Refuses,
            true => MaskTrial::Admits,
            false => MaskTrial::Unanswered,
        })
    }

    fn perform(&mut self, effect: &Effect) -> Outcome {
        let is_refused = match effect {
            Effect::Scale(Scale { to: 0, .. }) | Effect::DeletePod(_) => self.refuses.scale_down,
            Effect::Scale(_) | Effect::Wake => self.refuses.scale_up,
            Effect::RestoreKeda => self.refuses.keda,
            Effect::FailRollout | Effect::RollBack(_) => self.refuses.rollback,
            Effect::Disown => false,
            Effect::StandIn { wanted } => self.refuses.stand_in && *wanted != self.has_stand_in,
        };
        if is_refused {
            return Outcome::Refused(Refusal::new(422, "denied by policy"));
        }
        match effect {
            Effect::Scale(scale) => {
                assert!(
                    scale.to > 0 || !self.members.pods.iter().any(|pod| self.serves(pod)),
                    "took down a pod that serves"
                );
                self.set_replicas(scale.to);
                let manager = self.workload().capacity_manager.take().filter(|_| scale.to > 0);
                self.workload().capacity_manager = manager.map(|_| MANAGER.into());
                self.scalings += 1;
            }
            Effect::Wake => self.workload().is_stalled = false,
            Effect::FailRollout => self.workload().progress = Progress::Failed { at: self.facts.now },
            Effect::RollBack(id) => self.return_to(id),
            Effect::Disown => {}
            Effect::DeletePod(doomed) => {
                let index = self.members.pods.iter().position(|pod| pod.version() == *doomed).unwrap();
                assert!(!self.serves(&self.members.pods[index]), "deleted a pod that serves");
                self.tracker.forget(&key(), &self.members.pods.remove(index));
            }
            Effect::RestoreKeda => self.is_keda_paused = false,
            Effect::StandIn { wanted } => self.has_stand_in = *wanted,
        }
        if *effect == (Effect::StandIn { wanted: true }) {
            Outcome::Answering(Default::default())
        } else {
            Outcome::Done
        }
    }

    /// From what the test did to the pod, apart from how the rules read its status.
    fn serves(&self, pod: &Pod) -> bool {
        let is_killed_in_probe = self.status().is_tripped()
            && pod
                .containers()
                .any(|app| app.restart_count > 1 && app.latest_end().is_some_and(|end| end.exit_code == 137));
        (pod.is_ready() && !is_killed_in_probe)
            || (!self.breaker.spec.rules.trip.strict && self.have_worked.contains(&pod.metadata.uid))
    }
}
