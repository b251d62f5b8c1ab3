//! Whether a rollout that is complete stays so.

use std::{
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash},
    time::Duration,
};

use crate::model::{ClusterEvent, Pod};

/// A liveness probe that fails now and then holds a pass up for no longer than this.
const LONGEST_PROOF: Duration = Duration::from_mins(2);

/// The times are counted from the start of the wait.
#[derive(Default)]
pub struct Stability {
    pods: Unchanged,
    liveness: Unchanged,
}

/// Since when something has looked as it does now.
#[derive(Default)]
struct Unchanged(Option<(u64, Duration)>);

impl Unchanged {
    fn lasted(&mut self, look: impl Hash, elapsed: Duration) -> Duration {
        let digest = BuildHasherDefault::<DefaultHasher>::default().hash_one(look);
        self.0.take_if(|(known, _)| *known != digest);
        elapsed.saturating_sub(self.0.get_or_insert((digest, elapsed)).1)
    }
}

pub struct Look<'a> {
    /// The present revision's.
    pub pods: &'a [&'a Pod],
    pub liveness: &'a [&'a ClusterEvent],
    /// See `Template::liveness_period`.
    pub liveness_period: Duration,
}

impl Stability {
    pub fn holds(&mut self, look: &Look, stable_for: Duration, elapsed: Duration) -> bool {
        let pods = Vec::from_iter(look.pods.iter().filter(|pod| !pod.is_leaving()));
        // A pod that was down between two looks has a restart more, or has turned Ready again.
        let runs = Vec::from_iter(pods.iter().map(|pod| {
            let restarts = Vec::from_iter(pod.containers().map(|container| container.restart_count));
            (&pod.metadata.uid, pod.ready_since(), restarts)
        }));
        let events_of = |pod: &Pod| {
            let uid = pod.metadata.uid.clone();
            look.liveness.iter().filter(move |event| event.involved_object.uid == uid)
        };
        let failures =
            Vec::from_iter(pods.iter().flat_map(|pod| events_of(pod)).map(|it| (it.count, it.time())));
        if pods.iter().any(|pod| events_of(pod).any(|event| is_being_killed(pod, event))) {
            *self = Self::default();
            return false;
        }
        let next_probe = if failures.is_empty() { Duration::ZERO } else { look.liveness_period };
        let (steady, quiet) = (self.pods.lasted(runs, elapsed), self.liveness.lasted(failures, elapsed));
        steady >= stable_for && (quiet >= stable_for.max(next_probe) || steady >= LONGEST_PROOF)
    }
}

/// A container that ignores SIGTERM stays Ready for all its grace period.
fn is_being_killed(pod: &Pod, event: &ClusterEvent) -> bool {
    let mut containers = pod.containers().filter(|container| event.is_of_container(&container.name));
    event.reason == "Killing"
        && containers.any(|it| it.running_since().is_some_and(|since| event.time() > Some(since)))
}
