//! The watches of a wait. There is one for each kind and namespace, however many workloads there are.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::anyhow;
use futures::future::{AbortHandle, Abortable, join_all, try_join_all};
use parking_lot::{Mutex, MutexGuard};
use serde_json::Value;
use tokio::sync::Notify;

use crate::{
    cluster::{
        self, Cluster, Optional,
        urls::{self, Url},
        watch::{Event, Start, watch},
    },
    json::items,
    wait::{Item, Kind, Name, Store, Table, Topic},
};

/// The name of a pod's owner begins with at least this much of its workload's.
const STEM_LENGTH: usize = 200;

/// A namespace, and what is followed in it.
type Source = (String, Topic);

pub struct Feed<'a> {
    cluster: &'a Cluster,
    /// Of the workloads that are waited for.
    stems: Vec<String>,
    store: Mutex<Store>,
    links: Mutex<BTreeMap<Source, Link>>,
    restart: Notify,
}

enum Link {
    Connecting,
    Up,
    Down(anyhow::Error),
    /// It was refused from the start. One that has worked is also refused for a moment when the API server restarts.
    Refused(anyhow::Error),
}

pub enum Sight {
    Clear,
    Connecting,
    Lost(String),
}

pub fn url(namespace: &str, topic: Topic) -> Url {
    match topic {
        Topic::Workloads(Kind::Deployment) => urls::DEPLOYMENTS.of(namespace),
        Topic::Workloads(Kind::StatefulSet) => urls::STATEFUL_SETS.of(namespace),
        Topic::Workloads(Kind::DaemonSet) => urls::DAEMON_SETS.of(namespace),
        Topic::Workloads(Kind::Job) => urls::JOBS.of(namespace),
        Topic::Workloads(Kind::Rollout) => urls::ROLLOUTS.of(namespace),
        Topic::ReplicaSets => urls::REPLICA_SETS.of(namespace),
        Topic::ControllerRevisions => urls::CONTROLLER_REVISIONS.of(namespace),
        Topic::Pods => urls::PODS.of(namespace),
        Topic::Breakers => urls::BREAKERS.of(namespace),
        Topic::ConfigMaps => urls::CONFIG_MAPS.of(namespace).metadata(),
        Topic::Events => urls::EVENTS.of(namespace).with("fieldSelector", "involvedObject.kind=Pod"),
    }
}

fn topics(kind: Kind) -> Vec<Topic> {
    let mut topics = vec![Topic::Workloads(kind), Topic::Pods, Topic::ConfigMaps];
    topics.extend(match kind {
        Kind::Deployment => vec![Topic::ReplicaSets, Topic::Breakers, Topic::Events],
        Kind::Rollout => return [topics, self::topics(Kind::Deployment)].concat(),
        Kind::StatefulSet => vec![Topic::ControllerRevisions, Topic::Breakers, Topic::Events],
        Kind::DaemonSet => vec![Topic::ControllerRevisions, Topic::Events],
        Kind::Job => Vec::new(),
    });
    topics
}

/// The rules can do without it.
fn is_optional(topic: Topic) -> bool {
    matches!(topic, Topic::Breakers | Topic::ConfigMaps | Topic::Events)
}

pub fn cannot_read(url: &Url, error: cluster::Error) -> anyhow::Error {
    let what = match error.code() {
        Some(403) => format!("the right to list and watch {} is missing", url.kind.plural),
        Some(_) => format!("cannot read {}", url.kind.plural),
        None => return error.into(),
    };
    anyhow::Error::from(error).context(what)
}

/// Every user may ask that.
pub async fn is_served(cluster: &Cluster, kind: urls::Kind) -> cluster::Result<bool> {
    let api: Option<Value> = cluster.get(&Url::of_api(kind.version())).await.optional()?;
    Ok(api.is_some_and(|api| items(&api["resources"]).any(|resource| resource["name"] == kind.plural)))
}

impl<'a> Feed<'a> {
    pub fn new<'n>(cluster: &'a Cluster, names: impl Iterator<Item = &'n Name>) -> Self {
        let (mut stems, mut sources) = (Vec::new(), BTreeSet::new());
        for Name { namespace, name, kind } in names {
            stems.push(name[..name.floor_char_boundary(STEM_LENGTH)].into());
            sources.extend(topics(*kind).into_iter().map(|topic| (namespace.clone(), topic)));
        }
        let links = sources.into_iter().map(|source| (source, Link::Connecting)).collect();
        Self { cluster, stems, store: Mutex::default(), links: Mutex::new(links), restart: Notify::new() }
    }

    pub fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock()
    }

    /// It fails if a watch that is needed is refused.
    pub fn sight(&self) -> anyhow::Result<Sight> {
        let mut sight = Sight::Clear;
        for ((_, topic), link) in self.links.lock().iter() {
            sight = match (link, sight) {
                (Link::Refused(error), _) if !is_optional(*topic) => return Err(anyhow!("{error:#}")),
                (Link::Down(error), _) => Sight::Lost(format!("{error:#}")),
                (Link::Connecting, Sight::Clear) => Sight::Connecting,
                (_, sight) => sight,
            };
        }
        Ok(sight)
    }

    pub fn is_refused(&self, namespace: &str, topic: Topic) -> bool {
        matches!(self.links.lock().get(&(namespace.into(), topic)), Some(Link::Refused(_)))
    }

    fn allowed_sources(&self) -> Vec<Source> {
        let links = self.links.lock();
        let allowed = links.iter().filter(|(_, link)| !matches!(link, Link::Refused(_)));
        allowed.map(|(source, _)| source.clone()).collect()
    }

    /// Keeps the store up to date, for as long as it is polled.
    pub async fn follow(&self) {
        let mut has_worked = false;
        loop {
            let sources = self.allowed_sources();
            tokio::select! {
                _ = join_all(sources.iter().map(|source| self.follow_source(source, has_worked))) => return,
                () = self.restart.notified() => has_worked = true,
            }
        }
    }

    /// For when the store has turned out to be behind. The sight is clear again once all is listed anew.
    pub fn start_again(&self) {
        for source in self.allowed_sources() {
            self.links.lock().insert(source, Link::Connecting);
        }
        self.restart.notify_one();
    }

    async fn follow_source(&self, source @ (namespace, topic): &Source, mut has_worked: bool) {
        let (url, (stop, stopped)) = (url(namespace, *topic), AbortHandle::new_pair());
        let mut listed = Table::new();
        let on = |event: Event<Value>| match event {
            Event::ListStarted => listed.clear(),
            Event::Listed(object) => self.put(&mut listed, *topic, &object),
            Event::ListEnded => self.store().replace(namespace, *topic, Some(std::mem::take(&mut listed))),
            Event::Changed(object) => self.put(self.store().table_mut(namespace, *topic), *topic, &object),
            Event::Deleted(object) => remove(self.store().table_mut(namespace, *topic), *topic, &object),
            Event::Connected(connection) => {
                has_worked |= connection.is_ok();
                let link = match connection {
                    Ok(()) => Link::Up,
                    Err(error) if !has_worked && matches!(error.code(), Some(401 | 403 | 404)) => {
                        stop.abort();
                        self.store().replace(namespace, *topic, None);
                        Link::Refused(cannot_read(&url, error))
                    }
                    Err(error) => Link::Down(cannot_read(&url, error)),
                };
                self.links.lock().insert(source.clone(), link);
            }
        };
        Abortable::new(watch(self.cluster, url.clone(), Start::WithList, on), stopped).await.ok();
    }

    /// Reads all that is watched once more. A watch that has been cut off in silence looks just like a calm cluster.
    pub async fn snapshot(&self) -> cluster::Result<Store> {
        let sources = self.allowed_sources();
        let tables = sources.iter().map(async |(namespace, topic)| {
            let mut table = Table::new();
            self.cluster
                .for_each(&url(namespace, *topic), |object| self.put(&mut table, *topic, &object))
                .await?;
            cluster::Result::Ok(table)
        });
        let mut store = Store::default();
        for ((namespace, topic), table) in sources.iter().zip(try_join_all(tables).await?) {
            store.replace(namespace, *topic, Some(table));
        }
        Ok(store)
    }

    /// The pods and revisions of other workloads are not kept, so a large namespace costs no memory.
    fn put(&self, table: &mut Table, topic: Topic, object: &Value) {
        let mut owners =
            items(&object["metadata"]["ownerReferences"]).filter_map(|owner| owner["name"].as_str());
        let is_owned = matches!(topic, Topic::Pods | Topic::ReplicaSets | Topic::ControllerRevisions);
        let is_wanted =
            !is_owned || owners.any(|owner| self.stems.iter().any(|stem| owner.starts_with(stem)));
        match is_wanted.then(|| Item::parse(topic, object)).flatten() {
            Some(item) => table.insert(name_of(object).into(), item),
            None => table.remove(name_of(object)),
        };
    }
}

/// A workload's last state is kept, since a Job can be deleted the moment that it ends.
fn remove(table: &mut Table, topic: Topic, object: &Value) {
    table.remove(name_of(object));
    if let Some(Item::Workload(mut deploy)) = Item::parse(topic, object) {
        deploy.is_deleted = true;
        table.insert(name_of(object).into(), Item::Workload(deploy));
    }
}

fn name_of(object: &Value) -> &str {
    object["metadata"]["name"].as_str().unwrap_or_default()
}
