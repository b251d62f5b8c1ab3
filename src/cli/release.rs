//! `release`: give workloads back, by the operator's own rules and writes.

use std::time::{Duration, Instant};

use anyhow::{Context, bail, ensure};
use futures::{StreamExt, stream};

use super::{Connection, Scope, explain_list_failure, find_breaker, output};
use crate::{
    api::{ConditionType, CrashLoopBreaker, IGNORE_LABEL, Reason, TargetKind, Time},
    cluster::{
        self, Cluster,
        breakers::{self, Listed},
        events, stand_in,
        urls::ENDPOINT_SLICES,
    },
    decide::{Decision, Facts, Needs, decide},
    kinds::{self, scale},
    model::{EventReason, Key, Scale},
    operator::{ApiWrites, act},
};

const PATIENCE: Duration = Duration::from_secs(90);
const PAUSE: Duration = Duration::from_millis(250);
/// Longer than a pod's grace period. A pod on a lost node looks as if it runs for ever.
const STOP_PATIENCE: Duration = Duration::from_secs(40);

#[derive(clap::Args)]
pub struct Args {
    /// The breaker, or its workload as NAME or KIND/NAME
    #[arg(required_unless_present = "all", conflicts_with_all = ["all", "all_namespaces"])]
    name: Option<String>,
    /// Every breaker in the namespace, or with -A in the cluster
    #[arg(long)]
    all: bool,
    /// Stop the operator, given as NAMESPACE/DEPLOYMENT, and also delete the breakers that policies made
    #[arg(long, value_name = "OPERATOR", requires = "all")]
    uninstall: Option<String>,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster = args.connection.connect()?;
    let scope = args.scope.resolve(&cluster);
    let scope = scope.as_deref();
    if let Some(operator) = &args.uninstall {
        let (namespace, name) = operator.split_once('/').context("--uninstall takes NAMESPACE/DEPLOYMENT")?;
        // Argo CD can kill this at any moment, and no workload may then be left stopped with no operator.
        if let Err(error) = release_all(&cluster, scope, false).await {
            output::warn(&format!("{error:#}. It is tried again once the operator has stopped"));
        }
        stop(&cluster, Key::new(TargetKind::Deployment, namespace, name)).await?;
    }
    let Some(name) = &args.name else { return release_all(&cluster, scope, args.uninstall.is_some()).await };
    let readable = vec![find_breaker(&cluster, scope.unwrap_or_default(), name).await?];
    release_each(&cluster, Listed { readable, ..Listed::default() }, false).await
}

/// For an operator that is ending. If its Deployment is going too, the chart's hook may never have run.
pub async fn if_uninstalled(cluster: &Cluster, operator: &Key, scope: Option<&str>) -> anyhow::Result<()> {
    if kinds::read(cluster, operator).await?.is_some() {
        return Ok(());
    }
    release_all(cluster, scope, true).await
}

async fn release_all(cluster: &Cluster, namespace: Option<&str>, is_uninstall: bool) -> anyhow::Result<()> {
    let listed = match breakers::list(cluster, namespace).await {
        // CRDs that were deleted first must not keep the chart from going.
        Err(error) if error.code() == Some(404) && is_uninstall => Listed::default(),
        listed => listed.map_err(explain_list_failure)?,
    };
    let all = || listed.readable.iter().chain(listed.unreadable.iter().map(|one| &one.outline));
    let is_gone = |uid: &str| all().all(|breaker| breaker.uid() != uid);
    if let Err(error) = stand_in::remove_orphans(cluster, ENDPOINT_SLICES.within(namespace), is_gone).await {
        output::warn(&format!("cannot remove the stand-ins that have no breaker: {error}"));
    }
    release_each(cluster, listed, is_uninstall).await
}

async fn release_each(cluster: &Cluster, listed: Listed, is_uninstall: bool) -> anyhow::Result<()> {
    let Listed { readable: mut breakers, mut unreadable } = listed;
    let is_leftover = |breaker: &CrashLoopBreaker| is_uninstall && breaker.policy().is_some();
    breakers.retain(|breaker| holds_something(breaker) || is_leftover(breaker));
    unreadable.retain(|one| breakers::has_finalizer(&one.outline));
    unreadable.iter().for_each(|one| eprintln!("error: {}", one.error));
    if breakers.is_empty() && unreadable.is_empty() {
        return output::print("Nothing to release.");
    }
    let releases = stream::iter(&breakers)
        .map(async |breaker| (breaker, release(cluster, breaker, is_leftover(breaker)).await));
    let mut releases = releases.buffer_unordered(8);
    let mut failures = unreadable.len();
    while let Some((breaker, result)) = releases.next().await {
        let name = format!("{}/{}", breaker.namespace(), breaker.name());
        match result {
            Ok(()) => output::print(&format!("Released {name}."))?,
            Err(error) => {
                eprintln!("error: cannot release {name}: {error:#}");
                failures += 1;
            }
        }
    }
    ensure!(failures == 0, "{failures} of {} breakers were not released", breakers.len() + unreadable.len());
    Ok(())
}

fn holds_something(breaker: &CrashLoopBreaker) -> bool {
    breaker.has_undo() || breakers::has_finalizer(breaker)
}

async fn stop(cluster: &Cluster, operator: Key) -> anyhow::Result<()> {
    let started = Instant::now();
    while let Some(workload) = kinds::read(cluster, &operator).await? {
        if started.elapsed() > STOP_PATIENCE {
            ensure!(workload.capacity == 0, "something keeps scaling the operator up");
            eprintln!("warning: a pod of the operator has not reported its end; its node may be lost");
            break;
        } else if workload.capacity > 0 {
            match scale::apply(cluster, &workload, Scale::DOWN).await {
                Err(error) if !error.is_conflict() => return Err(error.into()),
                _ => {}
            }
        } else {
            let pods = kinds::members(cluster, &workload).await?.pods;
            if !pods.iter().flat_map(|pod| pod.containers()).any(|container| container.is_running()) {
                break;
            }
        }
        tokio::time::sleep(PAUSE).await;
    }
    Ok(())
}

/// A running operator joins in as soon as it sees the status, so conflicts are expected.
async fn release(cluster: &Cluster, breaker: &CrashLoopBreaker, delete: bool) -> anyhow::Result<()> {
    let started = Instant::now();
    while started.elapsed() < PATIENCE {
        match try_release(cluster, breaker, delete).await {
            Ok(Progress::Done) => return Ok(()),
            Ok(Progress::Underway) => {}
            Ok(Progress::Abandoned(what_is_left)) => bail!(what_is_left),
            Err(error) if error.is_conflict() => {}
            Err(error) if error.is_forbidden() => {
                bail!("{error}. An owner can label the workload {IGNORE_LABEL}=true instead")
            }
            Err(error) => return Err(error.into()),
        }
        tokio::time::sleep(PAUSE).await;
    }
    bail!("it keeps changing while it is being released. Run the command again")
}

enum Progress {
    Underway,
    Done,
    /// The breaker has gone with work left, which this says.
    Abandoned(String),
}

async fn try_release(
    cluster: &Cluster,
    listed: &CrashLoopBreaker,
    delete: bool,
) -> cluster::Result<Progress> {
    let Some(mut breaker) = breakers::get(cluster, listed.namespace(), listed.name()).await? else {
        return Ok(Progress::Done);
    };
    if holds_something(&breaker) {
        let workload = kinds::read(cluster, &Key::guarded_by(&breaker)).await?;
        let members = match &workload {
            Some(workload) if Needs::pods_to_give_back(workload) => {
                match kinds::members(cluster, workload).await {
                    // Pods that were not read count as serving, so the count comes back with no way through zero.
                    Err(error) if error.refusal().is_some() => None,
                    read => Some(read?),
                }
            }
            _ => None,
        };
        let facts = Facts {
            now: Time::now(),
            workload,
            members,
            is_release: true,
            stand_down: Some(Reason::Released),
            ..Facts::default()
        };
        let mut decision = decide(&breaker, &facts);
        let result = carry_out(cluster, &mut breaker, &facts, &mut decision).await;
        let abandoned = decision.events.iter().find(|event| event.reason == EventReason::Abandoned);
        if let Some(event) = abandoned.filter(|_| !breaker.has_undo()) {
            let refusal = decision.status.condition(ConditionType::Ready).map_or("", |ready| &ready.message);
            return Ok(Progress::Abandoned(format!("{refusal}. {}", event.message)));
        }
        result?;
        if decision.status.has_undo() {
            return Ok(Progress::Underway);
        }
    }
    if delete {
        breakers::delete(cluster, &breaker).await?;
    }
    Ok(Progress::Done)
}

async fn carry_out(
    cluster: &Cluster,
    breaker: &mut CrashLoopBreaker,
    facts: &Facts,
    decision: &mut Decision,
) -> cluster::Result<()> {
    let (writes, before) = (ApiWrites::without_operator(cluster), breaker.clone());
    let saved = act::save(&writes, breaker, facts, decision).await?;
    let mut performed = saved.perform_effects(decision).await;
    let settled = performed.save_outcomes(decision).await;
    events::emit_all(cluster, &before, facts.workload.as_ref(), &decision.events).await;
    settled?;
    performed.finish(decision).await
}
