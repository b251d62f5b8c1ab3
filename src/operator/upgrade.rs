//! Waiting for CRDs that are new enough.

use std::time::Duration;

use crate::{
    api::schema::Published,
    cluster::{Cluster, Result, urls::OWN_SCHEMAS},
};

const LOOK_EVERY: Duration = Duration::from_secs(2);

/// Until this returns the process is not ready and does not campaign, so an earlier operator keeps leading.
pub async fn await_current_crds(cluster: &Cluster) {
    let mut said = String::new();
    loop {
        let problem = match first_gap(cluster).await {
            Ok(None) => return,
            Ok(Some(gap)) => format!(
                "the CRDs are older than this operator (they lack {gap}), so it does not act. To fix that, \
                 run `kubectl apply -f crds/` in this release, or `crashloop-breaker crds | kubectl apply -f -`"
            ),
            Err(error) => format!("cannot tell yet whether the CRDs are new enough: {error}"),
        };
        if problem != said {
            tracing::error!("{problem}");
            said = problem;
        }
        tokio::time::sleep(LOOK_EVERY).await;
    }
}

async fn first_gap(cluster: &Cluster) -> Result<Option<String>> {
    Ok(cluster.get::<Published>(&OWN_SCHEMAS.all()).await?.first_gap()?)
}
