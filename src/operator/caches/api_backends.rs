//! Which Services the API server calls, and which API groups it has.
//!
//! Every CRD has to be read for this, so it is kept until a watch shows a change.

use std::{cell::Cell, sync::Arc};

use futures::future::join_all;
use parking_lot::Mutex;
use serde::de::IgnoredAny;
use tokio::sync::OnceCell;

use crate::{
    cluster::{
        Cluster, Optional, Result,
        api_backends::{self, Backends, ServiceName},
        urls::Kind,
        watch::{Event, Start, watch},
    },
    model::ApiRole,
};

pub struct ApiBackends {
    cluster: Cluster,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    latest: Arc<OnceCell<Backends>>,
    watches_down: usize,
}

impl ApiBackends {
    pub fn new(cluster: Cluster) -> Self {
        Self { cluster, known: Mutex::default() }
    }

    /// What the API server calls this Service for.
    pub async fn role(&self, namespace: &str, service: &str) -> Result<Option<ApiRole>> {
        let name = ServiceName { namespace: namespace.into(), name: service.into() };
        self.ask(|backends| backends.roles.get(&name).cloned()).await
    }

    pub async fn has_api(&self, kind: Kind) -> Result<bool> {
        self.ask(|backends| backends.groups.contains(kind.group())).await
    }

    async fn ask<T>(&self, question: impl FnOnce(&Backends) -> T) -> Result<T> {
        let latest = {
            let known = self.known.lock();
            if known.watches_down == 0 { known.latest.clone() } else { Arc::default() }
        };
        latest.get_or_try_init(|| api_backends::read(&self.cluster)).await.map(question)
    }

    pub async fn keep_current(&self) {
        let watches = api_backends::SOURCES.map(async |(kind, _)| {
            let (url, is_down) = (kind.all().metadata(), Cell::new(false));
            // These rights are optional, and a watch would complain for ever.
            if matches!(self.cluster.latest_version(&url).await.if_allowed(), Ok(None)) {
                return;
            }
            watch(&self.cluster, url, Start::<IgnoredAny>::FromNow, |event| {
                let mut known = self.known.lock();
                if let Event::Connected(connection) = event {
                    let is_up = connection.is_ok();
                    known.watches_down += usize::from(!is_up);
                    known.watches_down -= usize::from(is_down.replace(!is_up));
                } else {
                    known.latest = Arc::default();
                }
            })
            .await;
        });
        join_all(watches).await;
    }
}
