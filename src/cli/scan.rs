//! `scan`: what crash-loops now.

use std::path::PathBuf;

use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};

use super::{
    Connection, Scope, dump,
    output::{self, Format},
};
use crate::{api::Time, cluster::kinds::PODS, survey::Survey};

#[derive(clap::Args)]
pub struct Args {
    /// Read the output of `kubectl get pods -o json` or `-o yaml` instead of a cluster; - is standard input
    #[arg(short, long, value_name = "FILE")]
    filename: Option<PathBuf>,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    scope: Scope,
    #[command(flatten)]
    connection: Connection,
}

pub async fn run(args: Args) -> anyhow::Result<()> {
    let (survey, namespace) = match &args.filename {
        Some(path) => {
            let survey = dump::survey(path).with_context(|| {
                format!("cannot read {} as `kubectl get pods -o json` or `-o yaml`", path.display())
            })?;
            (survey, args.scope.namespace.clone().filter(|_| !args.scope.all_namespaces))
        }
        None => survey_cluster(&args).await?,
    };
    let loops = survey.loops(namespace.as_deref());
    if args.output == Format::Json {
        return output::json(&loops);
    }
    if loops.is_empty() {
        let place = namespace.map(|name| format!(" in namespace {name}")).unwrap_or_default();
        return output::print(&format!("Nothing is crash-looping{place} ({} pods read).", survey.pods));
    }
    output::table(
        [
            "NAMESPACE",
            "NAME",
            "KIND",
            "CONTAINER",
            "REASON",
            "EXIT",
            "PODS",
            "RESTARTS",
            "FAILED STARTS/WEEK",
        ],
        loops.iter().map(|row| {
            [
                row.namespace.clone(),
                row.name.clone(),
                format!("{}{}", row.kind, if row.guardable { "" } else { "*" }),
                row.container.clone(),
                row.reason.clone(),
                row.exit_code.to_string(),
                row.pods.to_string(),
                row.restarts.to_string(),
                row.failed_starts_per_week.to_string(),
            ]
        }),
    )?;
    if loops.iter().any(|row| !row.guardable) {
        output::print("\n* A breaker cannot guard this kind yet.")?;
    }
    Ok(())
}

async fn survey_cluster(args: &Args) -> anyhow::Result<(Survey, Option<String>)> {
    let cluster = args.connection.connect().await?;
    let namespace = args.scope.resolve(&cluster);
    let progress =
        ProgressBar::new_spinner().with_style(ProgressStyle::with_template("{spinner} {pos} pods read")?);
    let mut survey = Survey::at(Time::now());
    let listed = cluster
        .for_each(&PODS.within(namespace.as_deref()), |pod| {
            survey.add(pod);
            progress.inc(1);
        })
        .await;
    progress.finish_and_clear();
    listed.context("cannot list pods")?;
    Ok((survey, namespace))
}
