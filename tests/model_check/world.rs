//! One state of the exploration, and the steps that lead on from it.

use std::time::Duration;

use super::{
    api_server::Current,
    cluster::{Cluster, FIRST_COUNT, Manager, Pod, Setup},
    pass::{Answer, End, Next, Pass, Replays, Who, Write},
    pods::at,
    promises::{Auditor, Promise, Seen},
    surprises::{Act, Fault},
    view::{MembersRead, WorkloadRead},
};
use crashloop_breaker::{
    api::{Reason, Time},
    decide::Effect,
    operator::LONGEST_RETRY,
};

/// The API server gives up on a write after this long. This is a fact of Kubernetes, which the product must allow for.
const API_SERVER_TIMEOUT: Duration = Duration::from_secs(34);
/// All must be well by then, in seconds from the trip.
const HORIZON: i64 = 2 * 3600;
/// More changes of the workload than this are a write war.
const MOST_GENERATIONS: i64 = 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// The next request of whoever has the turn.
    Request,
    DelayedWriteLands,
    DelayedWriteIsDropped,
    /// The kubelet, KEDA or the clock moves, as nobody else has anything to do.
    Wait,
    Surprise(Surprise),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Surprise {
    Fault(Fault),
    Act(Act),
    OperatorRestarts,
    ReleaseIsRun,
    /// The operator or `release` goes ahead in the middle of the other's pass.
    TurnChanges,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Running {
    pass: Pass,
    next: Next,
    current: Current,
    seen: Seen,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Process {
    who: Who,
    running: Option<Running>,
    /// Something has changed since its last pass began.
    has_news: bool,
    /// Its last pass was refused something, and is repeated at `wake_at`.
    must_retry: bool,
    wake_at: Option<Time>,
}

impl Process {
    fn new(who: Who) -> Self {
        Self { who, running: None, has_news: true, must_retry: false, wake_at: None }
    }

    fn has_work(&self) -> bool {
        self.running.is_some() || self.has_news
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Delayed {
    write: Write,
    current: Current,
    seen: Seen,
    until: Time,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct World {
    cluster: Cluster,
    /// The one that has the turn comes first.
    processes: Vec<Process>,
    /// How many of the workload's failures the operator has acted on, or has missed.
    failures_seen: u8,
    delayed: Option<Delayed>,
    surprises_left: u8,
    auditor: Auditor,
}

impl World {
    pub fn new(setup: Setup, failed_probes: u8, surprises: u8) -> Self {
        Self {
            cluster: Cluster::new(setup, failed_probes),
            processes: vec![Process::new(Who::Operator)],
            failures_seen: 0,
            delayed: None,
            surprises_left: surprises,
            auditor: Auditor::new(setup),
        }
    }

    pub fn keeps(&self, promise: Promise) -> bool {
        self.auditor.broken != Some(promise)
    }

    pub fn has_recovered_by_probe(&self) -> bool {
        self.is_over() && self.cluster.status().is_some_and(|status| status.reason == Reason::ProbeSucceeded)
    }

    pub fn has_deleted_a_pod(&self) -> bool {
        self.auditor.has_made_way
    }

    pub fn does_last_message_match(&self) -> bool {
        !self.is_quiet()
            || self.processes.iter().any(|process| process.must_retry)
            || self.auditor.does_last_message_match(&self.cluster)
    }

    fn is_quiet(&self) -> bool {
        !self.processes.iter().any(Process::has_work) && self.delayed.is_none()
    }

    fn is_over(&self) -> bool {
        self.is_quiet() && self.auditor.is_all_well(&self.cluster)
    }

    pub fn steps(&self) -> Vec<Step> {
        if self.auditor.broken.is_some() || self.is_over() {
            return Vec::new();
        }
        let first = &self.processes[0];
        let mut steps = Vec::new();
        if first.has_work() {
            steps.push(Step::Request);
        } else if self.delayed.as_ref().is_none_or(|delayed| self.cluster.now < delayed.until) {
            steps.push(Step::Wait);
        }
        if self.delayed.is_some() {
            steps.push(Step::DelayedWriteLands);
            steps.extend((!first.has_work()).then_some(Step::DelayedWriteIsDropped));
        }
        if self.surprises_left > 0 {
            steps.extend(self.surprises().into_iter().map(Step::Surprise));
        }
        steps
    }

    fn surprises(&self) -> Vec<Surprise> {
        let acts = Act::ALL.into_iter().filter(|act| act.is_possible(&self.cluster));
        let mut surprises: Vec<Surprise> = acts.map(Surprise::Act).collect();
        if let Some(Running { next: Next::Write(write), .. }) = &self.processes[0].running {
            surprises.extend([Fault::Refused, Fault::AnswerLost].map(Surprise::Fault));
            let may_linger =
                matches!(write, Write::Effect(effect) if !matches!(effect, Effect::StandIn { .. }));
            surprises
                .extend((may_linger && self.delayed.is_none()).then_some(Surprise::Fault(Fault::Delayed)));
            surprises.push(Surprise::OperatorRestarts);
        }
        match self.processes.get(1) {
            Some(other) => surprises.extend(other.has_work().then_some(Surprise::TurnChanges)),
            None => surprises.extend(self.release_has_work().then_some(Surprise::ReleaseIsRun)),
        }
        surprises
    }

    fn release_has_work(&self) -> bool {
        let has_finalizer = self.cluster.breaker.as_ref().is_some_and(|breaker| breaker.marks.finalizer);
        has_finalizer || self.cluster.status().is_some_and(|status| status.has_undo())
    }

    pub fn after(&self, step: Step, replays: &Replays) -> Self {
        let mut world = self.clone();
        match step {
            Step::Request => world.request(None, replays),
            Step::DelayedWriteLands => {
                let Delayed { write, current, seen, .. } = world.delayed.take().unwrap();
                world.change(|world| _ = world.write(&write, current, seen));
            }
            Step::DelayedWriteIsDropped => world.delayed = None,
            Step::Wait => world.change(Self::wait),
            Step::Surprise(surprise) => world.surprise(surprise, replays),
        }
        if !world.processes[0].has_work() && world.processes.get(1).is_some_and(Process::has_work) {
            world.processes.reverse();
        }
        if world.cluster.now > at(HORIZON) || world.cluster.workload.generation > MOST_GENERATIONS {
            world.auditor.broken = Some(Promise::EndsWell);
        }
        world
    }

    fn surprise(&mut self, surprise: Surprise, replays: &Replays) {
        self.surprises_left -= 1;
        match surprise {
            Surprise::Fault(fault) => self.request(Some(fault), replays),
            Surprise::Act(act) => self.change(|world| act.happen(&mut world.cluster, &mut world.auditor)),
            Surprise::OperatorRestarts => {
                let operator = self.processes.iter_mut().find(|process| process.who == Who::Operator);
                *operator.unwrap() = Process::new(Who::Operator);
                self.failures_seen = self.cluster.failures;
            }
            Surprise::ReleaseIsRun => self.processes.insert(0, Process::new(Who::Release)),
            Surprise::TurnChanges => self.processes.reverse(),
        }
    }

    /// Lets the controller react to a change of the cluster, and outdates what was read before it.
    fn change(&mut self, change: impl FnOnce(&mut Self)) {
        let before = self.cluster.clone();
        change(self);
        self.cluster.run_controller();
        let after = &self.cluster;
        let is_news = Cluster {
            now: after.now,
            frozen_until: after.frozen_until,
            has_stand_in: after.has_stand_in,
            unmasked_until: after.unmasked_until,
            ..before.clone()
        } != *after;
        self.auditor.may_stay_manager |=
            after.workload.manager == Some(Manager::Operator) && after.pods.iter().any(Pod::serves);
        for process in &mut self.processes {
            process.has_news |= is_news;
            if let Some(Running { current, seen, .. }) = &mut process.running {
                current.follow(&before, after);
                *seen = seen.and(after);
            }
        }
        self.delayed.iter_mut().for_each(|delayed| delayed.current.follow(&before, after));
    }

    fn wait(&mut self) {
        let cluster = &mut self.cluster;
        // One of the operator's tasks.
        if cluster.has_stand_in && cluster.status().is_none_or(|status| status.response.is_none()) {
            cluster.has_stand_in = false;
            return;
        }
        if cluster.is_woken_by_call() {
            return cluster.scale(FIRST_COUNT, Manager::Owner);
        }
        if cluster.next_start_at().is_some_and(|at| at <= cluster.now) {
            return cluster.start();
        }
        let timers = self.processes.iter().filter_map(|process| process.wake_at);
        let others = [
            cluster.next_start_at(),
            cluster.frozen_until,
            cluster.unmasked_until,
            self.delayed.as_ref().map(|write| write.until),
        ];
        cluster.pass_time(timers.chain(others.into_iter().flatten()).min().unwrap_or(at(HORIZON + 1)));
        for process in &mut self.processes {
            process.has_news |= process.wake_at.take_if(|at| *at <= cluster.now).is_some();
        }
    }

    fn begin_pass(&mut self) {
        let (cluster, process) = (&self.cluster, &mut self.processes[0]);
        let pass = Pass {
            setup: cluster.setup,
            who: process.who,
            now: cluster.now,
            breaker: None,
            workload: None,
            members: None,
            answers: Vec::new(),
        };
        let seen = Seen::at_start(cluster);
        process.running = Some(Running { pass, next: Next::ReadBreaker, current: Current::default(), seen });
        (process.has_news, process.wake_at) = (false, None);
    }

    fn running(&mut self) -> &mut Running {
        self.processes[0].running.as_mut().unwrap()
    }

    fn request(&mut self, fault: Option<Fault>, replays: &Replays) {
        if self.processes[0].running.is_none() {
            self.begin_pass();
        }
        let (cluster, running) = (&self.cluster, self.processes[0].running.as_mut().unwrap());
        match running.next.clone() {
            Next::ReadBreaker if cluster.breaker.is_none() => return self.end_pass(End::default()),
            Next::ReadBreaker => {
                (running.pass.breaker, running.current.breaker) = (cluster.breaker.clone(), true)
            }
            Next::ReadWorkload => {
                let has_ready_pod = cluster.pods.iter().any(Pod::serves);
                running.pass.workload = Some(WorkloadRead {
                    workload: cluster.workload,
                    has_ready_pod,
                    is_upgraded: cluster.is_upgraded,
                });
                running.current.workload = true;
            }
            Next::ReadMembers => {
                running.pass.members = Some(MembersRead::of(cluster, self.failures_seen));
                running.current.pods = true;
            }
            Next::Write(write) => self.send(write, fault),
            Next::End(_) => unreachable!("a pass that has ended is not kept"),
        }
        match replays.next(&self.running().pass) {
            Next::End(end) => self.end_pass(end),
            next => self.running().next = next,
        }
    }

    fn send(&mut self, write: Write, fault: Option<Fault>) {
        let (had_news, Running { current, seen, .. }) = (self.processes[0].has_news, &*self.running());
        let (current, seen) = (*current, *seen);
        let mut answer = Answer::Refused;
        match fault {
            Some(Fault::Refused) => {}
            Some(Fault::Delayed) => {
                self.delayed =
                    Some(Delayed { write, current, seen, until: self.cluster.now + API_SERVER_TIMEOUT });
                answer = Answer::TimedOut;
            }
            Some(Fault::AnswerLost) => {
                self.change(|world| _ = world.write(&write, current, seen));
                answer = Answer::Lost;
            }
            None => {
                self.change(|world| answer = world.write(&write, current, seen));
                // The answer to a write of the breaker has its new version, so the watch event for that write starts no
                // pass.
                if answer == Answer::Done && !matches!(write, Write::Effect(_)) {
                    self.processes[0].has_news = had_news;
                    self.running().current.breaker = true;
                }
            }
        }
        self.auditor.has_seen_refusal |= matches!(answer, Answer::Refused | Answer::TimedOut);
        self.running().pass.answers.push(answer);
    }

    fn write(&mut self, write: &Write, current: Current, seen: Seen) -> Answer {
        let before = self.cluster.clone();
        let answer = self.cluster.write(write, current);
        if answer == Answer::Done {
            self.auditor.audit(write, seen, &before, &self.cluster);
        }
        answer
    }

    fn end_pass(&mut self, End { wake_at, failure, has_taken_in_crashes }: End) {
        let (now, release_has_work) = (self.cluster.now, self.release_has_work());
        let process = &mut self.processes[0];
        let Pass { members, answers, .. } = process.running.take().unwrap().pass;
        // It would decide the same again for ever, which no later state would show.
        if wake_at == Some(now) && answers.is_empty() && !process.has_news && process.who == Who::Operator {
            self.auditor.broken = Some(Promise::EndsWell);
        }
        if let Some(members) = members.filter(|_| has_taken_in_crashes) {
            self.failures_seen = self.failures_seen.max(members.failures);
        }
        let is_lasting = failure == Some(Answer::Refused) && self.cluster.frozen_until.is_some();
        let later = wake_at.filter(|at| *at > now);
        process.wake_at = later.into_iter().chain(is_lasting.then_some(now + LONGEST_RETRY)).min();
        process.must_retry = is_lasting;
        process.has_news |= if failure.is_some() { !is_lasting } else { wake_at == Some(now) };
        // `release` tries again only after a conflict, and waits only while there is something to undo.
        let goes_on = failure.map_or(release_has_work, |failure| failure == Answer::Conflict);
        if process.who == Who::Release && !goes_on {
            self.processes.remove(0);
        }
    }

    /// One line of a counterexample.
    pub fn describe(&self, step: Option<Step>) -> String {
        let Cluster { now, workload, pods, .. } = &self.cluster;
        let breaker =
            self.cluster.status().map(|status| (status.state, status.reason, status.saved_replicas));
        let pods: Vec<_> = pods.iter().map(|pod| (pod.template, pod.serves())).collect();
        let process = &self.processes[0];
        let request = match process.running.as_ref().map(|running| &running.next) {
            Some(Next::Write(Write::Status(_))) => "SaveStatus".into(),
            Some(Next::Write(Write::Mark(_))) => "Mark".into(),
            Some(Next::Write(Write::Effect(effect))) => format!("{effect:?}"),
            next => format!("{:?}", next.unwrap_or(&Next::ReadBreaker)),
        };
        let step = match step {
            Some(Step::Request) => format!("{:?}: {request}", process.who),
            Some(Step::Surprise(Surprise::Fault(fault))) => {
                format!("{:?}: {request} is {fault:?}", process.who)
            }
            Some(step) => format!("{step:?}"),
            None => "the end".into(),
        };
        let (second, count, manager) = (now.0 - at(0).0, workload.count, workload.manager);
        format!("{second}s {breaker:?}, count {count} of {manager:?}, pods {pods:?} -> {step}")
    }
}
