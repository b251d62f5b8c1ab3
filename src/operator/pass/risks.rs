//! Checking whether the workload could be started again. These reads are costly, so they are made only before pods are taken.

use super::diagnosis::LOG_PATIENCE;
use crate::{
    api::CrashLoopBreaker,
    cluster::{Optional, Result, admission, logs},
    decide::{Facts, Taking},
    model::{ApiRole, Meta, Risk, Workload},
    operator::Operator,
};

pub async fn find(
    operator: &Operator,
    breaker: &CrashLoopBreaker,
    namespace: &Meta,
    facts: &Facts,
    taking: &Taking,
) -> Result<Option<Risk>> {
    // Refusing a run deletes no pod.
    let Some(workload) = facts.workload.as_ref().filter(|workload| workload.schedule.is_none()) else {
        return Ok(None);
    };
    if let Some(role) = api_role_of(operator, workload).await? {
        return Ok(Some(Risk::ServesApi(role)));
    }
    let pods = || facts.members.iter().flat_map(|members| &members.pods);
    if let Some(admitted_at) = pods().filter_map(|pod| pod.metadata.creation_timestamp).max()
        && let Some(risk) = admission::risk(&operator.cluster, namespace, admitted_at).await?
    {
        return Ok(Some(risk));
    }
    let Some(crash) = &taking.at_crash else { return Ok(None) };
    let is_clean = breaker.is_clean_exit(crash, &workload.template.main_container);
    let Some(pod) = pods()
        .find(|pod| pod.metadata.name == crash.pod)
        .filter(|_| is_clean && operator.settings.capture_logs)
    else {
        return Ok(None);
    };
    Ok(logs::read_within(
        LOG_PATIENCE,
        &operator.cluster,
        &logs::EndedRun { namespace: &namespace.name, crash, pod: Some(pod) },
    )
    .await
    .map(|_| Risk::CleanExit))
}

async fn api_role_of(operator: &Operator, workload: &Workload) -> Result<Option<ApiRole>> {
    let namespace = &workload.metadata.namespace;
    let services =
        operator.caches.services.selecting(namespace, &workload.template.labels).await.if_allowed()?;
    for service in services.iter().flatten() {
        if let Some(role) = operator.caches.api_backends.role(namespace, service).await? {
            return Ok(Some(role));
        }
    }
    Ok(None)
}
