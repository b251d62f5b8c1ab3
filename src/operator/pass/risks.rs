//! Checking whether the workload could be started again. These reads are costly, so they are made only before pods are taken.

use std::{cell::Cell, sync::Arc};

use futures::future::join_all;
use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use crate::{
    api::{CrashLoopBreaker, LastCrash},
    cluster::{
        Optional, Result, admission,
        api_backends::{self, Backends, ServiceName},
        logs,
        urls::Kind,
        watch::{Event, Start, watch},
    },
    decide::{Facts, Needs},
    model::{ApiRole, Meta, Risk, Workload},
    operator::{Operator, pass::requests::LOG_PATIENCE},
};

/// Every CRD has to be read for this, so it is kept until a watch shows a change.
#[derive(Default)]
pub struct KnownBackends {
    latest: Arc<OnceCell<Backends>>,
    watches_down: usize,
}

impl Operator {
    pub async fn with_risk(
        &self,
        breaker: &CrashLoopBreaker,
        namespace: &Meta,
        facts: Facts,
    ) -> Result<Facts> {
        let Some(taking) = Needs::risks(breaker, &facts) else { return Ok(facts) };
        Ok(Facts { risk: self.risk(breaker, namespace, &facts, taking.at_crash.as_ref()).await?, ..facts })
    }

    async fn risk(
        &self,
        breaker: &CrashLoopBreaker,
        namespace: &Meta,
        facts: &Facts,
        crash: Option<&LastCrash>,
    ) -> Result<Option<Risk>> {
        // Refusing a run deletes no pod.
        let Some(workload) = facts.workload.as_ref().filter(|workload| workload.schedule.is_none()) else {
            return Ok(None);
        };
        if let Some(role) = self.api_role_of(workload).await? {
            return Ok(Some(Risk::ServesApi(role)));
        }
        let pods = || facts.members.iter().flat_map(|members| &members.pods);
        if let Some(admitted_at) = pods().filter_map(|pod| pod.metadata.creation_timestamp).max()
            && let Some(risk) = admission::risk(&self.cluster, namespace, admitted_at).await?
        {
            return Ok(Some(risk));
        }
        let Some(crash) = crash else { return Ok(None) };
        let is_clean = breaker.is_clean_exit(crash, &workload.template.main_container);
        let Some(pod) = pods()
            .find(|pod| pod.metadata.name == crash.pod)
            .filter(|_| is_clean && self.settings.capture_logs)
        else {
            return Ok(None);
        };
        Ok(logs::read_within(
            LOG_PATIENCE,
            &self.cluster,
            &logs::EndedRun { namespace: &namespace.name, crash, pod: Some(pod) },
        )
        .await
        .map(|_| Risk::CleanExit))
    }

    async fn api_role_of(&self, workload: &Workload) -> Result<Option<ApiRole>> {
        let namespace = &workload.metadata.namespace;
        let services = self.services_selecting(namespace, &workload.template.labels).await.if_allowed()?;
        for service in services.iter().flatten() {
            if let Some(role) = self.api_role(namespace, service).await? {
                return Ok(Some(role));
            }
        }
        Ok(None)
    }

    /// What the API server calls this Service for.
    pub async fn api_role(&self, namespace: &str, service: &str) -> Result<Option<ApiRole>> {
        let name = ServiceName { namespace: namespace.into(), name: service.into() };
        self.ask_backends(|backends| backends.roles.get(&name).cloned()).await
    }

    pub async fn has_api(&self, kind: Kind) -> Result<bool> {
        self.ask_backends(|backends| backends.groups.contains(kind.group())).await
    }

    async fn ask_backends<T>(&self, question: impl FnOnce(&Backends) -> T) -> Result<T> {
        let latest = {
            let known = self.backends.lock();
            if known.watches_down == 0 { known.latest.clone() } else { Arc::default() }
        };
        latest.get_or_try_init(|| api_backends::read(&self.cluster)).await.map(question)
    }

    pub async fn watch_api_backends(&self) {
        let watches = api_backends::SOURCES.map(async |(kind, _)| {
            let (url, is_down) = (kind.all().metadata(), Cell::new(false));
            // These rights are optional, and a watch would complain for ever.
            if matches!(self.cluster.latest_version(&url).await.if_allowed(), Ok(None)) {
                return;
            }
            watch(&self.cluster, url, Start::<IgnoredAny>::FromNow, |event| {
                let mut known = self.backends.lock();
                if let Event::Connected(is_up) = event {
                    known.watches_down += usize::from(!is_up);
                    known.watches_down -= usize::from(is_down.replace(!is_up));
                } else {
                    known.latest = Arc::default();
                }
            })
            .await;
        });
        join_all(watches).await;
    }
}
