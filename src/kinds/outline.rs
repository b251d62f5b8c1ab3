//! What a deploy can change in a workload besides its template and its count.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use crate::{api::digest, model::Workload};

/// A change of the template is a deploy, and a change of the count is no sign of a fix.
const OTHER_FIELDS: [&str; 2] = ["template", "replicas"];
/// The starts of the annotations that controllers write, or that repeat those fields.
const OTHER_ANNOTATIONS: [&str; 3] =
    ["deployment.kubernetes.io/", "rollout.argoproj.io/", "kubectl.kubernetes.io/last-applied-configuration"];

/// A workload's object, with `Workload::outline_hash`.
pub struct Outlined<O> {
    pub object: O,
    hash: String,
}

/// The API server always writes the same value in the same way, so the text can be compared.
type Fields<'a> = BTreeMap<String, &'a RawValue>;

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Outline<'a> {
    metadata: Metadata<'a>,
    spec: Fields<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default, bound(deserialize = "'de: 'a"))]
struct Metadata<'a> {
    labels: Fields<'a>,
    annotations: Fields<'a>,
}

fn hash(json: &str) -> serde_json::Result<String> {
    let Outline { metadata: Metadata { labels, mut annotations }, mut spec } = serde_json::from_str(json)?;
    annotations.retain(|key, _| !OTHER_ANNOTATIONS.iter().any(|start| key.starts_with(start)));
    spec.retain(|key, _| !OTHER_FIELDS.contains(&key.as_str()));
    Ok(digest(&serde_json::to_string(&[labels, annotations, spec])?))
}

impl<'de, O: de::DeserializeOwned> Deserialize<'de> for Outlined<O> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let json = Box::<RawValue>::deserialize(input)?;
        let object = serde_json::from_str(json.get()).map_err(de::Error::custom)?;
        Ok(Self { object, hash: hash(json.get()).map_err(de::Error::custom)? })
    }
}

impl<O: Into<Workload>> Outlined<O> {
    pub fn into_workload(self) -> Workload {
        let workload = self.object.into();
        Workload { outline_hash: self.hash, deployer: workload.metadata.deployer(), ..workload }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_lies_outside_the_template_and_the_count_changes_it() {
        for (part, field, value, changes) in [
            ("metadata", "labels", json!({"helm.sh/chart": "bot-2"}), true),
            ("metadata", "annotations", json!({"checksum": "2"}), true),
            ("spec", "minReadySeconds", json!(5), true),
            ("metadata", "annotations", json!({"deployment.kubernetes.io/revision": "2"}), false),
            ("metadata", "generation", json!(2), false),
            ("spec", "replicas", json!(5), false),
            ("spec", "template", json!({"spec": {}}), false),
            ("status", "replicas", json!(5), false),
        ] {
            let changed = json!({part: {field: value}}).to_string();
            assert_eq!(hash(&changed).unwrap() != hash("{}").unwrap(), changes, "{changed}");
        }
    }
}
