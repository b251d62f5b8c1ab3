//! What the watch of pods has shown: who has crashed, and whose pod each one is.

use std::collections::HashMap;

use super::other_pods::OtherPods;
use crate::{
    api::Time,
    detect::{Origin, ReadyClock, Tracker},
    kinds,
    model::{Key, Pod},
};

#[derive(Default)]
pub struct PodIndex {
    pub tracker: Tracker,
    pub others: OtherPods,
    /// For the workloads whose pods a pass has read since this operator began to lead.
    pub ready_clocks: HashMap<Key, ReadyClock>,
    /// The latest version that the watch has shown.
    pub version: u64,
}

impl PodIndex {
    pub fn begin_list(&mut self) {
        // Resource versions can go down, in a cluster that was restored from a backup.
        self.version = 0;
        self.others.begin_list();
        self.tracker.begin_list();
    }

    pub fn end_list(&mut self) {
        self.others.end_list();
        self.tracker.end_list();
    }

    pub fn may_block_its_fix(&self, key: &Key) -> bool {
        kinds::can_block_its_fix(key.kind) && self.tracker.has_broken_pod(key)
    }

    /// Takes in a pod of this workload, which has no origin if it was deleted. Returns false if it is known to be as it was.
    pub fn note(&mut self, stem: &Key, pod: &Pod, origin: Option<Origin>) -> bool {
        self.version = pod.metadata.resource_version.parse().unwrap_or(0).max(self.version);
        let Some(origin) = origin else {
            self.tracker.forget(stem, pod);
            return true;
        };
        self.tracker.observe(stem, pod, origin, Time::now())
    }

    /// Returns how long each of the workload's pods has been seen to be Ready.
    pub fn time_readiness(&mut self, key: &Key, pods: &[Pod], now: Time) -> ReadyClock {
        let clock = self.ready_clocks.entry(key.clone()).or_default();
        clock.observe(pods, now);
        clock.clone()
    }
}
