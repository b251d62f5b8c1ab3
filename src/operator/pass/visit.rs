//! One breaker's turn: gather the facts, decide, and carry that out.

use std::{sync::Arc, time::Duration};

use futures::future::OptionFuture;

use super::dependencies;
use crate::{
    api::{CrashLoopBreaker, Mode, Reason, ResponseStatus, Time},
    cluster::{Cluster, DEADLINE, Error, Result},
    decide::{Decision, Facts, Needs, Transition, decide, is_routine, notices},
    diagnose::Signatures,
    model::Key,
    operator::{
        Actor, Operator, Witness, carry_out,
        pass::{facts::Subject, reconcile::News},
        tasks::Task,
    },
    telemetry::Report,
};

impl Operator {
    /// Reads the facts, live unless the decision is routine. Returns the facts, if all went well.
    pub async fn visit(
        &self,
        breaker: &mut CrashLoopBreaker,
        subject: &Subject,
        stand_down: Option<Reason>,
        acting_breaker: Option<&str>,
        news: &News,
    ) -> Result<Facts> {
        self.apply_controls(breaker);
        let key = Key::guarded_by(breaker);
        let audience =
            self.courier.receivers().audience(breaker, subject.workload.as_ref(), &subject.namespace);
        let untold_outage = breaker.status.as_ref().and_then(|status| status.untold_outage());
        let may_tell_of_outage = !audience.admins.is_empty()
            && notices::tells_of_holds(breaker)
            && untold_outage.is_some_and(|until| !self.is_outage_told(until));
        let _turn = OptionFuture::from(may_tell_of_outage.then(|| self.outage_turn.lock())).await;
        let workload = subject
            .workload
            .as_ref()
            .filter(|workload| stand_down.is_none() || Needs::pods_to_give_back(workload));
        let read_from = async |source: &Cluster| {
            let gathered = match workload {
                Some(workload) => {
                    let needs = Needs::of(breaker, workload, &news.crashes);
                    self.gather(source, needs, breaker, workload, &news.crashes).await?
                }
                None => Facts::default(),
            };
            let facts = Facts {
                workload: subject.workload.clone(),
                stand_down,
                acting_breaker: acting_breaker.map(Into::into),
                audience: Some(audience.clone()),
                ..gathered
            };
            Ok::<_, Error>(self.as_of_now(&key, breaker, facts))
        };
        let cached = match self.cache_for_first_look(&key, breaker, news) {
            Some(cache) => read_from(&cache).await.ok().filter(|facts| is_routine(breaker, facts)),
            None => None,
        };
        let facts = match cached {
            Some(facts) => facts,
            None => self.with_risk(breaker, &subject.namespace, read_from(&self.cluster).await?).await?,
        };
        // Reads wait while the API server throttles, and the first of them can be outdated by the last.
        if subject.read_at.elapsed() > DEADLINE {
            return Err(Error::TimedOut);
        }
        self.act(&key, breaker, &facts, news).await.map(|()| facts)
    }

    /// After a start, most breakers find everything as it was.
    fn cache_for_first_look(&self, key: &Key, breaker: &CrashLoopBreaker, news: &News) -> Option<Cluster> {
        let may_be_routine = breaker.status.is_some() && !news.crashes.iter().any(|crash| crash.live);
        let is_held = breaker.status.as_ref().is_some_and(|status| status.reason.is_hold());
        let is_first = !self.caches.pods.lock().has_timed(key) && self.is_ready();
        ((may_be_routine && is_first) || is_held)
            .then(|| self.cluster.reading_cache(self.caches.pods.lock().version()))
    }

    fn apply_controls(&self, breaker: &mut CrashLoopBreaker) {
        if self.settings.controls.observe_only {
            breaker.spec.mode = Mode::Observe;
        }
    }

    pub fn as_of_now(&self, key: &Key, breaker: &CrashLoopBreaker, facts: Facts) -> Facts {
        let untold_outage = breaker.status.as_ref().and_then(|status| status.untold_outage());
        Facts {
            now: Time::now(),
            controls: self.settings.controls,
            is_platform_namespace: self.settings.namespaces.platform.matches(&key.namespace),
            is_outage_told: untold_outage.is_some_and(|until| self.is_outage_told(until)),
            attempts: self.courier.attempts(key),
            ..facts
        }
    }

    async fn act(&self, key: &Key, breaker: &mut CrashLoopBreaker, facts: &Facts, news: &News) -> Result<()> {
        let mut decision = decide(breaker, facts);
        let visit = Visit {
            operator: self,
            key,
            facts,
            receipt: news.receipt,
            was_tripped: breaker.is_tripped(),
            onset: breaker.status.as_ref().and_then(|status| status.onset()),
        };
        let result = carry_out(&visit, breaker, facts, &mut decision).await;
        self.remember(breaker);
        let refused_read = facts
            .refusals
            .first()
            .map(|refusal| Error::Api { code: refusal.code, message: refusal.text.clone() });
        let result = result.and(refused_read.map_or(Ok(()), Err));
        // After a failure the queue's back-off says when to try again.
        if let Some(wake_at) = decision.wake_at().filter(|wake_at| result.is_ok() || *wake_at > facts.now) {
            let priority = self.caches.fleet.lock().priority(key);
            self.queue.push_as(priority, Task::Workload(key.clone()), wake_at.remaining());
        }
        result
    }

    fn is_outage_told(&self, held_until: Time) -> bool {
        let fleet = self.caches.fleet.lock();
        let mut told_of = fleet.breakers().filter_map(|(_, other)| other.told_outage);
        told_of.any(|other| self.settings.outage.are_together(held_until, other))
    }
}

struct Visit<'a> {
    operator: &'a Operator,
    key: &'a Key,
    facts: &'a Facts,
    receipt: u64,
    was_tripped: bool,
    onset: Option<Time>,
}

impl Actor for Visit<'_> {
    fn cluster(&self) -> &Cluster {
        &self.operator.cluster
    }

    fn captures_logs(&self) -> bool {
        self.operator.settings.capture_logs
    }

    fn signatures(&self) -> Option<&Arc<Signatures>> {
        Some(&self.operator.settings.signatures)
    }

    async fn stand_in(
        &self,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        wanted: bool,
    ) -> Result<Option<ResponseStatus>> {
        let workload = facts.workload.as_ref().filter(|_| wanted);
        self.operator.stand_ins.sync(breaker, workload, facts.has_scaled_object).await
    }
}

impl Witness for Visit<'_> {
    fn on_decided(&self, breaker: &CrashLoopBreaker, saved: &CrashLoopBreaker, decision: &Decision) {
        // Other passes learn of its burst from the fleet, once the tracker no longer has it as news.
        self.operator.remember(saved);
        // An incident that a deploy ends is gone from the status once that is settled.
        self.operator.recorder.note(breaker, &decision.status, self.facts);
        self.operator.caches.pods.lock().tracker.acknowledge(
            self.key,
            |revision| self.facts.covers(revision),
            self.receipt,
        );

        if let Some(lineage) = &decision.status.worked {
            self.operator.caches.pods.lock().tracker.note_worked(self.key, lineage, self.facts.now);
        }
        if let Some(onset) = self.onset.filter(|_| decision.news.has_recovered) {
            dependencies::wake_peers(self.operator, self.key, onset);
        }

        let metrics = &self.operator.metrics;
        metrics.bursts.inc_by(decision.news.bursts as u64);
        if let Some(transition) = &decision.transition {
            match transition {
                Transition::Trip(_) | Transition::Contain(_) if !self.was_tripped => metrics.trips.inc(),
                Transition::Reopen(_) => metrics.probes.with_label_values(&["failed"]).inc(),
                Transition::Succeed => metrics.probes.with_label_values(&["succeeded"]).inc(),
                _ => {}
            }
        }
        if self.was_tripped && !decision.status.is_tripped() {
            metrics.resets.with_label_values(&[decision.status.reason.to_string()]).inc();
        }
    }

    fn on_settled(&self, breaker: &CrashLoopBreaker, decision: &Decision) {
        self.operator.recorder.note(breaker, &decision.status, self.facts);
        if decision.news.has_new_cause {
            // That ends the record of the incident before.
            self.operator.recorder.tidy_soon();
        }
        let queue = self.operator.queue.clone();
        let candidates = self.operator.caches.fleet.lock().batch_candidates(self.key, &decision.status);
        let wake = move |key: &Key| queue.push(Task::Workload(key.clone()), Duration::ZERO);
        self.operator.courier.dispatch(self.key, breaker, &decision.status, &candidates, wake);
    }
}
