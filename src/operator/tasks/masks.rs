//! Telling the masks which revisions to look at, so that all other pods are made at full speed.

use std::{collections::BTreeMap, rc::Rc, sync::Arc};

use parking_lot::Mutex;

use super::Task;
use crate::{
    api::{CrashLoopBreaker, State, TargetKind},
    cluster::{Cluster, Result},
    kinds::mask::{self, Suspects},
    model::{Key, Members, Workload},
    operator::{Settings, caches::Caches, queue::Queue},
};

/// What became of the last attempt to write a mask's list.
enum Narrowing {
    To(Suspects),
    Failed,
}

pub struct Masks {
    cluster: Cluster,
    caches: Rc<Caches>,
    queue: Arc<Queue<Task>>,
    settings: Rc<Settings>,
    state: Mutex<MaskState>,
}

#[derive(Default)]
struct MaskState {
    /// `Revision::label` of each workload's current revision, and of the earlier ones that are masked.
    revision_labels: BTreeMap<Key, Vec<String>>,
    narrowings: BTreeMap<TargetKind, Narrowing>,
}

impl Masks {
    pub fn new(
        cluster: Cluster,
        caches: Rc<Caches>,
        queue: Arc<Queue<Task>>,
        settings: Rc<Settings>,
    ) -> Self {
        Self { cluster, caches, queue, settings, state: Mutex::default() }
    }

    /// Another leader may have changed the masks.
    pub fn forget_all(&self) {
        *self.state.lock() = MaskState::default();
    }

    pub fn forget(&self, key: &Key) {
        self.state.lock().revision_labels.remove(key);
    }

    pub async fn narrow_all(&self) -> Result<()> {
        let rollouts = self.settings.argo_rollouts.then_some(TargetKind::Rollout);
        let mut result = Ok(());
        for kind in TargetKind::BUILT_IN.into_iter().chain(rollouts) {
            result = result.and(self.narrow(kind).await);
        }
        result
    }

    async fn narrow(&self, kind: TargetKind) -> Result<()> {
        let suspects = self.suspects(kind);
        let is_known = matches!(self.state.lock().narrowings.get(&kind), Some(Narrowing::To(known)) if *known == suspects);
        if is_known || suspects == Suspects::default() {
            return Ok(());
        }
        let result = mask::narrow(&self.cluster, kind, &suspects).await;
        let narrowing = if result.is_ok() { Narrowing::To(suspects) } else { Narrowing::Failed };
        self.state.lock().narrowings.insert(kind, narrowing);
        result
    }

    /// A mask whose list cannot be written would let the revision through.
    pub async fn is_working(&self, kind: TargetKind) -> Result<bool> {
        let has_failed = matches!(self.state.lock().narrowings.get(&kind), Some(Narrowing::Failed));
        Ok(!has_failed && mask::is_installed(&self.cluster, kind).await?)
    }

    /// Notes the revisions that the mask may have to refuse. Until the newest is known, the earlier note stays.
    pub fn note_revisions(&self, breaker: &CrashLoopBreaker, workload: &Workload, members: &Members) {
        let Some(current) = &members.current else { return };
        let masked =
            members.earlier.iter().filter(|it| breaker.status.iter().any(|status| status.masks(&it.id)));
        let labels: Vec<String> =
            masked.chain([current]).filter_map(|revision| revision.label.clone()).collect();
        let mut state = self.state.lock();
        let known = state.revision_labels.entry(workload.key()).or_default();
        if *known != labels {
            *known = labels;
            self.queue.review_masks();
        }
    }

    /// A new value takes a second to work, so a revision is listed from its first failure on.
    fn suspects(&self, kind: TargetKind) -> Suspects {
        let (state, fleet) = (self.state.lock(), self.caches.fleet.lock());
        let is_complete = self.settings.watch_namespace.is_none();
        let mut suspects = Suspects { is_complete, ..Suspects::default() };
        for (key, breaker) in fleet.breakers().filter(|(key, breaker)| key.kind == kind && breaker.may_mask) {
            suspects.is_unbounded |= breaker.masks_every_revision;
            match state.revision_labels.get(key).filter(|labels| !labels.is_empty()) {
                Some(labels) => suspects.values.extend(labels.iter().cloned()),
                None => suspects.is_complete &= breaker.state == State::Closed,
            }
        }
        suspects
    }
}
