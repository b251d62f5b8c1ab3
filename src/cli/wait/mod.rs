//! `wait`: a deploy gate that says why. The rules are in `crate::wait`.

mod display;
mod feed;
mod manifest;
mod release;
mod selection;
mod summary;
mod waiting;

use std::{pin::pin, process::ExitCode};

use anyhow::{Context, anyhow};
use tokio::time::{sleep, timeout};

use super::{
    Connection,
    diagnose::RulesFiles,
    explain::{self, Format},
    output, termination,
};
use crate::{
    api::{GoDuration, spoken},
    evidence::{Diagnoser, Reader, Source},
    wait::Wait,
};
use display::Display;
use feed::Feed;
use selection::Selection;
use waiting::{Clock, LAST_READS, Waiting};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    selection: Selection,
    /// Also read the folders inside a folder that -f names
    #[arg(short = 'R', long, requires = "filename")]
    recursive: bool,
    /// How long each workload must stay fully rolled out
    #[arg(long, value_name = "DURATION", default_value = "15s")]
    stable_for: GoDuration<0>,
    /// How long to wait in all
    #[arg(long, value_name = "DURATION", default_value = "10m")]
    timeout: GoDuration,
    /// How to print the result
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    rules: RulesFiles,
    /// The namespace, if not the context's
    #[arg(short, long)]
    namespace: Option<String>,
    #[command(flatten)]
    connection: Connection,
}

/// With its exit code. An error exits with 1, and a wrong call with 2.
#[derive(Clone, Copy, PartialEq)]
enum End {
    Passed = 0,
    Failed = 3,
    TimedOut = 4,
    Interrupted = 130,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let signatures = args.rules.signatures()?;
    let manifests = manifest::read(&args.selection.filename, args.recursive)?;
    let cluster = args.connection.connect()?;
    let namespace =
        args.namespace.as_deref().filter(|name| !name.is_empty()).unwrap_or(cluster.default_namespace());
    let (clock, mut time_is_up, mut interruption) =
        (Clock::start(), pin!(sleep(args.timeout.get())), pin!(termination()?));
    let targets = tokio::select! {
        targets = args.selection.resolve(&cluster, namespace, manifests) => targets?,
        () = &mut time_is_up => return Err(anyhow!("the time is up, and the API server has not answered")),
        () = &mut interruption => return Ok(ExitCode::from(End::Interrupted as u8)),
    };

    let feed = Feed::new(&cluster, targets.keys());
    let diagnoser = Diagnoser::new(Source::Cluster(&cluster), &signatures, Reader::User);
    let mut waiting = Waiting {
        cluster: &cluster,
        feed: &feed,
        diagnoser: &diagnoser,
        clock,
        wait: Wait::new(targets, args.stable_for.get()),
        blindness: Some("the API server has not answered".into()),
    };
    let mut display = Display::new(&waiting.wait.gates)?;
    let end = tokio::select! {
        verdict = waiting.until_verdict(&mut display) => {
            verdict?;
            if waiting.wait.has_failed() { End::Failed } else { End::Passed }
        }
        () = feed.follow() => return Err(feed.sight().err().context("every watch has ended")?),
        () = &mut time_is_up => waiting.time_out().map(|()| End::TimedOut)?,
        () = &mut interruption => End::Interrupted,
    };
    drop(display);
    tokio::select! {
        biased;
        printed = conclude(waiting, end, args.output) => printed.map(|()| ExitCode::from(end as u8)),
        () = interruption, if end != End::Interrupted => Ok(ExitCode::from(End::Interrupted as u8)),
    }
}

async fn conclude(mut waiting: Waiting<'_>, end: End, format: Format) -> anyhow::Result<()> {
    let took = spoken(waiting.clock.now().elapsed);
    if matches!(end, End::Failed | End::TimedOut) {
        waiting.examine_the_rest().await;
        waiting.diagnoser.gaps().iter().for_each(|gaps| output::warn(gaps));
    }
    let rows = summary::rows(&waiting.wait.gates);
    if std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true") {
        summary::annotate_for_github(&rows);
    }
    if matches!(format, Format::Json) {
        return output::json(&rows);
    }
    let outside = match summary::outside_cause(&rows) {
        Some(upstream) => {
            let explained = explain::of_upstream(waiting.cluster, waiting.diagnoser, upstream);
            timeout(LAST_READS, explained).await.ok().and_then(Result::ok).unwrap_or_default()
        }
        None => Vec::new(),
    };
    let conclusion = match end {
        End::Passed => format!("The deploy has passed, after {took}."),
        End::Failed => format!("The deploy has failed, after {took}."),
        End::TimedOut => format!("The time is up after {took}, and the deploy has not passed."),
        End::Interrupted => format!("The wait was interrupted after {took}."),
    };
    summary::print(&rows, outside, &conclusion)
}
