//! `explain`: one screen about one workload.

mod facts;
mod present;
mod screen;
mod text;

use std::path::PathBuf;

use anyhow::Context;

use super::{
    WorkloadName,
    diagnose::RulesFiles,
    output,
    snapshot::Snapshot,
    workload_name::{ensure_one, look_for_breaker},
};
use crate::{
    api::{CrashLoopBreaker, CrashLoopIncident, TargetKind, TargetRef, Upstream},
    cluster::{Cluster, incidents},
    evidence::{Diagnoser, Reader},
};

pub use facts::Failure;
pub use screen::{Line, Section, render};
pub use text::failure_sections;

use facts::Explanation;
use present::{Present, Standing};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    named: WorkloadName,
    /// Read a dump instead of a cluster, as `scan` does. It can be given more than once
    #[arg(short, long, value_name = "FILE")]
    filename: Vec<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    rules: RulesFiles,
}

pub async fn run(Args { named, filename, output, rules }: Args) -> anyhow::Result<()> {
    let signatures = rules.signatures()?;
    let cluster = filename.is_empty().then(|| named.connection.connect()).transpose()?;
    let (mut namespace, mut breaker, mut record) = (named.namespace.as_deref(), None, None);
    let snapshot = match &cluster {
        Some(cluster) => {
            namespace = Some(named.namespace(cluster));
            breaker = named.breaker_if_readable(cluster).await?;
            record = latest_record(cluster, &named, breaker.as_ref()).await?;
            Snapshot::of_cluster(cluster, namespace).await?
        }
        None => Snapshot::of_dumps(&filename, namespace)?,
    };
    let name = match breaker.as_ref().map(|breaker| &breaker.spec.target_ref) {
        Some(target) if target.kind == TargetKind::Other => target.name.clone(),
        Some(target) => target.for_kubectl(),
        None => named.name.clone(),
    };
    let diagnoser = Diagnoser::new(snapshot.source(), &signatures, Reader::User);
    let found = present::of(&snapshot.scanner, &diagnoser, namespace, &name).await?;
    diagnoser.gaps().iter().for_each(|gaps| output::warn(gaps));

    let target =
        breaker.as_ref().map(|it| &it.spec.target_ref).or(record.as_ref().map(|it| &it.spec.target_ref));
    let place = namespace.map_or("the dump".into(), |name| format!("namespace {name}"));
    let present = found
        .or_else(|| Some(missing(namespace?, target?)))
        .with_context(|| format!("{place} has no workload named {:?}", named.name))?;
    let now = snapshot.scanner.now();
    let explanation = Explanation::new(present, breaker.as_ref(), record.as_ref(), now);
    match output {
        Format::Json => output::json(&explanation),
        Format::Text => {
            output::print_in_colour(&screen::render(&text::sections(&explanation, cluster.is_some(), now)))
        }
    }
}

/// The screen about a workload that another one waits for.
pub async fn of_upstream(
    cluster: &Cluster,
    diagnoser: &Diagnoser<'_>,
    Upstream { namespace, kind, name }: &Upstream,
) -> anyhow::Result<Vec<Section>> {
    let Snapshot { scanner, .. } = Snapshot::of_cluster(cluster, Some(namespace)).await?;
    let present = present::of(&scanner, diagnoser, Some(namespace), &format!("{kind}/{name}")).await?;
    let breaker = look_for_breaker(cluster, namespace, &format!("{kind}/{name}")).await.unwrap_or_default();
    let explanation = present.map(|present| Explanation::new(present, breaker.as_ref(), None, scanner.now()));
    Ok(explanation.map(|it| text::sections(&it, false, scanner.now())).unwrap_or_default())
}

fn missing(namespace: &str, target: &TargetRef) -> Present {
    Present {
        namespace: namespace.into(),
        kind: if target.kind == TargetKind::Other { "Workload".into() } else { target.kind.to_string() },
        name: target.name.clone(),
        standing: Standing::Missing,
        pods: Default::default(),
        report: None,
    }
}

/// None also where the CRDs are missing, or the user may not read records.
async fn latest_record(
    cluster: &Cluster,
    named: &WorkloadName,
    breaker: Option<&CrashLoopBreaker>,
) -> anyhow::Result<Option<CrashLoopIncident>> {
    let targets: Vec<TargetRef> = match breaker {
        Some(breaker) => vec![breaker.spec.target_ref.clone()],
        None => named.candidates().collect(),
    };
    let mut records = Vec::new();
    for target in &targets {
        match incidents::of_workload(cluster, named.namespace(cluster), target).await {
            Err(error) if matches!(error.code(), Some(403 | 404)) => return Ok(None),
            found => records.extend(found?),
        }
    }
    ensure_one(records.iter().map(|record| &record.spec.target_ref))?;
    Ok(records
        .into_iter()
        .max_by_key(|record| (record.spec.started_at, record.metadata.creation_timestamp.clone())))
}
