//! A rollback, from the decision to its end.

use crate::{
    api::{LastCrash, Reason, Rollback},
    decide::{case::Case, conditions::Health, words},
    model::Revision,
};

const KEPT_BAD_TEMPLATES: usize = 16;

impl Case<'_> {
    pub(super) fn plan_rollback(&mut self, to: &Revision, crash: Option<&LastCrash>) {
        let cause = match crash {
            Some(crash) => {
                self.record_crash(crash);
                words::crash_looping(crash)
            }
            None => {
                self.status.last_crash = None;
                words::failure(&self.status).unwrap_or_default()
            }
        };
        let earlier = self.status.rollback.take().unwrap_or_default();
        self.status.rollback = Some(Rollback {
            from_revision: self.status.revision.clone().unwrap_or_default(),
            to_revision: to.number.unwrap_or_default().to_string(),
            to_id: to.id.clone(),
            to_template_hash: to.template_hash.clone(),
            cause,
            planned_at: self.now,
            is_abort: self.workload.update.is_some(),
            is_pending: true,
            attempts: Vec::new(),
            ..earlier
        });
    }

    pub(super) fn attempt_rollback(&mut self) {
        let (Some(rollback), Some(rollout)) = (&mut self.status.rollback, &self.status.rollout) else {
            return;
        };
        if rollback.attempts.is_empty() && !rollback.is_abort {
            let bad = &mut rollback.bad_templates;
            bad.push(rollout.template_hash.clone());
            bad.drain(..bad.len().saturating_sub(KEPT_BAD_TEMPLATES));
        }
        rollback.attempts.push(self.now);
        rollback.owns_fields = !rollback.is_abort;
    }

    pub fn finish_rollback(&mut self) {
        let Some(rollback) = &mut self.status.rollback else { return };
        rollback.is_untold = true;
        let rollback = rollback.clone();
        self.begin_or_continue_incident();
        self.close(Reason::RolledBack, words::rolled_back(&rollback));
        self.set_health(Health::Unknown);
        if rollback.is_abort {
            return;
        }
        if let Some(rollout) = &mut self.status.rollout {
            rollout.template_hash = rollback.to_template_hash;
            rollout.replica_set_uid = Some(rollback.to_id);
        }
        self.status.revision = None;
        self.status.deployed_at = Some(self.now);
        self.status.was_healthy = true;
    }
}
