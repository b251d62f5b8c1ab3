//! A setting that must never be shown.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::Deserialize;

/// A secret value, given in place or as a key of a Secret that is mounted under the secrets directory.
/// It is read for each message, so a Secret can rotate.
#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields, rename_all_fields = "camelCase")]
pub enum Secret {
    Inline(String),
    Mounted { secret_key_ref: SecretKeyRef },
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecretKeyRef {
    name: String,
    key: String,
}

impl Secret {
    pub fn read(&self, secrets: &Path) -> anyhow::Result<String> {
        let text = match self {
            Self::Inline(text) => text.clone(),
            Self::Mounted { secret_key_ref: SecretKeyRef { name, key } } => {
                let path: PathBuf = secrets.join(name).join(key);
                std::fs::read_to_string(&path)
                    .with_context(|| format!("cannot read key {key} of Secret {name}"))?
            }
        };
        // `echo` and editors end a file with a line break that is no part of the value.
        let text = text.trim_start_matches('\u{feff}').trim_end_matches(['\r', '\n']);
        ensure!(!text.is_empty(), "is empty");
        Ok(text.into())
    }
}
