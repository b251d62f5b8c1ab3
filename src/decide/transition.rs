//! What a rule can decide. `apply` writes it into the status.

use super::serving::{How, Serving};
use crate::{
    api::{LastCrash, Reason, Time},
    model::{Revision, Risk, Unstoppable},
};

#[derive(Clone, Debug)]
pub enum Transition {
    GiveBack(Reprieve),
    /// Give the workload back until then.
    Snooze(Time),
    Hold {
        why: Hold,
        crash: LastCrash,
    },
    Trip(LastCrash),
    /// Stop only the current revision. With no crash, it is for pods that cannot start.
    Contain(Option<LastCrash>),
    /// Decide on going back to this revision. With no crash, it is for pods that cannot start.
    PlanRollback {
        to: Revision,
        crash: Option<LastCrash>,
    },
    AttemptRollback,
    /// The mask does not work, so the workload is only reported. It is not relied on again before this time.
    AwaitMask(Time),
    /// Undo a count that someone has raised.
    ScaleBack,
    Probe(ProbeCause),
    /// The probe's pod serves, so it gets the saved count.
    Grow(i32),
    /// The workload has its count again, and the mask alone stops it from now on.
    KeepCount,
    /// An apply has written zero over the probe's count.
    Relaunch,
    /// Keep it stopped, with no probes.
    Park,
    Unpark,
    /// The probe's run has started, so the others wait until then.
    HoldOtherRuns(Time),
    /// The probe has failed.
    Reopen(ProbeFailure),
    /// What was stopped has shown that it works.
    Succeed,
}

impl Transition {
    /// Whether another rule may apply to its result.
    pub fn calls_for_more(&self) -> bool {
        !matches!(self, Self::Hold { .. })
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
        bursts_to_go: usize,
    },
    /// The cause of the hold is gone, but the breaker can trip only at the next crash.
    NextCrash,
    /// At zero, whoever waits for the rollout would be told that it worked.
    RollingOut,
    Outage {
        until: Time,
    },
    Unstoppable(Unstoppable),
    Risk(Risk),
    /// An outdated pod blocks the fix, and this breaker may not delete it.
    BlocksFix {
        pod: String,
        loss: Option<Risk>,
    },
    Grace {
        until: Time,
        /// Nobody has seen it work, and nobody has seen it fail from its first start.
        is_assumed: bool,
    },
    NotEnforcing,
}

impl Hold {
    /// For `status.sparedBy`.
    pub fn spared_by(&self) -> Option<&'static str> {
        match self {
            Self::Serving(Serving { how: How::Worked(_), .. }) => Some("LastRun"),
            Self::Serving(_) => Some("ServingPod"),
            Self::Starting { .. } => Some("StartingPod"),
            Self::EarlierRevision { .. } => Some("EarlierRevision"),
            Self::ServedLately { .. } => Some("RecentService"),
            Self::NextCrash => Some("NoNewCrash"),
            _ => None,
        }
    }

    /// What its message says, without the names of pods and the times.
    pub fn grounds(&self) -> String {
        match self {
            Self::Unstoppable(_) | Self::Risk(_) | Self::BlocksFix { .. } => format!("{self:?}"),
            Self::Grace { is_assumed, .. } => format!("Grace {is_assumed}"),
            _ => format!("{} {:?}", self.reason(), self.spared_by()),
        }
    }

    pub fn end_of_grace(&self) -> Option<Time> {
        if let Self::Grace { until, .. } = self { Some(*until) } else { None }
    }

    pub fn reason(&self) -> Reason {
        match self {
            Self::Serving(_)
            | Self::Starting { .. }
            | Self::EarlierRevision { .. }
            | Self::ServedLately { .. }
            | Self::NextCrash => Reason::StillServing,
            Self::RollingOut => Reason::RollingOut,
            Self::Outage { .. } => Reason::WidespreadFailure,
            Self::Unstoppable(_) | Self::Risk(_) | Self::BlocksFix { .. } => Reason::ReportOnly,
            Self::Grace { .. } => Reason::InGrace,
            Self::NotEnforcing => Reason::WouldTrip,
        }
    }
}

/// Why a tripped workload is given back although no pod is healthy.
#[derive(Clone, Debug)]
pub enum Reprieve {
    Serving(Serving),
    NotEnforcing,
    /// It would not have tripped under the spec as it is now.
    SpecChanged,

    /// The earlier pods that the containment protected are gone, and the workload cannot be scaled to zero instead.
    NothingServes,
    Unstoppable(Unstoppable),
    Risk(Risk),
}

#[derive(Clone, Debug, PartialEq)]
pub enum ProbeCause {
    Scheduled,
    Requested,
    Unparked,
    /// The probe starts early, because of these sources.
    Early(Vec<String>),
    FoundServing,
    /// It is above zero, and must not be scaled back.
    FoundRaised,
}

#[derive(Clone, Debug)]
pub enum ProbeFailure {
    Crashed(LastCrash),
    /// With what a pod was waiting for, if that is known.
    TimedOut(Option<String>),
    KeptAtZero,
}
