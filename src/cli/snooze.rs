//! `snooze`: give a workload back for a while.

use std::time::Duration;

use serde_json::json;

use super::{Subject, output};
use crate::{
    api::{CrashLoopBreaker, Period, SNOOZE_ANNOTATION, Time},
    cluster::{self, Cluster, breakers},
    model::Object,
};

const PATIENCE: Duration = Duration::from_secs(10);
const LOOK_EVERY: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    subject: Subject,
    /// How long, such as 30m, 2h or 1d
    #[arg(long = "for", value_name = "PERIOD", required_unless_present = "end")]
    period: Option<Period>,
    /// End the snooze now
    #[arg(long, conflicts_with = "period")]
    end: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster = args.subject.connection.connect().await?;
    let breaker = args.subject.breaker(&cluster).await?;
    if let Some(status) = breaker.status.as_ref().filter(|status| status.reason.is_obstacle() && !args.end) {
        anyhow::bail!("there is nothing to snooze. {}", status.message);
    }
    let asked = args.period.map(|period| Time::now() + period.0);
    let patch = json!({"metadata": {"annotations": {SNOOZE_ANNOTATION: asked}}});
    cluster.merge::<Object>(&breakers::url(&breaker), &patch).await?;
    let workload = breaker.spec.target_ref.for_kubectl();
    let Some(asked) = asked else { return output::print(&format!("Ended the snooze of {workload}.")) };
    let Ok(granted) = tokio::time::timeout(PATIENCE, await_granted(&cluster, &breaker, asked)).await else {
        anyhow::bail!(
            "the snooze is saved, but the breaker has not taken it up. Is the operator running? See: kubectl -n {} get clb {}",
            breaker.namespace(),
            breaker.name()
        );
    };
    let granted = granted?;
    let limit = if granted < asked { ", which is the longest that this cluster allows" } else { "" };
    output::print(&format!("Snoozed {workload} until {granted}{limit}."))
}

async fn await_granted(cluster: &Cluster, breaker: &CrashLoopBreaker, asked: Time) -> cluster::Result<Time> {
    loop {
        let latest = breakers::get(cluster, breaker.namespace(), breaker.name()).await?;
        let snooze = latest.and_then(|latest| latest.status?.snooze);
        if let Some(until) =
            snooze.filter(|snooze| snooze.request == asked.to_string()).and_then(|snooze| snooze.until)
        {
            return Ok(until);
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}
