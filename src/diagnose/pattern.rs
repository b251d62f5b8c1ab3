//! A regular expression from a data file. It is compiled at its first use, since most are never needed.

use std::sync::OnceLock;

use regex_lite::{Captures, Regex};
use serde::Deserialize;

use crate::redact::HIDDEN;

const LONGEST_SUBJECT: usize = 200;
/// What `{name}` stands for in a pattern.
const SHORTHANDS: [(&str, &str); 5] = [
    ("{q}", r#"[\\'"`‘’“”]*"#),
    ("{host}", r"(?:\d+\.\d+\.\d+\.\d+|\[[0-9a-f:]+\]|::1|[a-zA-Z](?:[\w.-]*\w)?)"),
    ("{variable}", r"(?-i:\b[A-Z][A-Z0-9]*(?:_+[A-Z0-9]+)+\b)"),
    ("{path}", r"(?:\.{0,2}/[\w.@+-][\w./@+-]*[\w/]|\b[\w.-]+/[\w./@+-]*\w)"),
    ("{name}", r"[\w@/.-](?:[\w./@+-]*\w)?"),
];

#[derive(Debug, Deserialize)]
#[serde(from = "String")]
pub struct Pattern {
    source: String,
    compiled: OnceLock<Result<Regex, regex_lite::Error>>,
}

impl From<String> for Pattern {
    fn from(source: String) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Pattern {
    fn regex(&self) -> &Result<Regex, regex_lite::Error> {
        self.compiled.get_or_init(|| {
            let expanded = SHORTHANDS
                .iter()
                .fold(self.source.clone(), |source, (short, long)| source.replace(short, long));
            Regex::new(&format!("(?i){expanded}"))
        })
    }

    pub fn check(&self) -> Result<(), String> {
        self.regex()
            .as_ref()
            .map(drop)
            .map_err(|error| format!("the pattern {:?} is not valid: {error}", self.source))
    }

    pub fn is_match(&self, line: &str) -> bool {
        self.regex().as_ref().is_ok_and(|regex| regex.is_match(line))
    }

    pub fn captures<'a>(&self, line: &'a str) -> Option<Captures<'a>> {
        self.regex().as_ref().ok()?.captures(line)
    }

    /// The group named `subject`, with the group named `port` after a colon.
    pub fn subject_in(&self, line: &str) -> Option<String> {
        let found = self.captures(line)?;
        let port = found.name("port").map(|port| format!(":{}", port.as_str())).unwrap_or_default();
        let subject = found.name("subject")?;
        // What is left of a name with a secret in it would be another name, and a password stands before an `@`.
        let is_cut = line[..subject.start()].ends_with(HIDDEN)
            || line[subject.end()..].starts_with('@')
            || line[subject.end()..].trim_start_matches(['/', '.', '-', '_']).starts_with(HIDDEN);
        Some(format!("{}{port}", subject.as_str())).filter(|subject| !is_cut && is_plain(subject))
    }
}

/// A subject comes from a log and goes into our messages, so it must not be able to add a sentence of its own.
fn is_plain(subject: &str) -> bool {
    let is_plain = |c: char| c.is_alphanumeric() || "._-/:@+[]\\".contains(c);
    (1..=LONGEST_SUBJECT).contains(&subject.len())
        && subject.chars().all(is_plain)
        && !subject.contains("://")
}
