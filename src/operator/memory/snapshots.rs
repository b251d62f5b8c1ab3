//! What the last live pass over a workload read, kept current by the watches.
//!
//! A snapshot serves only for routine decisions. Whatever it cannot follow drops it, and the next pass reads.

use std::collections::BTreeMap;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, State, TargetKind, Time},
    decide::Facts,
    detect::{PodCache, ReadyClock},
    kinds,
    model::{Key, Members, Pod, Workload},
};

/// Past this, the snapshot that was used longest ago goes.
const MOST_BYTES: usize = 8 << 20;
/// Roughly what a breaker and a workload take, but for their long texts.
const BASE_BYTES: usize = 5000;
const REVISION_BYTES: usize = 250;
/// A pass during which more happens leaves no snapshot.
const MOST_CHANGES_IN_A_PASS: usize = 200;

pub enum Change {
    Pod(Box<Pod>),
    PodGone(Box<Pod>),
    Workload(Box<Workload>),
    Unknown,
}

struct Snapshot {
    breaker: CrashLoopBreaker,
    /// Without the pods, and without what is in memory anyway.
    facts: Facts,
    pod_cache: PodCache,
    used_at: u64,
    /// As it stands in the total.
    bytes: usize,
}

#[derive(Default)]
pub struct Snapshots {
    kept: BTreeMap<Key, Box<Snapshot>>,
    /// What the watches have shown since each live pass began.
    awaited: BTreeMap<Key, Vec<Change>>,
    uses: u64,
    bytes: usize,
}

impl Snapshots {
    /// A live pass begins.
    pub fn await_new(&mut self, key: &Key) {
        self.discard(key);
        self.awaited.insert(key.clone(), Vec::new());
    }

    /// The pass has ended with nothing left to do. Returns whether anything has changed since it began.
    pub fn keep(&mut self, key: &Key, breaker: CrashLoopBreaker, facts: Facts) -> bool {
        let Some(changes) = self.awaited.remove(key) else { return false };
        let has_changed = !changes.is_empty();
        if let Some(snapshot) = Snapshot::of(breaker, facts) {
            self.kept.insert(key.clone(), Box::new(snapshot));
            self.note_use(key);
            changes.into_iter().for_each(|change| self.follow(key, || change));
        }
        has_changed
    }

    pub fn end_pass(&mut self, key: &Key) {
        self.awaited.remove(key);
    }

    pub fn has(&self, key: &Key) -> bool {
        self.kept.contains_key(key)
    }

    /// The breaker and the facts as of `now`.
    pub fn recall(
        &mut self,
        key: &Key,
        clock: &mut ReadyClock,
        now: Time,
    ) -> Option<(CrashLoopBreaker, Facts)> {
        self.note_use(key);
        let snapshot = self.kept.get(key)?;
        let mut facts = snapshot.facts.clone();
        facts.members.as_mut()?.pods = snapshot.pod_cache.pods(clock, now);
        facts.ready_clock = clock.clone();
        Some((snapshot.breaker.clone(), facts))
    }

    /// After a routine write.
    pub fn update(&mut self, key: &Key, breaker: CrashLoopBreaker) {
        if let Some(snapshot) = self.kept.get_mut(key) {
            snapshot.breaker = breaker;
        }
    }

    /// `change` is only made if there is a use for it.
    pub fn follow(&mut self, key: &Key, change: impl FnOnce() -> Change) {
        let is_current = if let Some(changes) = self.awaited.get_mut(key) {
            let change = change();
            // A workload can be large, and only its latest state matters.
            if matches!(change, Change::Workload(_)) {
                changes.retain(|earlier| !matches!(earlier, Change::Workload(_)));
            }
            changes.push(change);
            changes.len() <= MOST_CHANGES_IN_A_PASS
        } else {
            self.kept.get_mut(key).is_none_or(|snapshot| snapshot.follow(change()))
        };
        if is_current { self.weigh(key) } else { self.discard(key) }
    }

    /// For a pod that no workload owns, or no longer. Returns the workload that did.
    pub fn disown(&mut self, pod: &Pod) -> Option<Key> {
        let namespace = &pod.metadata.namespace;
        self.awaited.retain(|key, _| key.namespace != *namespace || key.kind == TargetKind::Other);
        let from_namespace = self.kept.range(Key::first_in(namespace)..);
        let mut in_namespace = from_namespace.take_while(|(key, _)| key.namespace == *namespace);
        let owner = in_namespace
            .find(|(key, snapshot)| {
                key.kind != TargetKind::Other && snapshot.pod_cache.has(&pod.metadata.uid)
            })?
            .0
            .clone();
        self.discard(&owner);
        Some(owner)
    }

    pub fn discard(&mut self, key: &Key) {
        self.awaited.remove(key);
        self.bytes -= self.kept.remove(key).map_or(0, |snapshot| snapshot.bytes);
    }

    pub fn discard_all(&mut self, namespace: Option<&str>) {
        let keys = self.kept.keys().chain(self.awaited.keys());
        let keys: Vec<Key> =
            keys.filter(|key| namespace.is_none_or(|only| only == key.namespace)).cloned().collect();
        keys.iter().for_each(|key| self.discard(key));
    }

    fn note_use(&mut self, key: &Key) {
        self.uses += 1;
        if let Some(snapshot) = self.kept.get_mut(key) {
            snapshot.used_at = self.uses;
        }
        self.weigh(key);
    }

    fn weigh(&mut self, key: &Key) {
        let Some(snapshot) = self.kept.get_mut(key) else { return };
        self.bytes -= snapshot.bytes;
        snapshot.bytes = snapshot.size();
        self.bytes += snapshot.bytes;
        // One that is too large by itself must not push all others out first.
        if snapshot.bytes > MOST_BYTES {
            self.discard(key);
        }
        while self.bytes > MOST_BYTES
            && let Some((oldest, _)) = self.kept.iter().min_by_key(|(_, snapshot)| snapshot.used_at)
        {
            self.discard(&oldest.clone());
        }
    }
}

impl Snapshot {
    fn of(mut breaker: CrashLoopBreaker, mut facts: Facts) -> Option<Self> {
        let (status, workload) = (breaker.status.as_ref()?, facts.workload.as_mut()?);
        if breaker.is_deleting()
            || !breaker.debug_pods().is_empty()
            || !can_follow(status, workload, facts.members.as_ref()?)
        {
            return None;
        }
        workload.metadata.managed_fields = Vec::new();
        breaker.metadata.managed_fields = None;
        let mut pod_cache = PodCache::default();
        for pod in std::mem::take(&mut facts.members.as_mut()?.pods) {
            let seen_at = facts.ready_clock.ready_since(&pod).unwrap_or(facts.now);
            pod_cache.note(pod, seen_at);
        }
        let Facts {
            workload,
            members,
            has_scaled_object,
            config_hash,
            has_mask,
            audience,
            controls,
            risk,
            ..
        } = facts;
        let facts = Facts {
            workload,
            members,
            has_scaled_object,
            config_hash,
            has_mask,
            audience,
            controls,
            risk,
            ..Facts::default()
        };
        Some(Self { breaker, facts, pod_cache, used_at: 0, bytes: 0 })
    }

    /// Returns false if the facts can no longer be told without a read.
    fn follow(&mut self, change: Change) -> bool {
        let (Some(status), Some(workload), Some(members)) =
            (&self.breaker.status, &mut self.facts.workload, &self.facts.members)
        else {
            return false;
        };
        let is_current = |pod: &Pod| {
            workload.schedule.is_some()
                || members.current.as_ref().is_some_and(|current| current.id == pod.revision)
        };
        // An earlier revision's pod that comes or goes shows a change in that revision.
        match change {
            // It may have been the last, and then the workload is gone too.
            Change::PodGone(_) if workload.known_as.is_some() => return false,
            Change::Pod(pod)
                if is_current(&pod) || (self.pod_cache.has(&pod.metadata.uid) && !pod.is_leaving()) =>
            {
                self.pod_cache.note(*pod, Time::now());
            }
            Change::PodGone(pod) if is_current(&pod) => self.pod_cache.forget(&pod.metadata.uid),
            Change::Workload(changed) if version(&changed) <= version(workload) => {}
            Change::Workload(changed) if has_same_members(status, workload, &changed) => {
                *workload = *changed;
                workload.metadata.managed_fields = Vec::new();
            }
            _ => return false,
        }
        true
    }

    fn size(&self) -> usize {
        let texts = |map: &BTreeMap<String, String>| {
            map.iter().map(|(key, value)| key.len() + value.len()).sum::<usize>()
        };
        let metadata = &self.breaker.metadata;
        let of_breaker: usize = metadata.annotations.iter().chain(&metadata.labels).map(texts).sum();
        let of_workload =
            self.facts.workload.as_ref().map_or(0, |Workload { metadata, template, .. }| {
                let configs: usize =
                    template.configs.iter().map(|(_, name)| name.len() + size_of::<String>()).sum();
                template.settings.len() + texts(&template.labels) + texts(&metadata.labels) + configs
            });
        let crash = self.breaker.status.as_ref().and_then(|status| status.last_crash.as_ref());
        let log = crash.and_then(|crash| crash.log_tail.as_ref()).map_or(0, String::len);
        let revisions = self.facts.members.iter().flat_map(Members::revisions).count();
        BASE_BYTES + of_breaker + of_workload + log + revisions * REVISION_BYTES + self.pod_cache.bytes()
    }
}

fn version(workload: &Workload) -> u64 {
    workload.metadata.resource_version.parse().unwrap_or_default()
}

/// Probes and contained rollouts are short or rare, so they are simply read.
fn can_follow(status: &BreakerStatus, workload: &Workload, members: &Members) -> bool {
    let Some(current) = &members.current else { return false };
    if !kinds::is_followed(workload.kind) || status.suspect_since.is_some() {
        // While `suspectSince` is set the newest Ready pod counts, but the pod cache keeps only the oldest.
        false
    } else if workload.schedule.is_some() {
        // Pods alone do not show which Jobs are running.
        status.is_idle()
    } else if kinds::can_block_its_fix(workload.kind) {
        // Pods alone do not show which of them block a StatefulSet, but none does while all are up to date and wanted.
        let is_up_to_date = members.pods.iter().all(|pod| pod.revision == current.id);
        status.state == State::Closed && workload.capacity > 0 && is_up_to_date
    } else {
        status.state != State::HalfOpen && status.containment.is_none() && !status.has_pods_to_delete()
    }
}

fn has_same_members(status: &BreakerStatus, before: &Workload, after: &Workload) -> bool {
    // The record of an incident says how many pods its revision has.
    let is_count_noted = status.state == State::Closed && status.incident.is_some();
    let may_block = kinds::can_block_its_fix(after.kind) && after.capacity == 0;
    // With no pods, only the workload shows that a revision was deleted and made again.
    !(status.is_tripped() && before.is_at_rest)
        && before.metadata.uid == after.metadata.uid
        && before.metadata.labels == after.metadata.labels
        && before.metadata.annotations.settings == after.metadata.annotations.settings
        && (&before.template.hash, before.revision) == (&after.template.hash, after.revision)
        && (before.is_paused, before.updates_on_delete) == (after.is_paused, after.updates_on_delete)
        && (before.capacity == after.capacity || !(is_count_noted || may_block))
        && !after.metadata.is_deleting()
}
