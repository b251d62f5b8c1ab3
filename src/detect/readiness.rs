//! Times how long pods stay Ready on the observer's own clock, because a node's may be minutes off.

use std::collections::HashMap;

use crate::{api::Time, model::Pod};

/// Changes whenever the pod restarts or stops being Ready, even between two looks.
type Spell = (Option<Time>, u64);

#[derive(Clone, Debug, Default)]
pub struct ReadyClock(HashMap<String, (Spell, Time)>);

impl ReadyClock {
    pub fn observe<'a>(&mut self, pods: impl IntoIterator<Item = &'a Pod>, now: Time) {
        let ready = pods.into_iter().filter(|pod| pod.is_ready() && !pod.is_leaving());
        self.0 = ready
            .map(|pod| {
                // A plain init container can restart beside a running app, which notices nothing.
                let lasting = pod.containers().filter(|container| !pod.may_complete(&container.name));
                let restarts = lasting.map(|container| u64::from(container.restart_count)).sum();
                let spell = (pod.ready_since(), restarts);
                let known = self.0.get(&pod.metadata.uid).filter(|(known, _)| *known == spell);
                (pod.metadata.uid.clone(), (spell, known.map_or(now, |(_, since)| *since)))
            })
            .collect();
    }

    pub fn ready_since(&self, pod: &Pod) -> Option<Time> {
        self.0.get(&pod.metadata.uid).map(|(_, since)| *since)
    }
}
