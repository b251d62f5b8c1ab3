//! Argo's Rollouts are watched for as long as their CRD exists, which may come later than the operator.

use serde::de::IgnoredAny;

use super::workloads;
use crate::{
    api::TargetKind,
    cluster::{
        urls::{CRDS, ROLLOUTS},
        watch::{Event, Start, watch},
    },
    operator::Operator,
};

pub async fn watch_while_installed(operator: &Operator) {
    if !operator.settings.argo_rollouts {
        return;
    }
    let (sender, mut exists) = tokio::sync::watch::channel(false);
    let crd = CRDS.all().only(&format!("{}.{}", ROLLOUTS.plural, ROLLOUTS.group())).metadata();
    let mut is_listed = false;
    let watching_crd = watch(&operator.cluster, crd, Start::<IgnoredAny>::WithList, |event| match event {
        Event::ListStarted => is_listed = false,
        Event::Listed(_) => is_listed = true,
        Event::ListEnded => _ = sender.send_replace(is_listed),
        Event::Changed(_) => _ = sender.send_replace(true),
        Event::Deleted(_) => _ = sender.send_replace(false),
        Event::Connected(_) => {}
    });
    let watching_rollouts = async {
        while exists.wait_for(|exists| *exists).await.is_ok() {
            tokio::select! {
                () = workloads::watch(operator, TargetKind::Rollout) => {}
                _ = exists.wait_for(|exists| !exists) => {}
            }
            *operator.caches.fleet.lock().workloads_of(TargetKind::Rollout) = Default::default();
            let _ = operator.metrics.watch_up.remove_label_values(&[ROLLOUTS.plural]);
            operator.look_at_everything(None);
        }
    };
    tokio::join!(watching_crd, watching_rollouts);
}
