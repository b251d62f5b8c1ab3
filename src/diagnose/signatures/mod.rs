//! The signatures that tell a cause from a line of a log. They are data: one file for each runtime or server.

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_saphyr::Spanned;

use super::pattern::Pattern;
use crate::{
    api::Cause,
    diagnose::vocabulary::{self, Mark, Marks},
};

const BUILT_IN: [&str; 17] = [
    include_str!("system.yaml"),
    include_str!("settings.yaml"),
    include_str!("protocols.yaml"),
    include_str!("kubernetes.yaml"),
    include_str!("shell.yaml"),
    include_str!("python.yaml"),
    include_str!("node.yaml"),
    include_str!("jvm.yaml"),
    include_str!("go.yaml"),
    include_str!("dotnet.yaml"),
    include_str!("ruby.yaml"),
    include_str!("php.yaml"),
    include_str!("rust.yaml"),
    include_str!("postgres.yaml"),
    include_str!("mysql.yaml"),
    include_str!("redis.yaml"),
    include_str!("servers.yaml"),
];

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Signature {
    pub cause: Cause,
    /// The line must hold one of these, in any case.
    #[serde(default)]
    phrases: Vec<String>,
    /// The line must match this too. Its groups `subject` and `port` give the subject.
    pub(super) pattern: Option<Pattern>,
    /// Some line of the same exception must match this, which can be source code that it quotes.
    pub(super) context: Option<Pattern>,
    /// Many errors look like this, so it counts only if no other signature fits nearby.
    #[serde(default)]
    pub weak: bool,
    pub advice: Option<String>,
    /// A line that a real program printed.
    example: Option<String>,
    #[serde(skip)]
    pub(super) is_admins: bool,
}

impl Signature {
    /// The lowest wins.
    pub fn rank(&self) -> (bool, bool, Cause) {
        (!self.is_admins, self.weak, self.cause)
    }

    pub fn subject_in(&self, line: &str) -> Option<String> {
        self.pattern.as_ref()?.subject_in(line)
    }

    fn check(&self) -> anyhow::Result<()> {
        ensure!(!self.phrases.is_empty() || self.pattern.is_some(), "a rule needs `phrases` or a `pattern`");
        ensure!(self.phrases.iter().all(|phrase| !phrase.trim().is_empty()), "a phrase is empty");
        self.pattern.iter().chain(&self.context).try_for_each(Pattern::check).map_err(anyhow::Error::msg)?;
        let Some(example) = &self.example else { return Ok(()) };
        let holds = |phrase: &String| example.to_ascii_lowercase().contains(&phrase.to_ascii_lowercase());
        let has_phrase = self.phrases.is_empty() || self.phrases.iter().any(holds);
        let fits = has_phrase && self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(example));
        ensure!(fits, "the rule does not match its own example");
        Ok(())
    }
}

#[derive(Clone, Copy)]
enum Meaning {
    Mark(Mark),
    Signature(usize),
}

pub struct Signatures {
    all: Vec<Signature>,
    /// Finds every phrase of every signature in one pass over a line.
    finder: Option<AhoCorasick>,
    /// For each of the finder's phrases.
    meanings: Vec<Meaning>,
    /// The indexes of those that have only a pattern, and so are tried on every line.
    without_phrases: Vec<usize>,
}

impl Signatures {
    /// Reads a file of an admin's rules. An error names the line.
    pub fn parse(yaml: &str) -> anyhow::Result<Vec<Signature>> {
        let mut options = serde_saphyr::Options::default();
        options.with_snippet = false;
        let rules: Option<Vec<Spanned<Signature>>> = serde_saphyr::from_str_with_options(yaml, options)?;
        let checked = |rule: Spanned<Signature>| {
            rule.value.check().with_context(|| format!("line {}", rule.referenced.line()))?;
            Ok(Signature { is_admins: true, ..rule.value })
        };
        rules.into_iter().flatten().map(checked).collect()
    }

    pub fn with(admins: Vec<Signature>) -> Self {
        let built_in = BUILT_IN
            .iter()
            .flat_map(|file| serde_saphyr::from_str::<Vec<Signature>>(file).unwrap_or_default());
        let all: Vec<Signature> = admins.into_iter().chain(built_in).collect();
        let vocabulary = vocabulary::phrases();
        let marks = vocabulary.iter().map(|(mark, phrases)| (Meaning::Mark(*mark), phrases));
        let signatures =
            all.iter().enumerate().map(|(index, signature)| (Meaning::Signature(index), &signature.phrases));
        let (meanings, phrases): (Vec<Meaning>, Vec<&String>) = marks
            .chain(signatures)
            .flat_map(|(meaning, phrases)| phrases.iter().map(move |phrase| (meaning, phrase)))
            .unzip();
        let finder = AhoCorasick::builder()
            .ascii_case_insensitive(true)
            .kind(Some(AhoCorasickKind::ContiguousNFA))
            .build(phrases)
            .ok();
        let without_phrases = (0..all.len()).filter(|index| all[*index].phrases.is_empty()).collect();
        Self { all, finder, meanings, without_phrases }
    }

    pub(super) fn marks_in(&self, line: &str) -> Marks {
        let mut marks = Marks::default();
        for found in self
            .finder
            .iter()
            .flat_map(|finder| finder.find_overlapping_iter(line))
            .filter(|found| begins_word(line.as_bytes(), found.start()))
        {
            match self.meanings[found.pattern()] {
                Meaning::Mark(mark) if !marks.has(mark) => marks.marks.push(mark),
                Meaning::Signature(index) if !marks.signatures.contains(&index) => {
                    marks.signatures.push(index)
                }
                _ => {}
            }
        }
        marks
    }

    /// Those that may fit a line with these marks.
    pub(super) fn candidates<'a>(&'a self, marks: &'a Marks) -> impl Iterator<Item = &'a Signature> {
        marks.signatures.iter().chain(&self.without_phrases).map(|index| &self.all[*index])
    }
}

/// So `enotfound` is not found in `FileNotFound`, while `notfound` is.
fn begins_word(line: &[u8], at: usize) -> bool {
    let (Some(before), Some(first)) = (at.checked_sub(1).and_then(|at| line.get(at)), line.get(at)) else {
        return true;
    };
    !before.is_ascii_alphanumeric() || !first.is_ascii_alphanumeric() || first.is_ascii_uppercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_signature_is_valid_and_matches_a_line_that_a_real_program_printed() {
        let recorded = crate::diagnose::tests::recorded("seen");
        for file in BUILT_IN {
            for signature in Signatures::parse(file).unwrap() {
                let example = signature.example.unwrap();
                let quoted = serde_json::to_string(&example).unwrap();
                let is_printed = |log: &str| log.contains(&example) || log.contains(quoted.trim_matches('"'));
                assert!(recorded.iter().any(|crash| is_printed(&crash.log)), "{example}");
            }
        }
    }

    #[test]
    fn a_bad_rule_is_refused_with_its_line() {
        for (rule, words) in [
            ("cause: Typo\n  phrases: [a]", "unknown variant"),
            ("cause: BadData", "needs `phrases`"),
            ("cause: BadData\n  pattern: '('", "not valid"),
            ("cause: BadData\n  phrases: [a]\n  example: b", "its own example"),
            ("phrase: [a]", "unknown field"),
        ] {
            let error =
                Signatures::parse(&format!("- cause: BadData\n  phrases: [a]\n- {rule}\n")).unwrap_err();
            let error = format!("{error:#}");
            assert!(error.contains(words) && error.contains("line 3"), "{error}");
        }
    }
}
