//! The kinds of workload, one file each. Everything else sees them in the shape of `model::Workload`.

pub mod argo_rollout;
mod cron_job;
mod daemon_set;
mod deployment;
mod history;
pub mod mask;
pub mod other;
mod outline;
mod pod_owner;
mod rights;
pub mod rollback;
pub mod sample;
pub mod scale;
mod stateful_set;
mod wake;

pub use cron_job::Job;
pub use history::template_of_revision;
use outline::Outlined;
pub use pod_owner::PodOwner;

use serde::Deserialize;
use serde_json::Value;

use crate::{
    api::TargetKind,
    cluster::{
        Cluster, Optional, Result,
        urls::{Kind, PODS, Url},
    },
    model::{Key, Members, Meta, Pod, PodVersion, Workload},
};

/// Whose pod this is, going by names. Whether that workload really owns it takes a live read.
pub struct Claim {
    pub workload: Key,
    pub revision: String,
}

/// The parts that the object of every kind has.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Resource<Spec: Default, Status: Default> {
    metadata: Meta,
    spec: Spec,
    status: Status,
}

/// The admission policy that refuses a kind's pods or runs.
struct Mask {
    name: &'static str,
    /// The label that has `Revision::label` on each of them.
    revision_label: Option<&'static str>,
}

/// What each kind of workload must implement.
trait Target {
    const RESOURCE: Kind;
    /// The kind that holds its revisions.
    const REVISIONS: Option<Kind>;
    const MASK: Option<Mask>;
    /// A trip takes its pods, so it needs the right to do that.
    const IS_SCALED: bool;
    /// Its controller can wait for ever on a broken pod of an outdated revision.
    const CAN_BLOCK_ITS_FIX: bool = false;
    /// A watch of the kind shows all that `read` does.
    const IS_FOLLOWED: bool = true;
    /// Where its pod template is, as a JSON pointer.
    const TEMPLATE: &str = "/spec/template";
    /// The kind's object, as the API server sends it.
    type Object: Default + serde::de::DeserializeOwned + Into<Workload>;

    fn claim(pod: &Pod) -> Option<Claim>;

    async fn read(cluster: &Cluster, key: &Key) -> Result<Option<Workload>> {
        Ok(cluster.get::<Outlined<Self::Object>>(&url(key)).await.optional()?.map(Outlined::into_workload))
    }

    async fn whole_template(cluster: &Cluster, key: &Key) -> Result<Value> {
        let mut object: Value = cluster.get(&url(key)).await?;
        Ok(object.pointer_mut(Self::TEMPLATE).map(Value::take).unwrap_or_default())
    }

    async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members>;

    /// Has a stalled controller try again now. The workload's own count must not change: at zero, even
    /// for a moment, a deploy tool that is waiting reports success.
    async fn wake(cluster: &Cluster, workload: &Workload) -> Result<()>;
}

/// Evaluates the expression with `T` standing for the kind's `Target`.
macro_rules! with_target {
    ($kind:expr, $T:ident => $body:expr) => {
        with_target!($kind, $T, $body,
            Deployment: deployment::Deployment, StatefulSet: stateful_set::StatefulSet, DaemonSet: daemon_set::DaemonSet,
            CronJob: cron_job::CronJob, Rollout: argo_rollout::Rollout, Other: other::Other)
    };
    ($kind:expr, $T:ident, $body:expr, $($name:ident: $target:ty),+) => {
        match $kind {
            $(TargetKind::$name => { type $T = $target; $body })+
        }
    };
}

pub fn resource(kind: TargetKind) -> Kind {
    with_target!(kind, T => T::RESOURCE)
}

pub fn can_block_its_fix(kind: TargetKind) -> bool {
    with_target!(kind, T => T::CAN_BLOCK_ITS_FIX)
}

/// A workload of this kind with every setting at its default, for where only its pods are known.
pub fn blank(kind: TargetKind) -> Workload {
    with_target!(kind, T => <T as Target>::Object::default().into())
}

pub async fn check_right(cluster: &Cluster, key: &Key, keeps_count: bool) -> Result<()> {
    if !with_target!(key.kind, T => T::IS_SCALED) {
        Ok(())
    } else if keeps_count {
        rights::check_to_delete_pods(cluster, &key.namespace).await
    } else {
        rights::check_to_scale(cluster, key).await
    }
}

fn mask_of(kind: TargetKind) -> Option<Mask> {
    with_target!(kind, T => T::MASK)
}

fn url(key: &Key) -> Url {
    resource(key.kind).of(&key.namespace).child(&key.name)
}

pub fn owner(pod: &Pod) -> Option<Claim> {
    TargetKind::ALL.into_iter().find_map(|kind| with_target!(kind, T => T::claim(pod)))
}

/// Fills in the pod's revision, and returns its workload.
pub fn claim(pod: &mut Pod) -> Option<Key> {
    let claim = owner(pod)?;
    pod.revision = claim.revision;
    Some(claim.workload)
}

/// A workload that is being deleted counts as gone.
pub async fn read(cluster: &Cluster, key: &Key) -> Result<Option<Workload>> {
    let workload = with_target!(key.kind, T => T::read(cluster, key).await?);
    Ok(workload.filter(|workload| !workload.metadata.is_deleting()))
}

/// `Workload::fingerprint` of an object that a watch has sent. None if only a read can tell.
pub fn fingerprint(kind: TargetKind, json: &str) -> Option<u64> {
    with_target!(kind, T => {
        let object: Outlined<<T as Target>::Object> = serde_json::from_str(json).ok()?;
        T::IS_FOLLOWED.then(|| object.into_workload().fingerprint())
    })
}

/// For an object from a dump. None if it cannot be read.
pub fn parse(kind: TargetKind, object: Value) -> Option<Workload> {
    with_target!(kind, T => serde_json::from_value::<<T as Target>::Object>(object).ok().map(Into::into))
}

/// With every field that its owner has set.
pub async fn whole_template(cluster: &Cluster, key: &Key) -> Result<Value> {
    with_target!(key.kind, T => T::whole_template(cluster, key).await)
}

/// The workloads of this kind that `is_wanted` picks.
pub async fn list(
    cluster: &Cluster,
    kind: TargetKind,
    namespace: &str,
    is_wanted: impl Fn(&Workload) -> bool,
) -> Result<Vec<Workload>> {
    let url = resource(kind).of(namespace);
    with_target!(kind, T => cluster.list_as(&url, |object: <T as Target>::Object| Some(object.into()).filter(&is_wanted)).await)
}

/// The whole pod specs of the revisions with these numbers. One that is gone is null.
pub async fn pod_specs(
    cluster: &Cluster,
    workload: &Workload,
    numbers: [Option<u64>; 2],
) -> Result<[Value; 2]> {
    let mut specs = [Value::Null, Value::Null];
    let Some(revisions) = with_target!(workload.kind, T => T::REVISIONS) else {
        let mut template = match workload.sampled_pods.last() {
            Some(newest) => other::whole_pod(cluster, &workload.metadata.namespace, newest).await?,
            None => whole_template(cluster, &workload.key()).await?,
        };
        specs[0] = template["spec"].take();
        return Ok(specs);
    };
    let keep = |object: Value| {
        let metadata = Meta::deserialize(&object["metadata"])
            .ok()
            .filter(|metadata| metadata.is_owned_by(&workload.metadata))?;
        let number = object["revision"].as_u64().or(metadata.revision())?;
        let spec = object.pointer("/spec/template/spec").or(object.pointer("/data/spec/template/spec"))?;
        Some((numbers.iter().position(|wanted| *wanted == Some(number))?, spec.clone()))
    };
    for (place, spec) in cluster.list_as(&selected(revisions, workload), keep).await? {
        specs[place] = spec;
    }
    Ok(specs)
}

pub async fn members(cluster: &Cluster, workload: &Workload) -> Result<Members> {
    with_target!(workload.kind, T => T::members(cluster, workload).await)
}

pub async fn wake(cluster: &Cluster, workload: &Workload) -> Result<()> {
    with_target!(workload.kind, T => T::wake(cluster, workload).await)
}

/// Fails if the pod has changed since it was read, so one that has begun to serve is never deleted.
pub async fn delete_pod(cluster: &Cluster, namespace: &str, pod: &PodVersion) -> Result<()> {
    let preconditions = serde_json::json!({"uid": pod.uid, "resourceVersion": pod.version});
    cluster.delete_if(&PODS.of(namespace).child(&pod.name), &preconditions).await
}

/// The objects of this kind that the workload's selector matches. They can be other workloads' too.
fn selected(kind: Kind, workload: &Workload) -> Url {
    kind.of(&workload.metadata.namespace).with("labelSelector", workload.selector.compile())
}

/// Without the failed ones, of which the kubelet can make one a second.
async fn selected_pods(cluster: &Cluster, workload: &Workload) -> Result<Vec<Pod>> {
    cluster.list_pods(&selected(PODS, workload).with("fieldSelector", "status.phase!=Failed")).await
}
