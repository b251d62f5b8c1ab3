//! The responder: listens on each port that its ConfigMap lists, and gives that port's answer to every request.

mod connection;
mod html;
mod page;
mod step_aside;

use std::{
    collections::HashMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    sync::{Semaphore, watch},
    task::{JoinHandle, JoinSet},
    time::Instant,
};

use crate::{
    api::Time,
    cluster::{
        Cluster,
        responder_config::{Answer, ResponderConfig},
        urls::CONFIG_MAPS,
        watch::{Event, Start},
    },
    telemetry::{self, Report, ResponderMetrics},
};
use page::Pages;

/// With the five minutes that a dead watch can go unnoticed, this is less than a freed port rests.
const TRUSTED_WHILE_BLIND: Duration = Duration::from_mins(1);

#[derive(Clone, Copy, clap::Args)]
pub struct Limits {
    /// The most open connections. One port can take half of them
    #[arg(long, default_value_t = 2048, value_parser = clap::value_parser!(u16).range(2..))]
    pub max_connections: u16,
    /// Seconds after which a connection that has sent no whole request is closed
    #[arg(long, default_value_t = 30, value_parser = clap::value_parser!(u16).range(1..))]
    pub idle_seconds: u16,
}

struct Shared {
    limits: Limits,
    connections: Arc<Semaphore>,
    metrics: ResponderMetrics,
    blind_since: Mutex<Option<Instant>>,
}

impl Shared {
    /// Whether a port may have changed hands unseen.
    fn is_blind(&self) -> bool {
        self.blind_since.lock().is_some_and(|since| since.elapsed() > TRUSTED_WHILE_BLIND)
    }
}

struct Port {
    answer: Answer,
    pages: watch::Sender<Arc<Pages>>,
    listener: JoinHandle<()>,
}

impl Drop for Port {
    /// Also ends the port's connections, so that none outlives its tenant.
    fn drop(&mut self) {
        self.listener.abort();
    }
}

pub struct Server {
    shared: Arc<Shared>,
    synced: AtomicBool,
    has_answers: AtomicBool,
    /// By the breaker's UID: when the stand-in of a workload that calls wake has to go.
    endings: Mutex<HashMap<String, Time>>,
}

impl Server {
    pub fn new(limits: Limits) -> anyhow::Result<Self> {
        let connections = Arc::new(Semaphore::new(limits.max_connections.into()));
        let shared =
            Shared { limits, connections, metrics: ResponderMetrics::new()?, blind_since: Mutex::default() };
        Ok(Self {
            shared: Arc::new(shared),
            synced: AtomicBool::new(false),
            has_answers: AtomicBool::new(false),
            endings: Mutex::default(),
        })
    }

    pub async fn run(&self, cluster: &Cluster, namespace: &str, name: &str) {
        let stands_in = || self.has_answers.load(Ordering::Relaxed);
        tokio::join!(
            self.watch_config(cluster, namespace, name),
            step_aside::run(cluster, namespace, stands_in, &self.endings)
        );
    }

    async fn watch_config(&self, cluster: &Cluster, namespace: &str, name: &str) {
        let mut ports = HashMap::new();
        let mut listed = None;
        let url = CONFIG_MAPS.of(namespace).only(name);
        crate::cluster::watch::watch(cluster, url, Start::WithList, |event| match event {
            Event::ListStarted => listed = None,
            Event::Listed(config) => listed = Some(config),
            Event::ListEnded => self.follow(&mut ports, &listed.take().unwrap_or_default()),
            Event::Changed(config) => self.follow(&mut ports, &config),
            Event::Deleted(_) => self.follow(&mut ports, &ResponderConfig::default()),
            Event::Connected(connection) => {
                let is_up = connection.is_ok();
                self.shared.metrics.watch_up.set(is_up.into());
                let mut blind_since = self.shared.blind_since.lock();
                *blind_since = blind_since.or(Some(Instant::now())).filter(|_| !is_up);
            }
        })
        .await;
    }

    fn follow(&self, ports: &mut HashMap<u16, Port>, config: &ResponderConfig) {
        let mut previous = std::mem::take(ports);
        for (number, answer) in config.answers() {
            let pages = || Arc::new(Pages::new(answer, &self.shared.metrics.requests));
            let port = match previous.remove(&number).filter(|port| port.answer.tenant == answer.tenant) {
                Some(port) if port.answer == *answer => port,
                Some(mut port) => {
                    port.pages.send_replace(pages());
                    port.answer = answer.clone();
                    port
                }
                None => {
                    let (pages, current) = watch::channel(pages());
                    let listener = tokio::spawn(listen(number, current, self.shared.clone()));
                    Port { answer: answer.clone(), pages, listener }
                }
            };
            ports.insert(number, port);
        }
        let ending = ports.values().map(|port| &port.answer).filter(|answer| answer.ends_at_retry);
        *self.endings.lock() =
            ending.filter_map(|answer| Some((answer.tenant.clone(), answer.retry_at?))).collect();
        self.has_answers.store(!ports.is_empty(), Ordering::Relaxed);
        self.synced.store(true, Ordering::Relaxed);
    }
}

async fn listen(port: u16, pages: watch::Receiver<Arc<Pages>>, shared: Arc<Shared>) {
    let listener = loop {
        match telemetry::listen(port).await {
            Ok(listener) => break listener,
            Err(error) => tracing::warn!(port, %error, "cannot listen"),
        }
        tokio::time::sleep(Duration::from_secs(1)).await;
    };
    let mut connections = JoinSet::new();
    loop {
        let stream = tokio::select! {
            biased;
            Some(_) = connections.join_next() => continue,
            stream = telemetry::accept(&listener) => stream,
        };
        let has_room = connections.len() < usize::from(shared.limits.max_connections / 2);
        match shared.connections.clone().try_acquire_owned().ok().filter(|_| has_room) {
            Some(permit) => {
                drop(connections.spawn(connection::serve(stream, pages.clone(), shared.clone(), permit)))
            }
            None => shared.metrics.refused_connections.inc(),
        }
    }
}

impl Report for Server {
    fn is_ready(&self) -> bool {
        self.synced.load(Ordering::Relaxed)
    }

    fn metrics(&self) -> String {
        self.shared.metrics.render()
    }
}
