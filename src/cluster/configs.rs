//! The ConfigMaps and Secrets that a workload's pods use.

use futures::{StreamExt, TryStreamExt, stream};

use super::{
    Cluster, Result,
    urls::{CONFIG_MAPS, SECRETS},
};
use crate::{
    api::digest,
    model::{ConfigKind, Object, Workload},
};

/// Changes when one of the pods' ConfigMaps or Secrets does. Their content is never fetched.
pub async fn hash(cluster: &Cluster, workload: &Workload, with_secrets: bool) -> Result<String> {
    let configs = workload.template.configs.iter();
    let versions = stream::iter(configs.filter(|(kind, _)| with_secrets || *kind == ConfigKind::ConfigMap))
        .map(async |(kind, name)| {
            let kind = if *kind == ConfigKind::Secret { SECRETS } else { CONFIG_MAPS };
            let url =
                kind.of(&workload.metadata.namespace).only(&name.replace([',', '=', '\\'], "_")).metadata();
            let objects = cluster.list::<Object>(&url).await?;
            Result::Ok(
                objects.into_iter().next().map(|object| object.metadata.resource_version).unwrap_or_default(),
            )
        })
        .buffered(4);
    Ok(digest(&versions.try_collect::<Vec<_>>().await?.join(",")))
}
