//! Following the responder's pods and its ConfigMap.

use std::cell::Cell;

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

impl Operator {
    pub async fn watch_responses(&self) {
        let Some(responder) = &self.stand_ins.responder else { return };
        let pods = ENDPOINT_SLICES.of(&responder.namespace).labelled(SERVICE_LABEL, &responder.name);
        let pods = self.follow(RESPONDER, pods, Start::WithList, |event| {
            if responder.note_slice(&event) {
                self.unsynced.send_if_modified(|unsynced| unsynced.remove(RESPONDER));
                self.stand_ins.republish_all();
            }
        });
        tokio::join!(pods, self.watch_config(responder));
    }

    /// Posts the answers again if someone else rewrites the ConfigMap, as `helm upgrade --force-replace` does.
    async fn watch_config(&self, responder: &Responder) {
        let (latest, changed) = (Cell::new(None), tokio::sync::Notify::new());
        let url = CONFIG_MAPS.of(&responder.namespace).only(&responder.name).metadata();
        let watching = self.follow("board", url, Start::WithList, |event| {
            if let Event::Listed(Object { metadata }) | Event::Changed(Object { metadata }) = event {
                latest.set(metadata.resource_version.parse().ok());
                changed.notify_one();
            }
        });
        let checking = async {
            loop {
                changed.notified().await;
                if responder.config.refresh(latest.get()).await {
                    self.stand_ins.republish_all();
                }
            }
        };
        tokio::join!(watching, checking);
    }
}
