//! What the API server holds, and what Kubernetes' controllers and the kubelet do with it.
//!
//! One pod stands for all pods of its revision.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use super::pods::at;
use crashloop_breaker::{
    api::{BreakerStatus, State, Time, Told},
    decide::notices::MOST_MESSAGES,
    model::Marks,
};

pub const FIRST_COUNT: i32 = 4;
/// Between two starts of a container that crashes, and between two scheduled runs.
const BETWEEN_STARTS: Duration = Duration::from_mins(5);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Setup {
    Scaled,
    KeptCount,
    /// An Argo Rollout. Its first stop is an earlier release's, which scales it to zero.
    RolloutAtZero,
    /// KEDA scales it to zero, and a call wakes it unless the responder answers that call.
    Sleeping,
    Contained,
    Scheduled,
    /// A set whose controller replaces an outdated pod only once that is Ready, and whose pods hold their own data.
    Stateful,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Template {
    Earlier,
    Bad,
    Fix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Manager {
    Owner,
    Operator,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Workload {
    pub generation: i64,
    pub count: i32,
    pub manager: Option<Manager>,
    pub template: Template,
    pub revision: u64,
    /// Its controller was refused by the mask, and does not try again by itself.
    pub is_stalled: bool,
    pub succeeded_at: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pod {
    pub template: Template,
    pub made_at: Time,
    pub phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Phase {
    Pending,
    Crashed(Time),
    Ready(Time),
}

impl Pod {
    pub fn serves(&self) -> bool {
        matches!(self.phase, Phase::Ready(_))
    }

    /// It was at work before the failure.
    pub fn holds_data(&self) -> bool {
        self.template == Template::Bad && self.made_at < at(0)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Breaker {
    pub status: Option<Stored>,
    pub marks: Marks,
    pub deleted_at: Option<Time>,
    pub snoozed_until: Option<Time>,
}

/// A status that is quick to copy and to compare.
#[derive(Clone, Debug)]
pub struct Stored(u64, pub Arc<BreakerStatus>);

impl Stored {
    pub fn new(status: &BreakerStatus) -> Self {
        let mut hasher = DefaultHasher::new();
        serde_json::to_vec(status).unwrap().hash(&mut hasher);
        Self(hasher.finish(), Arc::new(status.clone()))
    }
}

impl PartialEq for Stored {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Eq for Stored {}

impl Hash for Stored {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Cluster {
    pub setup: Setup,
    pub now: Time,
    pub breaker: Option<Breaker>,
    pub workload: Workload,
    pub pods: Vec<Pod>,
    /// When a scheduled run last failed.
    pub run_failed_at: Option<Time>,
    /// The operator is the one of this release, which never scales a Rollout to zero.
    pub is_upgraded: bool,
    /// The mask's binding is gone until then.
    pub unmasked_until: Option<Time>,
    pub has_stand_in: bool,
    /// Until then admission refuses every write to the workload and its pods.
    pub frozen_until: Option<Time>,
    /// The bad template fails this many more times. Then the cause is gone.
    pub failures_left: u8,
    pub failures: u8,
}

impl Cluster {
    /// The bad template has just failed, and its breaker trips at the first failure.
    pub fn new(setup: Setup, failed_probes: u8) -> Self {
        let earlier = Pod { template: Template::Earlier, made_at: at(-3600), phase: Phase::Ready(at(-3600)) };
        // The longer of the two lives also begins with the hourly limit of messages used up.
        let told = Told { recent: vec![at(-60); MOST_MESSAGES], ..Told::default() };
        let status = BreakerStatus { told: Some(told), ..BreakerStatus::default() };
        let mut cluster = Self {
            setup,
            now: at(0),
            breaker: Some(Breaker {
                status: (failed_probes > 0).then(|| Stored::new(&status)),
                ..Breaker::default()
            }),
            workload: Workload {
                generation: 1,
                count: if setup == Setup::Scheduled { 0 } else { FIRST_COUNT },
                manager: Some(Manager::Owner).filter(|_| setup != Setup::Scheduled),
                template: Template::Bad,
                revision: 2,
                is_stalled: false,
                succeeded_at: None,
            },
            pods: Vec::from_iter((setup == Setup::Contained).then_some(earlier)),
            run_failed_at: None,
            is_upgraded: setup != Setup::RolloutAtZero,
            unmasked_until: None,
            has_stand_in: false,
            frozen_until: None,
            failures_left: failed_probes + 1,
            failures: 0,
        };
        cluster.run_controller();
        // In the longer life, the set has worked for an hour.
        if setup == Setup::Stateful && failed_probes > 0 {
            cluster.pods[0].made_at = at(-3600);
        }
        cluster.start();
        cluster
    }

    pub fn status(&self) -> Option<&BreakerStatus> {
        Some(&self.breaker.as_ref()?.status.as_ref()?.1)
    }

    pub fn current_pod(&self) -> Option<&Pod> {
        self.pods.iter().find(|pod| pod.template == self.workload.template)
    }

    /// The admission policies of the chart's mask.yaml.
    pub fn is_masked(&self) -> bool {
        let Some((breaker, status)) = self.breaker.as_ref().zip(self.status()) else { return false };
        if self.unmasked_until.is_some() {
            return false;
        }
        let is_before_probe = status.next_probe_at.is_none_or(|due| self.now < due);
        let is_of_trip = match self.setup {
            Setup::Scheduled => is_before_probe,
            _ => {
                status.masks(&self.workload.template.id())
                    && (is_before_probe || status.pod_removal.is_none())
            }
        };
        status.state == State::Open && breaker.marks.mask && breaker.deleted_at.is_none() && is_of_trip
    }

    /// A write of the count. Whoever writes through `/scale` is its manager only if it had one.
    pub fn scale(&mut self, count: i32, writer: Manager) {
        if count != self.workload.count {
            let workload = &mut self.workload;
            workload.manager = workload.manager.and(Some(writer)).filter(|_| count > 0);
            (workload.count, workload.is_stalled) = (count, false);
            workload.generation += 1;
        }
    }

    pub fn deploy(&mut self, template: Template) {
        let workload = &mut self.workload;
        (workload.template, workload.is_stalled) = (template, false);
        workload.generation += 1;
        workload.revision += 1;
    }

    /// The pods of earlier revisions stay until the newest has one that is Ready.
    pub fn run_controller(&mut self) {
        let Workload { count, template, is_stalled, .. } = self.workload;
        let is_rolled_out = self.current_pod().is_some_and(Pod::serves);
        if self.setup == Setup::Stateful {
            self.pods.retain(|pod| pod.template == template || !pod.serves());
        }
        self.pods.retain(|pod| count > 0 && (pod.template == template || !is_rolled_out));
        if self.lacks_pod() && !is_stalled && !self.is_masked() {
            self.pods.push(Pod { template, made_at: self.now, phase: Phase::Pending });
        }
    }

    fn lacks_pod(&self) -> bool {
        self.workload.count > 0 && self.starting_pod().is_none()
    }

    /// The pod whose container the kubelet starts next.
    fn starting_pod(&self) -> Option<&Pod> {
        if self.setup == Setup::Stateful { self.pods.first() } else { self.current_pod() }
    }

    /// A controller's back-off grows for as long as it is refused.
    pub fn pass_time(&mut self, until: Time) {
        self.workload.is_stalled |= self.lacks_pod();
        self.now = until;
        self.frozen_until.take_if(|end| *end <= until);
        self.unmasked_until.take_if(|end| *end <= until);
    }

    /// When the kubelet starts a container next, or the controller a run.
    pub fn next_start_at(&self) -> Option<Time> {
        if self.setup == Setup::Scheduled {
            let is_over = self.workload.is_stalled || self.workload.succeeded_at.is_some();
            return self.run_failed_at.filter(|_| !is_over).map(|last| last + BETWEEN_STARTS);
        }
        match self.starting_pod()?.phase {
            Phase::Pending => Some(self.now),
            Phase::Crashed(at) => Some(at + BETWEEN_STARTS),
            Phase::Ready(_) => None,
        }
    }

    pub fn start(&mut self) {
        if self.setup == Setup::Scheduled && self.is_masked() {
            self.workload.is_stalled = true;
            return;
        }
        let template = self.starting_pod().map_or(self.workload.template, |pod| pod.template);
        let now = self.now;
        let fails = template == Template::Bad && self.failures_left > 0;
        self.failures_left -= u8::from(fails);
        self.failures += u8::from(fails);
        match self.pods.iter_mut().find(|pod| pod.template == template) {
            Some(pod) => pod.phase = if fails { Phase::Crashed(now) } else { Phase::Ready(now) },
            None if fails => self.run_failed_at = Some(now),
            None => self.workload.succeeded_at = Some(now),
        }
    }

    /// KEDA sees a call only while that waits, and the responder answers at once.
    pub fn is_woken_by_call(&self) -> bool {
        self.setup == Setup::Sleeping && self.workload.count == 0 && !self.has_stand_in
    }
}

impl Setup {
    pub fn always_keeps_count(self) -> bool {
        matches!(self, Self::KeptCount | Self::Sleeping)
    }
}

impl Template {
    pub fn id(self) -> String {
        format!("{self:?}")
    }
}
