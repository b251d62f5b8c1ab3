//! The failure that is to be diagnosed.

use crate::{
    api::{CannotStart, Cause, LastCrash, Rules, Time},
    detect::{self, Blockage, PodFailure},
    diagnose::{self, Evidence, Reading, Signatures},
    model::{Members, Pod, Revision, Workload},
    redact::Literals,
};

/// One failure, and what is known about it already.
#[derive(Default)]
pub struct Failure<'a> {
    pub namespace: &'a str,
    pub crash: LastCrash,
    pub cannot_start: Option<CannotStart>,
    pub pod: Option<&'a Pod>,
    pub workload: Option<&'a Workload>,
    pub members: Option<&'a Members>,
    /// The id of the last good revision, if that is an earlier one.
    pub good_revision: Option<&'a str>,
    pub has_worked: bool,
    pub failing_since: Option<Time>,
    /// Those that its template holds.
    pub secrets: Literals,
}

impl<'a> Failure<'a> {
    /// None unless the pod has crashed or cannot start.
    pub fn of_pod(pod: &'a Pod, now: Time) -> Option<Self> {
        let rules = Rules::default();
        let crashes = detect::crashed(pod, &rules.trip);
        let crash =
            crashes.max_by_key(|(container, crash)| (!container.ready, crash.time)).map(|(_, crash)| crash);
        let crash = crash.or_else(|| Some(PodFailure::of(pod)?.report));
        let cannot_start = Blockage::of(pod).filter(|blockage| crash.is_none() && !blockage.is_unexplained());
        (crash.is_some() || cannot_start.is_some()).then(|| Self {
            namespace: &pod.metadata.namespace,
            crash: crash.unwrap_or_default(),
            cannot_start: cannot_start.map(|blockage| blockage.report),
            pod: Some(pod),
            has_worked: detect::has_run_long(pod, &rules, now),
            failing_since: pod.unready_since(),
            ..Self::default()
        })
    }

    pub fn container(&self) -> &str {
        let of_blocked = self.cannot_start.as_ref().map(|pod| pod.container.as_deref());
        let main = self.workload.map_or("", |workload| &workload.template.main_container);
        of_blocked.unwrap_or(Some(&self.crash.container)).unwrap_or(main)
    }

    pub fn read(&self, log: Option<&str>, may_read_logs: bool, signatures: &Signatures) -> Reading {
        self.last_words(log, may_read_logs).read(signatures)
    }

    pub fn last_words(&self, log: Option<&str>, may_read_logs: bool) -> LastWords {
        let container =
            self.pod.iter().flat_map(|pod| pod.containers()).find(|known| known.name == self.crash.container);
        let end = container.and_then(|container| container.latest_end());
        LastWords {
            text: diagnose::last_words(log, end, may_read_logs),
            crash: self.cannot_start.is_none().then(|| self.crash.clone()),
            secrets: self.secrets.clone(),
        }
    }

    /// With nothing read from the cluster.
    pub fn evidence(&self, reading: Reading) -> Evidence {
        Evidence {
            crash: self.crash.clone(),
            cannot_start: self.cannot_start.clone(),
            has_worked: self.has_worked,
            reading,
            ..Evidence::default()
        }
    }

    /// The one that fails, and the one to compare it with.
    pub(super) fn revisions(&self) -> Option<(&'a Revision, Option<&'a Revision>)> {
        let members = self.members?;
        let of_pod = self.pod.and_then(|pod| members.revision(&pod.revision));
        let own = of_pod.or(members.current.as_ref())?;
        let earlier = members.revisions().filter(|other| other.number < own.number);
        let serves =
            |other: &Revision| members.pods.iter().any(|pod| pod.revision == other.id && pod.is_ready());
        Some((
            own,
            earlier.max_by_key(|other| {
                (Some(other.id.as_str()) == self.good_revision, serves(other), other.number)
            }),
        ))
    }
}

/// All that reading a log takes, so that another thread can do it.
pub struct LastWords {
    text: String,
    /// None for a pod that cannot start.
    crash: Option<LastCrash>,
    secrets: Literals,
}

impl LastWords {
    pub fn read(&self, signatures: &Signatures) -> Reading {
        match &self.crash {
            Some(crash) => diagnose::suspect(crash, &self.secrets.hide(&self.text), signatures),
            None => Reading { cause: Cause::CannotStart, ..Reading::default() },
        }
    }
}

/// The pod that shows best why these pods fail.
pub fn most_telling<'a>(pods: impl Iterator<Item = &'a Pod>, now: Time) -> Option<Failure<'a>> {
    let rank = |failure: &Failure| (failure.pod.is_some_and(|pod| !pod.is_ready()), failure.crash.time);
    pods.filter_map(|pod| Failure::of_pod(pod, now)).max_by_key(rank)
}
