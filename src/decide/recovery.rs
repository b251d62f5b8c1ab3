//! Noticing a deploy, closing, and giving the workload back.

use super::{Scale, Step, words};
use crate::{
    api::{BreakerStatus, Reason, Rollout, State},
    model::Workload,
};

/// The template is compared because the revision annotation lags the owner's write. The annotation
/// catches a deploy and its undo that both happened unseen.
pub fn is_deploy(status: &BreakerStatus, workload: &Workload) -> bool {
    let Some(rollout) = &status.rollout else { return false };
    rollout.workload_uid != workload.metadata.uid
        || (!workload.is_paused && rollout.template_hash != workload.template.hash)
        || is_later_revision(status, workload.revision)
}

fn is_later_revision(status: &BreakerStatus, number: Option<u64>) -> bool {
    let known = status.revision.as_ref().and_then(|revision| revision.parse::<u64>().ok());
    known.is_some_and(|known| number > Some(known))
}

impl Step<'_> {
    pub(super) fn follow_rollout(&mut self, workload: &Workload) {
        let current = self.facts.members.current.as_ref();
        let known_hash = self.status.rollout.as_ref().map(|rollout| &rollout.template_hash);
        let template_hash = match (current.filter(|_| workload.is_paused), known_hash) {
            (Some(set), Some(known)) if self.revision_id() == Some(&set.id) => known.clone(),
            (paused_at, _) => paused_at.map_or(&workload.template.hash, |set| &set.template_hash).clone(),
        };
        // The ReplicaSets are read after the Deployment, and may show a deploy that it does not.
        let deployed = is_deploy(&self.status, workload)
            || current.is_some_and(|set| {
                is_later_revision(&self.status, set.number)
                    || known_hash.is_some_and(|known| *known != template_hash)
            });
        if deployed {
            self.forget_replaced_workload();
            if self.status.is_tripped() {
                self.announce_recovery(Reason::Deployed);
            }
            self.close(Reason::Deployed, words::DEPLOYED.into());
            (self.status.incident, self.status.last_crash, self.status.revision) = (None, None, None);
            self.set_health_unknown();
        }
        if deployed || current.is_some() || self.status.rollout.is_none() {
            // A manifest exported from elsewhere can carry a higher number, which must count only once.
            let revision = current.and_then(|set| set.number.max(workload.revision));
            self.status.revision = revision.map(|revision| revision.to_string());
            self.status.rollout = Some(Rollout {
                workload_uid: workload.metadata.uid.clone(),
                template_hash,
                replica_set_uid: current.map(|set| set.id.clone()),
            });
        }
    }

    /// The saved count belongs to the object that it was taken from.
    fn forget_replaced_workload(&mut self) {
        let uid = self.facts.workload.as_ref().map(|workload| &workload.metadata.uid);
        if self.status.rollout.as_ref().map(|rollout| &rollout.workload_uid) != uid {
            self.status.saved_replicas = None;
        }
    }

    pub(super) fn stand_down(&mut self, reason: Reason) {
        self.forget_replaced_workload();
        self.close(reason, words::stood_down(self.breaker, reason));
        self.set_health_unknown();
        if reason == Reason::TargetNotFound {
            self.status.incident = None;
        }
    }

    pub(super) fn close(&mut self, reason: Reason, message: String) {
        self.enter(State::Closed, reason, message);
        self.forget_bursts();
        self.end_contest();
        (self.status.next_probe_at, self.status.scale_down) = (None, None);
        if let Some(incident) = &mut self.status.incident {
            incident.closed_at.get_or_insert(self.now);
        }
    }

    pub(super) fn give_back(&mut self) {
        let (State::Closed, Some(saved), Some(workload)) =
            (self.status.state, self.status.saved_replicas, &self.facts.workload)
        else {
            return;
        };
        let replicas = workload.capacity;
        let probe_replicas = self.status.probe.as_ref().and_then(|probe| probe.replicas);
        let left_by_probe =
            Some(replicas) == probe_replicas && workload.capacity_manager.as_deref().is_none();
        if replicas == 0 || (left_by_probe && replicas != saved) {
            self.scale = Some(Scale::Up(saved));
        } else if workload.is_stalled && self.status.reason != Reason::Deployed {
            // Someone else's count is kept, but a change of count is what ends the ReplicaSet's back-off.
            self.scale = Some(Scale::Up(replicas));
        }
    }
}
