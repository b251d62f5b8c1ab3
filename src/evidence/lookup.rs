//! Where evidence comes from. Each kind of evidence has one method here, for a cluster and for a dump.
//!
//! Any read may be refused or fail, and a dump holds only some of it. The diagnosis then does without.

use std::collections::BTreeSet;

use parking_lot::Mutex;
use serde_json::Value;

use super::{dump::Dump, failure::Failure};
use crate::{
    api::{CrashLoopBreaker, Selector, TargetKind, Time},
    cluster::{
        Cluster, Result, breakers, configs, events, logs,
        urls::{ENDPOINT_SLICES, NODES, PODS, SERVICES},
    },
    kinds,
    model::{
        EndpointSlice, Key, KubeletEvent, Members, Object, Pod, SERVICE_LABEL, Service, Workload,
        log_tail::Log,
    },
};

#[derive(Clone, Copy)]
pub enum Source<'a> {
    Cluster(&'a Cluster),
    Dump(&'a Dump),
    /// There is only the failure, and perhaps its log.
    Nothing,
}

pub struct Lookup<'a> {
    source: Source<'a>,
    /// What could not be read.
    gaps: Mutex<BTreeSet<&'static str>>,
}

impl<'a> Lookup<'a> {
    pub fn new(source: Source<'a>) -> Self {
        Self { source, gaps: Mutex::default() }
    }

    /// One sentence about all that could not be read.
    pub fn gaps(&self) -> Option<String> {
        let gaps = Vec::from_iter(self.gaps.lock().iter().copied()).join(", ");
        (!gaps.is_empty())
            .then(|| format!("some causes may be missing, because these could not be read: {gaps}"))
    }

    fn cluster(&self) -> Option<&'a Cluster> {
        if let Source::Cluster(cluster) = self.source { Some(cluster) } else { None }
    }

    fn unless_failed<T>(&self, what: &'static str, read: Result<T>) -> Option<T> {
        read.inspect_err(|_| self.gaps.lock().extend([what])).ok()
    }

    pub async fn log(&self, Failure { namespace, crash, pod, .. }: &Failure<'_>) -> Option<Log> {
        if let Source::Dump(dump) = self.source {
            return dump.log((*pod)?, &crash.container);
        }
        let run = logs::EndedRun { namespace, crash, pod: *pod };
        self.unless_failed("logs", logs::read(self.cluster()?, &run).await)?
    }

    pub async fn pod_spec(&self, pod: &Pod) -> Option<Value> {
        if let Source::Dump(dump) = self.source {
            return Some(dump.spec(pod));
        }
        let read =
            kinds::other::whole_pod(self.cluster()?, &pod.metadata.namespace, &pod.metadata.name).await;
        Some(self.unless_failed("pods", read)?["spec"].take())
    }

    /// The Events in which the kubelet says why it killed a container. With no probe they are not worth a request.
    pub async fn kills(&self, pod: &Pod, has_probe: bool) -> Option<Vec<KubeletEvent>> {
        if let Source::Dump(dump) = self.source {
            return Some(dump.kills(pod));
        }
        self.unless_failed("Events", events::kills(self.cluster().filter(|_| has_probe)?, pod).await)
    }

    pub async fn workload(&self, key: &Key) -> Option<Workload> {
        self.unless_failed("workloads", kinds::read(self.cluster()?, key).await)?
    }

    pub async fn members(&self, workload: &Workload) -> Option<Members> {
        self.unless_failed("revisions", kinds::members(self.cluster()?, workload).await)
    }

    /// The pod specs of the revisions with these numbers.
    pub async fn revision_specs(&self, workload: &Workload, numbers: [Option<u64>; 2]) -> Option<[Value; 2]> {
        self.unless_failed("revisions", kinds::pod_specs(self.cluster()?, workload, numbers).await)
    }

    /// Its keys, and the time of its latest write.
    pub async fn config_map(&self, namespace: &str, name: &str) -> Option<(Vec<String>, Option<Time>)> {
        self.unless_failed("ConfigMaps", configs::outline(self.cluster()?, namespace, name).await)?
    }

    pub async fn node(&self, name: &str) -> Option<Object> {
        self.unless_failed("nodes", self.cluster()?.get(&NODES.all().child(name).metadata()).await)
    }

    pub async fn services(&self, namespace: &str) -> Option<Vec<Service>> {
        self.unless_failed("Services", self.cluster()?.list(&SERVICES.of(namespace)).await)
    }

    /// Few users may list the Services of all namespaces, so a refusal is no gap.
    pub async fn namespace_with(&self, service: &str) -> Option<String> {
        let found: Vec<Object> = self.cluster()?.list(&SERVICES.all().only(service).metadata()).await.ok()?;
        found.into_iter().next().map(|service| service.metadata.namespace)
    }

    pub async fn slices_of(&self, Service { metadata, .. }: &Service) -> Option<Vec<EndpointSlice>> {
        let url = ENDPOINT_SLICES.of(&metadata.namespace).labelled(SERVICE_LABEL, &metadata.name);
        self.unless_failed("EndpointSlices", self.cluster()?.list(&url).await)
    }

    pub async fn pods_of(&self, Service { metadata, spec }: &Service) -> Option<Vec<Pod>> {
        let selector = Selector { match_labels: spec.selector.clone(), ..Selector::default() };
        let url = PODS.of(&metadata.namespace).with("labelSelector", selector.compile());
        self.unless_failed("pods", self.cluster()?.list_pods(&url).await)
    }

    pub async fn workloads_of(&self, service: &Service, kind: TargetKind) -> Option<Vec<Workload>> {
        let is_selected = |workload: &Workload| service.selects(&workload.template.labels);
        self.unless_failed(
            "workloads",
            kinds::list(self.cluster()?, kind, &service.metadata.namespace, is_selected).await,
        )
    }

    /// The CRDs need not be installed, so a failure is no gap.
    pub async fn tripped_breaker(&self, key: &Key) -> Option<CrashLoopBreaker> {
        let listed = breakers::list(self.cluster()?, Some(&key.namespace)).await.ok()?;
        listed.readable.into_iter().find(|breaker| breaker.is_tripped() && Key::guarded_by(breaker) == *key)
    }
}
