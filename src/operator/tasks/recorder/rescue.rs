//! Keeping the records of a namespace that is deleted. They move to the operator's namespace, without their logs.

use std::time::Duration;

use super::{RecordKey, RecordTask, Recorder};
use crate::{
    api::{CrashLoopIncident, IncidentSpec, Time},
    cluster::{
        Optional, Result, incidents,
        urls::{INCIDENTS, NAMESPACES},
        watch::{Event, Start, watch},
    },
    model::Object,
};

impl Recorder {
    /// The event is the last chance to see a record, since nothing may hold up the deletion of its namespace.
    pub(super) async fn watch_deleted_records(&self) {
        if self.settings.own_namespace.is_none() || self.settings.history.max_records == 0 {
            return;
        }
        watch(
            &self.cluster,
            INCIDENTS.within(self.settings.watch_namespace.as_deref()),
            Start::FromNow,
            |event| {
                let Event::Deleted(CrashLoopIncident { metadata, spec }) = event else { return };
                let Some((namespace, name)) =
                    metadata.namespace.zip(metadata.name).filter(|_| spec.namespace.is_none())
                else {
                    return;
                };
                self.rescue_soon(RecordKey { namespace, name }, spec);
            },
        )
        .await;
    }

    fn rescue_soon(&self, key: RecordKey, record: IncidentSpec) {
        self.state.lock().deleted.insert(key.clone(), record.outliving(&key.namespace, Time::now()));
        self.queue.push(RecordTask::Rescue(key), Duration::ZERO);
    }

    pub(super) async fn rescue_record(&self, key: &RecordKey) -> Result<()> {
        let record = self.state.lock().deleted.get(key).cloned();
        if let Some((record, home)) =
            record.zip(self.settings.own_namespace.as_ref().filter(|own| **own != key.namespace))
            && self.is_namespace_going(&key.namespace).await?
            && incidents::get(&self.cluster, home, &key.name).await?.is_none()
        {
            self.tidy_at(record.ended_at.unwrap_or_default() + self.settings.history.keep);
            incidents::save(&self.cluster, home, CrashLoopIncident::new(&key.name, record)).await?;
        }
        self.state.lock().deleted.remove(key);
        Ok(())
    }

    async fn is_namespace_going(&self, name: &str) -> Result<bool> {
        let namespace =
            self.cluster.get::<Object>(&NAMESPACES.all().child(name).metadata()).await.optional()?;
        Ok(namespace.is_none_or(|namespace| namespace.metadata.is_deleting()))
    }
}
