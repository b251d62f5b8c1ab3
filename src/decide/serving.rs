//! The one definition of "serving". Every scale-down asks it, about the pods of all revisions.

use super::case::Case;
use crate::{
    api::{Rules, Time},
    detect::{self, Run, Work},
    model::{Container, Pod},
};

#[derive(Clone, Debug)]
pub struct Serving {
    pub pod: String,
    pub revision: String,
    pub how: How,
}

#[derive(Clone, Debug)]
pub enum How {
    Ready,
    /// Its main container runs while another one loops.
    MainIsUp {
        container: String,
        since: Option<Time>,
    },
    /// Its main container's latest run did work.
    Worked(Work),
}

impl Case<'_> {
    /// The pods that serve. A strict breaker goes by readiness alone.
    pub fn serving(&self) -> impl Iterator<Item = Serving> {
        self.serving_unless_strict()
            .filter(|serving| !self.rules.trip.strict || matches!(serving.how, How::Ready))
    }

    pub fn current_revision_serves(&self) -> bool {
        self.serving().any(|serving| self.is_current(&serving.revision))
    }

    /// A moment of being Ready proves nothing, because a container with no readiness probe is Ready between its
    /// crashes.
    pub fn earlier_revision_serves(&self) -> bool {
        let mut earlier = self.pods().filter(|pod| !self.is_current(&pod.revision));
        earlier.any(|pod| self.serves(pod) && !(pod.is_ready() && self.is_looping(pod)))
    }

    /// A pod runs and has not crashed, so it may yet serve.
    pub fn is_starting(&self, pod: &Pod) -> bool {
        !pod.is_leaving() && pod.containers().any(Container::is_running) && !self.is_looping(pod)
    }

    fn serves(&self, pod: &Pod) -> bool {
        self.serving().any(|serving| serving.pod == pod.metadata.name)
    }

    pub fn serving_unless_strict(&self) -> impl Iterator<Item = Serving> {
        let staying = self.pods().filter(|pod| !pod.is_leaving());
        let present = staying.filter_map(|pod| {
            Some(Serving {
                how: self.how_it_serves(pod)?,
                pod: pod.metadata.name.clone(),
                revision: pod.revision.clone(),
            })
        });
        // A pod that is evicted after doing work is like one that is killed and restarted.
        let lost = self.facts.crashes.iter().filter(|crash| crash.live && crash.is_of_whole_pod());
        present.chain(lost.filter_map(|crash| {
            let (run, _) = crash.runs.first()?;
            Some(Serving {
                how: How::Worked(run.work(self.rules)?),
                pod: crash.report.pod.clone(),
                revision: crash.revision.clone(),
            })
        }))
    }

    fn how_it_serves(&self, pod: &Pod) -> Option<How> {
        let main = pod.main_container(&self.workload.template.main_container);
        if pod.is_ready() && !main.is_some_and(|main| self.is_killed_in_place(pod, main)) {
            return Some(How::Ready);
        }
        how_it_serves_unready(pod, main?, self.latest_run(pod, main?), self.rules, self.now)
    }

    /// When a liveness probe kills a container that has no readiness probe, the pod stays Ready. A probe of a
    /// tripped workload would then go on for minutes, until the kubelet's back-off has grown longer than a run.
    fn is_killed_in_place(&self, pod: &Pod, main: &Container) -> bool {
        let (Some(started), Some(end)) = (main.running_since(), main.latest_end()) else { return false };
        let last_run = end.finished_at.zip(end.started_at).map(|(end, start)| end.since(start));
        self.status.is_tripped()
            && main.restart_count > 1
            && pod.spec_of(&main.name).is_some_and(|spec| spec.readiness_probe.is_none())
            && pod.ready_since() < end.finished_at
            && Some(self.now.since(started)) < last_run
            && loops(pod, main, self.rules, self.now)
    }

    /// The tracker knows when the pod turned Ready. A pod's status has forgotten that by the crash.
    fn latest_run(&self, pod: &Pod, container: &Container) -> Option<Run> {
        let read = Run::latest(pod, container)?;
        let mut crashes = self.facts.crashes.iter();
        let tracked = crashes
            .find(|crash| crash.pod_uid == pod.metadata.uid && crash.report.container == container.name);
        let same = tracked.and_then(|crash| crash.runs.first()).filter(|(run, _)| run.length == read.length);
        Some(same.map_or(read, |(run, _)| run.clone()))
    }
}

fn loops(pod: &Pod, container: &Container, rules: &Rules, now: Time) -> bool {
    detect::looping(pod, rules, now).any(|(looping, _)| looping.name == container.name)
}

fn how_it_serves_unready(
    pod: &Pod,
    main: &Container,
    latest_run: Option<Run>,
    rules: &Rules,
    now: Time,
) -> Option<How> {
    if !main.is_running() || loops(pod, main, rules, now) {
        return latest_run?.work(rules).map(How::Worked);
    }
    // An ignored container keeps the pod from being Ready like any other.
    let has_died = |other: &Container| Run::latest(pod, other).is_some_and(|run| run.length.is_some());
    // If no other container has crashed, the pod is only not Ready, and does not count as serving.
    let is_up = pod.containers().any(|other| other.name != main.name && !other.ready && has_died(other));
    is_up.then(|| How::MainIsUp { container: main.name.clone(), since: main.running_since() })
}
