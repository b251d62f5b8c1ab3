//! Whether the installed CRDs can store all that this release writes.
//!
//! Helm does not upgrade CRDs, and an old one drops new status fields without a word. The schemas
//! themselves are compared, because every client may read those, and only some may read a CRD.

use std::collections::BTreeMap;

use serde::Deserialize;

/// The API server's OpenAPI document for the group. Every client may read it.
#[derive(Deserialize)]
pub struct Published {
    components: Components,
}

#[derive(Deserialize)]
struct Components {
    schemas: BTreeMap<String, Schema>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema {
    properties: BTreeMap<String, Schema>,
    items: Option<Box<Schema>>,
    #[serde(rename = "enum")]
    allowed: Vec<Option<String>>,
}

impl Published {
    /// The first thing that this release needs and the installed CRDs lack.
    pub fn first_gap(&self) -> serde_json::Result<Option<String>> {
        for crd in super::crds() {
            let kind = &crd.spec.names.kind;
            let Some(installed) =
                self.components.schemas.get(&format!("io.crashloopbreaker.v1alpha1.{kind}"))
            else {
                return Ok(Some(kind.clone()));
            };
            for validation in crd.spec.versions.iter().filter_map(|version| version.schema.as_ref()) {
                let needed: Schema =
                    serde_json::from_slice(&serde_json::to_vec(&validation.open_api_v3_schema)?)?;
                if let Some(gap) = needed.first_gap(installed) {
                    return Ok(Some(format!("{kind}{gap}")));
                }
            }
        }
        Ok(None)
    }
}

impl Schema {
    fn first_gap(&self, installed: &Self) -> Option<String> {
        let is_refused =
            |word: &&Option<String>| !installed.allowed.is_empty() && !installed.allowed.contains(word);
        if let Some(word) = self.allowed.iter().filter(is_refused).flatten().next() {
            return Some(format!("={word}"));
        }
        if let (Some(items), Some(installed)) = (&self.items, &installed.items) {
            return items.first_gap(installed);
        }
        self.properties.iter().find_map(|(name, needed)| match installed.properties.get(name) {
            Some(installed) => needed.first_gap(installed).map(|gap| format!(".{name}{gap}")),
            None => Some(format!(".{name}")),
        })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// The gap in this release's own CRDs, once the breaker's status has been edited.
    fn gap(edit: impl FnOnce(&mut Value)) -> Option<String> {
        let mut schemas = json!({});
        for crd in crate::api::crds() {
            let schema = json!(crd.spec.versions[0].schema)["openAPIV3Schema"].take();
            schemas[format!("io.crashloopbreaker.v1alpha1.{}", crd.spec.names.kind)] = schema;
        }
        edit(
            &mut schemas["io.crashloopbreaker.v1alpha1.CrashLoopBreaker"]["properties"]["status"]["properties"],
        );
        let published: Published =
            serde_json::from_value(json!({"components": {"schemas": schemas}})).unwrap();
        published.first_gap().unwrap()
    }

    #[test]
    fn older_crds_have_a_gap_and_equal_or_later_ones_have_none() {
        assert_eq!(gap(|_| ()), None);
        assert_eq!(gap(|status| status["future"] = json!({})), None);
        assert_eq!(
            gap(|status| drop(status["keda"]["items"]["properties"].as_object_mut().unwrap().remove("name")))
                .unwrap(),
            "CrashLoopBreaker.status.keda.name"
        );
        assert_eq!(
            gap(|status| status["state"]["enum"] = json!(["Closed", "Open"])).unwrap(),
            "CrashLoopBreaker.status.state=HalfOpen"
        );
    }
}
