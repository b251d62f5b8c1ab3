//! Hiding the secrets in text that comes from a workload, before it is stored or sent.
//!
//! A secret is found by its kind: by the form around it, by the name before it, by looking random, or because the
//! pod's template holds it. `rules.yaml` has the words and the patterns. Each step reads the text once.

mod literals;
mod named;
mod random;
#[cfg(test)]
mod tests;

pub use literals::Literals;
pub use random::looks_random;

use std::{
    ops::Range,
    sync::{LazyLock, OnceLock},
};

use regex_lite::Regex;
use serde::Deserialize;

pub const HIDDEN: &str = "***";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct Rules {
    forms: Vec<Form>,
    names: named::Names,
    letter_pairs: random::LetterPairs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Form {
    hints: Vec<String>,
    pattern: String,
    #[serde(skip)]
    compiled: OnceLock<Option<Regex>>,
}

static RULES: LazyLock<Rules> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("rules.yaml")).unwrap_or_default());

pub fn redact(text: &str) -> String {
    let text = hide(text, secrets_in_forms(text));
    let text = hide(&text, named::values(&text));
    hide(&text, random::words(&text))
}

impl Form {
    fn regex(&self) -> Option<&Regex> {
        self.compiled.get_or_init(|| Regex::new(&self.pattern).ok()).as_ref()
    }
}

fn secrets_in_forms(text: &str) -> Vec<Range<usize>> {
    let in_small_letters = text.to_ascii_lowercase();
    let is_hinted = |form: &&Form| form.hints.iter().any(|hint| in_small_letters.contains(hint));
    let patterns = RULES.forms.iter().filter(is_hinted).filter_map(Form::regex);
    let matches = patterns.flat_map(|pattern| pattern.captures_iter(text));
    matches.filter_map(|found| Some(found.name("secret")?.range())).collect()
}

/// The parts may overlap, and come in any order.
fn hide(text: &str, mut parts: Vec<Range<usize>>) -> String {
    parts.sort_by_key(|part| part.start);
    let (mut safe, mut done) = (String::new(), 0);
    for part in parts {
        if let Some(before) = text.get(done..part.start) {
            safe += before;
            safe += HIDDEN;
        }
        done = done.max(part.end);
    }
    safe + text.get(done..).unwrap_or_default()
}

/// Where the text has runs of these bytes. They must be ASCII.
fn runs(text: &str, belongs: impl Fn(u8) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut end) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = end + bytes[end..].iter().position(|byte| belongs(*byte))?;
        end = start + bytes[start..].iter().take_while(|byte| belongs(**byte)).count();
        Some(start..end)
    })
}
