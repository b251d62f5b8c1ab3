//! What the operator keeps of the whole cluster: enough to match policies and route events, no more.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use crate::{
    api::{
        BreakerStatus, Cause, ClusterCrashLoopPolicy, ConditionType, CrashLoopBreaker, Labels,
        MOST_SETTINGS_BYTES, Mode, Reason, State, TargetKind, Template, Time, Trip, Truth, digest,
        record_name,
    },
    decide::FailureKind,
    model::{Key, Meta, Patterns, opts_out},
    notify::BatchCandidate,
    operator::{
        caches::store::{Store, Stored},
        queue::Priority,
    },
};

/// What is kept of every workload.
#[derive(Clone, PartialEq)]
pub struct Listing {
    pub labels: PackedLabels,
    pub settings: KeptSettings,
    generation: i64,
}

impl Listing {
    pub fn of(metadata: &Meta) -> Self {
        Self {
            labels: PackedLabels::pack(&metadata.labels),
            settings: KeptSettings::of(metadata),
            generation: metadata.generation,
        }
    }
}

/// The settings annotation. One that is too long is cut to a length that is still too long.
#[derive(Clone, Default, PartialEq)]
pub struct KeptSettings(Option<Box<str>>);

impl KeptSettings {
    pub fn of(metadata: &Meta) -> Self {
        let text = metadata.annotations.settings.as_deref();
        Self(text.map(|text| text[..text.ceil_char_boundary(MOST_SETTINGS_BYTES + 1)].into()))
    }
}

/// A workload's labels in one allocation. Label syntax allows neither separator.
#[derive(Clone, PartialEq)]
pub struct PackedLabels(Box<str>);

impl PackedLabels {
    /// Anyone can give a workload a megabyte of labels. Those past this size are replaced by their digest.
    const MOST_BYTES: usize = 1024;

    fn pack(labels: &Labels) -> Self {
        let all: String = labels.iter().flat_map(|(key, value)| [key, "=", value, ","]).collect();
        if all.len() <= Self::MOST_BYTES {
            return Self(all.into());
        }
        let whole_labels =
            all[..all.floor_char_boundary(Self::MOST_BYTES)].rsplit_once(',').unwrap_or_default().0;
        Self(format!("{whole_labels},{}", digest(&all)).into())
    }

    /// Then only a live read tells which policy covers the workload.
    pub fn is_cut(&self) -> bool {
        !self.0.is_empty() && !self.0.ends_with(',')
    }

    pub fn unpack(&self) -> Labels {
        let pairs = self.0.split(',').filter_map(|pair| pair.split_once('='));
        pairs.map(|(key, value)| (key.into(), value.into())).collect()
    }
}

#[derive(PartialEq)]
pub struct Breaker {
    pub name: String,
    pub uid: String,
    pub version: u64,
    pub by_hand: bool,
    pub state: State,
    pub reason: Reason,
    pub cause: Option<Cause>,
    candidate: Option<Box<BatchCandidate>>,
    pub failing: bool,
    /// It has tripped, or may soon.
    pub may_mask: bool,
    /// A debug pod has its workload's claims, so the mask refuses every revision.
    pub masks_every_revision: bool,
    pub onset: Option<Time>,
    pub failure: FailureKind,
    /// If this breaker knows that its outage's message was sent: when the hold for that outage ends.
    pub told_outage: Option<Time>,
    /// Healthy with no bursts: a pod that is Ready tells it nothing new.
    pub calm: bool,
    /// The name of its incident's record.
    pub record: Option<String>,
    pub responds: bool,
    pub undelivered: usize,
    pub trip: Trip,
    pub owes_replicas: bool,
    /// It has something to undo, or to tell.
    pub owes_anything: bool,
    /// While it is Open and means to stay so: the workload's generation once it is at zero.
    resting_generation: Option<i64>,
}

impl Breaker {
    pub fn entry(breaker: &CrashLoopBreaker) -> ((Key, String), Self) {
        let status = breaker.status.clone().unwrap_or_default();
        let deliveries = status.notifications.iter().flat_map(|notification| &notification.deliveries);
        let has_debug_pods = !breaker.debug_pods().is_empty();
        let stays_open = status.state == State::Open
            && !breaker.is_deleting()
            && (breaker.park_request().is_some() || has_debug_pods) == (status.reason == Reason::Parked)
            && breaker.snooze_request() == status.snooze.as_ref().map(|snooze| snooze.request.as_str())
            && status.observed_generation == breaker.metadata.generation;
        let summary = Self {
            // Not `restored_count`: a breaker that trips as it is made has that for a moment too.
            owes_replicas: status.saved_replicas.is_some() || (status.keeps_count() && !stays_open),
            owes_anything: status.has_undo() || status.owes_a_message(),
            resting_generation: status
                .resize
                .filter(|resize| stays_open && resize.to == 0 && status.scale_down.is_some())
                .map(|resize| resize.generation.saturating_add(1)),
            name: breaker.name().into(),
            uid: breaker.uid().into(),
            version: crate::cluster::breakers::version(breaker).parse().unwrap_or_default(),
            by_hand: breaker.policy().is_none(),
            state: status.state,
            reason: status.reason,
            cause: status.diagnosis.as_ref().map(|diagnosis| diagnosis.cause),
            candidate: BatchCandidate::of(&status)
                .filter(|_| breaker.spec.mode.tells_of_loops())
                .map(Box::new),
            failing: status.failing_since.is_some(),
            may_mask: status.is_tripped()
                || (breaker.spec.mode == Mode::Enforce
                    && (status.failing_since.is_some()
                        || status.cannot_start.is_some()
                        || status.mask_retry_at.is_some())),
            masks_every_revision: has_debug_pods && status.is_tripped(),
            onset: status.onset(),
            failure: FailureKind::of(&status),
            told_outage: status.told.as_ref().and_then(|told| told.outage),
            calm: status.is_idle() && status.truth(ConditionType::Healthy) == Truth::True,
            trip: breaker.spec.rules.trip.clone(),
            record: status
                .incident
                .as_ref()
                .map(|incident| record_name(&breaker.spec.target_ref, &incident.id)),
            responds: status.response.is_some(),
            undelivered: deliveries.filter(|delivery| delivery.is_pending() && delivery.attempts > 0).count(),
        };
        ((Key::guarded_by(breaker), breaker.name().into()), summary)
    }
}

impl Stored for Labels {}
impl Stored for Listing {}
impl Stored for KeptSettings {}
impl Stored for ClusterCrashLoopPolicy {}

impl Stored for Breaker {
    /// The operator stores its own writes at once, so their late echoes from the watch cause no work.
    fn supersedes(&self, known: &Self) -> bool {
        self.uid != known.uid || self.version > known.version
    }

    fn forget_version(&mut self) {
        self.version = 0;
    }
}

#[derive(Default)]
pub struct Fleet {
    protected_namespaces: Patterns,
    pub namespaces: Store<String, Labels>,
    pub namespace_settings: Store<String, KeptSettings>,
    /// Each kind has a watch, and so a store, of its own.
    workloads: BTreeMap<TargetKind, Store<Key, Listing>>,
    pub policies: Store<String, ClusterCrashLoopPolicy>,
    /// By target, then by the breaker's own name.
    pub breakers: Store<(Key, String), Breaker>,
}

impl Fleet {
    pub fn new(protected_namespaces: Patterns) -> Self {
        Self { protected_namespaces, ..Self::default() }
    }

    pub fn workloads_of(&mut self, kind: TargetKind) -> &mut Store<Key, Listing> {
        self.workloads.entry(kind).or_default()
    }

    pub fn workloads(&self) -> impl Iterator<Item = &Key> {
        self.workloads.values().flat_map(Store::iter).map(|(key, _)| key)
    }

    pub fn listing(&self, key: &Key) -> Option<&Listing> {
        self.workloads.get(&key.kind)?.get(key)
    }

    pub fn breakers(&self) -> impl Iterator<Item = (&Key, &Breaker)> {
        self.breakers.iter().map(|((key, _), breaker)| (key, breaker))
    }

    pub fn breakers_in<'a>(&'a self, namespace: &'a str) -> impl Iterator<Item = &'a Breaker> {
        let from_namespace = self.breakers.starting_at((Key::first_in(namespace), String::new()));
        from_namespace.take_while(move |((key, _), _)| key.namespace == namespace).map(|(_, breaker)| breaker)
    }

    pub fn has_breaker(&self, key: &Key) -> bool {
        self.breakers_of(key).next().is_some()
    }

    pub fn breakers_of<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Breaker> {
        let from_key = self.breakers.starting_at((key.clone(), String::new()));
        from_key.take_while(move |((target, _), _)| target == key).map(|(_, breaker)| breaker)
    }

    /// The others in its namespace that may share a message, if this one has one to share.
    pub fn batch_candidates(&self, own: &Key, status: &BreakerStatus) -> Vec<(Key, BatchCandidate)> {
        let shares = status.notifications.iter().any(|known| known.gist.is_some() && known.is_pending());
        let from_namespace = self.breakers.starting_at((Key::first_in(&own.namespace), String::new()));
        let others = from_namespace
            .take_while(|((key, _), _)| shares && key.namespace == own.namespace)
            .filter(|((key, _), _)| key != own);
        others.filter_map(|((key, _), breaker)| Some((key.clone(), *breaker.candidate.clone()?))).collect()
    }

    /// The workloads that a pod with this stem may belong to. All but the longest names are their own stem.
    pub fn workloads_with_stem(&self, stem: &Key) -> Vec<Key> {
        if !stem.may_be_cut() || stem.kind == TargetKind::Other {
            return vec![stem.clone()];
        }
        let keys = self
            .workloads
            .get(&stem.kind)
            .into_iter()
            .flat_map(|all| all.starting_at(stem.clone()))
            .map(|(key, _)| key);
        keys.take_while(|key| key.stem() == *stem).cloned().collect()
    }

    /// Whether it is known that no workload has this name, as for the pods of an orphaned ReplicaSet.
    pub fn lacks(&self, claimed: &Key) -> bool {
        self.workloads.get(&claimed.kind).is_some_and(|all| all.is_listed)
            && !claimed.may_be_cut()
            && self.listing(claimed).is_none()
    }

    /// Whatever may give replicas back is urgent. The echo of a breaker's own scale-down is not.
    pub fn priority(&self, key: &Key) -> Priority {
        let generation = self.listing(key).map(|listing| listing.generation);
        let may_give_back = |breaker: &Breaker| {
            let is_untouched = breaker
                .resting_generation
                .zip(generation)
                .is_some_and(|(resting, now)| now == resting || now == resting - 1);
            let has_lost_its_policy = || {
                !breaker.by_hand
                    && self
                        .policy_covering(key)
                        .is_none_or(|policy| policy.spec.template.mode != Mode::Enforce)
            };
            breaker.owes_replicas && (!is_untouched || has_lost_its_policy())
        };
        if self.breakers_of(key).any(may_give_back) { Priority::Urgent } else { Priority::Normal }
    }

    /// Of the breakers and policies that guard the workloads with this stem.
    pub fn longest_min_uptime(&self, stem: &Key) -> Duration {
        let keys = self.workloads_with_stem(stem);
        let of_breakers =
            keys.iter().flat_map(|key| self.breakers_of(key)).map(|breaker| breaker.trip.min_uptime.get());
        let templates =
            keys.iter().filter_map(|key| Some(self.template_for(key, self.policy_covering(key)?)));
        let of_policies = templates.map(|template| template.rules.trip.min_uptime.get());
        of_breakers.chain(of_policies).max().unwrap_or_default()
    }

    /// Why no breaker may act on a workload with these labels.
    pub fn exemption(&self, namespace: &str, namespace_labels: &Labels, labels: &Labels) -> Option<Reason> {
        if self.protected_namespaces.matches(namespace) {
            Some(Reason::Protected)
        } else {
            (opts_out(namespace_labels) || opts_out(labels)).then_some(Reason::Ignored)
        }
    }

    pub fn policy_for(
        &self,
        key: &Key,
        namespace_labels: &Labels,
        labels: &Labels,
    ) -> Option<&ClusterCrashLoopPolicy> {
        let selects = |policy: &&ClusterCrashLoopPolicy| {
            policy.spec.kinds.contains(&key.kind)
                && policy.spec.namespace_selector.matches(namespace_labels)
                && policy.spec.selector.matches(labels)
        };
        let policies = self.policies.iter().map(|(_, policy)| policy).filter(selects);
        let winner = policies.min_by_key(|policy| {
            (Reverse(policy.spec.priority), &policy.metadata.creation_timestamp, policy.name())
        });
        winner.filter(|_| self.exemption(&key.namespace, namespace_labels, labels).is_none())
    }

    /// The policy's template, under the settings annotations in memory.
    pub fn template_for(&self, key: &Key, policy: &ClusterCrashLoopPolicy) -> Template {
        let kept =
            [self.namespace_settings.get(&key.namespace), self.listing(key).map(|listing| &listing.settings)];
        let mut template = policy.spec.template.clone();
        for text in kept.into_iter().filter_map(|settings| settings?.0.as_deref()) {
            match template.with_settings(text) {
                Ok(changed) => template = changed,
                Err(_) => return template.stopping_nothing(),
            }
        }
        template
    }

    /// The policy that guards a workload, by the labels in memory.
    pub fn policy_covering(&self, key: &Key) -> Option<&ClusterCrashLoopPolicy> {
        let (namespace_labels, listing) = (self.namespaces.get(&key.namespace)?, self.listing(key)?);
        let policy = self.policy_for(key, namespace_labels, &listing.labels.unpack());
        policy.filter(|_| !self.breakers_of(key).any(|breaker| breaker.by_hand))
    }
}
