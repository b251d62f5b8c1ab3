//! Which events concern each workload that has a breaker. A pass notes that before it reads, so that no event is lost.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    api::{CrashLoopBreaker, Time},
    model::{ConfigKind, Key, Workload},
};

#[derive(Default)]
pub struct Interest {
    pub configs: BTreeSet<(ConfigKind, String)>,
    /// The namespaces whose Services it may be waiting for.
    pub service_namespaces: BTreeSet<String>,
    /// The pods that it is parked for.
    pub debug_pods: Vec<String>,
    /// When a workload that began to fail together with it was healthy again.
    pub peer_recovered_at: Option<Time>,
    /// `Workload::fingerprint` at the end of its last pass. None during a pass, and after one that failed or found it unsettled.
    pub seen_fingerprint: Option<u64>,
}

impl Interest {
    /// `with_configs` is the workload, if its ConfigMaps and Secrets matter.
    pub fn renew(
        &mut self,
        breaker: &CrashLoopBreaker,
        with_configs: Option<&Workload>,
        seeks_signals: bool,
    ) {
        self.configs = with_configs.map(|workload| workload.template.configs.clone()).unwrap_or_default();
        self.debug_pods = breaker.debug_pods().into_iter().map(Into::into).collect();
        if !seeks_signals {
            (self.service_namespaces, self.peer_recovered_at) = Default::default();
        }
    }
}

#[derive(Default)]
pub struct Interests(BTreeMap<Key, Interest>);

impl Interests {
    pub fn get(&self, key: &Key) -> Option<&Interest> {
        self.0.get(key)
    }

    pub fn edit(&mut self, key: &Key) -> &mut Interest {
        self.0.entry(key.clone()).or_default()
    }

    pub fn forget(&mut self, key: &Key) {
        self.0.remove(key);
    }

    pub fn concerned(&self, namespace: Option<&str>, is_concerned: impl Fn(&Interest) -> bool) -> Vec<Key> {
        let from_namespace = self.0.range(Key::first_in(namespace.unwrap_or_default())..);
        let within = from_namespace.take_while(|(key, _)| namespace.is_none_or(|only| only == key.namespace));
        within.filter(|(_, interest)| is_concerned(interest)).map(|(key, _)| key.clone()).collect()
    }
}
