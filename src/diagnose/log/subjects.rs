//! Finding what an error is about. `subjects.yaml` has the patterns for each cause.

use std::{collections::BTreeMap, sync::LazyLock};

use serde::Deserialize;

use super::{lines::Line, shape};
use crate::{
    api::Cause,
    diagnose::{pattern::Pattern, vocabulary::Mark},
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Subjects {
    in_key_line: BTreeMap<Cause, Vec<Pattern>>,
    nearby: BTreeMap<Cause, Vec<Pattern>>,
    listening_port: Vec<Pattern>,
}

static SUBJECTS: LazyLock<Subjects> =
    LazyLock::new(|| serde_saphyr::from_str(include_str!("subjects.yaml")).unwrap_or_default());

pub fn find(cause: Cause, line: &str) -> Option<String> {
    first_plain(SUBJECTS.in_key_line.get(&cause)?, cause, line)
}

pub fn find_nearby(cause: Cause, line: &str) -> Option<String> {
    first_plain(SUBJECTS.nearby.get(&cause)?, cause, line)
}

fn first_plain(patterns: &[Pattern], cause: Cause, line: &str) -> Option<String> {
    patterns
        .iter()
        .find_map(|pattern| pattern.subject_in(line))
        .filter(|subject| shape::is_plain(cause, subject))
}

/// The port that the line says the program listens on.
pub fn port(line: &Line) -> Option<u16> {
    let mut patterns = SUBJECTS.listening_port.iter().filter(|_| !line.has(Mark::Trouble));
    patterns.find_map(|pattern| pattern.subject_in(&line.text))?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_pattern_compiles() {
        let by_cause = SUBJECTS.in_key_line.values().chain(SUBJECTS.nearby.values());
        let all: Vec<&Pattern> = by_cause.flatten().chain(&SUBJECTS.listening_port).collect();
        assert!(all.len() > 30);
        all.iter().for_each(|pattern| pattern.check().unwrap());
    }
}
