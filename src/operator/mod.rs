//! The operator. Nothing in its memory is needed after a restart.
//!
//! ```text
//! watches ─► caches
//!    └─────► queue ─┬─► pass    one workload: gather, decide, save, act
//!                   └─► tasks   masks, counts, records and stand-ins
//! ```

pub mod act;
mod caches;
mod pass;
mod queue;
mod tasks;
mod upgrade;
mod watches;
mod writes;

pub use queue::LONGEST_RETRY;
pub use tasks::responder::Responder;
pub use watches::stored_kinds;
pub use writes::ApiWrites;

use std::{
    collections::BTreeSet,
    rc::Rc,
    sync::{Arc, LazyLock},
    time::Duration,
};

use futures::{
    FutureExt, StreamExt,
    future::{LocalBoxFuture, join_all},
    stream::FuturesUnordered,
};
use tokio::{sync::watch, time::Instant};

use crate::{
    cluster::{
        self, Cluster,
        lease::Election,
        urls::{JOBS, PODS},
    },
    decide::{Controls, OutageRule},
    diagnose::Signatures,
    history::Retention,
    model::{Key, SpecialNamespaces},
    notify::{Courier, Receivers},
    telemetry::{OperatorMetrics, Report},
};
use caches::Caches;
use queue::{Priority, Queue};
use tasks::{Task, masks::Masks, policies, recorder::Recorder, stand_ins::StandIns};

const WORKERS: usize = 8;

pub struct Settings {
    /// It holds the records of namespaces that have been deleted.
    pub own_namespace: Option<String>,
    pub watch_namespace: Option<String>,
    pub namespaces: SpecialNamespaces,
    pub outage: OutageRule,
    pub argo_rollouts: bool,
    pub capture_logs: bool,
    /// They are built at the first crash.
    pub signatures: LazyLock<Arc<Signatures>, Box<dyn FnOnce() -> Arc<Signatures>>>,
    pub controls: Controls,
    pub history: Retention,
}

pub struct Operator {
    cluster: Cluster,
    settings: Rc<Settings>,
    stand_ins: StandIns,
    courier: Arc<Courier>,
    queue: Arc<Queue<Task>>,
    recorder: Recorder,
    metrics: OperatorMetrics,
    caches: Rc<Caches>,
    masks: Masks,
    /// Held by the one breaker that may be about to send an outage's message.
    outage_turn: tokio::sync::Mutex<()>,
    /// The watches whose first list has not ended.
    unsynced: watch::Sender<BTreeSet<&'static str>>,
}

impl Operator {
    pub fn new(
        cluster: Cluster,
        settings: Settings,
        responder: Option<Responder>,
        receivers: Receivers,
    ) -> anyhow::Result<Self> {
        let metrics = OperatorMetrics::new()?;
        let stored = stored_kinds().map(|kind| kind.plural);
        let caches = Rc::new(Caches::new(&cluster, settings.namespaces.protected.clone()));
        let (queue, settings) = (Arc::<Queue<Task>>::default(), Rc::new(settings));
        Ok(Self {
            recorder: Recorder::new(cluster.clone(), caches.clone(), settings.clone()),
            masks: Masks::new(cluster.clone(), caches.clone(), queue.clone(), settings.clone()),
            courier: Arc::new(Courier::new(receivers, cluster.clone(), metrics.deliveries.clone())),
            unsynced: watch::Sender::new(
                stored.chain(responder.as_ref().map(|_| watches::responder::RESPONDER)).collect(),
            ),
            stand_ins: StandIns::new(
                cluster.clone(),
                caches.clone(),
                queue.clone(),
                settings.clone(),
                responder,
            ),
            cluster,
            settings,
            metrics,
            queue,
            caches,
            outage_turn: tokio::sync::Mutex::default(),
        })
    }

    /// Runs until it is dropped. A standby watches too, so that it can take over with nothing to load.
    pub async fn run(&self, election: Option<&Election>) {
        upgrade::await_current_crds(&self.cluster).await;
        let leading = async {
            // Giving replicas back need not wait for the longest lists.
            let is_enough = |unsynced: &BTreeSet<&str>| {
                unsynced.iter().all(|name| [PODS.plural, JOBS.plural].contains(name))
            };
            let _ = self.unsynced.subscribe().wait_for(is_enough).await;
            let Some(election) = election else { return self.lead().await };
            loop {
                let deadline = election.campaign().await;
                tokio::select! {
                    biased;
                    () = election.hold(deadline) => tracing::warn!("lost the lease"),
                    () = self.lead() => {}
                }
                self.metrics.leader.set(0);
                self.queue.close();
                self.recorder.stop();
            }
        };
        let tidying = async {
            loop {
                tokio::time::sleep(Duration::from_mins(10)).await;
                self.caches.tidy();
                self.look_at_debts();
            }
        };
        let syncing = async {
            self.synced().await;
            tracing::info!("caches are synced");
        };
        let watching = watches::watch_everything(self);
        side_by_side([
            watching.boxed_local(),
            syncing.boxed_local(),
            leading.boxed_local(),
            tidying.boxed_local(),
        ])
        .await;
    }

    async fn synced(&self) {
        let _ = self.unsynced.subscribe().wait_for(BTreeSet::is_empty).await;
    }

    async fn lead(&self) {
        self.metrics.leader.set(1);
        self.queue.open();
        self.recorder.start();
        self.queue.push(Task::OrphanedStandIns, Duration::ZERO);
        self.stand_ins.forget_all().await;
        *self.caches.interests.lock() = Default::default();
        self.caches.pods.lock().ready_clocks.clear();
        self.masks.forget_all();
        self.look_at_everything(None);
        let all_other_work = async {
            self.synced().await;
            tracing::info!("leading");
            tokio::join!(
                join_all([Priority::Normal; WORKERS].map(|least| self.work(least))),
                self.recorder.run()
            );
        };
        // One more worker is kept free for giving replicas back.
        tokio::join!(self.courier.repeat_open_alerts(), self.work(Priority::Urgent), all_other_work);
    }

    async fn work(&self, least: Priority) {
        loop {
            let task = self.queue.next(least).await;
            let started = Instant::now();
            let result = match &task {
                Task::Workload(key) => pass::run(self, key).await,
                Task::SlowPod(key) => self.look_if_blocked(key),
                Task::Settings(key) => pass::settings::check_workload(self, key).await,
                Task::NamespaceSettings(name) => pass::settings::check_namespace(self, name).await,
                Task::PolicyStatus => policies::report_counts(self).await,
                Task::Masks => self.masks.narrow_all().await,
                Task::UnusedPorts => self.stand_ins.free_unused_ports().await,
                Task::OrphanedStandIns => self.stand_ins.remove_orphans().await,
            };
            self.metrics.reconcile_seconds.observe(started.elapsed().as_secs_f64());
            if let Err(error) = &result {
                self.metrics.reconcile_errors.with_label_values(&[error_label(error)]).inc();
                if !error.is_conflict() {
                    tracing::warn!(?task, %error, "will try again");
                }
            }
            self.queue.finish(task, result.is_ok());
        }
    }

    /// Every workload that has a breaker or may need one.
    fn look_at_everything(&self, namespace: Option<&str>) {
        let fleet = self.caches.fleet.lock();
        let tracker = &self.caches.pods.lock().tracker;
        let crashed = tracker.workloads().flat_map(|stem| fleet.workloads_with_stem(stem));
        let keys = fleet.breakers().map(|(key, _)| key.clone()).chain(crashed);
        keys.filter(|key| namespace.is_none_or(|only| only == key.namespace))
            .for_each(|key| self.queue.look_at_as(fleet.priority(&key), &key));
        self.queue.recount_policies();
        self.queue.review_masks();
        self.queue.push(Task::UnusedPorts, Duration::ZERO);
    }

    /// For a workload that has no breaker, or no longer.
    fn forget(&self, key: &Key) {
        self.stand_ins.forget(key);
        self.caches.interests.lock().forget(key);
        self.caches.pods.lock().ready_clocks.remove(key);
        self.masks.forget(key);
        self.recorder.forget(key);
        self.courier.forget(key);
    }

    fn look_if_blocked(&self, key: &Key) -> cluster::Result<()> {
        if self.caches.pods.lock().tracker.blockages(key).next().is_some() {
            self.queue.look_at(key);
        }
        Ok(())
    }

    /// So that no event that was lost or misread can strand a workload.
    fn look_at_debts(&self) {
        let fleet = self.caches.fleet.lock();
        for (key, _) in fleet.breakers().filter(|(_, breaker)| breaker.owes_anything) {
            self.queue.look_at(key);
        }
    }
}

/// Unlike `join!`, this polls only the part that was woken. A list wakes its reader every few kilobytes.
async fn side_by_side(parts: impl IntoIterator<Item = LocalBoxFuture<'_, ()>>) {
    FuturesUnordered::from_iter(parts).collect().await
}

fn error_label(error: &cluster::Error) -> &'static str {
    match error {
        _ if error.is_conflict() => "conflict",
        _ if error.is_forbidden() => "forbidden",
        cluster::Error::Unreachable(_) | cluster::Error::TimedOut => "unreachable",
        _ => "other",
    }
}

impl Report for Operator {
    fn is_ready(&self) -> bool {
        self.unsynced.borrow().is_empty()
    }

    fn metrics(&self) -> String {
        // Only the leader reports breakers, so that sums need no deduplication.
        let fleet = self.caches.fleet.lock();
        let breakers = fleet.breakers().filter(|_| self.metrics.leader.get() == 1);
        self.metrics.render(breakers.map(|(key, breaker)| {
            (key, breaker.name.as_str(), breaker.state, breaker.reason, breaker.cause, breaker.undelivered)
        }))
    }
}
