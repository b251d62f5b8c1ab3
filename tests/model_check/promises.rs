//! What must hold, judged from what happened and never from the rules' own account.

use super::{
    cluster::{Cluster, FIRST_COUNT, Manager, Pod, Setup, Template},
    pass::Write,
};
use crashloop_breaker::{
    api::{BreakerStatus, ConditionType, Notification, Reason, State, StopMethod, Topic, Truth},
    decide::{Effect, notices::MOST_MESSAGES},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Promise {
    ServingPodsStay,
    DataStays,
    DeploysStay,
    CountStays,
    OwnersCountIsSaved,
    ToldIsTrue,
    EndsWell,
}

/// What has been so since a pass began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Seen {
    /// The lowest count.
    least: i32,
    most: i32,
    always_had_bad_pod: bool,
}

impl Seen {
    pub fn at_start(cluster: &Cluster) -> Self {
        Self { least: i32::MAX, most: 0, always_had_bad_pod: true }.and(cluster)
    }

    pub fn and(self, cluster: &Cluster) -> Self {
        let has_bad_pod = cluster.pods.iter().any(|pod| pod.template == Template::Bad);
        Self {
            least: self.least.min(cluster.workload.count),
            most: self.most.max(cluster.workload.count),
            always_had_bad_pod: self.always_had_bad_pod && has_bad_pod,
        }
    }
}

/// A set of small counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Counts(u8);

impl Counts {
    pub fn only(count: i32) -> Self {
        Self(1 << count)
    }

    pub fn add(&mut self, count: i32) {
        self.0 |= 1 << count;
    }

    fn has(self, count: i32) -> bool {
        self.0 & (1 << count) != 0
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Auditor {
    pub broken: Option<Promise>,
    /// Every count that an owner or an autoscaler has set.
    pub owners_counts: Counts,
    /// Those of them that the workload may end with.
    pub right_counts: Counts,
    /// A pod has served while the operator was the count's manager, which only a change to zero undoes.
    pub may_stay_manager: bool,
    pub has_made_way: bool,
    /// A write has been refused, or has not been answered in time.
    pub has_seen_refusal: bool,
    last_word: LastWord,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum LastWord {
    NotStopped,
    Stopped,
    /// That it is stopped, and it has been given back since.
    Outdated,
}

impl Auditor {
    pub fn new(setup: Setup) -> Self {
        let counts = Counts::only(if setup == Setup::Scheduled { 0 } else { FIRST_COUNT });
        Self {
            broken: None,
            owners_counts: counts,
            right_counts: counts,
            may_stay_manager: false,
            has_made_way: false,
            has_seen_refusal: false,
            last_word: LastWord::NotStopped,
        }
    }

    /// For a write that has gone through.
    pub fn audit(&mut self, write: &Write, seen: Seen, before: &Cluster, after: &Cluster) {
        self.has_made_way |= matches!(write, Write::Effect(Effect::DeletePod(_)));
        let serving = |cluster: &Cluster| cluster.pods.iter().filter(|pod| pod.serves()).count();
        let has_data =
            |cluster: &Cluster| cluster.workload.count > 0 && cluster.pods.iter().any(Pod::holds_data);
        let broken = match write {
            Write::Effect(_) if has_data(before) && !has_data(after) => Some(Promise::DataStays),
            Write::Effect(Effect::Scale(_)) if before.setup.always_keeps_count() => Some(Promise::CountStays),
            Write::Effect(Effect::DeletePod(pod)) if pod.name == Template::Fix.id() => {
                Some(Promise::DeploysStay)
            }
            Write::Effect(Effect::Scale(scale)) if scale.to == 0 && serving(before) > 0 => {
                Some(Promise::ServingPodsStay)
            }
            Write::Effect(Effect::Scale(scale)) if scale.to == 0 => {
                let passes_through_zero = before.workload.manager == Some(Manager::Operator);
                (before.workload.template != Template::Bad && !passes_through_zero)
                    .then_some(Promise::DeploysStay)
            }
            Write::Effect(Effect::DeletePod(_)) => {
                (serving(after) < serving(before)).then_some(Promise::ServingPodsStay)
            }

            Write::Status(status)
                if status.1.saved_replicas.is_some_and(|count| !self.owners_counts.has(count)) =>
            {
                Some(Promise::OwnersCountIsSaved)
            }
            Write::Status(status) => {
                let known = before.status().map_or(&[][..], |known| &known.notifications);
                let mut new =
                    status.1.notifications.iter().filter(|one| known.iter().all(|old| old.id != one.id));
                self.note_last_word(new.clone().next_back(), &status.1);
                new.any(|message| !self.is_true(message, seen, before)).then_some(Promise::ToldIsTrue)
            }
            _ => None,
        };
        self.broken = self.broken.or(broken);
    }

    fn note_last_word(&mut self, message: Option<&Notification>, status: &BreakerStatus) {
        self.last_word = match message {
            Some(message) if Topic::of(message.reason) == Topic::Tripped && message.refusal.is_none() => {
                LastWord::Stopped
            }
            Some(_) => LastWord::NotStopped,
            None if self.last_word == LastWord::Stopped && !status.is_tripped() => LastWord::Outdated,
            None => self.last_word,
        };
    }

    /// For a moment at which the operator has nothing left to do.
    pub fn does_last_message_match(&self, cluster: &Cluster) -> bool {
        let Some(status) = cluster.status() else { return true };
        let is_down = match cluster.setup {
            Setup::Scheduled => true,
            Setup::Contained => cluster.current_pod().is_none(),
            _ => cluster.workload.count == 0 || (status.keeps_count() && cluster.pods.is_empty()),
        };
        let is_limited = status.told.as_ref().is_some_and(|told| told.recent.len() >= MOST_MESSAGES);
        if status.state == State::Open && is_down {
            self.last_word == LastWord::Stopped
        } else if status.truth(ConditionType::Healthy) == Truth::True && !status.has_undo() && !is_limited {
            self.last_word == LastWord::NotStopped
        } else {
            true
        }
    }

    pub fn is_all_well(&self, cluster: &Cluster) -> bool {
        let workload = &cluster.workload;
        let runs = match cluster.setup {
            Setup::Scheduled => workload.succeeded_at.is_some(),
            _ if workload.count == 0 => cluster.setup != Setup::Sleeping,
            _ => cluster.current_pod().is_some_and(Pod::serves),
        };
        // Its owner has turned it off. Zero is no recovery, so a probe or a trial of the mask waits for a pod.
        let awaits_pod = |status: &BreakerStatus| {
            (status.state == State::HalfOpen && status.keeps_count())
                || (status.mask_retry_at.is_some() && !status.has_undo())
        };
        if runs && workload.count == 0 && cluster.status().is_some_and(awaits_pod) {
            return self.right_counts.has(0) && !cluster.has_stand_in;
        }
        let is_let_go = cluster.breaker.as_ref().is_none_or(|breaker| breaker.marks == Default::default())
            && cluster.status().is_none_or(|status| !status.has_undo());
        runs && (self.right_counts.has(workload.count) || cluster.setup == Setup::Sleeping)
            && is_let_go
            && !cluster.has_stand_in
            && (workload.manager != Some(Manager::Operator) || self.may_stay_manager)
    }

    fn is_true(&self, message: &Notification, seen: Seen, cluster: &Cluster) -> bool {
        match Topic::of(message.reason) {
            Topic::Held => true,
            Topic::Tripped if cluster.setup == Setup::Scheduled => {
                cluster.status().is_some_and(BreakerStatus::is_tripped)
            }
            Topic::Tripped if message.reason == Reason::Contained => {
                !seen.always_had_bad_pod
                    || message.detail.as_ref().is_some_and(|detail| detail.contains("are to be stopped"))
            }
            Topic::Tripped if message.refusal.is_some() && !self.has_seen_refusal => false,
            // It says that the pods are stopped under a raised count.
            Topic::Tripped if message.detail.is_some() => !seen.always_had_bad_pod,
            // It says that the stop was refused, so the pods may still be there.
            Topic::Tripped if message.refusal.is_some() => true,
            Topic::Tripped if message.stop == Some(StopMethod::KeepCount) => !seen.always_had_bad_pod,
            Topic::Tripped => seen.least == 0,
            Topic::Recovered | Topic::Released => {
                !cluster.is_masked() && (seen.most > 0 || self.right_counts.has(0))
            }
        }
    }
}
