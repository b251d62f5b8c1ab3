//! `scan`: what loops now.

use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use futures::future::OptionFuture;
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Connection, Scope, dump,
    output::{self, Format},
};
use crate::{
    api::{NO_EXIT_CODE, Time},
    cluster::{
        Cluster, breakers,
        urls::{NAMESPACES, PODS},
    },
    model::Object,
    survey::{Action, Loop, Survey},
};

#[derive(clap::Args)]
pub struct Args {
    /// Read dumps of pods instead of a cluster: JSON or YAML files, gzipped or not, or folders; - is standard input
    #[arg(short, long, value_name = "FILE", num_args = 1..)]
    filename: Vec<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let cluster =
        OptionFuture::from(args.filename.is_empty().then(|| args.connection.connect())).await.transpose()?;
    let (survey, namespace) = match &cluster {
        Some(cluster) => survey_cluster(cluster, &args).await?,
        None => survey_dumps(&args)?,
    };
    let mut loops = survey.loops(namespace.as_deref());
    if let Some(cluster) = &cluster {
        add_stopped(cluster, namespace.as_deref(), &mut loops).await;
    }
    if args.output == Format::Json {
        return output::json(&loops);
    }
    if loops.is_empty() {
        let place = namespace.map(|name| format!(" in namespace {name}")).unwrap_or_default();
        return output::print(&format!(
            "Nothing is crash-looping{place} ({} pods read).",
            survey.pod_count()
        ));
    }
    let header = [
        "NAMESPACE",
        "NAME",
        "KIND",
        "CONTAINER",
        "REASON",
        "EXIT",
        "PODS",
        "RESTARTS",
        "FAILED STARTS/WEEK",
        "BREAKER",
    ];
    output::table(header, loops.iter().map(cells))?;
    if loops.iter().any(|row| !row.guardable) {
        output::print("\n* A breaker cannot guard this kind, so only this command reports it.")?;
    }
    Ok(())
}

fn cells(row: &Loop) -> [String; 10] {
    let action = match row.action {
        _ if row.stopped => "stopped",
        Action::Trip => "trip",
        Action::Hold => "hold",
        Action::Report if row.goes_uncounted => "report (only here: its runs are no failed starts)",
        Action::Report => "report",
    };
    let doubt = if row.may_have_recovered { " (running now: may have recovered)" } else { "" };
    [
        row.namespace.clone(),
        row.name.clone(),
        format!("{}{}", row.kind, if row.guardable { "" } else { "*" }),
        if row.container.is_empty() { "-".into() } else { row.container.clone() },
        row.reason.clone(),
        if row.exit_code == NO_EXIT_CODE { "-".into() } else { row.exit_code.to_string() },
        row.pods.to_string(),
        row.restarts.to_string(),
        row.failed_starts_per_week.to_string(),
        format!("{action}{doubt}"),
    ]
}

fn survey_dumps(args: &Args) -> anyhow::Result<(Survey, Option<String>)> {
    let survey = dump::survey(&args.filename)?;
    let namespace = args.scope.namespace.clone().filter(|_| !args.scope.all_namespaces);
    if let Some(name) = &namespace {
        ensure!(survey.namespaces.contains(name), "the dump holds no pod of a namespace {name:?}");
    }
    Ok((survey, namespace))
}

async fn add_stopped(cluster: &Cluster, namespace: Option<&str>, loops: &mut Vec<Loop>) {
    let breakers = match breakers::list(cluster, namespace).await {
        Ok(listed) => listed.readable,
        // Nothing is installed, or this user may only see pods.
        Err(error) if matches!(error.code(), Some(403 | 404)) => return,
        Err(error) => return output::warn(&format!("cannot list what breakers have stopped: {error}")),
    };
    for stopped in breakers.iter().filter(|breaker| breaker.is_tripped()).map(Loop::of_stopped) {
        match loops.iter_mut().find(|row| row.is_of_same_workload(&stopped)) {
            Some(row) => row.stopped = true,
            None => loops.push(stopped),
        }
    }
}

async fn survey_cluster(cluster: &Cluster, args: &Args) -> anyhow::Result<(Survey, Option<String>)> {
    let namespace = args.scope.resolve(cluster);
    let progress =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {pos} pods read")?);
    let mut survey = Survey::live(Time::now());
    let listed = cluster
        .for_each_pod(&PODS.within(namespace.as_deref()), |pod| {
            match pod {
                Ok(pod) => survey.add(pod),
                Err(error) => progress.suspend(|| output::warn(&error.to_string())),
            }
            progress.inc(1);
        })
        .await;
    progress.finish_and_clear();
    listed.context("cannot list pods")?;
    if let Some(name) = namespace.as_deref().filter(|_| survey.pod_count() == 0) {
        check_namespace(cluster, name).await?;
    }
    Ok((survey, namespace))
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
