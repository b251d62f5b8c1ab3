//! Times how long pods stay Ready on the observer's own clock, because a node's may be minutes off.

use std::collections::HashMap;

use crate::{api::Time, model::Pod};

/// Changes whenever the pod restarts or stops being Ready, even between two looks.
type Spell = (Option<Time>, u64);

#[derive(Clone, Debug, Default)]
pub struct ReadyClock {
    /// By UID, each Ready pod's spell and when it was first seen.
    ready: HashMap<String, (Spell, Time)>,
    last_ready_at: Option<Time>,
}

impl ReadyClock {
    pub fn observe<'a>(&mut self, pods: impl IntoIterator<Item = &'a Pod>, now: Time) {
        if !self.ready.is_empty() {
            self.last_ready_at = Some(now);
        }
        let ready = pods.into_iter().filter(|pod| pod.is_ready() && !pod.is_leaving());
        self.ready = ready
            .map(|pod| {
                // A plain init container can restart beside a running app, which notices nothing.
                let lasting = pod.containers().filter(|container| !pod.may_complete(&container.name));
                let restarts = lasting.map(|container| u64::from(container.restart_count)).sum();
                let spell = (pod.ready_since(), restarts);
                let known = self.ready.get(&pod.metadata.uid).filter(|(known, _)| *known == spell);
                (pod.metadata.uid.clone(), (spell, known.map_or(now, |(_, since)| *since)))
            })
            .collect();
    }

    /// For a Ready pod that was first seen so by someone else.
    pub(super) fn backdate(&mut self, uid: &str, seen_at: Time) {
        if let Some((_, since)) = self.ready.get_mut(uid) {
            *since = seen_at.min(*since);
        }
    }

    /// The latest look at which a pod was Ready, or was found to be so no longer.
    pub fn last_ready_at(&self) -> Option<Time> {
        self.last_ready_at
    }

    pub fn ready_since(&self, pod: &Pod) -> Option<Time> {
        self.ready.get(&pod.metadata.uid).map(|(_, since)| *since)
    }
}
