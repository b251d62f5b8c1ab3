//! Leader election on a Lease.
//!
//! The available crates do not report renewals, so a leader that is cut off could not stop in time, and
//! they compare wall clocks across nodes. Here every period is measured on the process's own clock.

use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::{
    sync::watch,
    time::{Instant, sleep, timeout_at},
};

use super::{
    Cluster, Optional, Result,
    urls::{LEASES, Url},
    watch::{Event, Start},
};
use crate::model::Meta;

const DURATION: Duration = Duration::from_secs(15);
/// The leader stops writing before its Lease expires, so that writes in flight end before another process leads.
const WRITE_PERIOD: Duration = Duration::from_secs(10);
const RENEW_EVERY: Duration = Duration::from_secs(3);
const RETRY_EVERY: Duration = Duration::from_millis(500);

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lease {
    metadata: Meta,
    spec: LeaseSpec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct LeaseSpec {
    holder_identity: String,
}

pub struct Election {
    fenced: Cluster,
    cluster: Cluster,
    leases: Url,
    name: String,
    identity: String,
}

impl Election {
    /// From here on `cluster` refuses to write unless this process leads.
    pub fn new(cluster: &Cluster, namespace: &str, name: &str, identity: String) -> Self {
        cluster.allow_writes_until(Instant::now());
        let leases = LEASES.of(namespace);
        Self { fenced: cluster.clone(), cluster: cluster.unfenced(), leases, name: name.into(), identity }
    }

    fn url(&self) -> Url {
        self.leases.clone().child(&self.name)
    }

    /// Returns once this process leads, with the instant at which it must stop writing.
    pub async fn campaign(&self) -> Instant {
        let (seen, mut changes) = watch::channel(None::<Option<Lease>>);
        let mut listed = None;
        let leases = self.leases.clone().only(&self.name);
        let watching = super::watch::watch(&self.cluster, leases, Start::WithList, |event| match event {
            Event::Listed(lease) => listed = Some(lease),
            Event::ListEnded => drop(seen.send_replace(Some(listed.take()))),
            Event::Changed(lease) => drop(seen.send_replace(Some(Some(lease)))),
            // The holder of a deleted Lease may still think that it leads, so we wait until the Lease would have
            // expired.
            Event::Deleted(lease) => {
                drop(seen.send_replace(Some(Some(Lease { metadata: Meta::default(), ..lease }))))
            }
            Event::ListStarted | Event::Connected(_) => {}
        });
        let trying = async {
            let mut free_at = None;
            let mut version = String::new();
            loop {
                let wait = free_at.unwrap_or_else(|| Instant::now() + DURATION);
                if timeout_at(wait, changes.changed()).await.is_ok() {
                    if let Some(lease) = &*changes.borrow_and_update() {
                        let holder = lease.as_ref().map_or("", |lease| &lease.spec.holder_identity);
                        let is_free = holder.is_empty() || holder == self.identity;
                        free_at = Some(Instant::now() + if is_free { Duration::ZERO } else { DURATION });
                        version = lease
                            .as_ref()
                            .map(|lease| lease.metadata.resource_version.clone())
                            .unwrap_or_default();
                    }
                } else if free_at.is_some() {
                    match self.take(&version).await {
                        Ok(deadline) => return deadline,
                        Err(error) => tracing::warn!(%error, "cannot take the lease"),
                    }
                    free_at = Some(Instant::now() + RENEW_EVERY);
                }
            }
        };
        tokio::select! {
            deadline = trying => deadline,
            () = watching => Instant::now(),
        }
    }

    async fn take(&self, version: &str) -> Result<Instant> {
        let deadline = Instant::now() + WRITE_PERIOD;
        let lease = json!({
            "metadata": {"name": self.name, "resourceVersion": version},
            "spec": {
                "holderIdentity": self.identity,
                "leaseDurationSeconds": DURATION.as_secs(),
                "acquireTime": micro_time(),
                "renewTime": micro_time(),
            },
        });
        match version {
            "" => self.cluster.create::<Lease>(&self.leases, &lease).await?,
            _ => self.cluster.merge(&self.url(), &lease).await?,
        };
        self.fenced.allow_writes_until(deadline);
        Ok(deadline)
    }

    /// Renews the lease, and returns when this process no longer leads.
    pub async fn hold(&self, mut deadline: Instant) {
        loop {
            let renewal = async {
                sleep(RENEW_EVERY).await;
                loop {
                    let sent_at = Instant::now();
                    match self.set("renewTime", micro_time().into()).await.optional() {
                        Ok(renewed) => return renewed.map(|()| sent_at + WRITE_PERIOD),
                        Err(error) if error.is_conflict() => return None,
                        Err(error) => tracing::warn!(%error, "cannot renew the lease"),
                    }
                    sleep(RETRY_EVERY).await;
                }
            };
            let Ok(Some(renewed)) = timeout_at(deadline, renewal).await else { break };
            deadline = renewed;
            self.fenced.allow_writes_until(deadline);
        }
        self.fenced.allow_writes_until(Instant::now());
    }

    /// Lets another process take over at once.
    pub async fn resign(&self) {
        let led = self.fenced.may_write();
        self.fenced.allow_writes_until(Instant::now());
        if led && let Err(error) = self.set("holderIdentity", "".into()).await {
            tracing::warn!(%error, "cannot hand over the lease; it expires by itself");
        }
    }

    async fn set(&self, field: &str, value: Value) -> Result<()> {
        let patch = json!([
            {"op": "test", "path": "/spec/holderIdentity", "value": self.identity},
            {"op": "add", "path": format!("/spec/{field}"), "value": value},
        ]);
        self.cluster.json_patch::<Lease>(&self.url(), &patch).await.map(drop)
    }
}

fn micro_time() -> String {
    format!("{:.6}", jiff::Timestamp::now())
}
