//! When to give up on a failure. Its cause says how much hope there is, and this says how long that lasts.

use std::time::Duration;

use super::deaths::Deaths;
use crate::{
    api::{CannotStart, Cause, LastCrash, Stage, Time},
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
    /// The same, but one that only takes long to start counts for no more than two minutes.
    pub others_worked_at: Time,
}

/// What a workload is doing that others may be waiting for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Activity {
    Nothing,
    Starting,
    RunningJob,
}

/// A pod that is stuck, or pods that are refused.
pub struct Blocked<'a> {
    pub pod: &'a CannotStart,
    pub outlook: Outlook,
    /// A breaker's admission policy refuses them, or did so at their last try.
    pub is_of_mask: bool,
    /// When this cause was first found, and when it was last.
    pub since: Time,
    pub until: Time,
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
    pub fn note_others(&mut self, others: Activity, now: Time) {
        if others != Activity::Nothing {
            self.others_moved_at = now;
        }
        if others == Activity::RunningJob
            || (others == Activity::Starting && now <= self.began_at + GRACE * 2)
        {
            self.others_worked_at = now;
        }
    }

    pub fn is_hopeless_crash(&self, crash: &Crash, deaths: &Deaths) -> bool {
        let Some(death) = deaths.find(crash.report) else { return false };
        let (needed, hope_ends_at) = match crash.outlook {
            // The probe has failed several times already.
            Outlook::NeedsDeploy if crash.cause == Cause::ProbeKilled => (1, Time::default()),
            Outlook::NeedsDeploy => (2, Time::default()),
            Outlook::Doubtful => (3, self.began_at.max(self.others_worked_at + PROPAGATION)),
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

    pub fn is_hopeless_blockage(&self, Blocked { pod, outlook, is_of_mask, since, until }: &Blocked) -> bool {
        let since = self.config_changed_at.max(*since);
        // Only a program can be waiting for another workload. Two pods that lack a Secret must not wait for each other.
        let others_moved_at = if pod.stage() == Stage::Readiness { self.others_moved_at } else { since };
        // Kubernetes doubles its pauses, so what came in time may be noticed only twice as late.
        let after_grace = since.max(self.moved_at).max(others_moved_at) + GRACE * 2;
        let hope_ends_at = match outlook {
            _ if *is_of_mask => return *until >= after_grace,
            Outlook::NeedsDeploy => since + PROPAGATION,
            Outlook::Doubtful => since + PROPAGATION * 2,
            Outlook::MayHeal => after_grace,
            Outlook::OnItsWay => return false,
        };
        // What failed before the wait may have been mended since, and its pause is about as long as it is old.
        let pause = self.began_at.since(pod.since).min(longest_pause(pod));
        *until >= hope_ends_at.max(self.began_at + pause + PROPAGATION)
    }
}

/// How long Kubernetes can take to try again.
fn longest_pause(pod: &CannotStart) -> Duration {
    match pod.reason.as_str() {
        CannotStart::REFUSED => Duration::from_mins(17),
        "ErrImagePull" | "ImagePullBackOff" => Duration::from_mins(5),
        _ => Duration::ZERO,
    }
}
