//! `run`: the operator.

use std::{sync::LazyLock, time::Duration};

use super::{
    Daemon, diagnose::RulesFiles, explain_list_failure, receivers::ReceiversFile, release, termination,
};
use crate::{
    api::{GoDuration, MANAGER, Period, TargetKind},
    cluster::{
        Cluster,
        lease::Election,
        urls::{NAMESPACES, POLICIES},
    },
    decide::{Controls, OutageRule},
    diagnose::Signatures,
    history::Retention,
    model::{ALWAYS_PROTECTED, Key, PLATFORM_NAMESPACES, Patterns, SpecialNamespaces},
    operator::{Operator, Responder, Settings, stored_kinds},
    telemetry,
};

#[derive(clap::Args)]
pub struct Args {
    /// The operator's own namespace, which holds its Lease and the records of deleted namespaces. Without one there is no leader election
    #[arg(short, long)]
    namespace: Option<String>,
    /// Guard only this namespace
    #[arg(long, value_name = "NAMESPACE")]
    watch_namespace: Option<String>,
    /// Namespaces that are never touched. A * stands for any text [default: kube-system and the operator's own]
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    protected_namespaces: Option<Vec<String>>,
    /// More namespaces that are never touched, beside those
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    extra_protected_namespaces: Vec<String>,
    /// Namespaces in which a policy only reports loops. A * stands for any text
    #[arg(long, value_name = "NAMES", value_delimiter = ',', default_values = PLATFORM_NAMESPACES)]
    platform_namespaces: Vec<String>,
    /// Treat every policy and breaker as one in Observe mode, which gives back all that is tripped
    #[arg(long)]
    observe_only: bool,
    /// How many workloads failing together are a widespread failure; 0 turns that hold off
    #[arg(long, value_name = "COUNT", default_value_t = OutageRule::default().workloads)]
    outage_workloads: usize,
    /// How close together they must begin to fail; with 0s each failure stands alone [default: 15m]
    #[arg(long, value_name = "DURATION")]
    outage_window: Option<GoDuration<0>>,
    /// How long they are held [default: 2h]
    #[arg(long, value_name = "DURATION")]
    outage_hold: Option<GoDuration>,
    /// Do not read crashed containers' logs
    #[arg(long)]
    no_log_capture: bool,
    /// Also start a probe when a Secret that the pods use changes
    #[arg(long)]
    watch_secrets: bool,
    /// Act on `badRollout: Rollback`. It needs the right to patch Deployments and their status
    #[arg(long)]
    rollback: bool,
    /// Guard the Rollouts of Argo Rollouts. Without this they count as the kind Other
    #[arg(long)]
    argo_rollouts: bool,
    /// The longest pause that an owner can ask for [default: 7d]
    #[arg(long, value_name = "PERIOD")]
    max_snooze: Option<Period>,
    /// How long an incident's record is kept after its end [default: 30d]
    #[arg(long, value_name = "PERIOD")]
    history_keep: Option<Period>,
    /// The most records that are kept; 0 keeps none
    #[arg(long, value_name = "COUNT", default_value_t = Retention::default().max_records)]
    history_max_records: usize,
    /// The name of the responder's Service and ConfigMap, in the operator's namespace
    #[arg(long, value_name = "NAME", requires = "namespace")]
    responder: Option<String>,
    /// The operator's own Deployment. If that is being deleted when the operator ends, it gives every workload back
    #[arg(long, value_name = "NAME", requires = "namespace")]
    release_with: Option<String>,
    /// Publish stand-ins so that kube-proxy prefers any other endpoint. Ingress controllers ignore those
    #[arg(long)]
    stand_in_as_last_resort: bool,
    #[command(flatten)]
    rules: RulesFiles,
    #[command(flatten)]
    receivers: ReceiversFile,
    #[command(flatten)]
    daemon: Daemon,
}

/// As many of the longest answers as fit in a ConfigMap, when they are ASCII.
const RESPONDER_PORTS: std::ops::RangeInclusive<u16> = 10000..=11499;

pub async fn run(args: Args) -> anyhow::Result<()> {
    let receivers = args.receivers.read()?;
    let rules = args.rules.read()?;
    let (cluster, listener) = args.daemon.start().await?;
    check_access(&cluster, args.watch_namespace.as_deref()).await?;

    let defaults = OutageRule::default();
    let duration =
        |flag: &Option<GoDuration>, default: Duration| flag.as_ref().map_or(default, GoDuration::get);
    let settings = Settings {
        namespaces: SpecialNamespaces {
            protected: protected_namespaces(&args),
            platform: Patterns::new(&args.platform_namespaces),
        },
        own_namespace: args.namespace.clone(),
        watch_namespace: args.watch_namespace.clone(),
        outage: OutageRule {
            workloads: args.outage_workloads,
            within: args.outage_window.as_ref().map_or(defaults.within, GoDuration::get),
            hold_for: duration(&args.outage_hold, defaults.hold_for),
        },
        history: Retention {
            keep: args.history_keep.map_or(Retention::default().keep, |period| period.0),
            max_records: args.history_max_records,
        },
        signatures: LazyLock::new(Box::new(|| Signatures::with(rules).into())),
        argo_rollouts: args.argo_rollouts,
        capture_logs: !args.no_log_capture,
        controls: Controls {
            rollback: args.rollback,
            watches_secrets: args.watch_secrets,
            observe_only: args.observe_only,
            max_snooze: args.max_snooze.map_or(Controls::default().max_snooze, |period| period.0),
        },
    };
    let namespace = args.namespace.as_deref();
    let responder = (namespace.zip(args.responder)).map(|(namespace, name)| {
        Responder::new(namespace, &name, RESPONDER_PORTS, args.stand_in_as_last_resort)
    });
    let election = namespace.map(|namespace| Election::new(&cluster, namespace, MANAGER, identity()));
    let operator = Operator::new(cluster.clone(), settings, responder, receivers)?;
    tokio::select! {
        () = termination()? => {}
        () = Box::pin(operator.run(election.as_ref())) => {}
        () = telemetry::serve(listener, &operator) => {}
    }
    if let Some(election) = &election {
        election.resign().await;
    }
    if let Some((namespace, name)) = namespace.zip(args.release_with) {
        let deployment = Key::new(TargetKind::Deployment, namespace, &name);
        release::if_uninstalled(&cluster.unfenced(), &deployment, args.watch_namespace.as_deref()).await?;
    }
    Ok(())
}

fn protected_namespaces(args: &Args) -> Patterns {
    let usual: Vec<String> = args.namespace.iter().cloned().chain([ALWAYS_PROTECTED.into()]).collect();
    let mut protected = args.protected_namespaces.clone().unwrap_or_else(|| usual.clone());
    protected.extend_from_slice(&args.extra_protected_namespaces);
    let protected = Patterns::new(&protected);
    for namespace in usual.iter().filter(|usual| !protected.matches(usual)) {
        tracing::warn!(
            "namespace {namespace} is not protected, since --protected-namespaces replaces the usual list"
        );
    }
    protected
}

/// In a pod this is the same after a restart, so the restarted leader need not wait for its own lease.
fn identity() -> String {
    std::env::var("POD_NAME")
        .unwrap_or_else(|_| format!("{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond()))
}

/// Without these lists the operator would only wait, so it says why and ends.
async fn check_access(cluster: &Cluster, namespace: Option<&str>) -> anyhow::Result<()> {
    for kind in stored_kinds() {
        let is_namespaced = ![NAMESPACES.plural, POLICIES.plural].contains(&kind.plural);
        let url = kind.within(namespace.filter(|_| is_namespaced));
        cluster.latest_version(&url).await.map_err(explain_list_failure)?;
    }
    Ok(())
}
