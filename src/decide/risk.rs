//! Stop only what can come back, whole. The rest is reported.

use super::case::Case;
use crate::{api::LastCrash, model::Risk};

impl Case<'_> {
    /// Why the workload is someone else's to look after. Whoever writes a breaker by hand has chosen otherwise.
    fn hands_off(&self) -> Option<Risk> {
        if self.rules.trip.force || self.breaker.policy().is_none() {
            return None;
        }
        if self.facts.is_platform_namespace {
            return Some(Risk::PlatformNamespace);
        }
        if let Some(owner) = self.workload.metadata.controller() {
            return Some(Risk::HasController { kind: owner.kind.clone(), name: owner.name.clone() });
        }
        let of_pods = || self.pods().find_map(|pod| pod.do_not_disturb(self.now));
        self.workload.template.do_not_disturb.or_else(of_pods).map(Risk::DoNotDisturb)
    }

    /// Whether it may remove single pods, or roll the workload back.
    pub fn may_intervene(&self) -> bool {
        self.enforces() && self.hands_off().is_none()
    }

    /// Why the workload as a whole must not be stopped.
    pub fn risk(&self) -> Option<Risk> {
        if self.rules.trip.force {
            return None;
        }
        // A workload that is already stopped has no pods to lose, so a mere doubt does not give it back.
        let has_worked = match self.status.saved_replicas {
            Some(_) => self.status.was_healthy,
            None => self.current_revision_has_worked(),
        };
        let of_members = || self.workload.risk_once_worked.clone().filter(|_| has_worked);
        let of_log = || self.has_logged_before_clean_exit().then_some(Risk::CleanExit);
        self.hands_off().or_else(of_members).or_else(|| self.facts.risk.clone()).or_else(of_log)
    }

    /// A log that was read at an earlier burst counts, since the latest may be out of reach.
    fn has_logged_before_clean_exit(&self) -> bool {
        let is_latest = |crash: &&LastCrash| {
            self.confirmed_crash().is_some_and(|latest| latest.report.exit_code == crash.exit_code)
        };
        let crash = self.status.last_crash.as_ref().filter(is_latest);
        crash.is_some_and(|crash| {
            self.breaker.is_clean_exit(crash, &self.workload.template.main_container)
                && crash.log_tail.as_deref().is_some_and(|log| !log.trim().is_empty())
        })
    }
}
