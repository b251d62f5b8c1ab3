//! The admission policies that refuse a tripped revision's pods or runs: their bindings, and whether they work.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::json;

use super::Mask;
use crate::{
    api::{CrashLoopBreaker, Selector, TargetKind},
    cluster::{Cluster, Error, Optional, Result, breakers, urls::MASK_BINDINGS},
    decide::MaskTrial,
    model::{Meta, Object, Revision, Workload},
};

/// The API server checks each value for each new pod. Past this many, that costs more than it saves.
const MOST_VALUES: usize = 2000;
/// A selector cannot list nothing.
const NO_REVISION: &str = "none";
/// The mask refuses a pod with this code, and any other trial with another.
const FORBIDDEN: u16 = 403;

/// The label values of the revisions that a mask may have to refuse.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Suspects {
    pub values: BTreeSet<String>,
    /// If not, no value may be taken off the list.
    pub is_complete: bool,
    /// It may have to refuse a revision that does not exist yet, so there is no list.
    pub is_unbounded: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Binding {
    metadata: Meta,
    spec: Spec,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    match_resources: MatchResources,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct MatchResources {
    object_selector: Selector,
}

pub async fn is_installed(cluster: &Cluster, kind: TargetKind) -> Result<bool> {
    let Some(mask) = super::mask_of(kind) else { return Ok(false) };
    Ok(cluster.get::<Object>(&MASK_BINDINGS.all().child(mask.name).metadata()).await.optional()?.is_some())
}

/// Asks the mask what it would say to a pod of this revision.
///
/// The right to create pods, even for a dry run, amounts to control of the cluster. So the mask also judges a
/// breaker that has a pod's labels and owner, and the trial is a dry run of that.
pub async fn trial(
    cluster: &Cluster,
    breaker: &CrashLoopBreaker,
    workload: &Workload,
    revision: &Revision,
) -> Result<MaskTrial> {
    let Some(Mask { name, revision_label: Some(label) }) = super::mask_of(workload.kind) else {
        return Ok(MaskTrial::Unanswered);
    };
    let owner = if workload.kind == TargetKind::StatefulSet { &workload.metadata.uid } else { &revision.id };
    let patch = json!({"metadata": {
        "labels": {label: revision.label},
        "ownerReferences": [{"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "trial", "uid": owner}],
    }});
    let url = breakers::url(breaker).metadata().with("dryRun", "All");
    match cluster.merge::<Object>(&url, &patch).await {
        Ok(_) => Ok(MaskTrial::Unanswered),
        Err(Error::Api { code, message }) if message.contains(&format!("'{name}'")) => {
            Ok(if code == FORBIDDEN { MaskTrial::Refuses } else { MaskTrial::Admits })
        }
        Err(error) => Err(error),
    }
}

/// Has all other pods skip the mask. The breakers still decide, so a value too many does no harm.
pub async fn narrow(cluster: &Cluster, kind: TargetKind, suspects: &Suspects) -> Result<()> {
    let Some(Mask { name, revision_label: Some(label) }) = super::mask_of(kind) else { return Ok(()) };
    let url = MASK_BINDINGS.all().child(name);
    let Some(Binding { metadata, spec }) = cluster.get(&url).await.optional()? else { return Ok(()) };
    let mut requirements = spec.match_resources.object_selector.match_expressions;
    let own = requirements.iter().position(|requirement| requirement.key == label);
    let listed = own.map(|index| BTreeSet::from_iter(requirements.remove(index).values));
    let wanted = wanted(listed.as_ref(), suspects);
    if wanted == listed {
        return Ok(());
    }
    let own = wanted.map(|values| json!({"key": label, "operator": "In", "values": values}));
    let requirements: Vec<_> = requirements.iter().map(|other| json!(other)).chain(own).collect();
    let patch = json!({
        "metadata": {"resourceVersion": metadata.resource_version},
        "spec": {"matchResources": {"objectSelector": {"matchExpressions": requirements}}},
    });
    match cluster.merge::<Object>(&url.metadata(), &patch).await {
        // An earlier chart does not grant this right. The mask then still works, only more slowly.
        Err(error) if error.is_forbidden() && listed.is_none() => Ok(()),
        result => result.map(drop),
    }
}

/// None stands for every revision.
fn wanted(listed: Option<&BTreeSet<String>>, suspects: &Suspects) -> Option<BTreeSet<String>> {
    let mut values =
        if suspects.is_complete { BTreeSet::from([NO_REVISION.into()]) } else { listed?.clone() };
    values.extend(suspects.values.iter().cloned());
    (values.len() <= MOST_VALUES && !suspects.is_unbounded).then_some(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_leaves_the_list_only_when_all_tripped_revisions_are_known() {
        let set = |values: &[&str]| values.iter().map(ToString::to_string).collect::<BTreeSet<_>>();
        let suspects = |is_complete| Suspects { values: set(&["new"]), is_complete, is_unbounded: false };
        assert_eq!(wanted(Some(&set(&["old"])), &suspects(true)), Some(set(&["new", "none"])));
        assert_eq!(wanted(Some(&set(&["old"])), &suspects(false)), Some(set(&["new", "old"])));
        assert_eq!(wanted(None, &suspects(false)), None);
        let many = Suspects { values: (0..MOST_VALUES).map(|n| n.to_string()).collect(), ..suspects(true) };
        assert_eq!(wanted(Some(&set(&["old"])), &Suspects { is_unbounded: true, ..suspects(true) }), None);
        assert_eq!(wanted(Some(&set(&["old"])), &many), None);
    }
}
