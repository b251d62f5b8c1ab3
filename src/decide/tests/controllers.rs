//! What the Deployment and ReplicaSet controllers do: making and removing pods to match the counts.

use super::world::World;
use crate::{api::State, detect::testing::key, model::Pod};

impl World {
    /// The admission policy of the chart's mask.yaml.
    pub fn masks(&self, revision: &str) -> bool {
        let Some(status) = self.breaker.status.as_ref().filter(|_| self.has_mask && self.marks.mask) else {
            return false;
        };
        let has_ended =
            status.pod_removal.is_some() && status.next_probe_at.is_some_and(|end| end <= self.facts.now);
        status.state == State::Open && status.masks(revision) && !has_ended
    }
    pub fn run_controllers(&mut self) {
        let with_replicas = self.facts.workload.as_ref().filter(|workload| workload.schedule.is_none());
        let Some(wanted) = with_replicas.map(|workload| workload.capacity) else { return };
        let ready = self.members.pods.iter().filter(|pod| pod.is_ready()).count();
        self.workload().ready_pods = ready.try_into().unwrap();
        let Some(current) = &mut self.members.current else { return };
        current.capacity = wanted;
        for set in &mut self.members.earlier {
            set.capacity = set.capacity.min(wanted);
        }
        for set in self.members.revisions().cloned().collect::<Vec<_>>() {
            let mut count = 0;
            let is_extra = |pod: &mut Pod| {
                count += i32::from(pod.revision.as_str() == set.id);
                pod.revision.as_str() == set.id && count > set.capacity
            };
            self.members.pods.extract_if(.., is_extra).for_each(|pod| self.tracker.forget(&key(), &pod));
            let masked = self.masks(&set.id) && !self.has_leaky_mask;
            // A controller whose pods were refused does not try again by itself for a long time.
            let is_current = self.members.current.as_ref().is_some_and(|current| current.id == set.id);
            self.workload().is_stalled |= is_current && masked && count == 0 && set.capacity > 0;
            let is_stalled = self.workload().is_stalled;
            for _ in (count..set.capacity).filter(|_| !masked && !is_stalled) {
                self.pods_made += 1;
                let pod = self.new_pod(format!("pod-{}", self.pods_made), &set.id);
                self.members.pods.push(pod);
            }
        }
    }
}
