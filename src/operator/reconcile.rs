//! One pass over one workload and all the breakers that point at it.

use super::{Operator, Task, act::carry_out, facts::Subject, fleet::Breaker};
use crate::{
    api::{CrashLoopBreaker, Labels, POLICY_ANNOTATION, Reason, TargetRef, Time},
    cluster::{Result, breakers},
    decide::{Decision, Facts, Needs, Transition, decide, set_ready},
    detect::Crash,
    model::Key,
};

/// A breaker's crashes, with the tracker's receipt for them.
type News = (Vec<Crash>, u64);

impl Operator {
    pub(super) async fn reconcile(&self, key: &Key) -> Result<()> {
        let news = self.tracker.lock().crashes(key, Time::now());
        let names: Vec<String> =
            self.fleet.lock().breakers_of(key).map(|breaker| breaker.name.clone()).collect();
        if names.is_empty() {
            self.notes.lock().remove(key);
            self.courier.forget(key);
            let fleet = self.fleet.lock();
            let trip = fleet.policy_covering(key).map(|policy| &policy.spec.template.rules.trip);
            if !trip.is_some_and(|trip| news.0.iter().any(|crash| crash.is_burst(trip))) {
                return Ok(());
            }
        }
        let result = self.reconcile_breakers(key, &names, &news).await;
        if let Err(error) = &result
            && error.is_forbidden()
        {
            self.report_refusal(key, &names, &error.to_string()).await?;
        }
        result
    }

    async fn reconcile_breakers(&self, key: &Key, names: &[String], news: &News) -> Result<()> {
        let mut subject = self.read_subject(key, names).await?;
        let labels = subject.workload.as_ref().map(|workload| &workload.metadata.labels);
        let (exemption, policy) = {
            let fleet = self.fleet.lock();
            let namespace = &subject.namespace;
            let policy =
                labels.and_then(|labels| fleet.policy_for(&key.namespace, &namespace.labels, labels));
            let exemption =
                fleet.exemption(&key.namespace, &namespace.labels, labels.unwrap_or(&Labels::new()));
            let exemption = exemption.or(namespace.is_deleting().then_some(Reason::Released));
            (exemption, policy.filter(|_| exemption.is_none()).cloned())
        };
        let mut breakers = std::mem::take(&mut subject.breakers);
        if let Some(policy) = &policy {
            let spec = policy.spec.template.for_target(TargetRef::new(key.kind, &key.name));
            if breakers.is_empty() {
                let mut breaker =
                    CrashLoopBreaker::new(&CrashLoopBreaker::name_for_policy(&key.name), spec.clone());
                breaker.metadata.namespace = Some(key.namespace.clone());
                breaker.metadata.annotations = Some([(POLICY_ANNOTATION.into(), policy.name.clone())].into());
                breakers.extend(self.create_at_first_burst(breaker, &subject, news).await?);
            }
            for breaker in breakers.iter_mut().filter(|breaker| breaker.policy().is_some()) {
                breakers::follow_policy(&self.cluster, breaker, &policy.name, spec.clone()).await?;
            }
        }

        let is_leaving = |breaker: &CrashLoopBreaker| {
            breaker.is_deleting() || (breaker.policy().is_some() && policy.is_none())
        };
        breakers.sort_by_key(|breaker| {
            let created_at = breaker.metadata.creation_timestamp.clone();
            (!breaker.has_undo(), is_leaving(breaker), breaker.policy().is_some(), created_at)
        });
        let mut is_taken = false;
        for mut breaker in breakers {
            let stand_down = (exemption)
                .or(is_leaving(&breaker).then_some(Reason::Released))
                .or(is_taken.then_some(Reason::Duplicate));
            self.reconcile_breaker(key, &mut breaker, &subject, stand_down, news).await?;
            is_taken |= stand_down.is_none();
            let is_idle = breaker.status.as_ref().is_some_and(|status| status.is_idle());
            if breaker.policy().is_some() && (is_idle || (stand_down.is_some() && !breaker.has_undo())) {
                breakers::delete(&self.cluster, &breaker).await?;
            }
        }
        Ok(())
    }

    /// Decided first, since the crash may be of a revision that is no longer the current one.
    async fn create_at_first_burst(
        &self,
        breaker: CrashLoopBreaker,
        subject: &Subject,
        (crashes, _): &News,
    ) -> Result<Option<CrashLoopBreaker>> {
        let Some(workload) = &subject.workload else { return Ok(None) };
        // No right is asked for: a missing one is for the breaker, once made, to report.
        let facts = self.gather(Needs { members: true, ..Needs::default() }, workload, crashes).await?;
        let facts = Facts { now: Time::now(), workload: Some(workload.clone()), ..facts };
        if decide(&breaker, &facts).new_bursts() == 0 {
            self.notes.lock().remove(&workload.key());
            return Ok(None);
        }
        let created = breakers::create(&self.cluster, &breaker).await?;
        self.remember(&created);
        Ok(Some(created))
    }

    async fn reconcile_breaker(
        &self,
        key: &Key,
        breaker: &mut CrashLoopBreaker,
        subject: &Subject,
        stand_down: Option<Reason>,
        (crashes, receipt): &News,
    ) -> Result<()> {
        let guarded = subject.workload.as_ref().filter(|_| stand_down.is_none());
        let gathered = match guarded {
            Some(workload) => self.gather(Needs::of(breaker, workload, crashes), workload, crashes).await?,
            None => Facts::default(),
        };
        let facts = Facts {
            now: Time::now(),
            workload: subject.workload.clone(),
            stand_down,
            audience: self.courier.receivers().audience(
                breaker,
                subject.workload.as_ref(),
                &subject.namespace,
            ),
            attempts: self.courier.attempts(key),
            ..gathered
        };
        let mut decision = decide(breaker, &facts);
        let on_saved = |decision: &Decision| {
            let revisions = facts.members.iter().flat_map(|members| members.revisions());
            let own: Vec<&str> = revisions.map(|revision| revision.id.as_str()).collect();
            self.tracker.lock().acknowledge(key, &own, *receipt);
            self.count(decision);
        };
        let was_tripped = breaker.is_tripped();
        let carried_out =
            carry_out(&self.cluster, breaker, &facts, &mut decision, self.settings.capture_logs, on_saved)
                .await;
        if was_tripped && !breaker.is_tripped() {
            self.metrics.resets.with_label_values(&[decision.status.reason.to_string()]).inc();
        }
        self.remember(breaker);
        if carried_out.as_ref().is_err_and(|error| !error.is_conflict()) {
            // Whatever keeps failing, a stand-in must not stay beside a workload that serves.
            self.sync_response(key, breaker, subject.workload.as_ref()).await?;
        }
        let mut status = carried_out?;

        let (queue, task) = (self.queue.clone(), Task::Workload(key.clone()));
        self.courier.dispatch(key, breaker, move || queue.push(task.clone(), std::time::Duration::ZERO));
        // A stand-in that cannot be written must not keep the scaling from being recorded as done.
        let response = self.sync_response(key, breaker, subject.workload.as_ref()).await;
        if let Ok(response) = &response {
            status.response.clone_from(response);
            set_ready(&mut status, None, facts.now);
        }
        breakers::save_status(&self.cluster, breaker, &status).await?;
        breakers::mark(&self.cluster, breaker, status.has_undo()).await?;
        self.remember(breaker);
        if let Some(wake_at) = decision.wake_at {
            self.queue.push(Task::Workload(key.clone()), wake_at.remaining());
        }
        response.map(drop)
    }

    /// Puts an own write into the fleet without waiting for the watch.
    fn remember(&self, breaker: &CrashLoopBreaker) {
        let (key, summary) = Breaker::entry(breaker);
        let mut fleet = self.fleet.lock();
        // One that is missing here has been deleted since, unless it is new.
        let is_known = fleet.breakers.get(&key).is_some_and(|known| known.uid == summary.uid);
        if (is_known || breaker.status.is_none()) && fleet.breakers.insert(key, summary) {
            self.recount();
        }
    }

    fn count(&self, decision: &Decision) {
        for transition in &decision.transitions {
            match transition {
                Transition::Count { crashes, .. } => self.metrics.bursts.inc_by(crashes.len() as u64),
                Transition::Trip { .. } => self.metrics.trips.inc(),
                Transition::Reopen(_) => self.metrics.probes.with_label_values(&["failed"]).inc(),
                Transition::Succeed { .. } => self.metrics.probes.with_label_values(&["succeeded"]).inc(),
                _ => {}
            }
        }
    }

    async fn report_refusal(&self, key: &Key, names: &[String], refusal: &str) -> Result<()> {
        for name in names {
            if let Some(mut breaker) = breakers::get(&self.cluster, &key.namespace, name).await? {
                let mut status = breaker.status.clone().unwrap_or_default();
                set_ready(&mut status, Some(refusal), Time::now());
                breakers::save_status(&self.cluster, &mut breaker, &status).await?;
            }
        }
        Ok(())
    }
}
