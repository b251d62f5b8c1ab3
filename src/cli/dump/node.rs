//! Finding the pods in a document, one at a time, however they are wrapped in lists.

use std::{collections::BTreeMap, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{Error, IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::{Map, Value};

use super::filter::count_object;
use crate::{
    evidence::{Dump, pod_id},
    model::Pod,
    scan::Scanner,
};

#[derive(Default)]
pub struct Found {
    pub scanner: Scanner,
    pub dump: Dump,
    /// There is a list that would hold pods, if there were any.
    pub has_pod_list: bool,
    /// How many things were passed over, by the words for what they are.
    pub passed_over: BTreeMap<String, usize>,
}

impl Found {
    pub fn add(&mut self, node: Node) {
        match node {
            Node::Pod { pod, spec } => {
                let id = pod_id(&pod.metadata.namespace, &pod.metadata.name);
                if self.scanner.add(*pod) {
                    self.dump.specs.insert(id, spec);
                }
            }
            Node::Event(event) => self.dump.note_event(&event),
            Node::List { found, .. } => self.merge(*found),
            Node::Other(what) => *self.passed_over.entry(what).or_default() += 1,
            Node::Nothing => {}
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.scanner.merge(other.scanner);
        self.dump.merge(other.dump);
        self.has_pod_list |= other.has_pod_list;
        for (what, count) in other.passed_over {
            *self.passed_over.entry(what).or_default() += count;
        }
    }
}

pub enum Node {
    Pod {
        pod: Box<Pod>,
        spec: Value,
    },
    Event(Value),
    /// `lacks_kind`: it begins as kubectl begins a list, and lacks what kubectl prints after the items.
    List {
        found: Box<Found>,
        lacks_kind: bool,
    },
    Other(String),
    Nothing,
}

impl<'de> Deserialize<'de> for Node {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(NodeVisitor)
    }
}

struct NodeVisitor;

impl<'de> Visitor<'de> for NodeVisitor {
    type Value = Node;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of pods, or one pod")
    }

    fn visit_unit<E: Error>(self) -> Result<Node, E> {
        Ok(Node::Nothing)
    }

    /// Not the default error, which would quote all of it.
    fn visit_str<E: Error>(self, _: &str) -> Result<Node, E> {
        Err(E::custom("it has plain text where a pod should be"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Node, A::Error> {
        let mut found = Found::default();
        while let Some(item) = items.next_element()? {
            found.add(item);
        }
        found.has_pod_list |= found.passed_over.is_empty();
        Ok(Node::List { found: found.into(), lacks_kind: false })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Node, A::Error> {
        let (mut fields, mut items, mut has_object) = (Map::new(), None, false);
        while let Some(key) = entries.next_key::<String>()? {
            match key.as_str() {
                // Go programs that marshal a struct of their own write `Items`.
                "items" | "Items" => items = Some(entries.next_value::<Node>()?),
                "apiVersion" | "kind" | "type" | "metadata" | "spec" | "status" | "involvedObject"
                | "reason" | "message" | "lastTimestamp" => {
                    fields.insert(key, entries.next_value()?);
                }
                _ => {
                    has_object |= key == "object";
                    entries.next_value::<IgnoredAny>()?;
                }
            }
        }
        let object = Value::Object(fields);
        if has_object && object["type"].is_string() {
            return Err(A::Error::custom("it is a pod watch: pass it to `replay`"));
        }
        Ok(match items {
            Some(items) => list(&object, items),
            None if matches!(object["kind"].as_str(), Some("List" | "PodList")) => {
                list(&object, Node::Nothing)
            }
            None => single(object),
        })
    }
}

fn list(object: &Value, items: Node) -> Node {
    count_object();
    let mut found = Found::default();
    found.add(items);
    found.has_pod_list =
        found.passed_over.is_empty() && matches!(object["kind"].as_str(), None | Some("List" | "PodList"));
    Node::List {
        found: found.into(),
        lacks_kind: object["apiVersion"].is_string() && object["kind"].is_null(),
    }
}

fn single(mut object: Value) -> Node {
    if object["metadata"]["name"].is_string() {
        count_object();
    }
    if object["involvedObject"].is_object() {
        return Node::Event(object);
    }
    let status = &object["status"];
    // The items of a list, as the API server sends it, have no kind.
    let looks_like_pod = object["spec"]["containers"].is_array() || status["containerStatuses"].is_array();
    let other = |what: &str| Node::Other(what.into());
    match object["kind"].as_str().filter(|kind| !kind.is_empty()) {
        Some(kind) if kind != "Pod" => Node::Other(format!("of kind {kind:.40}")),
        None if !looks_like_pod => other("with no kind, and unlike a pod"),
        _ if status.get("container_statuses").is_some() => {
            other("pods with a client library's snake_case names")
        }
        _ if status.as_object().is_none_or(Map::is_empty) => other("pods with no status"),
        _ => match serde_path_to_error::deserialize(&object) {
            Ok(pod) => Node::Pod { pod, spec: object["spec"].take() },
            Err(error) => Node::Other(format!("pods with an unreadable {:.80}", error.path().to_string())),
        },
    }
}
