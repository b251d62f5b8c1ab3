//! Gathering what a decision rests on.

use std::{cell::OnceCell, time::Duration};

use futures::{
    FutureExt,
    future::{OptionFuture, try_join_all},
};
use tokio::time::Instant;

use super::{dependencies, onsets};
use crate::{
    api::{CrashLoopBreaker, Reason, TargetKind, Time},
    cluster::{
        Cluster, Optional, Result, breakers, configs, events, keda,
        urls::{NAMESPACES, PODS},
    },
    decide::{Facts, MaskTrial, Needs, is_to_keep_count, revisions_to_try},
    detect::Crash,
    kinds,
    model::{Key, Members, Meta, Object, Pod, Refusal, Workload, is_valid_name},
    operator::{Operator, tasks::Task},
};

/// `debug` lets its pod start sooner than this, or deletes it.
const LONGEST_GATED: Duration = Duration::from_mins(3);

pub struct Subject {
    /// None if it is gone, or is going with its namespace.
    pub workload: Option<Workload>,
    pub namespace: Meta,
    /// Of the oldest of these reads.
    pub read_at: Instant,
}

impl Operator {
    pub async fn read_subject(
        &self,
        key: &Key,
        breaker_names: &[String],
    ) -> Result<(Subject, Vec<CrashLoopBreaker>)> {
        let known: Vec<u64> =
            self.caches.fleet.lock().breakers_of(key).map(|breaker| breaker.version).collect();
        let namespace = NAMESPACES.all().child(&key.namespace).metadata();
        let first_answer = OnceCell::new();
        let note_time = || *first_answer.get_or_init(Instant::now);
        let breakers = breaker_names
            .iter()
            .map(|name| breakers::get(&self.cluster, &key.namespace, name).inspect(|_| _ = note_time()));
        let (breakers, mut workload, namespace) = futures::try_join!(
            try_join_all(breakers),
            self.read_workload(key).inspect(|_| _ = note_time()),
            self.cluster.get::<Object>(&namespace).map(Optional::optional).inspect(|_| _ = note_time()),
        )?;
        // The workload must be no older than a breaker's status, or what `release` has just done would be missed.
        let is_known =
            |breaker| breakers::version(breaker).parse().is_ok_and(|version| known.contains(&version));
        if !breakers.iter().flatten().all(is_known) {
            workload = self.read_workload(key).await?;
        }
        // A breaker may have been made again under the same name, for another target.
        let breakers = breakers.into_iter().flatten().filter(|breaker| Key::guarded_by(breaker) == *key);
        let namespace = namespace.unwrap_or_default().metadata;
        let workload = workload.filter(|_| !namespace.is_deleting());
        Ok((Subject { workload, namespace, read_at: note_time() }, breakers.collect()))
    }

    async fn read_workload(&self, key: &Key) -> Result<Option<Workload>> {
        if key.kind != TargetKind::Other {
            return kinds::read(&self.cluster, key).await;
        }
        let sample = self.caches.pods.lock().others.sample(key);
        let workload = kinds::other::read(&self.cluster, key, sample).await?;
        if workload.is_none() {
            self.caches.pods.lock().others.orphans.remove(key);
        }
        Ok(workload)
    }

    /// A pod that is named after the Deployment, and is of none of its revisions, may have no Deployment at all.
    async fn look_for_orphan(&self, key: &Key, members: &Members, crashes: &[Crash]) -> Result<()> {
        let is_foreign = |crash: &&Crash| crash.live && members.revision(&crash.revision).is_none();
        let Some(crash) = crashes.iter().rfind(is_foreign).filter(|_| key.kind == TargetKind::Deployment)
        else {
            return Ok(());
        };
        for pod in self.cluster.list_pods(&PODS.of(&key.namespace).only(&crash.report.pod)).await? {
            if kinds::other::is_of_orphaned_replica_set(&self.cluster, &pod).await? {
                self.caches.pods.lock().others.orphans.insert(kinds::other::key_of(&pod));
            }
        }
        Ok(())
    }

    /// Reads what the rules ask for. The revisions and pods come through `source`.
    pub async fn gather(
        &self,
        source: &Cluster,
        needs: Needs,
        breaker: &CrashLoopBreaker,
        workload: &Workload,
        crashes: &[Crash],
    ) -> Result<Facts> {
        if !needs.members {
            return Ok(Facts::default());
        }
        let key = workload.key();
        let acts = needs.surroundings;
        // Noted before the read, so that no change falls between the two.
        self.caches.interests.lock().edit(&key).configs =
            if needs.configs { workload.template.configs.clone() } else { Default::default() };

        let keeps_count = is_to_keep_count(&breaker.spec.rules, workload);
        let right =
            OptionFuture::from(needs.right.then(|| kinds::check_right(&self.cluster, &key, keeps_count)));
        let scaled_object = OptionFuture::from(acts.then(|| keda::has_scaled_object(&self.cluster, &key)));
        let config_hash = needs
            .configs
            .then(|| configs::hash(&self.cluster, workload, self.settings.controls.watches_secrets));
        let seeks_signals = acts && breaker.spec.rules.probe.enabled;
        let (dependencies, members, right, scaled_object, config_hash) = futures::join!(
            OptionFuture::from(seeks_signals.then(|| dependencies::find(self, breaker, workload))),
            kinds::members(source, workload),
            right,
            scaled_object,
            OptionFuture::from(config_hash),
        );
        let mut refusals = Vec::new();
        let lacks_right = unless_refused(right, &mut refusals)?.is_none() && needs.right;
        let members = unless_refused(Some(members), &mut refusals)?;
        let has_scaled_object = unless_refused(scaled_object, &mut refusals)?.unwrap_or(false);
        let config_hash = unless_refused(config_hash, &mut refusals)?;
        let dependencies = unless_refused(dependencies, &mut refusals)?;

        let has_mask =
            OptionFuture::from(needs.mask_beside(has_scaled_object).then(|| self.masks.is_working(key.kind)))
                .await;
        let has_mask = unless_refused(has_mask, &mut refusals)?.unwrap_or(false);
        members.iter().for_each(|members| self.masks.note_revisions(breaker, workload, members));
        let trial = members.as_ref().map(|members| self.try_mask(breaker, workload, members));
        let mask_trial = unless_refused(OptionFuture::from(trial).await, &mut refusals)?.flatten();
        let unexplained =
            members.as_ref().and_then(|members| Needs::pod_to_explain(breaker, members, Time::now()));
        let warning =
            OptionFuture::from(unexplained.map(|pod| events::setup_warning(&self.cluster, pod))).await;
        let setup_warning = unless_refused(warning, &mut refusals)?.flatten();

        let orphan = members.as_ref().map(|members| self.look_for_orphan(&key, members, crashes));
        unless_refused(OptionFuture::from(orphan).await, &mut refusals)?;
        let ended_debug_pods = unless_refused(Some(self.ended_debug_pods(breaker).await), &mut refusals)?;

        if !seeks_signals {
            let mut interests = self.caches.interests.lock();
            let interest = interests.edit(&key);
            (interest.service_namespaces, interest.peer_recovered_at) = Default::default();
        }
        let pods = members.as_ref().map_or(&[][..], |members| &members.pods);
        let ready_clock = self.caches.pods.lock().time_readiness(&key, pods, Time::now());
        Ok(Facts {
            members,
            refusals,
            has_mask,
            mask_trial,
            lacks_right,
            ready_clock,
            has_scaled_object,
            config_hash,
            setup_warning,
            dependencies,
            ended_debug_pods: ended_debug_pods.unwrap_or_default(),
            ..self.facts_in_memory(&key, crashes)
        })
    }

    /// None if the decision needs no trial.
    async fn try_mask(
        &self,
        breaker: &CrashLoopBreaker,
        workload: &Workload,
        members: &Members,
    ) -> Result<Option<MaskTrial>> {
        let mut answers = Vec::new();
        for revision in breaker.status.iter().flat_map(|status| revisions_to_try(status, members)) {
            answers.push(kinds::mask::trial(&self.cluster, breaker, workload, revision).await?);
        }
        Ok(answers.into_iter().min())
    }

    async fn ended_debug_pods(&self, breaker: &CrashLoopBreaker) -> Result<Vec<String>> {
        let (key, names) =
            (Key::guarded_by(breaker), Vec::from_iter(breaker.debug_pods().into_iter().map(String::from)));
        self.caches.interests.lock().edit(&key).debug_pods.clone_from(&names);
        let mut ended = Vec::new();
        for name in names {
            let url = PODS.of(&key.namespace).only(&name);
            let pod = if is_valid_name(&name) { self.cluster.list_pods(&url).await?.pop() } else { None };
            // Its command was killed before it let the pod start.
            let abandoned_at = pod.as_ref().and_then(Pod::gated_since).map(|since| since + LONGEST_GATED);
            if pod.is_none_or(|pod| pod.has_ended()) || abandoned_at.is_some_and(|at| at <= Time::now()) {
                ended.push(name);
            } else if let Some(at) = abandoned_at {
                self.queue.push(Task::Workload(key.clone()), at.remaining());
            }
        }
        Ok(ended)
    }

    fn facts_in_memory(&self, key: &Key, crashes: &[Crash]) -> Facts {
        let (fleet, tracker) = (self.caches.fleet.lock(), &self.caches.pods.lock().tracker);
        let knows_outages = self.settings.outage.workloads > 0;
        let mut others = fleet.breakers().filter(|(other, _)| *other != key);
        Facts {
            crashes: crashes.to_vec(),
            served: tracker.served(key),
            worked: tracker.worked(key),
            onsets: if knows_outages { onsets::beside(key, crashes, &fleet, tracker) } else { Vec::new() },
            are_others_held: knows_outages
                && others.any(|(_, other)| other.reason == Reason::WidespreadFailure),
            outage: self.settings.outage,
            ..Facts::default()
        }
    }
}

/// A refusal may last for ever, so the decision does without that fact.
fn unless_refused<T>(read: Option<Result<T>>, refusals: &mut Vec<Refusal>) -> Result<Option<T>> {
    read.transpose().or_else(|error| {
        refusals.push(error.refusal().ok_or(error)?);
        Ok(None)
    })
}
