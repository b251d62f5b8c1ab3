//! Telling the masks which revisions to look at, so that all other pods are made at full speed.

use std::time::Duration;

use super::{Operator, Task, queue::Priority};
use crate::{
    api::{State, TargetKind},
    cluster::Result,
    target::mask::{self, Suspects},
};

/// It gathers a run of trips into one write.
const DELAY: Duration = Duration::from_millis(200);

impl Operator {
    pub(super) fn review_masks(&self) {
        self.queue.push_as(Priority::Urgent, Task::Masks, DELAY);
    }

    pub(super) async fn narrow_masks(&self) -> Result<()> {
        for kind in TargetKind::ALL {
            let suspects = self.suspects(kind);
            let is_news = self.narrowed_to.lock().remove(&kind).is_none_or(|known| known != suspects);
            if is_news && (suspects.is_complete || !suspects.values.is_empty()) {
                mask::narrow(&self.cluster, kind, &suspects).await?;
            }
            self.narrowed_to.lock().insert(kind, suspects);
        }
        Ok(())
    }

    /// A new value takes a second to work, so a revision is listed from its first failure on.
    fn suspects(&self, kind: TargetKind) -> Suspects {
        let (notes, fleet) = (self.notes.lock(), self.fleet.lock());
        let mut suspects =
            Suspects { is_complete: self.settings.watch_namespace.is_none(), ..Suspects::default() };
        for (key, breaker) in fleet.breakers().filter(|(key, breaker)| key.kind == kind && breaker.may_mask) {
            match notes.get(key).and_then(|notes| notes.revision_label.clone()) {
                Some(label) => drop(suspects.values.insert(label)),
                None => suspects.is_complete &= breaker.state == State::Closed,
            }
        }
        suspects
    }
}
