//! Telling the masks which revisions to look at, so that all other pods are made at full speed.

use std::time::Duration;

use crate::{
    api::{State, TargetKind},
    cluster::Result,
    kinds::mask::{self, Suspects},
    operator::{Operator, Task, queue::Priority},
};

/// It gathers a run of trips into one write.
const DELAY: Duration = Duration::from_millis(200);

/// What became of the last attempt to write a mask's list.
pub enum Narrowing {
    To(Suspects),
    Failed,
}

impl Operator {
    pub fn review_masks(&self) {
        self.queue.push_as(Priority::Urgent, Task::Masks, DELAY);
    }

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

    /// A new value takes a second to work, so a revision is listed from its first failure on.
    fn suspects(&self, kind: TargetKind) -> Suspects {
        let (notes, fleet) = (self.notes.lock(), self.fleet.lock());
        let mut suspects =
            Suspects { is_complete: self.settings.watch_namespace.is_none(), ..Suspects::default() };
        for (key, breaker) in fleet.breakers().filter(|(key, breaker)| key.kind == kind && breaker.may_mask) {
            suspects.is_unbounded |= breaker.masks_every_revision;
            match notes.get(key).and_then(|notes| notes.revision_label.clone()) {
                Some(label) => drop(suspects.values.insert(label)),
                None => suspects.is_complete &= breaker.state == State::Closed,
            }
        }
        suspects
    }
}
