//! Following the responder's pods and its ConfigMap.

use std::cell::Cell;

use super::follow;
use crate::{
    cluster::{
        urls::{CONFIG_MAPS, ENDPOINT_SLICES},
        watch::{Event, Start},
    },
    model::{Object, SERVICE_LABEL},
    operator::{Operator, tasks::responder::Responder},
};

/// The name of the watch on the responder's pods.
pub const RESPONDER: &str = "responder";

pub async fn watch(operator: &Operator) {
    let Some(responder) = &operator.stand_ins.responder else { return };
    let pods = ENDPOINT_SLICES.of(&responder.namespace).labelled(SERVICE_LABEL, &responder.name);
    let pods = follow(operator, RESPONDER, pods, Start::WithList, |event| {
        if responder.note_slice(&event) {
            operator.unsynced.send_if_modified(|unsynced| unsynced.remove(RESPONDER));
            operator.stand_ins.republish_all();
        }
    });
    tokio::join!(pods, watch_config(operator, responder));
}

/// Posts the answers again if someone else rewrites the ConfigMap, as `helm upgrade --force-replace` does.
async fn watch_config(operator: &Operator, responder: &Responder) {
    let (latest, changed) = (Cell::new(None), tokio::sync::Notify::new());
    let url = CONFIG_MAPS.of(&responder.namespace).only(&responder.name).metadata();
    let watching = follow(operator, "board", url, Start::FromNow, |event| {
        match event {
            Event::Changed(Object { metadata }) => latest.set(metadata.resource_version.parse().ok()),
            // Changes may have been missed, and versions may have gone down.
            Event::ListEnded => latest.set(None),
            _ => return,
        }
        changed.notify_one();
    });
    let checking = async {
        loop {
            changed.notified().await;
            if responder.config.refresh(latest.get()).await {
                operator.stand_ins.republish_all();
            }
        }
    };
    tokio::join!(watching, checking);
}
