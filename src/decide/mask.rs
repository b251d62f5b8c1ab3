//! Stopping pods with the mask alone: they are deleted, and the mask refuses their successors.
//!
//! A deleted pod is replaced unless the mask works. So nothing is deleted until a trial has shown that it does.

use super::case::Case;
use crate::{
    api::{BreakerStatus, State},
    model::{Members, Pod, Revision},
};

/// What the mask said to a dry run that looks like a pod of the workload.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum MaskTrial {
    /// Nothing. It is missing, not yet in effect, or does not look at this revision yet.
    Unanswered,
    /// It is in effect, and does not see the breaker as Open.
    Admits,
    Refuses,
}

fn pods_to_remove<'a>(status: &BreakerStatus, members: &'a Members) -> Vec<&'a Pod> {
    // With no current revision a deploy is on its way, and may be an undo to a revision that is masked.
    let may_remove = status.state == State::Open && status.is_stopped_by_mask() && members.current.is_some();
    members.pods.iter().filter(|pod| may_remove && !pod.is_leaving() && status.masks(&pod.revision)).collect()
}

/// The revisions for which the next decision needs a trial.
pub fn revisions_to_try<'a>(status: &BreakerStatus, members: &'a Members) -> Vec<&'a Revision> {
    if status.mask_retry_at.is_some() {
        return members.current.iter().collect();
    }
    let pods = pods_to_remove(status, members);
    members.revisions().filter(|revision| pods.iter().any(|pod| pod.revision == revision.id)).collect()
}

impl<'a> Case<'a> {
    pub fn pods_to_remove(&self) -> Vec<&'a Pod> {
        self.facts.members.iter().flat_map(|members| pods_to_remove(&self.status, members)).collect()
    }

    /// Whether a stop may rely on the mask. Once it has failed, that takes a trial.
    pub fn may_use_mask(&self) -> bool {
        let is_in_effect = self.facts.mask_trial >= Some(MaskTrial::Admits);
        self.facts.has_mask && self.status.mask_retry_at.is_none_or(|at| at <= self.now && is_in_effect)
    }

    /// The mask has ended by itself at the time of the probe, and has let a pod through.
    pub fn has_mask_ended(&self) -> bool {
        let end = self.breaker.status.as_ref().and_then(|saved| saved.next_probe_at);
        end.is_some() && self.pods_to_remove().iter().any(|pod| pod.metadata.creation_timestamp >= end)
    }
}
