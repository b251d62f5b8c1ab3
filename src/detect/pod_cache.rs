//! A workload's pods, kept from a stream of changes in little memory.
//!
//! Of the pods that are Ready and have never crashed, the rules only ask whether there is one, and since
//! when. So each takes a few words here, and the one that has been Ready longest speaks for its revision.

use std::collections::BTreeMap;

use super::ReadyClock;
use crate::{
    api::Time,
    model::{Pod, Terminated},
};

#[derive(Default)]
pub struct PodCache {
    /// By UID, the pods that are not steady.
    whole: BTreeMap<String, Box<Pod>>,
    /// By revision.
    steady: BTreeMap<String, SteadyPods>,
}

#[derive(Default)]
struct SteadyPods {
    by_uid: BTreeMap<Box<str>, Steady>,
    /// The UID of the pod that has been Ready longest, which represents the others.
    senior: Box<str>,
}

struct Steady {
    name: Box<str>,
    /// When it was first seen Ready, on the observer's clock.
    seen_at: Time,
    ready_since: Option<Time>,
    made_at: Option<Time>,
}

impl Steady {
    fn rank(&self) -> (Time, Option<Time>) {
        (self.seen_at, self.ready_since)
    }

    fn to_pod(&self, uid: &str, revision: &str) -> Pod {
        let mut pod = Pod { revision: revision.into(), ..Pod::ready(self.ready_since) };
        pod.metadata.name = self.name.to_string();
        pod.metadata.uid = uid.into();
        pod.metadata.creation_timestamp = self.made_at;
        pod
    }
}

impl SteadyPods {
    fn insert(&mut self, uid: &str, pod: Steady) {
        if self.by_uid.get(&self.senior).is_none_or(|senior| pod.rank() < senior.rank()) {
            self.senior = uid.into();
        }
        self.by_uid.insert(uid.into(), pod);
    }

    fn remove(&mut self, uid: &str) {
        if self.by_uid.remove(uid).is_some() && *self.senior == *uid {
            let next = self.by_uid.iter().min_by_key(|(_, pod)| pod.rank());
            self.senior = next.map(|(uid, _)| uid.clone()).unwrap_or_default();
        }
    }
}

fn is_steady(pod: &Pod) -> bool {
    let has_never_crashed = pod.containers().all(|container| {
        let is_done = |end: &Terminated| end.exit_code == 0 && pod.may_complete(&container.name);
        container.restart_count == 0 && container.latest_end().is_none_or(is_done)
    });
    pod.is_ready() && !pod.is_leaving() && has_never_crashed
}

impl PodCache {
    /// `seen_at`: since when it has been in this state, if that is news.
    pub fn note(&mut self, mut pod: Pod, seen_at: Time) {
        let uid = pod.metadata.uid.clone();
        let known = self.steady.get(&pod.revision).and_then(|pods| pods.by_uid.get(uid.as_str()));
        if is_steady(&pod) && known.is_some_and(|known| known.ready_since == pod.ready_since()) {
            return;
        }
        self.forget(&uid);
        if is_steady(&pod) {
            let steady = Steady {
                name: pod.metadata.name.as_str().into(),
                seen_at,
                ready_since: pod.ready_since(),
                made_at: pod.metadata.creation_timestamp,
            };
            self.steady.entry(pod.revision).or_default().insert(&uid, steady);
        } else if pod.status.phase != "Failed" {
            // A parsed list has room for at least four entries, and these are large.
            pod.status.container_statuses.shrink_to_fit();
            pod.status.init_container_statuses.shrink_to_fit();
            pod.status.conditions.shrink_to_fit();
            self.whole.insert(uid, Box::new(pod));
        }
    }

    pub fn forget(&mut self, uid: &str) {
        self.whole.remove(uid);
        self.steady.retain(|_, pods| {
            pods.remove(uid);
            !pods.by_uid.is_empty()
        });
    }

    pub fn has(&self, uid: &str) -> bool {
        self.whole.contains_key(uid) || self.steady.values().any(|pods| pods.by_uid.contains_key(uid))
    }

    /// How many pods of the revision are meant to run.
    pub fn staying(&self, revision: &str) -> usize {
        let whole = self.whole.values().filter(|pod| pod.revision == revision && !pod.is_leaving());
        whole.count() + self.steady.get(revision).map_or(0, |pods| pods.by_uid.len())
    }

    /// The pods to decide on, as of `now`. The clock is brought up to date with them.
    pub fn pods(&self, clock: &mut ReadyClock, now: Time) -> Vec<Pod> {
        let mut pods: Vec<Pod> = self.whole.values().map(|pod| Pod::clone(pod)).collect();
        let mut seniors = Vec::new();
        for (revision, steady) in &self.steady {
            if let Some(senior) = steady.by_uid.get(&steady.senior) {
                pods.push(senior.to_pod(&steady.senior, revision));
                seniors.push((&steady.senior, senior.seen_at));
            }
        }
        clock.observe(&pods, now);
        seniors.into_iter().for_each(|(uid, seen_at)| clock.backdate(uid, seen_at));
        pods
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::detect::testing::*;

    fn ready(name: &str, since: i64) -> Pod {
        pod(name, "a", Some(at(since)), &container(0, &running(at(since)), &Value::Null))
    }

    fn shown(pod_cache: &PodCache) -> Vec<(String, Option<Time>)> {
        let mut clock = ReadyClock::default();
        let pods = pod_cache.pods(&mut clock, at(100));
        pods.iter().map(|pod| (pod.metadata.name.clone(), clock.ready_since(pod))).collect()
    }

    #[test]
    fn the_pod_that_has_been_ready_longest_speaks_for_the_steady_ones() {
        let mut pod_cache = PodCache::default();
        for (name, since) in [("second", 2), ("first", 1), ("third", 3)] {
            pod_cache.note(ready(name, since), at(since));
        }
        pod_cache.note(ready("first", 1), at(50));
        assert_eq!(shown(&pod_cache), [("first".into(), Some(at(1)))]);

        pod_cache.note(pod("first", "a", None, &container(1, &backing_off(), &ended(at(1), at(60)))), at(60));
        assert_eq!(shown(&pod_cache), [("first".into(), None), ("second".into(), Some(at(2)))]);
        pod_cache.note(ready("second", 70), at(70));
        pod_cache.forget("first");
        assert_eq!(shown(&pod_cache), [("third".into(), Some(at(3)))]);
        assert_eq!(pod_cache.staying("a"), 2);
    }
}
