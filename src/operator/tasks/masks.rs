//! Telling the masks which revisions to look at, so that all other pods are made at full speed.

use crate::{
    api::{CrashLoopBreaker, State, TargetKind},
    cluster::Result,
    decide::{MaskTrial, revisions_to_try},
    kinds::mask::{self, Suspects},
    model::{Members, Workload},
    operator::Operator,
};

/// What became of the last attempt to write a mask's list.
pub enum Narrowing {
    To(Suspects),
    Failed,
}

impl Operator {
    pub async fn narrow_masks(&self) -> Result<()> {
        let mut result = Ok(());
        for kind in
            TargetKind::BUILT_IN.into_iter().chain(self.settings.argo_rollouts.then_some(TargetKind::Rollout))
        {
            result = result.and(self.narrow_mask(kind).await);
        }
        result
    }

    async fn narrow_mask(&self, kind: TargetKind) -> Result<()> {
        let suspects = self.suspects(kind);
        let is_known =
            matches!(self.narrowings.lock().get(&kind), Some(Narrowing::To(known)) if *known == suspects);
        if is_known || suspects == Suspects::default() {
            return Ok(());
        }
        let result = mask::narrow(&self.cluster, kind, &suspects).await;
        let narrowing = if result.is_ok() { Narrowing::To(suspects) } else { Narrowing::Failed };
        self.narrowings.lock().insert(kind, narrowing);
        result
    }

    /// A mask whose list cannot be written would let the revision through.
    pub async fn has_working_mask(&self, kind: TargetKind) -> Result<bool> {
        let has_failed = matches!(self.narrowings.lock().get(&kind), Some(Narrowing::Failed));
        Ok(!has_failed && mask::is_installed(&self.cluster, kind).await?)
    }

    /// None if the decision needs no trial.
    pub async fn try_mask(
        &self,
        breaker: &CrashLoopBreaker,
        workload: &Workload,
        members: &Members,
    ) -> Result<Option<MaskTrial>> {
        let mut answers = Vec::new();
        for revision in breaker.status.iter().flat_map(|status| revisions_to_try(status, members)) {
            answers.push(mask::trial(&self.cluster, breaker, workload, revision).await?);
        }
        Ok(answers.into_iter().min())
    }

    /// Notes the revisions that the mask may have to refuse. Until the newest is known, the earlier note stays.
    pub fn note_revisions(&self, breaker: &CrashLoopBreaker, workload: &Workload, members: &Members) {
        let Some(current) = &members.current else { return };
        let masked =
            members.earlier.iter().filter(|it| breaker.status.iter().any(|status| status.masks(&it.id)));
        let labels: Vec<String> =
            masked.chain([current]).filter_map(|revision| revision.label.clone()).collect();
        let mut notes = self.notes.lock();
        let known = &mut notes.entry(workload.key()).or_default().revision_labels;
        if *known != labels {
            *known = labels;
            self.queue.review_masks();
        }
    }

    /// A new value takes a second to work, so a revision is listed from its first failure on.
    fn suspects(&self, kind: TargetKind) -> Suspects {
        let (notes, fleet) = (self.notes.lock(), self.caches.fleet.lock());
        let mut suspects =
            Suspects { is_complete: self.settings.watch_namespace.is_none(), ..Suspects::default() };
        for (key, breaker) in fleet.breakers().filter(|(key, breaker)| key.kind == kind && breaker.may_mask) {
            suspects.is_unbounded |= breaker.masks_every_revision;
            match notes.get(key).map(|notes| &notes.revision_labels).filter(|labels| !labels.is_empty()) {
                Some(labels) => suspects.values.extend(labels.iter().cloned()),
                None => suspects.is_complete &= breaker.state == State::Closed,
            }
        }
        suspects
    }
}
