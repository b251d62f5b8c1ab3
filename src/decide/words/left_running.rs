//! Why a workload that loops is left running, or is given back.

use std::collections::BTreeSet;

use super::LETS_GO;
use crate::{
    api::{LastCrash, spoken},
    decide::{
        case::Case,
        serving::{How, Serving},
        transition::{Hold, Reprieve},
    },
    detect::Work,
    model::{Risk, Unstoppable, one_line},
};

pub fn held(hold: &Hold, crash: &LastCrash, case: &Case) -> String {
    let breaker = case.breaker;
    let spared = |because: String| format!("Not stopped, because {because}.");
    let why = match hold {
        Hold::Serving(serving @ Serving { how: How::Worked(_), .. }) => {
            spared(serves(serving) + " in its last run") + " It is stopped only if its runs stop doing any work."
        }
        Hold::Serving(serving) => spared(serves(serving)),
        Hold::Starting { pod } => spared(format!("pod {pod} is running")),
        Hold::EarlierRevision { title } => spared(format!("the earlier {title} still wants replicas, and would not come back after a stop")),
        Hold::ServedLately { at, bursts_to_go } => {
            let bursts = if *bursts_to_go == 1 { "burst" } else { "bursts" };
            format!("It still served at {at}, so the breaker waits for {bursts_to_go} more {bursts} with no pod serving.")
        }
        Hold::NextCrash => "The reason for leaving it running no longer applies. The breaker decides at its next crash.".into(),
        Hold::RollingOut => "It is left running until the rollout's progress deadline has passed, so that a deploy tool sees it fail.".into(),
        Hold::Outage { until } => format!(
            "Many workloads began to fail together, so it is left running until {until}. Look for a shared cause."
        ),
        Hold::Unstoppable(cause @ Unstoppable::NoMask) => format!("It is only reported for now, because {}.", unstoppable(*cause)),
Hold::Unstoppable(cause) => format!("It is only reported and never stopped, because {}.", unstoppable(*cause)),
        Hold::Risk(cause) => format!("It is only reported and never stopped, because {}. To have it stopped anyway, set trip.force: true in a breaker of its own.", risk(cause)),
        Hold::BlocksFix { pod, loss: Some(loss) } => format!(
            "The rollout waits until the outdated pod {pod} is Ready. The breaker does not delete that pod, because {}. If you accept that risk, delete it yourself.",
            risk(loss)
        ),
        Hold::BlocksFix { pod, loss: None } => format!(
            "This outdated pod keeps the newest revision from being rolled out. Remove it: `kubectl -n {} delete pod {pod}`.",
            breaker.namespace()
        ),
        Hold::Grace { until, is_assumed } => {
            let has = if *is_assumed { "may have" } else { "has" };
            let then = if case.enforces() { "it is" } else { "Enforce mode would have it" };
            format!("It {has} worked before, so it is left running until {until}. If it still fails then, {then} stopped.")
        }
        Hold::NotEnforcing => "In Enforce mode it would have been stopped.".into(),
    };
    format!("Crash-looping{}: {crash}. {why}", on_nodes(case))
}

/// Where it loops, for a workload with a pod on each node.
fn on_nodes(case: &Case) -> String {
    const MOST_NAMED: usize = 5;
    let is_per_node = case.unstoppable() == Some(Unstoppable::PerNode);
    let pods = case.current_pods().filter(|pod| is_per_node && case.is_looping(pod));
    let nodes: BTreeSet<&str> = pods.filter_map(|pod| pod.spec.node_name.as_deref()).collect();
    if nodes.is_empty() {
        return String::new();
    }
    let named = Vec::from_iter(nodes.iter().copied().take(MOST_NAMED)).join(", ");
    let more = if nodes.len() > MOST_NAMED { " and others" } else { "" };
    format!(" on {} of {} nodes ({named}{more})", nodes.len(), case.workload.capacity)
}

fn unstoppable(cause: Unstoppable) -> String {
    let because = match cause {
        Unstoppable::Waker(name) => {
            return format!("{name} starts its pods, and would keep its callers waiting");
        }
        Unstoppable::NoMask => {
            "stopping it takes the chart's admission policy (mask.enabled), which is missing or does not work"
        }
        Unstoppable::InUpdate => "it is in the middle of an update, which Argo Rollouts promotes or aborts",
        Unstoppable::Paused => "it is paused, so a deploy would not start it again",
        Unstoppable::ForeignKind => "the breaker does not know how to stop this kind of workload",
        Unstoppable::PerNode => "a DaemonSet cannot be scaled to zero",
        Unstoppable::LosesVolumes => "scaling it down would delete its volumes (whenScaled: Delete)",
        Unstoppable::KeepsOldPods => {
            "OnDelete or a partition keeps pods at an earlier revision, which a restart would lose"
        }
    };
    because.into()
}

fn serves(Serving { pod, how, .. }: &Serving) -> String {
    match how {
        How::Ready => format!("pod {pod} is Ready"),
        How::MainIsUp { container, .. } => format!("in pod {pod} the main container {container} stays up"),
        How::Worked(Work::PassedProbe(time)) => {
            format!("pod {pod} passed its readiness probe for {}", spoken(*time))
        }
        How::Worked(Work::RanLong(time)) => {
            format!("pod {pod}, which has no readiness probe, ran for {}", spoken(*time))
        }
        How::Worked(Work::Finished(time)) => {
            format!("pod {pod} was Ready and finished after {}", spoken(*time))
        }
    }
}

pub fn given_back(reprieve: &Reprieve) -> String {
    match reprieve {
        Reprieve::Serving(serving) => {
            format!("It is given back although it still restarts, because {}.", serves(serving))
        }
        Reprieve::NotEnforcing => LETS_GO.into(),
        Reprieve::Unstoppable(cause) => format!("It is given back, because {}.", unstoppable(*cause)),
        Reprieve::Risk(cause) => format!("It is given back, because {}.", risk(cause)),
        Reprieve::NothingServes => {
            "It is no longer contained, because no earlier pod serves any more.".into()
        }
        Reprieve::SpecChanged => {
            "It is given back, because it would not have been stopped under the breaker's new settings."
                .into()
        }
    }
}

fn risk(risk: &Risk) -> String {
    const NO_NEW_PODS: &str = "so new pods might be refused";
    match risk {
        Risk::PlatformNamespace => "its namespace belongs to the platform, which other workloads need".into(),
        Risk::HasController { kind, name } => format!("{} controls it", one_line(&format!("{kind} {name}"))),
        Risk::DoNotDisturb(annotation) => format!("its pods ask not to be disturbed ({annotation})"),
        Risk::ServesApi(role) => format!("the API server calls it for the {} {}", role.kind, role.name),
        Risk::NeedsPeers => {
            "its members start one at a time (OrderedReady), and the first may wait for the others".into()
        }
        Risk::DataInPods => "its data is in emptyDir or ephemeral volumes, which go with its pods".into(),
        Risk::NewerQuota(name) => format!("ResourceQuota {name} is newer than its pods, {NO_NEW_PODS}"),
        Risk::ExceededQuota(name) => format!("ResourceQuota {name} is exceeded, {NO_NEW_PODS}"),
        Risk::NewerPodSecurity(level) => {
            format!("its namespace's Pod Security level, {level}, is newer than its pods, {NO_NEW_PODS}")
        }
        Risk::UnwatchedSecret(name) => format!(
            "its failure points to Secret {}, and the operator would not see a fix there (the chart's watchSecrets)",
            one_line(name)
        ),
        Risk::CleanExit => {
            "it writes output and then exits with no error, as a worker with an empty queue does".into()
        }
    }
}
