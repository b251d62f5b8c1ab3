//! What a diagnosis rests on. Whatever could not be read is absent.

use super::{KILLED, Reading, Spec};
use crate::{
    api::{CannotStart, Cause, LastCrash, Time, Upstream},
    model::KubeletEvent,
};

#[derive(Default)]
pub struct Evidence {
    pub crash: LastCrash,
    /// In place of a crash.
    pub cannot_start: Option<CannotStart>,
    pub reading: Reading,
    /// Of the revision that fails.
    pub spec: Spec,
    pub revision: Option<u64>,
    /// Of the last good revision or, if none is known, of the one before.
    pub earlier_spec: Option<Spec>,
    /// The revision has worked, so its own changes are an unlikely cause.
    pub has_worked: bool,
    /// The kubelet's Events say that this probe has killed the container.
    pub killed_by: Option<ProbeKind>,
    pub dependency: Option<DependencyState>,
    pub config_maps: Vec<ConfigMap>,
    pub architecture: Option<String>,
    /// An edit of a Secret starts no probe.
    pub are_secrets_unwatched: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ProbeKind {
    Liveness,
    Startup,
}

impl ProbeKind {
    pub const ALL: [Self; 2] = [Self::Liveness, Self::Startup];

    pub fn word(self) -> &'static str {
        match self {
            Self::Liveness => "liveness",
            Self::Startup => "startup",
        }
    }

    /// The probe that has caused this crash, if the Event says so.
    pub fn behind(crash: &LastCrash, event: &KubeletEvent) -> Option<Self> {
        let says = |kind: &ProbeKind| {
            event.message.starts_with(&format!("Container {} failed {} probe", crash.container, kind.word()))
        };
        // The kubelet drops Events that repeat often, so an older one still counts for an end that looks like a kill.
        let is_of_run = event.last_timestamp.is_some_and(|time| crash.time.since(time) <= crash.ran_for());
        let looks_killed =
            KILLED.contains(&crash.exit_code) || (crash.exit_code == 0 && crash.ran_for_seconds > 1);
        ProbeKind::ALL.into_iter().find(says).filter(|_| is_of_run || looks_killed)
    }
}

/// What the cluster says of the host that the workload cannot reach.
#[derive(Clone, Debug, PartialEq)]
pub enum DependencyState {
    NoService {
        name: String,
        near: Option<String>,
        elsewhere: Option<String>,
    },
    NoPort {
        service: String,
        asked: u16,
        ports: Vec<u16>,
    },
    /// `id` is the Service as namespace/name.
    Down {
        service: String,
        id: String,
        upstream: Option<(Upstream, UpstreamState)>,
    },
    Up {
        service: String,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum UpstreamState {
    Fails(Cause),
    NotReady,
    AtZero,
}

/// Its metadata alone shows all this.
#[derive(Clone, Debug, Default)]
pub struct ConfigMap {
    pub name: String,
    pub keys: Vec<String>,
    /// If it was edited shortly before the workload began to fail.
    pub edited_at: Option<Time>,
}

/// The candidate that is at most two slips of the keyboard away.
pub fn near_spelling<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let most = if name.len() < 6 { 1 } else { 2 };
    let distances =
        candidates.map(|other| (strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase()), other));
    distances.filter(|(distance, other)| *distance <= most && *other != name).min().map(|(_, other)| other)
}
