//! Reading one item of a list or a watch. The API server accepts objects that these types cannot hold.

use serde::{Deserialize, de::DeserializeOwned};

use super::{
    Error, Result, protobuf,
    urls::{BREAKERS, Kind},
};

/// Reads an item that is in protobuf.
pub type Decode<T> = fn(&[u8]) -> Result<T>;

#[derive(Deserialize)]
struct Identified {
    metadata: Identity,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Identity {
    namespace: String,
    name: String,
}

/// The item is in JSON unless `decode` is given. An error names the object.
pub fn read<T: DeserializeOwned>(kind: Kind, bytes: &[u8], decode: Option<Decode<T>>) -> Result<T> {
    let item = match decode {
        Some(decode) => decode(bytes).map_err(|error| error.to_string()),
        None => serde_json::from_slice(bytes).map_err(|error| error.to_string()),
    };
    item.map_err(|cause| {
        let of_json =
            serde_json::from_slice(bytes).map(|Identified { metadata }| (metadata.namespace, metadata.name));
        let (namespace, name) = of_json.ok().or_else(|| protobuf::identity(bytes)).unwrap_or_default();
        let within = if namespace.is_empty() { namespace } else { format!(" in namespace {namespace}") };
        let object = format!("{}/{name}{within}", kind.plural);
        match kind.group() == BREAKERS.group() {
            true => Error::OfLaterRelease { object, cause },
            false => Error::OddObject { object, cause },
        }
    })
}

/// For a list of many workloads' objects, in which one must not harm the others.
pub fn unless_odd<T>(item: Result<T>) -> Option<T> {
    item.inspect_err(|error| tracing::warn!(%error, "skipped an object")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        cluster::urls::{ENDPOINT_SLICES, PODS},
        model::{EndpointSlice, Pod},
    };

    #[test]
    fn an_odd_object_is_named_in_either_format() {
        let slice = br#"{"ports": [{"port": 543200}], "metadata": {"name": "db-1", "namespace": "shop"}}"#;
        let error = read::<EndpointSlice>(ENDPOINT_SLICES, slice, None).unwrap_err();
        assert!(error.refusal().unwrap().text.contains("endpointslices/db-1 in namespace shop"), "{error}");

        let pod_whose_phase_is_not_utf8 = b"\x0a\x06\x0a\x01a\x1a\x01b\x1a\x03\x0a\x01\xff";
        let error = read::<Pod>(PODS, pod_whose_phase_is_not_utf8, Some(protobuf::pod)).unwrap_err();
        assert!(error.to_string().contains("pods/a in namespace b"), "{error}");
    }
}
