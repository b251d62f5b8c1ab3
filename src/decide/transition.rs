//! All that can happen to a breaker. Checks return these, and `apply` writes them into the status.

use std::fmt;

use super::serving::Serving;
use crate::{
    api::{CannotStart, LastCrash, LastGood, Raise, Reason, Rollout, Snooze, Time},
    model::{PodVersion, Revision, Unstoppable},
};

#[derive(Clone, Debug)]
pub enum Transition {
    /// Start afresh, with no bursts.
    Watch,
    /// The breaker was restored without its status, and owes this count.
    Adopt(i32),
    /// The owner has deployed.
    Deploy,
    /// This is the revision to guard.
    Follow {
        number: Option<u64>,
        rollout: Rollout,
    },
    /// Close with no evidence of health.
    StandDown(Reason),
    /// Each crash is a burst. `inherited`: the loop began before anyone was watching.
    Count {
        crashes: Vec<LastCrash>,
        inherited: bool,
    },
    /// This many of the oldest bursts no longer count.
    Expire(usize),
    /// A pod is healthy, and none loops.
    Recover,
    /// A pod ran well before it began to fail.
    NoteEarlierHealth,
    NoteGood(Option<LastGood>),
    /// What was healthy no longer shows it.
    Doubt,
    /// The outage that the workload is part of holds it until then.
    NoteOutage(Option<Time>),
    /// The workload is seen serving, so only later bursts can trip it.
    NoteServing,
    /// `nodes`: where it loops, for a workload with a pod on each node.
    Hold {
        why: Hold,
        crash: LastCrash,
        nodes: Vec<String>,
    },
    /// A pod has been unable to start for as long as a trip would take.
    Block(CannotStart),
    /// What kept the breaker from its usual work is over: a pod that cannot start, or a snooze.
    Resume,
    NoteSnooze(Option<Snooze>),
    /// Give the workload back until then, and keep the evidence.
    Snooze(Time),
    /// `strictly`: without `trip.strict` it would have been held.
    Trip {
        crash: LastCrash,
        strictly: bool,
    },
    /// Stop only the current revision. With no crash, it is for pods that cannot start.
    Contain(Option<LastCrash>),
    /// Its pods are gone.
    NoteContained,
    /// Since when no earlier pod has served beside it.
    NoteUnserved(Option<Time>),
    /// Decide on going back to this revision. With no crash, it is for pods that cannot start.
    PlanRollback {
        to: Revision,
        crash: Option<LastCrash>,
    },
    /// Have the rollout show as failed to whoever waits for it.
    FailRollout,
    AttemptRollback,
    /// The good template is back.
    FinishRollback,
    CancelRollback,
    ForgetRollback,
    GiveBack(Reprieve),
    /// When the next probe is due.
    Schedule(Option<Time>),
    /// The Services whose return would start a probe.
    Await(Vec<String>),
    /// The configuration to compare later ones with.
    NoteConfig,
    /// Someone else has set a count.
    NoteRaise(Raise),
    /// Undo that.
    ScaleBack,
    EndContest,
    /// These pods of a tripped workload do not go by themselves.
    RemovePods(Vec<PodVersion>),
    /// These broken pods keep the newest revision from being rolled out.
    ReplacePods(Vec<PodVersion>),
    Probe(ProbeCause),
    /// The probe's pod serves, so it gets the saved count.
    Grow,
    /// Someone has scaled the probe to zero.
    Relaunch,
    /// The probe's run has started, so the others wait until then.
    HoldOtherRuns(Time),
    /// The probe has failed.
    Reopen(ProbeFailure),
    /// A pod of the probe is healthy. `troubled`: another one loops.
    Succeed {
        troubled: bool,
    },
}

impl Transition {
    pub fn bursts(&self) -> usize {
        match self {
            Self::Count { crashes, .. } => crashes.len(),
            _ => 0,
        }
    }

    pub fn records_crash(&self) -> bool {
        matches!(
            self,
            Self::Count { .. }
                | Self::Trip { .. }
                | Self::Contain(Some(_))
                | Self::PlanRollback { crash: Some(_), .. }
                | Self::Reopen(ProbeFailure::Crashed(_))
        )
    }

    pub fn pods_to_delete(&self) -> &[PodVersion] {
        match self {
            Self::RemovePods(pods) | Self::ReplacePods(pods) => pods,
            _ => &[],
        }
    }

    pub fn opens(&self) -> bool {
        matches!(self, Self::Trip { .. } | Self::Reopen(_))
    }
}

/// Why a workload with enough bursts is left running.
#[derive(Clone, Debug)]
pub enum Hold {
    Serving(Serving),
    /// A pod runs and has not crashed, so it may yet serve.
    Starting {
        pod: String,
    },
    /// Scaling a stuck rollout to zero would lose its old pods for good.
    EarlierRevision {
        title: String,
    },
    ServedLately {
        at: Time,
    },
    /// At zero, whoever waits for the rollout would be told that it worked.
    RollingOut,
    Outage {
        until: Time,
    },
    Unstoppable(Unstoppable),
    /// Only Enforce mode would delete it.
    BlocksFix {
        pod: String,
    },
    NotEnforcing,
}

impl Hold {
    pub fn reason(&self) -> Reason {
        match self {
            Self::Serving(_)
            | Self::Starting { .. }
            | Self::EarlierRevision { .. }
            | Self::ServedLately { .. } => Reason::StillServing,
            Self::RollingOut => Reason::RollingOut,
            Self::Outage { .. } => Reason::WidespreadFailure,
            Self::Unstoppable(_) | Self::BlocksFix { .. } => Reason::ReportOnly,
            Self::NotEnforcing => Reason::WouldTrip,
        }
    }
}

/// Why a tripped workload is given back although no pod is healthy.
#[derive(Clone, Debug)]
pub enum Reprieve {
    Serving(Serving),
    /// It would not have tripped under the spec as it is now.
    SpecChanged,
    /// A contained revision's pods keep coming back.
    MaskFails,
    /// The pods that a containment was there for are gone, and it cannot become a trip.
    NothingServes,
    Unstoppable(Unstoppable),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProbeCause {
    Scheduled,
    Requested,
    ConfigChanged,
    Raised,
    /// These sources have come back.
    Signals(Vec<String>),
    FoundServing,
}

#[derive(Clone, Debug)]
pub enum ProbeFailure {
    Crashed(LastCrash),
    /// With what a pod was waiting for, if that is known.
    TimedOut(Option<String>),
    KeptAtZero,
}

/// A Kubernetes Event.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub warning: bool,
    pub reason: EventReason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EventReason {
    Entered(Reason),
    ScaledBack,
    Contested,
    Abandoned,
    PodReplaced,
    RollbackFailed,
    InvalidSnooze,
    EditUndone,
    UnknownReceiver,
}

impl fmt::Display for EventReason {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Entered(reason) => reason.fmt(f),
            other => fmt::Debug::fmt(other, f),
        }
    }
}
