//! `respond`: the responder.

use std::time::Duration;

use super::{Daemon, explain_list_failure, termination};
use crate::{
    cluster::urls::CONFIG_MAPS,
    respond::{Limits, Server},
    telemetry,
};

/// Time for the operator to take this pod out of the stand-ins, and for proxies to follow.
const LINGER: Duration = Duration::from_secs(5);

#[derive(clap::Args)]
pub struct Args {
    /// The operator's namespace, if not the context's
    #[arg(short, long)]
    namespace: Option<String>,
    /// The ConfigMap in which the operator posts the answers
    #[arg(long, value_name = "NAME", default_value = "crashloop-breaker-responder")]
    board: String,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    daemon: Daemon,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (cluster, listener) = args.daemon.start().await?;
    let namespace = args.namespace.as_deref().unwrap_or(cluster.default_namespace());
    cluster
        .latest_version(&CONFIG_MAPS.of(namespace).only(&args.board))
        .await
        .map_err(explain_list_failure)?;
    // Every port and connection takes a descriptor, and some runtimes start with a soft limit of 1,024.
    rlimit::increase_nofile_limit(u64::MAX)?;
    let server = Server::new(args.limits)?;
    let termination = termination()?;
    tokio::select! {
        () = async { termination.await; tokio::time::sleep(LINGER).await } => {}
        () = server.run(&cluster, namespace, &args.board) => {}
        () = telemetry::serve(listener, &server) => {}
    }
    Ok(())
}
