//! `probe`: ask for a probe now.

use anyhow::ensure;
use serde_json::json;

use super::{WorkloadName, output, workload_name::ensure_no_debug_pod};
use crate::{api::PROBE_ANNOTATION, cluster::breakers};

pub async fn run(named: WorkloadName) -> anyhow::Result<()> {
    let cluster = named.connection.connect()?;
    let breaker = named.breaker(&cluster).await?;
    let (namespace, name) = (breaker.namespace(), breaker.name());
    ensure!(breaker.is_tripped(), "{namespace}/{name} is Closed, so there is nothing to probe");
    ensure_no_debug_pod(&breaker)?;
    breakers::annotate(&cluster, &breaker, json!({PROBE_ANNOTATION: jiff::Timestamp::now()})).await?;
    output::print(&format!("Asked for a probe. Follow it with: kubectl -n {namespace} get clb {name} -w"))
}
