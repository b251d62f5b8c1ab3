//! A map that follows a watch, relists included.

use std::collections::BTreeMap;

use crate::cluster::watch::Event;

pub trait Stored: PartialEq {
    fn supersedes(&self, known: &Self) -> bool {
        self != known
    }

    /// Before a list, whose versions are lower than the known ones if etcd was restored from a backup.
    fn forget_version(&mut self) {}
}

pub struct Store<K, V> {
    /// The flag marks entries that the current list has not mentioned yet.
    entries: BTreeMap<K, (V, bool)>,
    /// Only then does a missing entry mean that there is no such object.
    pub is_listed: bool,
}

impl<K, V> Default for Store<K, V> {
    fn default() -> Self {
        Self { entries: BTreeMap::new(), is_listed: false }
    }
}

impl<K: Ord + Clone, V: Stored> Store<K, V> {
    /// Returns the key whose value a watch event changed. `entry` gives None for an unreadable object.
    pub fn apply<T>(&mut self, event: &Event<T>, entry: impl Fn(&T) -> Option<(K, V)>) -> Option<K> {
        match event {
            Event::ListStarted => self.begin_list(),
            Event::ListEnded => self.end_list(),
            Event::Listed(object) => drop(entry(object).map(|(key, value)| self.insert(key, value))),
            Event::Changed(object) => {
                let (key, value) = entry(object)?;
                return self.insert(key.clone(), value).then_some(key);
            }
            Event::Deleted(object) => {
                return entry(object).map(|(key, _)| key).filter(|key| self.remove(key));
            }
            Event::Connected(_) => {}
        }
        None
    }

    pub fn begin_list(&mut self) {
        for (value, stale) in self.entries.values_mut() {
            value.forget_version();
            *stale = true;
        }
    }

    pub fn end_list(&mut self) {
        self.entries.retain(|_, (_, stale)| !*stale);
        self.is_listed = true;
    }

    /// Returns whether it was known.
    pub fn remove(&mut self, key: &K) -> bool {
        self.entries.remove(key).is_some()
    }

    pub fn insert(&mut self, key: K, value: V) -> bool {
        if let Some((known, stale)) = self.entries.get_mut(&key)
            && !value.supersedes(known)
        {
            *stale = false;
            return false;
        }
        self.entries.insert(key, (value, false));
        true
    }

    pub fn get(&self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|(value, _)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&K, &V)> {
        self.entries.iter().map(|(key, (value, _))| (key, value))
    }

    pub fn starting_at(&self, first: K) -> impl Iterator<Item = (&K, &V)> {
        self.entries.range(first..).map(|(key, (value, _))| (key, value))
    }
}
