//! What the watch of pods has shown: who has crashed, and whose pod each one is.

use std::collections::HashMap;

use super::other_pods::OtherPods;
use crate::{
    api::Time,
    detect::{ReadyClock, Tracker},
    kinds,
    model::{Key, Pod},
};

#[derive(Default)]
pub struct PodIndex {
    pub tracker: Tracker,
    pub others: OtherPods,
    /// Only for the workloads that have a breaker.
    ready_clocks: HashMap<Key, ReadyClock>,
    version: u64,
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

    pub fn note_version(&mut self, pod: &Pod) {
        self.version = pod.metadata.resource_version.parse().unwrap_or(0).max(self.version);
    }

    /// The latest version that the watch has shown.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// Returns how long each of the workload's pods has been seen to be Ready.
    pub fn time_readiness(&mut self, key: &Key, pods: &[Pod], now: Time) -> ReadyClock {
        let clock = self.ready_clocks.entry(key.clone()).or_default();
        clock.observe(pods, now);
        clock.clone()
    }

    /// Whether a pass has read the workload's pods since this operator began to lead.
    pub fn has_timed(&self, key: &Key) -> bool {
        self.ready_clocks.contains_key(key)
    }

    pub fn stop_timing(&mut self, key: &Key) {
        self.ready_clocks.remove(key);
    }

    pub fn stop_all_timing(&mut self) {
        self.ready_clocks.clear();
    }
}
