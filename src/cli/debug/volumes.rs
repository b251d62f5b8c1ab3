//! Which volumes the debug pod gets.

use anyhow::{Context, ensure};
use k8s_openapi::api::{apps::v1::StatefulSet, core::v1 as core};
use tokio::time::Instant;

use super::{LOOK_EVERY, PATIENCE};
use crate::{
    api::{LastCrash, TargetKind},
    cluster::{Cluster, urls::STATEFUL_SETS},
    kinds,
    model::{Key, Pod},
};

/// A claim that this pod held could keep the fix's pod from starting. A StatefulSet's are not in its template.
pub fn replace_claims(volumes: &mut Vec<core::Volume>, container: &core::Container) {
    volumes.retain(|volume| volume.persistent_volume_claim.is_none());
    for mount in container.volume_mounts.iter().flatten() {
        if volumes.iter().all(|volume| volume.name != mount.name) {
            eprintln!(
                "warning: volume {} is an empty stand-in for the workload's claim. For the real one, pass --with-volumes",
                mount.name
            );
            volumes.push(core::Volume {
                name: mount.name.clone(),
                empty_dir: Some(Default::default()),
                ..Default::default()
            });
        }
    }
}

/// The other kinds have their claims in the template.
pub async fn add_claims_of_member(
    cluster: &Cluster,
    key: &Key,
    ordinal: Option<u32>,
    crash: Option<&LastCrash>,
    volumes: &mut Vec<core::Volume>,
) -> anyhow::Result<()> {
    if key.kind != TargetKind::StatefulSet {
        ensure!(ordinal.is_none(), "--ordinal is only for a StatefulSet");
        return Ok(());
    }
    let set: StatefulSet = cluster.get(&STATEFUL_SETS.of(&key.namespace).child(&key.name)).await?;
    let spec = set.spec.unwrap_or_default();
    let first = spec.ordinals.and_then(|ordinals| ordinals.start).unwrap_or(0);
    let member = match (ordinal, crash) {
        (Some(ordinal), _) => format!("{}-{ordinal}", key.name),
        (None, Some(crash)) => crash.pod.clone(),
        (None, None) => format!("{}-{first}", key.name),
    };
    for name in spec.volume_claim_templates.into_iter().flatten().filter_map(|claim| claim.metadata.name) {
        let claim_name = format!("{name}-{member}");
        eprintln!("Volume {name} is the claim {claim_name}.");
        volumes.retain(|volume| volume.name != name);
        let claim = core::PersistentVolumeClaimVolumeSource { claim_name, read_only: None };
        volumes.push(core::Volume { name, persistent_volume_claim: Some(claim), ..Default::default() });
    }
    Ok(())
}

/// Two writers could ruin the data.
pub async fn await_no_pods(cluster: &Cluster, key: &Key, is_parked: bool) -> anyhow::Result<()> {
    let began = Instant::now();
    loop {
        let workload = kinds::read(cluster, key).await?.context("the workload is gone")?;
        ensure!(
            is_parked || workload.is_turned_off(),
            "--with-volumes needs a workload that is stopped, by its breaker or by you"
        );
        if kinds::members(cluster, &workload).await?.pods.iter().all(Pod::has_ended) {
            return Ok(());
        }
        ensure!(began.elapsed() < PATIENCE, "the workload still has pods, which may use its volumes");
        tokio::time::sleep(LOOK_EVERY).await;
    }
}
