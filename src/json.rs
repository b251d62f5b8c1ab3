//! Reading objects that are kept as plain JSON.

use serde_json::Value;

/// A list that is absent has no items.
pub fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The containers of a pod's spec, and then its init containers.
pub fn all_containers(spec: &Value) -> impl Iterator<Item = &Value> {
    items(&spec["containers"]).chain(items(&spec["initContainers"]))
}
