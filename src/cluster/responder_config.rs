//! The ConfigMap that tells the responder what to answer on each port.
//!
//! It is all that the responder can read, and the only record of which port is whose.

use std::{collections::BTreeMap, ops::RangeInclusive, time::Duration};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    Cluster, Optional, Result,
    urls::{CONFIG_MAPS, Url},
};
use crate::{
    api::Time,
    model::{Meta, Object},
};

/// Longer than a responder can hold an old config without noticing, so a reused port is never mistaken.
const QUARANTINE: Duration = Duration::from_mins(10);
/// What the values of a ConfigMap may add up to.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    /// The breaker's UID.
    pub tenant: String,
    pub status_code: u16,
    pub message: String,
    pub retry_at: Option<Time>,
    /// A call may be what wakes the workload, so the stand-in must go at `retry_at`, even while no operator runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ends_at_retry: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Entry {
    Taken(Answer),
    Freed { freed_at: Time },
}

impl Entry {
    fn text(&self) -> String {
        json!(self).to_string()
    }
}

/// Why an answer is not in the ConfigMap.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum NoRoom {
    #[error("the responder has no port free")]
    NoPort,
    #[error("the responder's ConfigMap is full")]
    Full,
    #[error("the responder's ConfigMap is missing")]
    NoConfigMap,
}

/// An answer's port.
pub type Placement = std::result::Result<u16, NoRoom>;

#[derive(Debug, Default, Deserialize)]
#[serde(from = "ConfigMap")]
pub struct ResponderConfig {
    version: String,
    bytes: usize,
    /// The entries that are not written yet, as text.
    changes: BTreeMap<u16, String>,
    entries: BTreeMap<u16, Entry>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConfigMap {
    metadata: Meta,
    data: BTreeMap<String, String>,
}

impl From<ConfigMap> for ResponderConfig {
    fn from(map: ConfigMap) -> Self {
        let entry =
            |(port, entry): (&String, &String)| Some((port.parse().ok()?, serde_json::from_str(entry).ok()?));
        Self {
            version: map.metadata.resource_version,
            bytes: map.data.values().map(String::len).sum(),
            changes: BTreeMap::new(),
            entries: map.data.iter().filter_map(entry).collect(),
        }
    }
}

impl ResponderConfig {
    pub fn answers(&self) -> impl Iterator<Item = (u16, &Answer)> {
        self.entries.iter().filter_map(|(port, entry)| match entry {
            Entry::Taken(answer) => Some((*port, answer)),
            Entry::Freed { .. } => None,
        })
    }

    fn port_for(&self, tenant: &str, ports: RangeInclusive<u16>, now: Time) -> Option<u16> {
        let own = self.answers().find(|(_, answer)| answer.tenant == tenant).map(|(port, _)| port);
        own.or_else(|| {
            ports.into_iter().find(|port| match self.entries.get(port) {
                Some(Entry::Taken(_)) => false,
                Some(Entry::Freed { freed_at }) => now.since(*freed_at) >= QUARANTINE,
                None => true,
            })
        })
    }

    fn place(&mut self, answer: Answer, ports: RangeInclusive<u16>, now: Time) -> Placement {
        let port = self.port_for(&answer.tenant, ports, now).ok_or(NoRoom::NoPort)?;
        self.set(port, Entry::Taken(answer))
    }

    fn set(&mut self, port: u16, entry: Entry) -> Placement {
        let known = self.entries.get(&port);
        if known != Some(&entry) {
            let text = entry.text();
            let bytes = (self.bytes + text.len()).saturating_sub(known.map_or(0, |known| known.text().len()));
            if bytes > MOST_BYTES {
                return Err(NoRoom::Full);
            }
            self.bytes = bytes;
            self.changes.insert(port, text);
            self.entries.insert(port, entry);
        }
        Ok(port)
    }
}

pub struct ResponderConfigWriter {
    url: Url,
    ports: RangeInclusive<u16>,
    /// The config as last read or written. Holding the lock makes writes take turns.
    known: tokio::sync::Mutex<Option<ResponderConfig>>,
    /// Each write sends the whole config to every responder, so one write includes the entries of all waiting callers.
    waiting: parking_lot::Mutex<Vec<Answer>>,
}

impl ResponderConfigWriter {
    pub fn new(namespace: &str, name: &str, ports: RangeInclusive<u16>) -> Self {
        let url = CONFIG_MAPS.of(namespace).child(name);
        Self { url, ports, known: Default::default(), waiting: Default::default() }
    }

    pub async fn post(&self, cluster: &Cluster, answer: Answer) -> Result<Placement> {
        self.waiting.lock().push(answer.clone());
        let place_all = |config: &mut ResponderConfig| {
            for other in std::mem::take(&mut *self.waiting.lock()) {
                // Each waiting caller finds out in its own turn whether its entry was written.
                let _ = config.place(other, self.ports.clone(), Time::now());
            }
            config.place(answer.clone(), self.ports.clone(), Time::now())
        };
        let placed = self.edit(cluster, place_all).await;
        self.waiting.lock().retain(|other| other.tenant != answer.tenant);
        Ok(placed?.unwrap_or(Err(NoRoom::NoConfigMap)))
    }

    /// Returns whether that made room.
    pub async fn take_down(&self, cluster: &Cluster, is_over: impl Fn(&str) -> bool) -> Result<bool> {
        let free = |config: &mut ResponderConfig| {
            let over = config.answers().filter(|(_, answer)| is_over(&answer.tenant));
            let ports: Vec<u16> = over.map(|(port, _)| port).collect();
            ports
                .into_iter()
                .filter(|port| config.set(*port, Entry::Freed { freed_at: Time::now() }).is_ok())
                .count()
        };
        Ok(self.edit(cluster, free).await?.is_some_and(|freed| freed > 0))
    }

    /// Drops the copy in memory unless it is at least at `version`. Returns whether there is now none.
    pub async fn refresh(&self, version: Option<u64>) -> bool {
        let mut known = self.known.lock().await;
        known.take_if(|config| version.is_none() || config.version.parse().ok() < version);
        known.is_none()
    }

    /// None if there is no config.
    async fn edit<T>(
        &self,
        cluster: &Cluster,
        change: impl FnOnce(&mut ResponderConfig) -> T,
    ) -> Result<Option<T>> {
        let mut known = self.known.lock().await;
        let Some(mut config) = (match known.take() {
            Some(config) => Some(config),
            None => cluster.get(&self.url).await.optional()?,
        }) else {
            return Ok(None);
        };
        let result = change(&mut config);
        let data = std::mem::take(&mut config.changes);
        if !data.is_empty() {
            let patch = json!({"metadata": {"resourceVersion": config.version}, "data": data});
            let Object { metadata } = cluster.merge(&self.url.clone().metadata(), &patch).await?;
            config.version = metadata.resource_version;
        }
        *known = Some(config);
        Ok(Some(result))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_stays_with_its_tenant_and_rests_before_it_is_reused() {
        let config: ResponderConfig = serde_json::from_value(json!({"data": {
            "1": r#"{"freedAt": "1970-01-01T00:00:00Z"}"#,
            "2": r#"{"tenant": "a", "statusCode": 503, "message": ""}"#,
            "junk": "",
        }}))
        .unwrap();
        assert_eq!(config.port_for("a", 1..=3, Time(600)), Some(2));
        assert_eq!(config.port_for("b", 1..=3, Time(599)), Some(3));
        assert_eq!(config.port_for("b", 1..=2, Time(599)), None);
        assert_eq!(config.port_for("b", 1..=3, Time(600)), Some(1));
    }
}
