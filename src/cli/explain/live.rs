//! Diagnosing a workload or a pod on the spot. This needs no operator and no CRD.

use std::{collections::BTreeSet, sync::Arc};

use anyhow::{Context, ensure};

use crate::{
    api::{CannotStart, Diagnosis, LastCrash, Rules, Time},
    cli::output,
    cluster::{Cluster, urls::PODS},
    detect,
    diagnose::Signatures,
    evidence::{Diagnoser, PodDiagnosis, Reader, Source, most_telling},
    kinds::PodOwner,
    model::Pod,
};

pub struct LiveFailure {
    pub owner: PodOwner,
    pub crash: LastCrash,
    pub cannot_start: Option<CannotStart>,
    pub diagnosis: Diagnosis,
}

/// `name` is that of a pod or of its workload, with or without `KIND/`. None if no such pod fails.
pub async fn of_pods(
    cluster: &Cluster,
    signatures: &Arc<Signatures>,
    namespace: &str,
    name: &str,
) -> anyhow::Result<Option<LiveFailure>> {
    let (now, mut pods) = (Time::now(), Vec::new());
    let keep = |pod: crate::cluster::Result<Pod>| pods.extend(pod.ok().filter(|pod| is_named(pod, name)));
    cluster.for_each_pod(&PODS.of(namespace), keep).await.context("cannot list pods")?;
    let serves = pods.iter().any(Pod::is_ready);
    pods.retain(|pod| fails(pod, now) && !(serves && pod.has_ended()));
    let owners: BTreeSet<String> = pods
        .iter()
        .map(PodOwner::of)
        .map(|owner| format!("{}/{}", owner.kind.to_lowercase(), owner.name))
        .collect();
    ensure!(
        owners.len() <= 1,
        "several workloads have that name. Say which one: {}",
        Vec::from_iter(owners).join(" or ")
    );
    let Some(failure) = most_telling(pods.iter(), now) else { return Ok(None) };
    let Some(pod) = failure.pod else { return Ok(None) };
    let diagnoser = Diagnoser::new(Source::Cluster(cluster), signatures, Reader::User);
    let Some(PodDiagnosis { diagnosis, log_tail }) = diagnoser.diagnose_pod(pod, now).await else {
        return Ok(None);
    };
    diagnoser.gaps().iter().for_each(|gaps| output::warn(gaps));
    let crash = LastCrash { log_tail, ..failure.crash };
    Ok(Some(LiveFailure { owner: PodOwner::of(pod), crash, cannot_start: failure.cannot_start, diagnosis }))
}

fn is_named(pod: &Pod, wanted: &str) -> bool {
    let owner = PodOwner::of(pod);
    let is = |kind: &str, name: &str| name == wanted || format!("{kind}/{name}").eq_ignore_ascii_case(wanted);
    is(&owner.kind, &owner.name) || is("pod", &pod.metadata.name)
}

/// A pod that is Ready counts until it has outlasted the run that crashed.
fn fails(pod: &Pod, now: Time) -> bool {
    let rules = Rules::default();
    let is_recent = |(container, crash): (&crate::model::Container, LastCrash)| {
        container
            .running_since()
            .is_none_or(|since| now.since(since) < detect::proof_period(&rules, crash.ran_for()))
    };
    !pod.is_ready() || detect::crashed(pod, &rules.trip).any(is_recent)
}
