//! `probe`: ask for a probe now.

use anyhow::ensure;
use serde_json::json;

use super::{Connection, find_breaker, output};
use crate::{api::PROBE_ANNOTATION, cluster::breakers, model::Object};

#[derive(clap::Args)]
pub struct Args {
    /// The breaker, or its workload as NAME or KIND/NAME
    name: String,
    /// The namespace, if not the context's
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster = args.connection.connect().await?;
    let breaker = find_breaker(&cluster, args.namespace.as_deref(), &args.name).await?;
    let (namespace, name) = (breaker.namespace(), breaker.name());
    ensure!(breaker.is_tripped(), "{namespace}/{name} is Closed, so there is nothing to probe");
    let patch = json!({"metadata": {"annotations": {PROBE_ANNOTATION: jiff::Timestamp::now()}}});
    cluster.merge::<Object>(&breakers::url(&breaker), &patch).await?;
    output::print(&format!("Asked for a probe. Follow it with: kubectl -n {namespace} get clb {name} -w"))
}
