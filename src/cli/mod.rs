//! The command line, one file for each command.

mod connection;
mod debug;
mod diagnose;
mod dump;
mod explain;
mod output;
mod park;
mod probe;
mod receivers;
mod release;
mod replay;
mod report;
mod respond;
mod run;
mod scan;
mod snapshot;
mod snooze;
mod wait;
mod workload_name;

use std::process::ExitCode;

use anyhow::Context;
use clap::{CommandFactory, Parser};
use tokio::net::TcpListener;

use crate::{
    api,
    cluster::{self, Cluster},
    telemetry::{self, LogFormat},
};
use connection::Connection;

use workload_name::{WorkloadName, find_breaker};

/// Stops Kubernetes crash loops: stops a workload that keeps failing, until it is fixed
#[derive(Parser)]
#[command(name = api::MANAGER, version)]
enum Command {
    /// Show what crash-loops or is down now, and why. Read-only, and needs nothing installed
    Scan(scan::Args),
    /// Show what a breaker would have done with a recorded pod watch
    Replay(replay::Args),
    /// Say why a workload or a pod is not up, and what to do. It needs nothing installed
    Explain(explain::Args),
    /// Wait for a deploy, and fail as soon as waiting will not help. It says why, and needs nothing installed
    Wait(wait::Args),
    /// Say why a program failed, from its log alone
    Diagnose(diagnose::Args),
    /// Start one pod of a workload that only sleeps, to look around in
    Debug(debug::Args),
    /// Ask a tripped breaker to try its workload now
    Probe(WorkloadName),
    /// Keep a tripped workload stopped, with no probes, while you work on it
    Park(park::Args),
    /// Give a workload back for a while, and keep the evidence
    Snooze(snooze::Args),
    /// Give tripped workloads their replicas back, with or without a running operator
    Release(release::Args),
    /// Sum up the incidents on record, by namespace and owner
    Report(report::Args),
    /// Send a test message through every channel of a receiver
    TestMessage(receivers::TestArgs),
    /// Run the operator
    Run(Box<run::Args>),
    /// Run the responder, which answers for tripped workloads
    Respond(respond::Args),
    /// Print the CustomResourceDefinitions
    Crds,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

pub fn choose_tls_provider() {
    #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but is what kube builds with")]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

pub async fn run() -> ExitCode {
    run_command().await.inspect_err(output::error).unwrap_or(ExitCode::FAILURE)
}

async fn run_command() -> anyhow::Result<ExitCode> {
    choose_tls_provider();
    let done = match Command::parse_from(connection::with_command_first(std::env::args_os().collect())) {
        Command::Scan(args) => scan::run(args).await,
        Command::Replay(args) => replay::run(&args),
        Command::Explain(args) => explain::run(args).await,
        Command::Wait(args) => return wait::run(args).await,
        Command::Diagnose(args) => diagnose::run(&args).await,
        Command::Debug(args) => debug::run(args).await,
        Command::Probe(args) => probe::run(args).await,
        Command::Park(args) => park::run(args).await,
        Command::Snooze(args) => snooze::run(args).await,
        Command::Release(args) => release::run(args).await,
        Command::Report(args) => report::run(args).await,
        Command::TestMessage(args) => receivers::send_test(args).await,
        Command::Run(args) => run::run(*args).await,
        Command::Respond(args) => respond::run(args).await,
        Command::Crds => output::print(&api::crds_yaml()?),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Command::command(), api::MANAGER, &mut script);
            output::print(&String::from_utf8_lossy(&script))
        }
    };
    done.map(|()| ExitCode::SUCCESS)
}

#[derive(clap::Args)]
struct Scope {
    /// The namespace, if not the context's
    #[arg(short, long)]
    namespace: Option<String>,
    /// Every namespace
    #[arg(short = 'A', long)]
    all_namespaces: bool,
}

impl Scope {
    fn resolve(&self, cluster: &Cluster) -> Option<String> {
        let namespace = self.namespace.as_deref().unwrap_or(cluster.default_namespace());
        (!self.all_namespaces).then(|| namespace.into())
    }
}

/// What the two long-running commands share.
#[derive(clap::Args)]
struct Daemon {
    /// Serve /healthz, /readyz and /metrics on this port
    #[arg(long, value_name = "PORT")]
    metrics_port: Option<u16>,
    /// How log lines are written
    #[arg(long, value_enum, default_value_t)]
    log_format: LogFormat,
    #[command(flatten)]
    connection: Connection,
}

impl Daemon {
    async fn start(&self) -> anyhow::Result<(Cluster, Option<TcpListener>)> {
        telemetry::init_logs(self.log_format);
        let listener = match self.metrics_port {
            Some(port) => {
                Some(telemetry::listen(port).await.with_context(|| format!("cannot listen on port {port}"))?)
            }
            None => None,
        };
        Ok((self.connection.connect()?, listener))
    }
}

/// Resolves at SIGTERM or Ctrl-C.
#[cfg(unix)]
fn termination() -> anyhow::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// Resolves at Ctrl-C or Ctrl-Break, or when the console is closed.
#[cfg(windows)]
fn termination() -> anyhow::Result<impl Future<Output = ()>> {
    use tokio::signal::windows::{ctrl_break, ctrl_c, ctrl_close};
    let (mut interrupt, mut stop, mut close) = (ctrl_c()?, ctrl_break()?, ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = stop.recv() => {}
            _ = close.recv() => {}
        }
    })
}

fn explain_list_failure(error: cluster::Error) -> anyhow::Error {
    match error.code() {
        Some(404) => {
            anyhow::anyhow!("the CRDs are not installed: run `crashloop-breaker crds | kubectl apply -f -`")
        }
        Some(403) => anyhow::anyhow!("a right is missing from RBAC: {error}"),
        _ => error.into(),
    }
}
