//! Gathering what a decision rests on. All of it but the crashes and the onsets is read live.

use futures::future::{OptionFuture, try_join_all};

use super::Operator;
use crate::{
    api::{CrashLoopBreaker, Time},
    cluster::{Optional, Result, breakers, configs, keda, kinds::NAMESPACES},
    decide::{Facts, Needs},
    detect::Crash,
    model::{Key, Meta, Object, Workload},
    target::{self, scale},
};

pub struct Subject {
    pub breakers: Vec<CrashLoopBreaker>,
    pub workload: Option<Workload>,
    pub namespace: Meta,
}

impl Operator {
    pub(super) async fn read_subject(&self, key: &Key, breaker_names: &[String]) -> Result<Subject> {
        let namespace = NAMESPACES.all().child(&key.namespace).metadata();
        let (breakers, workload, namespace) = futures::try_join!(
            try_join_all(breaker_names.iter().map(|name| breakers::get(&self.cluster, &key.namespace, name))),
            target::read(&self.cluster, key),
            async { self.cluster.get::<Object>(&namespace).await.optional() },
        )?;
        // A breaker may have been made again under the same name, for another target.
        let breakers = breakers.into_iter().flatten().filter(|breaker| Key::guarded_by(breaker) == *key);
        Ok(Subject {
            breakers: breakers.collect(),
            workload,
            namespace: namespace.unwrap_or_default().metadata,
        })
    }

    /// Reads what the rules ask for.
    pub(super) async fn gather(&self, needs: Needs, workload: &Workload, crashes: &[Crash]) -> Result<Facts> {
        if !needs.members {
            return Ok(Facts::default());
        }
        let key = workload.key();
        let acts = needs.surroundings;
        // Noted before the read, so that no change falls between the two.
        self.notes.lock().entry(key.clone()).or_default().configs =
            if acts { workload.template.configs.clone() } else { Default::default() };

        let right = OptionFuture::from(needs.right.then(|| scale::check_right(&self.cluster, &key)));
        let scaled_objects = OptionFuture::from(acts.then(|| keda::targeting(&self.cluster, &key)));
        let config_hash = acts.then(|| configs::hash(&self.cluster, workload, self.settings.watch_secrets));
        let (members, right, scaled_objects, config_hash) = futures::join!(
            target::members(&self.cluster, workload),
            right,
            scaled_objects,
            OptionFuture::from(config_hash),
        );
        let members = members?;
        right.transpose()?;

        let now = Time::now();
        let mut notes = self.notes.lock();
        let ready_clock = &mut notes.entry(key.clone()).or_default().ready_clock;
        ready_clock.observe(&members.pods, now);
        let ready_clock = ready_clock.clone();
        drop(notes);
        let fleet = self.fleet.lock();
        let others = fleet.breakers().filter(|(other, _)| **other != key);
        Ok(Facts {
            members: Some(members),
            ready_clock,
            crashes: crashes.to_vec(),
            scaled_objects: scaled_objects.transpose()?,
            config_hash: config_hash.transpose()?,
            onsets: others.filter_map(|(_, other)| other.onset).collect(),
            outage: self.settings.outage,
            ..Facts::default()
        })
    }
}
