//! One pass over one workload: which breakers point at it, and which of them acts.

use super::settings::Tuned;
use crate::{
    api::{
        BreakerSpec, CrashLoopBreaker, Labels, Mode, POLICY_ANNOTATION, Reason, TargetKind, Template, Time,
        Trip,
    },
    cluster::{Result, breakers, events},
    decide::{Facts, Needs, decide, set_refused, words},
    detect::Crash,
    model::{Event, EventReason, Key, Refusal},
    operator::{
        Operator,
        caches::fleet::{Breaker, Policy},
        pass::{
            facts::Subject,
            handover::{hand_over_snooze, owners_breaker},
        },
        tasks::Task,
    },
};

/// A workload's crashes, with the tracker's receipt for them.
pub struct News {
    pub crashes: Vec<Crash>,
    pub receipt: u64,
}

impl News {
    /// A burst that an earlier breaker has forgiven would make one again, for as long as its pod stays down.
    fn has_burst(&self, trip: &Trip) -> bool {
        self.crashes.iter().any(|crash| {
            crash.is_news && (crash.is_burst(trip) || (crash.live && crash.is_of_slow_loop(trip)))
        })
    }
}

/// What the operator's settings and the policies say about a workload.
struct Cover {
    /// Why no breaker may act on it.
    exemption: Option<Reason>,
    policy: Option<Policy>,
    /// The spec of the breaker that the owner has written. It goes ahead of the policy's.
    owners_spec: Option<BreakerSpec>,
}

impl Cover {
    /// A policy's breaker that has stopped the workload carries on under the owner's spec, until it closes.
    fn is_leaving(&self, breaker: &CrashLoopBreaker) -> bool {
        let is_replaced = self.owners_spec.is_some() && !breaker.is_tripped();
        breaker.is_deleting() || (breaker.policy().is_some() && (self.policy.is_none() || is_replaced))
    }

    /// The breaker that acts comes first.
    fn rank(&self, breakers: &mut [CrashLoopBreaker]) {
        breakers.sort_by(|a, b| {
            (b.has_undo().cmp(&a.has_undo()))
                .then(self.is_leaving(a).cmp(&self.is_leaving(b)))
                .then(a.policy().is_some().cmp(&b.policy().is_some()))
                .then(a.metadata.creation_timestamp.cmp(&b.metadata.creation_timestamp))
        });
    }
}

impl Operator {
    pub async fn reconcile(&self, key: &Key) -> Result<()> {
        let (crashes, receipt) = self.caches.pods.lock().tracker.crashes(key, Time::now());
        let news = News { crashes, receipt };
        let names: Vec<String> =
            self.caches.fleet.lock().breakers_of(key).map(|breaker| breaker.name.clone()).collect();
        if names.is_empty() {
            self.forget(key);
            if !self.may_need_breaker(key, &news) {
                return Ok(());
            }
        }
        self.caches.interests.lock().edit(key).seen_gist = None;
        let result = self.visit_breakers(key, &names, &news).await;
        if let Some(refusal) = result.as_ref().err().and_then(|error| error.refusal()) {
            self.report_refusal(key, &names, &refusal).await?;
        }
        result
    }

    fn may_need_breaker(&self, key: &Key, news: &News) -> bool {
        let fleet = self.caches.fleet.lock();
        let has_need = |policy: &Policy| self.calls_for_breaker(key, &fleet.template_for(key, policy), news);
        // Only a live read shows the labels of these.
        if key.kind == TargetKind::Other || fleet.listing(key).is_some_and(|listing| listing.labels.is_cut())
        {
            let namespace = fleet.namespaces.get(&key.namespace).cloned().unwrap_or_default();
            let may_cover = |policy: &Policy| {
                policy.spec.kinds.contains(&key.kind) && policy.spec.namespace_selector.matches(&namespace)
            };
            return fleet.exemption(&key.namespace, &namespace, &Labels::new()).is_none()
                && fleet.policies.iter().any(|(_, policy)| may_cover(policy) && has_need(policy));
        }
        fleet.policy_covering(key).is_some_and(has_need)
    }

    fn calls_for_breaker(&self, key: &Key, template: &Template, news: &News) -> bool {
        let (trip, now) = (&template.rules.trip, Time::now());
        let lasting_from: Vec<Time> = self
            .caches
            .pods
            .lock()
            .tracker
            .blockages(key)
            .map(|blockage| blockage.lasting_from(trip))
            .collect();
        if let Some(next) = lasting_from.iter().filter(|from| **from > now).min() {
            self.queue.push(Task::Workload(key.clone()), next.remaining());
        }
        news.has_burst(trip)
            || lasting_from.iter().any(|from| *from <= now)
            || (template.mode == Mode::Enforce && self.caches.pods.lock().may_block_its_fix(key))
    }

    async fn visit_breakers(&self, key: &Key, names: &[String], news: &News) -> Result<()> {
        let (subject, mut breakers) = self.read_subject(key, names).await?;
        let cover = self.cover(key, &subject, &breakers);
        let mut result = Ok(());
        if let Some(policy) = &cover.policy {
            let tuned = match cover.owners_spec.clone() {
                Some(spec) => Tuned { spec, warning: None },
                None => self.tune(&policy.spec.template, key, &subject, &breakers).await?,
            };
            result = self.apply_policy(policy, tuned, &mut breakers, &subject, news).await;
            if result.is_ok() {
                result = hand_over_snooze(&self.cluster, &mut breakers).await;
            }
            if result.as_ref().is_err_and(|error| error.refusal().is_none()) {
                return result;
            }
        }
        cover.rank(&mut breakers);
        let is_alone = breakers.len() == 1;
        let mut acting: Option<String> = None;
        for mut breaker in breakers {
            let stand_down = (cover.exemption)
                .or(cover.is_leaving(&breaker).then_some(Reason::Released))
                .or(acting.is_some().then_some(Reason::Duplicate));
            let visited = self.visit(&mut breaker, &subject, stand_down, acting.as_deref(), news).await;
            if stand_down.is_none() {
                acting = Some(breaker.name().into());
            }
            match visited {
                Err(error) => result = result.and(Err(error)),
                Ok(_) if result.is_err() => {}
                Ok(_) if is_spent(&breaker, stand_down) => breakers::delete(&self.cluster, &breaker).await?,
                Ok(facts) if is_alone => {
                    self.caches.interests.lock().edit(key).seen_gist = facts.workload.map(|it| it.gist());
                }
                Ok(_) => {}
            }
        }
        result
    }

    fn cover(
        &self,
        key: &Key,
        Subject { workload, namespace, .. }: &Subject,
        breakers: &[CrashLoopBreaker],
    ) -> Cover {
        let fleet = self.caches.fleet.lock();
        let labels = workload.as_ref().map(|workload| &workload.metadata.labels);
        let exemption = fleet.exemption(&key.namespace, &namespace.labels, labels.unwrap_or(&Labels::new()));
        let policy = labels.and_then(|labels| fleet.policy_for(key, &namespace.labels, labels));
        let owners_spec = owners_breaker(breakers).map(|place| breakers[place].spec.clone());
        Cover { exemption, policy: policy.filter(|_| exemption.is_none()).cloned(), owners_spec }
    }

    /// Makes the policy's breaker if it is time to, and keeps its spec in step.
    async fn apply_policy(
        &self,
        policy: &Policy,
        Tuned { spec, warning }: Tuned,
        breakers: &mut Vec<CrashLoopBreaker>,
        subject: &Subject,
        news: &News,
    ) -> Result<()> {
        if breakers.is_empty() {
            let mut breaker = CrashLoopBreaker::named(
                &subject.namespace.name,
                &CrashLoopBreaker::name_for_policy(&spec.target_ref),
                spec.clone(),
            );
            breaker.metadata.annotations = Some([(POLICY_ANNOTATION.into(), policy.name.clone())].into());
            breakers.extend(self.create_if_needed(breaker, subject, news).await?);
        }
        for breaker in breakers.iter_mut().filter(|breaker| breaker.policy().is_some()) {
            // A change of the policy leaves the breaker's generation as it was.
            let seen_generation = breaker.status.as_ref().and_then(|status| status.observed_generation);
            let was_edited = breaker.spec != spec
                && seen_generation.is_some_and(|seen| Some(seen) != breaker.metadata.generation);
            let is_spec_new = breaker.spec != spec || breaker.status.is_none();
            breakers::follow_policy(&self.cluster, breaker, &policy.name, spec.clone()).await?;
            if let Some(warning) = warning.as_ref().filter(|_| is_spec_new) {
                events::emit(&self.cluster, breaker, subject.workload.as_ref(), warning).await;
            }
            if was_edited {
                let event = Event {
                    warning: true,
                    reason: EventReason::EditUndone,
                    message: words::edit_undone(&policy.name),
                };
                events::emit(&self.cluster, breaker, subject.workload.as_ref(), &event).await;
            }
        }
        Ok(())
    }

    /// Decided first, since the crash may be of a revision that is no longer the current one.
    async fn create_if_needed(
        &self,
        breaker: CrashLoopBreaker,
        subject: &Subject,
        news: &News,
    ) -> Result<Option<CrashLoopBreaker>> {
        let Some(workload) = &subject.workload else { return Ok(None) };
        // No right is asked for: a missing one is for the breaker, once made, to report.
        let facts = self
            .gather(
                &self.cluster,
                Needs { members: true, ..Needs::default() },
                &breaker,
                workload,
                &news.crashes,
            )
            .await?;
        let facts =
            self.as_of_now(&workload.key(), &breaker, Facts { workload: Some(workload.clone()), ..facts });
        let facts = self.with_risk(&breaker, &subject.namespace, facts).await?;
        let decision = decide(&breaker, &facts);
        let has_burst = decision.news.has_crash && news.has_burst(&breaker.spec.rules.trip);
        if !has_burst && !decision.finds_pods_stuck() {
            self.caches.pods.lock().tracker.acknowledge(
                &workload.key(),
                |revision| facts.covers(revision),
                news.receipt,
            );
            self.forget(&workload.key());
            return Ok(None);
        }
        let created = breakers::create(&self.cluster, &breaker).await?;
        self.remember(&created);
        Ok(Some(created))
    }

    /// Puts an own write into the fleet without waiting for the watch.
    pub fn remember(&self, breaker: &CrashLoopBreaker) {
        let (key, summary) = Breaker::entry(breaker);
        let mut fleet = self.caches.fleet.lock();
        // One that is missing here has been deleted since, unless it is new.
        let is_known = fleet.breakers.get(&key).is_some_and(|known| known.uid == summary.uid);
        if (is_known || breaker.status.is_none()) && fleet.breakers.insert(key, summary) {
            self.queue.recount_policies();
            self.queue.review_masks();
        }
    }

    /// For a refusal that kept a decision from being made or saved.
    async fn report_refusal(&self, key: &Key, names: &[String], refusal: &Refusal) -> Result<()> {
        for name in names {
            if let Some(mut breaker) = breakers::get(&self.cluster, &key.namespace, name).await? {
                let mut status = breaker.status.clone().unwrap_or_default();
                set_refused(&mut status, refusal, Time::now());
                breakers::save_status(&self.cluster, &mut breaker, &status).await?;
                self.remember(&breaker);
            }
        }
        Ok(())
    }
}

/// A policy's breaker that is no longer needed.
fn is_spent(breaker: &CrashLoopBreaker, stand_down: Option<Reason>) -> bool {
    let Some(status) = breaker.status.as_ref().filter(|_| breaker.policy().is_some()) else { return false };
    let has_work_left = status.has_undo() || status.awaits_successor() || status.owes_a_message();
    status.is_idle() || (stand_down.is_some() && !has_work_left)
}
