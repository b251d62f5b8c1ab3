//! The ConfigMaps and Secrets that a workload's pods use.

use futures::{StreamExt, TryStreamExt, stream};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Cluster, Result,
    urls::{CONFIG_MAPS, SECRETS},
};
use crate::{
    api::{Time, digest},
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

/// A ConfigMap's keys and the time of its latest write. Its metadata shows both, so no value is fetched.
pub async fn outline(
    cluster: &Cluster,
    namespace: &str,
    name: &str,
) -> Result<Option<(Vec<String>, Option<Time>)>> {
    let url = CONFIG_MAPS.of(namespace).only(&name.replace([',', '=', '\\'], "_")).metadata();
    let Some(object) = cluster.list::<Value>(&url).await?.pop() else { return Ok(None) };
    let writes = object["metadata"]["managedFields"].as_array().into_iter().flatten();
    let of_data = writes.filter_map(|write| Some((write["fieldsV1"]["f:data"].as_object()?, &write["time"])));
    let keys =
        of_data.clone().flat_map(|(fields, _)| fields.keys().filter_map(|field| field.strip_prefix("f:")));
    let written_at = of_data.filter_map(|(_, time)| Time::deserialize(time).ok()).max();
    Ok(Some((keys.map(Into::into).collect(), written_at)))
}
