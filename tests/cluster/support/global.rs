//! Objects of the whole cluster that a test brings.

use super::{Value, api, json, merged, until};

/// It is removed when this is dropped.
pub struct Global(pub String);

impl Drop for Global {
    fn drop(&mut self) {
        api::delete(&self.0);
    }
}

/// A CRD that takes any object. `version` is merged into its one version.
pub fn crd(group: &str, kind: &str, version: Value) -> Global {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version = merged(json!({"served": true, "storage": true, "schema": schema}), version);
    let path = format!("/apis/{group}/{}/{plural}", super::text(&version["name"]));
    let definition = json!({
        "apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"plural": plural, "kind": kind}, "versions": [version]}});
    let crd = Global(format!("{}/{plural}.{group}", api::collection(&definition)));
    if api::get(&crd.0).is_null() {
        api::create(&definition);
    }
    until("the CRD", || !api::get(&path).is_null());
    crd
}
