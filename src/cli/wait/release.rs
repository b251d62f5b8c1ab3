//! The workloads of a Helm release. They are found by their own metadata, because Helm's record is a Secret.

use std::collections::BTreeSet;

use anyhow::bail;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::Time,
    diagnose::near_spelling,
    model::{Counted, JobEnd, Meta},
    wait::{Kind, Name},
};

/// By convention, one of these holds the release's name.
const RELEASE_LABELS: [&str; 2] = ["app.kubernetes.io/instance", "release"];
/// The hooks that a deploy runs end in one of these. Others run for `helm test` or `helm uninstall`.
const DEPLOY_HOOKS: [&str; 3] = ["-install", "-upgrade", "-rollback"];

/// Their Jobs carry their labels, and run in their own time.
const STARTERS_OF_RUNS: [&str; 3] = ["CronJob", "ScaledJob", "AnalysisRun"];

/// A workload that exists.
pub struct Candidate {
    pub metadata: Meta,
    /// The value of `helm.sh/hook`.
    hook: Option<String>,
    failed_at: Option<Time>,
}

impl Candidate {
    pub fn parse(kind: Kind, object: &Value) -> Option<Self> {
        let end =
            Counted::deserialize(object).ok().and_then(|counted| counted.headcount(&kind.to_string()).end);
        Some(Self {
            metadata: Meta::deserialize(&object["metadata"]).ok()?,
            hook: object["metadata"]["annotations"]["helm.sh/hook"].as_str().map(Into::into),
            failed_at: if let Some(JobEnd::Failed { at, .. }) = end { Some(at) } else { None },
        })
    }

    /// It is part of what was deployed last. `peers` are the workloads that are deployed together with it.
    pub fn is_of_latest_deploy(&self, peers: &[&Self]) -> bool {
        let is_run =
            self.metadata.controller().is_some_and(|owner| STARTERS_OF_RUNS.contains(&owner.kind.as_str()));
        let is_of_deploy = |events: &String| {
            events.split(',').any(|event| DEPLOY_HOOKS.iter().any(|end| event.trim().ends_with(end)))
        };
        // Helm stops at a hook that fails and leaves it behind, so whatever it has done since is a later deploy.
        let is_superseded = |failed_at| peers.iter().any(|peer| peer.written_by_helm_at() > Some(failed_at));
        let is_current_hook = |events| is_of_deploy(events) && !self.failed_at.is_some_and(is_superseded);
        !self.metadata.is_deleting() && !is_run && self.hook.as_ref().is_none_or(is_current_hook)
    }

    fn written_by_helm_at(&self) -> Option<Time> {
        self.metadata
            .template_written_at()
            .filter(|_| self.release().is_some())
            .or(self.metadata.creation_timestamp.filter(|_| self.hook.is_some()))
    }

    fn release(&self) -> Option<&str> {
        self.metadata.annotations.helm_release.as_deref()
    }

    /// A hook has no annotation for that. It goes by its labels, or else by the longest name that it begins with.
    fn release_of_hook<'a>(&'a self, releases: &BTreeSet<&'a str>) -> Option<&'a str> {
        self.hook.as_ref()?;
        let by_label = RELEASE_LABELS.iter().find_map(|label| self.metadata.labels.get(*label));
        let by_name =
            releases.iter().filter(|release| self.metadata.name.starts_with(&format!("{release}-")));
        by_label.map(String::as_str).or(by_name.copied().max_by_key(|release| release.len()))
    }
}

pub fn workloads(release: &str, all: &[(&Name, &Candidate)]) -> anyhow::Result<Vec<Name>> {
    let mut releases = BTreeSet::from_iter(all.iter().filter_map(|(_, candidate)| candidate.release()));
    let near = near_spelling(release, releases.iter().copied());
    releases.insert(release);
    let is_own =
        |candidate: &Candidate| candidate.release_of_hook(&releases).or(candidate.release()) == Some(release);
    let mut own = Vec::from_iter(all.iter().copied().filter(|(_, candidate)| is_own(candidate)));
    let peers = Vec::from_iter(own.iter().map(|(_, candidate)| *candidate));
    own.retain(|(_, candidate)| candidate.is_of_latest_deploy(&peers));
    // Hooks outlast their release, so they alone must never pass for it.
    let is_known = own.iter().any(|(_, candidate)| candidate.hook.is_none() || candidate.failed_at.is_some());
    match near {
        _ if is_known => Ok(own.into_iter().map(|(name, _)| name.clone()).collect()),
        Some(near) => {
            bail!("no workload belongs to a Helm release {release:?}. There is a release named {near}")
        }
        None => bail!(
            "no workload belongs to a Helm release {release:?}. If Helm only rendered the chart, as under Argo CD, use -l or -f"
        ),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_release_has_its_own_workloads_and_the_hooks_of_its_latest_deploy() {
        let written = json!([{"time": Time(100), "fieldsV1": {"f:spec": {"f:template": {}}}}]);
        let own = |name: &str, release: &str| json!({"metadata": {"name": name, "annotations": {"meta.helm.sh/release-name": release}, "managedFields": written}});
        let hook = |name: &str, events: &str, labels: Value, failed_at: Option<i64>| {
            let failure = failed_at
                .map(|at| json!({"type": "Failed", "status": "True", "lastTransitionTime": Time(at)}));
            json!({"metadata": {"name": name, "labels": labels, "creationTimestamp": Time(failed_at.unwrap_or(95) - 1), "annotations": {"helm.sh/hook": events}}, "status": {"conditions": Vec::from_iter(failure)}})
        };
        let objects = [
            own("api", "shop"),
            own("console", "shop-admin"),
            hook("migrate", "pre-install, pre-upgrade", json!({"app.kubernetes.io/instance": "shop"}), None),
            hook("shop-seed", "post-upgrade", json!({}), Some(110)),
            hook("shop-failed-long-ago", "post-install", json!({}), Some(90)),
            hook("shop-seed-41", "post-upgrade", json!({}), Some(101)),
            hook("left-behind", "pre-install", json!({"release": "gone"}), None),
            hook("shop-test", "test", json!({}), None),
            hook("shop-admin-seed", "post-install", json!({}), None),
            hook("shop-of-another", "post-install", json!({"release": "other"}), None),
        ];
        let all = objects.map(|object| {
            let candidate = Candidate::parse(Kind::Job, &object).unwrap();
            (
                Name { namespace: String::new(), name: candidate.metadata.name.clone(), kind: Kind::Job },
                candidate,
            )
        });
        let all = Vec::from_iter(all.iter().map(|(name, candidate)| (name, candidate)));
        let names = |release| {
            workloads(release, &all).map(|names| Vec::from_iter(names.into_iter().map(|it| it.name)))
        };
        assert_eq!(names("shop").unwrap(), ["api", "migrate", "shop-seed"]);
        assert_eq!(names("shop-admin").unwrap(), ["console", "shop-admin-seed"]);
        assert!(names("shpo").unwrap_err().to_string().ends_with("a release named shop"));
        assert!(names("gone").is_err());
    }
}
