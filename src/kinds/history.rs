//! What StatefulSets and DaemonSets share: ControllerRevisions, and pods that are labelled with theirs.

use serde::Deserialize;
use serde_json::Value;

use super::{Claim, selected, selected_pods};
use crate::{
    api::TargetKind,
    cluster::{Cluster, Result, urls::CONTROLLER_REVISIONS},
    model::{Key, Members, Meta, Pod, PodTemplate, Revision, Workload},
};

/// A revision with a longer name can have no pods.
const LONGEST_LABEL: usize = 63;

#[derive(Default, Deserialize)]
#[serde(default)]
struct ControllerRevision {
    metadata: Meta,
    revision: u64,
    /// A patch that replaces the workload's template.
    data: Patch,
}

#[derive(Default, Deserialize)]
#[serde(from = "Value")]
struct Patch(PodTemplate);

impl From<Value> for Patch {
    fn from(mut data: Value) -> Self {
        let mut template = data.pointer_mut("/spec/template").map(Value::take).unwrap_or_default();
        if let Value::Object(fields) = &mut template {
            fields.remove("$patch");
        }
        Self(template.into())
    }
}

/// Of a ControllerRevision, or of a ReplicaSet.
pub fn template_of_revision(object: &Value) -> PodTemplate {
    Patch::from(object.get("data").unwrap_or(object).clone()).0
}

pub fn claim(kind: TargetKind, pod: &Pod) -> Option<Claim> {
    let owner = pod.controlled_by(&kind.to_string())?;
    Some(Claim {
        workload: Key::new(kind, &pod.metadata.namespace, &owner.name),
        revision: pod.metadata.labels.revision_hash.clone().unwrap_or_default(),
    })
}

/// `label_of` gives what the pods of the ControllerRevision of that name are labelled with.
pub async fn members(cluster: &Cluster, workload: &Workload, label_of: fn(&str) -> &str) -> Result<Members> {
    let url = selected(CONTROLLER_REVISIONS, workload);
    let (stored, mut pods) =
        futures::try_join!(cluster.list::<ControllerRevision>(&url), selected_pods(cluster, workload))?;
    pods.retain_mut(|pod| {
        pod.revision = pod.metadata.labels.revision_hash.clone().unwrap_or_default();
        pod.controller().is_some_and(|owner| owner.uid == workload.metadata.uid)
    });
    let revision = |ControllerRevision { metadata, revision, data: Patch(template) }| {
        let id = label_of(&metadata.name).to_owned();
        let own_pods = pods.iter().filter(|pod| pod.revision == id && !pod.is_leaving());
        Revision {
            number: Some(revision),
            created_at: metadata.creation_timestamp,
            title: format!("revision {revision}"),
            has_data_in_pods: template.has_data_in_pods(&workload.claim_templates),
            template_hash: template.hash,
            lineage: template.lineage,
            is_restarted: template.is_restarted,
            capacity: own_pods.count().try_into().unwrap_or(i32::MAX),
            label: Some(id.clone()).filter(|id| id.len() <= LONGEST_LABEL),
            id,
            is_kept: false,
        }
    };
    let own = stored.into_iter().filter(|stored| stored.metadata.is_owned_by(&workload.metadata));
    let mut revisions: Vec<Revision> = own.map(revision).collect();
    revisions.sort_by_key(|revision| revision.number);
    let current =
        revisions.pop_if(|newest| workload.runs_template || newest.template_hash == workload.template.hash);
    Ok(Members { current, earlier: revisions, pods, ..Members::default() })
}

/// Marks the earlier revisions of the pods that are not going to be replaced. Returns whether there are any.
pub fn keep(members: &mut Members, stays: impl Fn(&Pod) -> bool) -> bool {
    // Until the newest revision is known, the one before it is not outdated.
    let staying =
        || members.pods.iter().filter(|pod| members.current.is_some() && !pod.is_leaving() && stays(pod));
    for revision in &mut members.earlier {
        revision.is_kept |= staying().any(|pod| pod.revision == revision.id);
    }
    members.earlier.iter().any(|revision| revision.is_kept)
}
