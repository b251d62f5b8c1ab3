//! Splitting a page of a list into its items as it arrives, so that only one item is ever in memory.

use prost::encoding::decode_varint;
use serde::Deserialize;

use super::{Error, Result, protobuf};

#[derive(prost::Message, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct PageMeta {
    #[prost(string, tag = 2)]
    pub resource_version: String,
    #[prost(string, tag = 3)]
    pub r#continue: String,
}

pub type EachItem<'a> = &'a mut dyn FnMut(&[u8]) -> Result<()>;

pub trait Splitter {
    fn feed(&mut self, chunk: &[u8], each: EachItem) -> Result<()>;
    /// How many bytes it holds of an item that has not ended.
    fn held(&self) -> usize;
    fn finish(&mut self) -> Result<PageMeta>;
}

/// The items are the objects in the page's one array. All else is its envelope.
#[derive(Default)]
pub struct JsonSplitter {
    envelope: Vec<u8>,
    item: Vec<u8>,
    depth: usize,
    in_array: bool,
    in_string: bool,
    is_escaped: bool,
}

const ITEM_DEPTH: usize = 3;

impl JsonSplitter {
    /// Whether the byte is outside every string.
    fn is_syntax(&mut self, byte: u8) -> bool {
        let was_in_string = self.in_string;
        if !std::mem::take(&mut self.is_escaped) {
            self.in_string ^= byte == b'"';
            self.is_escaped = byte == b'\\';
        }
        !was_in_string && !self.in_string
    }
}

impl Splitter for JsonSplitter {
    fn feed(&mut self, chunk: &[u8], each: EachItem) -> Result<()> {
        let mut item_start = 0;
        for (index, &byte) in chunk.iter().enumerate() {
            let was_in_array = self.in_array;
            if self.is_syntax(byte) {
                match byte {
                    b'{' | b'[' => {
                        self.depth += 1;
                        self.in_array |= byte == b'[' && self.depth == ITEM_DEPTH - 1;
                        if self.depth == ITEM_DEPTH {
                            item_start = index;
                        }
                    }
                    b'}' | b']' => {
                        if self.in_array && self.depth == ITEM_DEPTH {
                            self.item.extend_from_slice(&chunk[item_start..=index]);
                            each(&std::mem::take(&mut self.item))?;
                        }
                        self.depth = self.depth.saturating_sub(1);
                        self.in_array &= self.depth >= ITEM_DEPTH - 1;
                    }
                    _ => {}
                }
            }
            if !(was_in_array && self.in_array) {
                self.envelope.push(byte);
            }
        }
        if self.in_array && self.depth >= ITEM_DEPTH {
            self.item.extend_from_slice(&chunk[item_start..]);
        }
        Ok(())
    }

    fn held(&self) -> usize {
        self.item.len()
    }

    fn finish(&mut self) -> Result<PageMeta> {
        #[derive(Deserialize)]
        struct Envelope {
            metadata: PageMeta,
        }
        Ok(serde_json::from_slice::<Envelope>(&self.envelope)?.metadata)
    }
}

/// After its magic, a page is an envelope whose second field is the list. The list's first field is its
/// metadata, and each second one is an item. Every field has its length in front.
#[derive(Default)]
pub struct ProtobufSplitter {
    unread: Vec<u8>,
    is_past_magic: bool,
    /// None until the list begins.
    left_of_list: Option<usize>,
    metadata: Option<PageMeta>,
}

/// Far more than etcd stores of one object.
const LARGEST_FIELD: usize = 64 << 20;
const LONGEST_FIELD_HEAD: usize = 20;
const HAS_LENGTH: u64 = 2;

fn malformed() -> Error {
    Error::Unreadable("the list is not well-formed protobuf".into())
}

/// A field's number and length, and what follows them. None if they have not all arrived.
fn field_head(bytes: &[u8]) -> Result<Option<(u64, usize, &[u8])>> {
    let mut rest = bytes;
    match (decode_varint(&mut rest), decode_varint(&mut rest)) {
        (Ok(key), Ok(length)) if key & 7 == HAS_LENGTH => {
            Ok(Some((key >> 3, length.try_into().map_err(|_| malformed())?, rest)))
        }
        (_, Err(_)) if bytes.len() < LONGEST_FIELD_HEAD => Ok(None),
        _ => Err(malformed()),
    }
}

impl Splitter for ProtobufSplitter {
    fn feed(&mut self, chunk: &[u8], each: EachItem) -> Result<()> {
        self.unread.extend_from_slice(chunk);
        let mut rest = self.unread.as_slice();
        if !self.is_past_magic {
            if rest.len() < protobuf::MAGIC.len() {
                return Ok(());
            }
            (rest, self.is_past_magic) = (rest.strip_prefix(protobuf::MAGIC).ok_or_else(malformed)?, true);
        }
        while let Some((number, length, after_head)) = field_head(rest)? {
            if number == 2 && self.left_of_list.is_none() {
                (rest, self.left_of_list) = (after_head, Some(length));
                continue;
            }
            if length > LARGEST_FIELD {
                return Err(malformed());
            }
            let Some((field, after)) = after_head.split_at_checked(length) else { break };
            if let Some(left) = self.left_of_list.as_mut().filter(|left| **left > 0) {
                *left = left.checked_sub(rest.len() - after.len()).ok_or_else(malformed)?;
                match number {
                    1 => self.metadata = Some(protobuf::decode(field)?),
                    2 => each(field)?,
                    _ => {}
                }
            }
            rest = after;
        }
        if rest.len() < self.unread.len() {
            self.unread = rest.to_vec();
        }
        Ok(())
    }

    fn held(&self) -> usize {
        self.unread.len()
    }

    fn finish(&mut self) -> Result<PageMeta> {
        let metadata =
            self.metadata.take().filter(|_| self.unread.is_empty() && self.left_of_list == Some(0));
        metadata.ok_or_else(|| Error::Unreadable("the list is cut off".into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Pod;

    fn split(mut splitter: impl Splitter, page: &[u8], chunk_size: usize) -> Result<(Vec<Vec<u8>>, String)> {
        let mut items = Vec::new();
        for chunk in page.chunks(chunk_size) {
            splitter.feed(chunk, &mut |item| {
                items.push(item.to_vec());
                Ok(())
            })?;
        }
        Ok((items, splitter.finish()?.resource_version))
    }

    #[test]
    fn json_items_come_out_whole_however_the_page_arrives() {
        let items = [r#"{"a":"}]\"\\","b":[{"c":[]}]}"#, "{}"];
        let page = format!(
            r#"{{"kind":"[{{","items":[{} , {}],"metadata":{{"resourceVersion":"7"}}}}"#,
            items[0], items[1]
        );
        for size in 1..page.len() {
            let expected = (items.map(Vec::from).to_vec(), "7".into());
            assert_eq!(split(JsonSplitter::default(), page.as_bytes(), size).unwrap(), expected);
            assert!(split(JsonSplitter::default(), &page.as_bytes()[..size], size).is_err());
        }
        assert!(split(JsonSplitter::default(), br#"{"metadata":{},"items":null}"#, 5).unwrap().0.is_empty());
    }

    /// One list of a real 1.34 API server, in both forms.
    #[test]
    fn pods_are_the_same_in_protobuf_as_in_json() {
        let (json, _) =
            split(JsonSplitter::default(), include_bytes!("../../tests/fixtures/pods.json"), 4096).unwrap();
        let expected: Vec<Pod> = json.iter().map(|pod| serde_json::from_slice(pod).unwrap()).collect();
        let page = include_bytes!("../../tests/fixtures/pods.protobuf");
        for size in [1, 7, 4096] {
            let (items, _) = split(ProtobufSplitter::default(), page, size).unwrap();
            let pods: Vec<Pod> = items.iter().map(|pod| protobuf::pod(pod).unwrap()).collect();
            assert_eq!(format!("{pods:#?}"), format!("{expected:#?}"));
        }
        assert_eq!(expected.len(), 2);
    }

    #[test]
    fn a_protobuf_list_that_is_cut_off_or_is_something_else_is_refused() {
        let page = include_bytes!("../../tests/fixtures/pods.protobuf");
        // Two empty fields of the envelope follow the list.
        for length in 0..page.len() - 4 {
            assert!(split(ProtobufSplitter::default(), &page[..length], 4096).is_err(), "{length}");
        }
        let other_magic = [b"k9s\0", &page[4..]].concat();
        let item_longer_than_list = b"k8s\0\x12\x03\x0a\x00\x12\x02ab";
        let endless_item = b"k8s\0\x12\x7f\x12\xff\xff\xff\xff\x0f";
        for page in [&other_magic[..], item_longer_than_list, endless_item, b"k8s\0<html>"] {
            let error = split(ProtobufSplitter::default(), page, 4096).unwrap_err();
            assert_eq!(error.to_string(), malformed().to_string());
        }
    }
}
