//! `scan`: what loops now.

mod table;

use std::{cell::Cell, path::PathBuf, sync::Arc};

use anyhow::{Context, bail, ensure};
use futures::StreamExt;
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Connection, Scope,
    diagnose::RulesFiles,
    dump,
    output::{self, Format},
};
use crate::{
    api::{Cause, Time},
    cluster::{
        Cluster, breakers,
        urls::{NAMESPACES, PODS},
    },
    diagnose::Signatures,
    evidence::{Diagnoser, PodDiagnosis, Reader, Source},
    model::Object,
    scan::{Loop, Scanner},
};

const DIAGNOSES_AT_ONCE: usize = 4;

#[derive(clap::Args)]
pub struct Args {
    /// Read dumps of pods instead of a cluster: JSON or YAML files, gzipped or not, or folders; - is standard input
    #[arg(short, long, value_name = "FILE", num_args = 1..)]
    filename: Vec<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    rules: RulesFiles,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let signatures = args.rules.signatures()?;
    if args.filename.is_empty() {
        scan_cluster(&args, &signatures).await
    } else {
        scan_dumps(&args, &signatures).await
    }
}

async fn scan_dumps(args: &Args, signatures: &Arc<Signatures>) -> anyhow::Result<()> {
    let (scanner, dump) = dump::read(&args.filename)?;
    let namespace = args.scope.namespace.as_deref().filter(|_| !args.scope.all_namespaces);
    if let Some(name) = namespace {
        ensure!(scanner.namespaces.contains(name), "the dump holds no pod of a namespace {name:?}");
    }
    let mut loops = scanner.loops(namespace);
    let without_log = diagnose_all(&mut loops, &scanner, Source::Dump(&dump), signatures).await?;
    if without_log > 0 && args.output == Format::Table {
        output::warn(&format!(
            "the dump holds no log for {without_log} of these workloads, so their cause is Unknown"
        ));
    }
    print(&loops, args.output, namespace, scanner.pod_count())
}

async fn scan_cluster(args: &Args, signatures: &Arc<Signatures>) -> anyhow::Result<()> {
    let cluster = args.connection.connect()?;
    let namespace = args.scope.resolve(&cluster);
    let namespace = namespace.as_deref();
    let scanner = read_pods(&cluster, namespace).await?;
    let mut loops = scanner.loops(namespace);
    diagnose_all(&mut loops, &scanner, Source::Cluster(&cluster), signatures).await?;
    follow_breakers(&cluster, namespace, &mut loops).await;
    print(&loops, args.output, namespace, scanner.pod_count())
}

fn print(loops: &[Loop], format: Format, namespace: Option<&str>, pod_count: usize) -> anyhow::Result<()> {
    let place = namespace.map(|name| format!(" in namespace {name}")).unwrap_or_default();
    match format {
        Format::Json => output::json(&loops),
        _ if loops.is_empty() => {
            output::print(&format!("Nothing is crash-looping{place} ({pod_count} pods read)."))
        }
        Format::Table => table::print(loops),
    }
}

/// Returns how many causes are unknown for lack of a log.
async fn diagnose_all(
    loops: &mut [Loop],
    scanner: &Scanner,
    source: Source<'_>,
    signatures: &Arc<Signatures>,
) -> anyhow::Result<usize> {
    let (diagnoser, suspects) = (Diagnoser::new(source, signatures, Reader::User), scanner.suspects());
    let progress = ProgressBar::new(loops.len() as u64)
        .with_style(ProgressStyle::with_template("{spinner} {pos} of {len} workloads diagnosed")?);
    let without_log = Cell::new(0);
    let diagnose = async |row: &mut Loop| {
        if let Some((pod, now)) = suspects.get(&(row.namespace.as_str(), row.pod.as_str())).copied()
            && let Some(PodDiagnosis { diagnosis, log_tail }) = diagnoser.diagnose_pod(pod, now).await
        {
            without_log
                .update(|count| count + usize::from(log_tail.is_none() && diagnosis.cause == Cause::Unknown));
            row.diagnosis = Some(diagnosis);
        }
        progress.inc(1);
    };
    futures::stream::iter(loops).for_each_concurrent(DIAGNOSES_AT_ONCE, diagnose).await;
    progress.finish_and_clear();
    diagnoser.gaps().iter().for_each(|gaps| output::warn(gaps));
    Ok(without_log.get())
}

async fn follow_breakers(cluster: &Cluster, namespace: Option<&str>, loops: &mut Vec<Loop>) {
    let breakers = match breakers::list(cluster, namespace).await {
        Ok(listed) => {
            listed.unreadable.iter().for_each(|one| output::warn(&one.error.to_string()));
            listed.readable
        }
        // Nothing is installed, or this user may only see pods.
        Err(error) if matches!(error.code(), Some(403 | 404)) => return,
        Err(error) => return output::warn(&format!("cannot list what breakers have stopped: {error}")),
    };
    for breaker in &breakers {
        let of_breaker = Loop::of_stopped(breaker);
        match (loops.iter_mut().find(|row| row.is_of_same_workload(&of_breaker)), breaker.is_tripped()) {
            (Some(row), true) => row.stopped = true,
            (Some(row), false) => row.follow(breaker),
            (None, true) => loops.push(of_breaker),
            (None, false) => {}
        }
    }
}

async fn read_pods(cluster: &Cluster, namespace: Option<&str>) -> anyhow::Result<Scanner> {
    let progress =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {pos} pods read")?);
    let mut scanner = Scanner::live(Time::now());
    let listed = cluster
        .for_each_pod(&PODS.within(namespace), |pod| {
            match pod {
                Ok(pod) => _ = scanner.add(pod),
                Err(error) => progress.suspend(|| output::warn(&error.to_string())),
            }
            progress.inc(1);
        })
        .await;
    progress.finish_and_clear();
    listed.context("cannot list pods")?;
    if let Some(name) = namespace.filter(|_| scanner.pod_count() == 0) {
        check_namespace(cluster, name).await?;
    }
    Ok(scanner)
}

/// The API server lists no pods, with no error, for a namespace that does not exist.
pub async fn check_namespace(cluster: &Cluster, name: &str) -> anyhow::Result<()> {
    match cluster.get::<Object>(&NAMESPACES.all().child(name).metadata()).await {
        Err(error) if error.code() == Some(404) => bail!("there is no namespace {name:?}"),
        Err(error) => output::warn(&format!("cannot tell whether namespace {name:?} exists: {error}")),
        Ok(_) => {}
    }
    Ok(())
}
