//! `park`: keep a tripped workload stopped, with no probes.

use anyhow::{bail, ensure};
use serde_json::json;

use super::{WorkloadName, output, workload_name::await_breaker};
use crate::{
    api::{CrashLoopBreaker, PARK_ANNOTATION, PROBE_ANNOTATION, Park, Reason, State},
    cluster::{Cluster, breakers},
    decide::words,
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    named: WorkloadName,
    /// End the park, and try the workload again
    #[arg(long)]
    end: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster = args.named.connection.connect()?;
    let breaker = args.named.breaker(&cluster).await?;
    let workload = breaker.spec.target_ref.for_kubectl();
    if args.end {
        let debug_pods = breaker.debug_pods();
        ensure!(breaker.park_request().is_some() || !debug_pods.is_empty(), "{workload} is not parked");
        annotate(&cluster, &breaker, None).await?;
        if !debug_pods.is_empty() {
            return output::print(&words::lent(&debug_pods));
        }
        return output::print(&format!("{workload} is no longer parked."));
    }
    ensure!(breaker.is_tripped(), "the breaker has not stopped {workload}, so there is nothing to park");
    annotate(&cluster, &breaker, Some(Park::UntilEnded)).await?;
    await_parked(&cluster, &breaker).await?;
    output::print(&format!("Parked {workload}. It is not probed until `park --end`, `probe` or a deploy."))
}

pub async fn await_parked(cluster: &Cluster, breaker: &CrashLoopBreaker) -> anyhow::Result<()> {
    let workload = breaker.spec.target_ref.for_kubectl();
    await_breaker(cluster, breaker, "the park", |latest| match latest.and_then(|latest| latest.status) {
        Some(status) if status.state != State::Closed => {
            let is_taken_up = matches!(status.reason, Reason::Parked | Reason::Contained);
            Ok((is_taken_up && status.next_probe_at.is_none()).then_some(()))
        }
        _ => bail!("{workload} has been given back meanwhile, so it is not parked"),
    })
    .await
}

async fn annotate(cluster: &Cluster, breaker: &CrashLoopBreaker, park: Option<Park>) -> anyhow::Result<()> {
    // A request for a probe that is still waiting would end the park at once.
    let annotations = json!({PARK_ANNOTATION: park.map(Park::annotation), PROBE_ANNOTATION: null});
    Ok(breakers::annotate(cluster, breaker, annotations).await?)
}
