//! Finding the workloads that the arguments name. Each argument must match something.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    str::FromStr,
    time::{Duration, Instant},
};

use anyhow::{Context, anyhow, bail, ensure};
use futures::future::try_join_all;
use tokio::time::sleep;

use super::{
    feed::{self, is_served},
    manifest::Entry,
    release::{self, Candidate},
};
use crate::{
    api::spoken,
    cli::{output, snapshot::check_namespace},
    cluster::{self, Cluster},
    diagnose::near_spelling,
    wait::{Images, Kind, Name, Topic},
};

/// An API server that restarts is back within this time. One that was never reached is probably the wrong one.
const RESTART: Duration = Duration::from_secs(20);

#[derive(clap::Args)]
#[group(id = "what", required = true, multiple = true)]
pub struct Selection {
    /// The workloads, each as KIND/NAME or NAME
    #[arg(value_name = "WORKLOAD")]
    names: Vec<Named>,
    /// The workloads of this Helm release
    #[arg(long, value_name = "NAME", value_parser = clap::builder::NonEmptyStringValueParser::new())]
    release: Option<String>,
    /// The workloads of a manifest, or of a folder of them; - is standard input. It can be given more than once
    #[arg(short, long, value_name = "FILE", value_delimiter = ',')]
    pub filename: Vec<PathBuf>,
    /// The workloads with these labels, such as app=shop
    #[arg(short = 'l', long, conflicts_with_all = ["filename", "release", "names"], value_parser = clap::builder::NonEmptyStringValueParser::new())]
    selector: Option<String>,
}

#[derive(Clone)]
struct Named {
    kind: Option<Kind>,
    name: String,
}

impl FromStr for Named {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let Some((resource, name)) = text.split_once('/') else {
            return Ok(Self { kind: None, name: text.into() });
        };
        let resource = resource.to_lowercase();
        let (word, group) = resource.split_once('.').unwrap_or((&resource, ""));
        let short_names = ["deploy", "sts", "ds", "job", "ro"];
        let is_meant = |(kind, short): &(Kind, &str)| {
            let long = kind.to_string().to_lowercase();
            [*short, &long, &format!("{long}s")].contains(&word)
                && (group.is_empty() || group.ends_with(kind.group()))
        };
        match Kind::ALL.into_iter().zip(short_names).find(is_meant) {
            Some((kind, _)) => Ok(Self { kind: Some(kind), name: name.into() }),
            None => Err("the kind must be deployment, statefulset, daemonset, job or rollout".into()),
        }
    }
}

/// The workloads that exist, of the kinds that matter.
type Listed = BTreeMap<Name, Candidate>;

impl Selection {
    pub async fn resolve(
        &self,
        cluster: &Cluster,
        namespace: &str,
        mut manifests: Vec<Entry>,
    ) -> anyhow::Result<BTreeMap<Name, Images>> {
        for Entry { name, .. } in manifests.iter_mut().filter(|entry| entry.name.namespace.is_empty()) {
            name.namespace = namespace.into();
        }
        let (began, mut has_warned) = (Instant::now(), false);
        let listed = loop {
            match self.list(cluster, namespace, &manifests).await {
                Err(error) if is_passing(&error) && began.elapsed() < RESTART => {
                    if !std::mem::replace(&mut has_warned, true) {
                        output::warn(&format!(
                            "{error:#}. It may be restarting, so it gets {}.",
                            spoken(RESTART)
                        ));
                    }
                    sleep(Duration::from_secs(1)).await;
                }
                listed => break listed?,
            }
        };
        let of_manifests = manifests.iter().map(|entry| entry.name.namespace.clone());
        let mut empty_namespaces = BTreeSet::from_iter(of_manifests);
        empty_namespaces.extend(manifests.is_empty().then(|| namespace.into()));
        empty_namespaces.retain(|namespace| listed.keys().all(|name| name.namespace != *namespace));
        let targets = self.pick(&listed, namespace, manifests);
        for namespace in empty_namespaces.iter().filter(|_| targets.is_err()) {
            check_namespace(cluster, namespace).await?;
        }
        targets
    }

    async fn list(&self, cluster: &Cluster, namespace: &str, manifests: &[Entry]) -> anyhow::Result<Listed> {
        let may_be_any = self.release.is_some()
            || self.selector.is_some()
            || self.names.iter().any(|it| it.kind.is_none());
        let is_wanted = |kind: &Kind| may_be_any || self.names.iter().any(|named| named.kind == Some(*kind));
        let of_manifests = manifests.iter().map(|entry| (entry.name.namespace.as_str(), entry.name.kind));
        let lists: BTreeSet<(&str, Kind)> = Kind::ALL
            .into_iter()
            .filter(is_wanted)
            .map(|kind| (namespace, kind))
            .chain(of_manifests)
            .collect();
        let reads = lists.into_iter().map(|(namespace, kind)| self.list_kind(cluster, namespace, kind));
        Ok(try_join_all(reads).await?.into_iter().flatten().collect())
    }

    async fn list_kind(
        &self,
        cluster: &Cluster,
        namespace: &str,
        kind: Kind,
    ) -> anyhow::Result<Vec<(Name, Candidate)>> {
        let url = feed::url(namespace, Topic::Workloads(kind));
        let url = self.selector.iter().fold(url, |url, selector| url.with("labelSelector", selector));
        let keep = |object| {
            let candidate = Candidate::parse(kind, &object)?;
            Some((
                Name { namespace: namespace.into(), name: candidate.metadata.name.clone(), kind },
                candidate,
            ))
        };
        match cluster.list_as(&url, keep).await {
            // Most clusters have no Argo Rollouts, and a refusal comes before the API server looks whether this one has.
            Err(error)
                if matches!(error.code(), Some(403 | 404))
                    && kind == Kind::Rollout
                    && !is_served(cluster, url.kind).await? =>
            {
                Ok(Vec::new())
            }
            listed => listed.map_err(|error| feed::cannot_read(&url, error)),
        }
    }

    fn pick(
        &self,
        listed: &Listed,
        namespace: &str,
        manifests: Vec<Entry>,
    ) -> anyhow::Result<BTreeMap<Name, Images>> {
        let here = Vec::from_iter(listed.iter().filter(|(name, _)| name.namespace == namespace));
        let mut names = Vec::new();
        for named in &self.names {
            names.push(find(named, listed, namespace)?);
        }
        if let Some(release) = &self.release {
            names.extend(
                release::workloads(release, &here).with_context(|| format!("in namespace {namespace}"))?,
            );
        }
        if let Some(selector) = &self.selector {
            let peers = Vec::from_iter(listed.values());
            let deployed = here.iter().filter(|(_, candidate)| candidate.is_of_latest_deploy(&peers));
            names.extend(deployed.map(|(name, _)| Name::clone(name)));
            ensure!(!names.is_empty(), "no workload in namespace {namespace} matches {selector:?}");
        }
        let mut targets = BTreeMap::from_iter(names.into_iter().map(|name| (name, Images::new())));
        let peers = Vec::from_iter(manifests.iter().filter_map(|entry| listed.get(&entry.name)));
        for Entry { name, images, is_hook } in manifests {
            if !is_hook {
                find(&Named { kind: Some(name.kind), name: name.name.clone() }, listed, &name.namespace)?;
                targets.insert(name, images);
            } else if listed.get(&name).is_some_and(|hook| hook.is_of_latest_deploy(&peers)) {
                // A hook that has not run this time can have an earlier image.
                targets.insert(name, Images::new());
            }
        }
        ensure!(
            !targets.is_empty(),
            "the manifests hold only hooks that do not exist, so there is nothing to wait for"
        );
        Ok(targets)
    }
}

fn is_passing(error: &anyhow::Error) -> bool {
    let error = error.downcast_ref::<cluster::Error>();
    error.is_some_and(|error| error.code().is_none_or(|code| code >= 500))
}

fn find(named: &Named, listed: &Listed, namespace: &str) -> anyhow::Result<Name> {
    let is_of_kind =
        |name: &&Name| name.namespace == namespace && named.kind.is_none_or(|kind| kind == name.kind);
    let of_kind = Vec::from_iter(listed.keys().filter(is_of_kind));
    match Vec::from_iter(of_kind.iter().filter(|name| name.name == named.name)).as_slice() {
        [only] => Ok(Name::clone(only)),
        [] => {
            let kind = named.kind.map_or("workload".into(), |kind| kind.to_string());
            let near = near_spelling(&named.name, of_kind.iter().map(|name| name.name.as_str()));
            let hint = near.map(|near| format!(". It has one named {near}")).unwrap_or_default();
            Err(anyhow!("namespace {namespace} has no {kind} named {:?}{hint}", named.name))
        }
        several => {
            let names = Vec::from_iter(several.iter().map(ToString::to_string));
            bail!("several workloads have that name. Say which one: {}", names.join(" or "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kind_can_be_written_as_kubectl_takes_and_prints_it() {
        let kind = |text: &str| Named::from_str(text).map(|named| named.kind).ok();
        for text in
            ["deploy/a", "Deployment/a", "deployments/a", "deployment.apps/a", "deployments.v1.apps/a"]
        {
            assert_eq!(kind(text), Some(Some(Kind::Deployment)));
        }
        assert_eq!((kind("rollout.argoproj.io/a"), kind("a")), (Some(Some(Kind::Rollout)), Some(None)));
        assert_eq!([kind("cronjob/a"), kind("statefulset.apps.kruise.io/a"), kind("/a")], [None; 3]);
    }
}
