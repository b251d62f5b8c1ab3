//! `snooze`: give a workload back for a while.

use anyhow::{Context, bail};
use serde_json::json;

use super::{
    WorkloadName, output,
    workload_name::{await_breaker, ensure_no_debug_pod, look_for_breaker},
};
use crate::{
    api::{BreakerSpec, CrashLoopBreaker, Mode, Period, SNOOZE_ANNOTATION, Time},
    cluster::{Cluster, breakers},
};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    named: WorkloadName,
    /// How long, such as 30m, 2h or 1d
    #[arg(long = "for", value_name = "PERIOD", required_unless_present = "end")]
    period: Option<Period>,
    /// End the snooze now
    #[arg(long, conflicts_with = "period")]
    end: bool,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster = args.named.connection.connect()?;
    let Some(period) = args.period else {
        let breaker = args.named.breaker(&cluster).await?;
        breakers::annotate(&cluster, &breaker, json!({SNOOZE_ANNOTATION: null})).await?;
        return output::print(&format!("Ended the snooze of {}.", breaker.spec.target_ref.for_kubectl()));
    };
    let asked = Time::now() + period.0;
    let breaker = match look_for_breaker(&cluster, args.named.namespace(&cluster), &args.named.name).await? {
        Some(breaker) => {
            if let Some(status) = breaker.status.as_ref().filter(|status| status.reason.is_obstacle()) {
                bail!("there is nothing to snooze. {}", status.message);
            }
            ensure_no_debug_pod(&breaker)?;
            breakers::annotate(&cluster, &breaker, json!({SNOOZE_ANNOTATION: asked})).await?;
            breaker
        }
        None => create_snoozed_breaker(&cluster, &args.named, asked).await?,
    };
    let workload = breaker.spec.target_ref.for_kubectl();
    let granted = await_breaker(&cluster, &breaker, "the snooze", |latest| {
        let latest = latest
            .with_context(|| format!("there is nothing to snooze: no policy or breaker guards {workload}"))?;
        let snooze = latest.status.and_then(|status| status.snooze);
        Ok(snooze.filter(|snooze| snooze.request == asked.to_string()).and_then(|snooze| snooze.until))
    })
    .await?;
    let limit = if granted < asked { ", which is the longest that this cluster allows" } else { "" };
    output::print(&format!("Snoozed {workload} until {granted}{limit}."))
}

/// The breaker that a policy would make. The operator gives it that policy's spec, or removes it if there is none.
async fn create_snoozed_breaker(
    cluster: &Cluster,
    named: &WorkloadName,
    until: Time,
) -> anyhow::Result<CrashLoopBreaker> {
    let target_ref = named.existing_workload(cluster).await?;
    let spec = BreakerSpec { target_ref, mode: Mode::Observe, ..BreakerSpec::default() };
    let mut breaker = CrashLoopBreaker::of_policy("", named.namespace(cluster), spec);
    breaker.metadata.annotations.get_or_insert_default().insert(SNOOZE_ANNOTATION.into(), until.to_string());
    Ok(breakers::create(cluster, &breaker).await?)
}
