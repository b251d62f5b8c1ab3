//! When to give up on a failure. Its cause says how much hope there is, and this says how long that lasts.

use std::time::Duration;

use super::deaths::Deaths;
use crate::{
    api::{Cause, LastCrash, Time},
    diagnose::Outlook,
};

/// The kubelet can take this long to hand a changed ConfigMap or Secret to a container that it restarts.
const PROPAGATION: Duration = Duration::from_secs(10);
/// What is still to come gets this long.
const GRACE: Duration = Duration::from_mins(1);

/// What has happened that may have mended the failure. Only what fails after these times counts.
#[derive(Clone, Copy, Default)]
pub struct Hopes {
    /// When the wait first saw this revision.
    pub began_at: Time,
    /// When one of its ConfigMaps was last written.
    pub config_changed_at: Time,
    /// It has a Secret, or a ConfigMap that cannot be read, which the deploy may have changed.
    pub has_unseen_config: bool,
    /// When it, or something that it is known to wait for, was last seen on its way.
    pub moved_at: Time,
    /// The same for any other workload of the wait. It may be a database that is starting, or a migration.
    pub others_moved_at: Time,
}

pub struct Crash<'a> {
    pub report: &'a LastCrash,
    pub cause: Cause,
    pub outlook: Outlook,
    /// See `Deploy::width`.
    pub width: u32,
    /// A later run has begun.
    pub runs_again: bool,
}

impl Hopes {
    pub fn is_hopeless_crash(&self, crash: &Crash, deaths: &Deaths) -> bool {
        let Some(death) = deaths.find(crash.report) else { return false };
        let (needed, hope_ends_at) = match crash.outlook {
            // The probe has failed several times already.
            Outlook::NeedsDeploy if crash.cause == Cause::ProbeKilled => (1, Time::default()),
            Outlook::NeedsDeploy => (2, Time::default()),
            Outlook::Doubtful => (3, self.others_moved_at.min(self.began_at + GRACE * 2) + PROPAGATION),
            Outlook::MayHeal => (3, self.began_at.max(self.moved_at).max(self.others_moved_at) + GRACE),
            Outlook::OnItsWay => return false,
        };
        let maybe_changed_at = if self.has_unseen_config { self.began_at } else { Time::default() };
        let changed_at = self.config_changed_at.max(maybe_changed_at);
        let has_present_config =
            death.pod_made_at >= changed_at || death.began_at >= changed_at + PROPAGATION;
        deaths.repeats(death, self.config_changed_at, crash.width) >= needed
            && death.began_at >= hope_ends_at
            && has_present_config
            && (death.is_watched || !crash.runs_again)
    }

    /// For a pod that is stuck, and has been seen to be so for the same cause from `since` until `until`.
    pub fn is_hopeless_blockage(&self, outlook: Outlook, since: Time, until: Time, is_running: bool) -> bool {
        // Kubernetes doubles its pauses, so what came in time may be noticed only twice as late.
        let patience = match outlook {
            Outlook::NeedsDeploy => PROPAGATION,
            Outlook::Doubtful => PROPAGATION * 2,
            Outlook::MayHeal => GRACE * 2,
            Outlook::OnItsWay => return false,
        };
        // Only a program can be waiting for another workload. Two pods that lack a Secret must not wait for each other.
        let others =
            if is_running && outlook == Outlook::MayHeal { self.others_moved_at } else { Time::default() };
        until >= since.max(self.moved_at).max(self.config_changed_at).max(others) + patience
    }
}
