//! Reading from the cluster what a diagnosis needs. The operator, `scan` and `explain` share this.
//!
//! Any read may be refused or fail. The diagnosis then does without it.

mod dependency;
mod failure;

pub use failure::{Failure, most_telling};

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use parking_lot::Mutex;
use serde_json::Value;

use crate::{
    api::{Diagnosis, Time},
    cluster::{Cluster, Result, configs, events, logs, urls::NODES},
    diagnose::{self, ConfigMap, Evidence, ProbeKind, Reading, Signatures, Spec},
    kinds,
    model::{Object, Pod, log_tail::Log},
    redact::Literals,
};

/// An edit of a ConfigMap that came this long before a failure is still worth naming.
const JUST_BEFORE: Duration = Duration::from_hours(1);
/// One that came this soon after the workload was made is part of its installation.
const INSTALLATION: Duration = Duration::from_secs(2);
const MOST_CONFIG_MAPS: usize = 8;

pub struct Diagnoser<'a> {
    pub cluster: &'a Cluster,
    pub signatures: &'a Arc<Signatures>,
    pub reads_logs: bool,
    /// It runs with its reader's own rights, and so may tell all that it can read of other namespaces.
    pub is_users: bool,
    /// What could not be read.
    pub gaps: Mutex<BTreeSet<&'static str>>,
}

impl<'a> Diagnoser<'a> {
    pub fn of_user(cluster: &'a Cluster, signatures: &'a Arc<Signatures>) -> Self {
        Self { cluster, signatures, reads_logs: true, is_users: true, gaps: Mutex::default() }
    }

    /// One sentence about all that could not be read.
    pub fn gaps(&self) -> Option<String> {
        let gaps = Vec::from_iter(self.gaps.lock().iter().copied()).join(", ");
        (!gaps.is_empty())
            .then(|| format!("some causes may be missing, because these could not be read: {gaps}"))
    }

    fn unless_failed<T>(&self, what: &'static str, read: Result<T>) -> Option<T> {
        read.inspect_err(|_| self.gaps.lock().extend([what])).ok()
    }

    /// For a pod of which nothing else is known yet. It also gives the last lines of its log.
    pub async fn diagnose_pod(&self, pod: &Pod) -> Option<(Diagnosis, Option<String>)> {
        let mut pod = pod.clone();
        let mut workload = None;
        if let Some(key) = kinds::claim(&mut pod) {
            workload = self.unless_failed("workloads", kinds::read(self.cluster, &key).await).flatten();
        }
        let mut members = None;
        if let Some(workload) = &workload {
            members = self.unless_failed("revisions", kinds::members(self.cluster, workload).await);
        }
        let secrets = match &workload {
            Some(workload) => workload.template.secrets.clone(),
            None => Literals::of_pod_spec(&self.spec_of_pod(&pod).await),
        };
        let failure = Failure {
            secrets,
            workload: workload.as_ref(),
            members: members.as_ref(),
            ..Failure::of_pod(&pod, Time::now())?
        };
        let (reading, log) = self.read_log(&failure).await;
        Some((self.diagnose(&failure, reading).await, log.map(|log| log.safe_tail(&failure.secrets))))
    }

    async fn read_log(&self, failure: &Failure<'_>) -> (Reading, Option<Log>) {
        let mut log = None;
        if self.reads_logs && failure.cannot_start.is_none() && failure.crash.cause.is_none() {
            let run =
                logs::EndedRun { namespace: failure.namespace, crash: &failure.crash, pod: failure.pod };
            log = self.unless_failed("logs", logs::read(self.cluster, &run).await).flatten();
        }
        (self.read_words(failure, log.as_ref().map(|log| log.text.as_str())).await, log)
    }

    /// A log is a stranger's text. It is read on another thread, so that nothing else waits for it.
    pub async fn read_words(&self, failure: &Failure<'_>, log: Option<&str>) -> Reading {
        // Each thread has memory of its own, so there is only one.
        static READER: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(1);
        let turn = READER.acquire().await;
        let (words, signatures) = (failure.last_words(log, self.reads_logs), self.signatures.clone());
        let reading = tokio::task::spawn_blocking(move || (words.read(&signatures), turn)).await;
        reading.map(|(reading, _)| reading).unwrap_or_default()
    }

    pub async fn diagnose(&self, failure: &Failure<'_>, reading: Reading) -> Diagnosis {
        let mut evidence = failure.evidence(reading);
        self.read_specs(failure, &mut evidence).await;
        let (killed_by, dependency, config_maps, architecture) = futures::join!(
            self.killing_probe(failure, &evidence),
            self.dependency(failure, &evidence.reading),
            self.config_maps(failure, &evidence.spec),
            self.architecture(failure, &evidence.reading),
        );
        diagnose::diagnose(&Evidence { killed_by, dependency, config_maps, architecture, ..evidence })
    }

    async fn read_specs(&self, failure: &Failure<'_>, evidence: &mut Evidence) {
        let spec_of = |pod_spec: Value| Spec::new(pod_spec, failure.container());
        if let Some((workload, (own, earlier))) = failure.workload.zip(failure.revisions()) {
            let numbers = [own.number, earlier.and_then(|earlier| earlier.number)];
            let mut specs = self
                .unless_failed("revisions", kinds::pod_specs(self.cluster, workload, numbers).await)
                .unwrap_or_default();
            evidence.revision = own.number;
            evidence.spec = spec_of(specs[0].take());
            evidence.earlier_spec = earlier.map(|_| spec_of(specs[1].take()));
        }
        // An injected container is in no template.
        if let Some(pod) = failure.pod.filter(|_| !evidence.spec.is_known()) {
            evidence.spec = spec_of(self.spec_of_pod(pod).await);
        }
    }

    async fn spec_of_pod(&self, pod: &Pod) -> Value {
        let read = kinds::other::whole_pod(self.cluster, &pod.metadata.namespace, &pod.metadata.name).await;
        self.unless_failed("pods", read).unwrap_or_default()["spec"].take()
    }

    async fn killing_probe(&self, failure: &Failure<'_>, evidence: &Evidence) -> Option<ProbeKind> {
        ProbeKind::ALL.iter().find_map(|kind| evidence.spec.probe(*kind))?;
        let kills = self.unless_failed("Events", events::kills(self.cluster, failure.pod?).await)?;
        kills.iter().find_map(|kill| ProbeKind::behind(&failure.crash, kill))
    }

    async fn config_maps(&self, failure: &Failure<'_>, spec: &Spec) -> Vec<ConfigMap> {
        let installed_at =
            failure.workload.and_then(|workload| workload.metadata.creation_timestamp).unwrap_or_default();
        let failing_since = failure.failing_since.unwrap_or(failure.crash.time);
        let mut found = Vec::new();
        for name in spec
            .configs()
            .iter()
            .filter_map(|config| config.strip_prefix("configmap/"))
            .take(MOST_CONFIG_MAPS)
        {
            let read = self
                .unless_failed("ConfigMaps", configs::outline(self.cluster, failure.namespace, name).await);
            found.extend(read.flatten().map(|(keys, written_at)| {
                let edited_at = written_at
                    .filter(|at| *at > installed_at + INSTALLATION && *at + JUST_BEFORE > failing_since);
                ConfigMap { name: name.into(), keys, edited_at }
            }));
        }
        found
    }

    async fn architecture(&self, failure: &Failure<'_>, reading: &Reading) -> Option<String> {
        reading.line.as_ref().filter(|line| line.to_lowercase().contains("exec format"))?;
        let url = NODES.all().child(failure.pod?.spec.node_name.as_ref()?).metadata();
        let mut node: Object = self.unless_failed("nodes", self.cluster.get(&url).await)?;
        node.metadata.labels.remove("kubernetes.io/arch")
    }
}
