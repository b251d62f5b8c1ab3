//! Writing incident records. It has a queue and a worker of its own, so a record that cannot be written holds
//! up no trip and no fix.

mod rescue;

use std::{collections::BTreeMap, rc::Rc, time::Duration};

use parking_lot::Mutex;

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, CrashLoopIncident, IncidentSpec, RecordStub, Time, record_name},
    cluster::{Cluster, Result, incidents},
    decide::Facts,
    history::Sighting,
    model::Key,
    operator::{
        Settings,
        caches::Caches,
        queue::{Priority, Queue},
    },
};

/// Bounds the memory that records which cannot be written take. Each can hold a log.
const MOST_WAITING_RECORDS: usize = 1500;
const MOST_WAITING_SIGHTINGS: usize = 8;
/// Gathers a trip's run of statuses into one write.
const DELAY: Duration = Duration::from_secs(1);
/// After the operator starts, its own passes get the time to report the ends that they find.
const TIDY_DELAY: Duration = Duration::from_secs(5);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RecordKey {
    namespace: String,
    name: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum RecordTask {
    Write(RecordKey),
    /// Keep a deleted record, if its namespace has taken it along.
    Rescue(RecordKey),
    Tidy,
}

pub struct Recorder {
    cluster: Cluster,
    caches: Rc<Caches>,
    settings: Rc<Settings>,
    queue: Queue<RecordTask>,
    state: Mutex<Backlog>,
}

#[derive(Default)]
struct Backlog {
    /// Without its log.
    last_sightings: BTreeMap<Key, Box<Sighting>>,
    waiting: BTreeMap<RecordKey, Vec<Sighting>>,
    /// The records that are to be rescued, already without their logs.
    deleted: BTreeMap<RecordKey, IncidentSpec>,
    /// How many records there are, once they have been listed.
    count: Option<usize>,
}

impl Recorder {
    pub fn new(cluster: Cluster, caches: Rc<Caches>, settings: Rc<Settings>) -> Self {
        Self { cluster, caches, settings, queue: Queue::default(), state: Mutex::default() }
    }

    pub fn start(&self) {
        self.queue.open();
    }

    pub fn stop(&self) {
        self.queue.close();
        *self.state.lock() = Backlog::default();
    }

    pub fn forget(&self, key: &Key) {
        self.state.lock().last_sightings.remove(key);
    }

    pub fn tidy_soon(&self) {
        self.queue.push(RecordTask::Tidy, TIDY_DELAY);
    }

    pub fn note(&self, breaker: &CrashLoopBreaker, status: &BreakerStatus, facts: &Facts) {
        let is_kept = self.settings.history.max_records > 0;
        let Some(sighting) = Sighting::of(breaker, status, facts).filter(|_| is_kept) else { return };
        let Backlog { last_sightings, waiting, .. } = &mut *self.state.lock();
        let workload = Key::guarded_by(breaker);
        if last_sightings.get(&workload).is_some_and(|last| !sighting.adds_to(last)) {
            return;
        }
        let name = record_name(&sighting.record.target_ref, &sighting.record.id);
        let key = RecordKey { namespace: breaker.namespace().into(), name };
        if waiting.len() >= MOST_WAITING_RECORDS && !waiting.contains_key(&key) {
            return tracing::warn!(
                ?key,
                "too many incident records wait to be written; this one is left out for now"
            );
        }
        last_sightings.insert(workload, Box::new(sighting.without_log()));
        let sightings = waiting.entry(key.clone()).or_default();
        sightings.pop_if(|earlier| earlier.is_same_moment(&sighting));
        if sightings.len() >= MOST_WAITING_SIGHTINGS {
            sightings.remove(1);
        }
        sightings.push(sighting);
        self.queue.push(RecordTask::Write(key), DELAY);
    }

    pub async fn run(&self) {
        tokio::join!(self.work_on_records(), self.watch_deleted_records());
    }

    async fn work_on_records(&self) {
        self.tidy_soon();
        loop {
            let task = self.queue.next(Priority::Normal).await;
            let result = match &task {
                RecordTask::Write(key) => self.write_record(key).await,
                RecordTask::Rescue(key) => self.rescue_record(key).await,
                RecordTask::Tidy => self.tidy_records(false).await,
            };
            if let Err(error) = &result {
                tracing::warn!(?task, %error, "cannot keep the incident records; will try again");
            }
            self.queue.finish(task, result.is_ok());
        }
    }

    async fn write_record(&self, key: &RecordKey) -> Result<()> {
        let sightings = self.state.lock().waiting.get(key).cloned().unwrap_or_default();
        let has_namespace = self.caches.fleet.lock().namespaces.get(&key.namespace).is_some();
        if let Some(first) = sightings.first().filter(|_| has_namespace) {
            let stored = incidents::get(&self.cluster, &key.namespace, &key.name).await?;
            let mut record =
                stored.clone().unwrap_or_else(|| CrashLoopIncident::new(&key.name, first.record.clone()));
            sightings.iter().for_each(|sighting| sighting.add_to(&mut record.spec));
            if stored.is_none() {
                self.make_room().await?;
            }
            if let Some(ended_at) = record.spec.ended_at {
                self.tidy_at(ended_at + self.settings.history.keep);
            }
            if stored.is_none_or(|stored| stored.spec != record.spec) {
                incidents::save(&self.cluster, &key.namespace, record).await?;
            }
        }
        let waiting = &mut self.state.lock().waiting;
        if let Some(left) = waiting.get_mut(key) {
            left.retain(|sighting| !sightings.contains(sighting));
            if left.is_empty() {
                waiting.remove(key);
            }
        }
        Ok(())
    }

    /// Counts the new record ahead of its write, whose answer can be lost.
    async fn make_room(&self) -> Result<()> {
        if self.state.lock().count.is_none_or(|count| count >= self.settings.history.max_records) {
            self.tidy_records(true).await?;
        }
        self.state.lock().count.iter_mut().for_each(|count| *count += 1);
        Ok(())
    }

    /// At most once an hour for records that are kept for days.
    fn tidy_at(&self, time: Time) {
        let slack = (self.settings.history.keep / 100).min(Duration::from_hours(1));
        self.queue.push(RecordTask::Tidy, time.remaining() + slack);
    }

    async fn tidy_records(&self, needs_room: bool) -> Result<()> {
        let retention = self.settings.history;
        let mut records = incidents::stubs(&self.cluster, self.settings.watch_namespace.as_deref()).await?;
        for surplus in retention.take_surplus(&mut records, needs_room, Time::now()) {
            incidents::delete(&self.cluster, &surplus).await?;
        }
        self.state.lock().count = Some(records.len());
        for record in records.iter_mut().filter(|record| record.ended_at.is_none()) {
            self.end_if_abandoned(record).await?;
        }
        if let Some(next) = records.iter().filter_map(|record| retention.expires_at(record)).min() {
            self.tidy_at(next);
        }
        Ok(())
    }

    /// The incident's breaker is gone or has a newer incident, and the end of this one was never recorded.
    async fn end_if_abandoned(&self, stub: &mut RecordStub) -> Result<()> {
        let key = RecordKey { namespace: stub.namespace.clone(), name: stub.name.clone() };
        let is_followed = self
            .caches
            .fleet
            .lock()
            .breakers_in(&key.namespace)
            .any(|breaker| breaker.record.as_ref() == Some(&key.name));
        if is_followed || self.state.lock().waiting.contains_key(&key) {
            return Ok(());
        }
        let Some(mut record) = incidents::get(&self.cluster, &key.namespace, &key.name).await? else {
            return Ok(());
        };
        stub.ended_at = Some(*record.spec.ended_at.get_or_insert(Time::now()));
        incidents::save(&self.cluster, &key.namespace, record).await
    }
}
