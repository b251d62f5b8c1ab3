//! The recordings are what real programs printed when they were broken on purpose. Their answers are model-labelled.

mod cases;
mod checks;
mod down;
mod endings;
mod hostile;
mod outlook;
mod running;
mod template;
mod wrappings;

use std::sync::LazyLock;

use serde::Deserialize;

use super::*;

static SIGNATURES: LazyLock<Signatures> = LazyLock::new(|| Signatures::with(Vec::new()));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recorded {
    name: String,
    exit_code: i32,
    pub log: String,
    cause: Cause,
    /// Causes that are right too.
    also: Vec<Cause>,
    subject: Option<String>,
    /// A part of the line that matters.
    key: Option<String>,
    /// What the summary or the advice must hold, and must not.
    says: Option<String>,
    never_says: Option<String>,
}

/// The first signatures were written from the `seen` ones. Both parts only guard against regressions.
pub fn recorded(part: &str) -> Vec<Recorded> {
    let text = std::fs::read_to_string(format!("tests/fixtures/crashes/{part}.jsonl")).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

pub fn evidence(exit_code: i32, log: &str) -> Evidence {
    let crash = LastCrash { exit_code, container: "app".into(), ..LastCrash::default() };
    Evidence { reading: suspect(&crash, log, &SIGNATURES), crash, ..Evidence::default() }
}

/// In percent: right causes, wrong causes, right key lines and right subjects.
fn score(part: &str) -> [usize; 4] {
    let (mut right, mut wrong, mut keys, mut subjects) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for crash in recorded(part) {
        let found = diagnose(&evidence(crash.exit_code, &crash.log));
        let holds =
            |text: &Option<String>, part: &String| text.as_ref().is_some_and(|text| text.contains(part));
        let is_right = found.cause == crash.cause || crash.also.contains(&found.cause);
        if !is_right {
            println!("{}: {} instead of {}", crash.name, found.cause, crash.cause);
        }
        right.push(is_right);
        wrong.push(!is_right && found.cause != Cause::Unknown);
        keys.extend(crash.key.map(|key| holds(&found.line, &key)));
        subjects.extend(crash.subject.map(|subject| holds(&found.subject, &subject)));
    }
    let counts =
        [right, wrong, keys, subjects].map(|all| (all.iter().filter(|one| **one).count(), all.len()));
    println!("{part}: right, wrong, key line and subject: {counts:?}");
    counts.map(|(count, of)| count * 100 / of)
}

#[test]
fn accuracy_on_the_logs_that_the_signatures_were_written_from() {
    let [right, wrong, keys, subjects] = score("seen");
    assert!(right >= 98 && wrong == 0 && keys >= 94 && subjects >= 95);
}

#[test]
fn accuracy_on_other_logs() {
    let [right, wrong, keys, subjects] = score("unseen");
    assert!(right >= 85 && wrong < 3 && keys >= 85 && subjects >= 75);
}

#[test]
fn an_admins_rule_goes_first_and_brings_its_advice() {
    let rule =
        "- {cause: CredentialsRejected, pattern: 'licence (?P<subject>\\w+) refused', advice: Renew it.}";
    let signatures = Signatures::with(Signatures::parse(rule).unwrap());
    let reading = suspect(&evidence(1, "").crash, "licence L42 refused: no space left", &signatures);
    let found = diagnose(&Evidence { reading, ..Evidence::default() });
    assert_eq!(
        (found.cause, found.subject.unwrap().as_str(), found.advice.as_str()),
        (Cause::CredentialsRejected, "L42", "Renew it.")
    );
}

#[test]
fn the_order_of_standard_output_and_standard_error_loses_no_subject() {
    let own = "dial tcp db:80: connection refused";
    for (of_helper, subjects) in [
        ("nc: can't connect to remote host (10.96.4.7): Connection refused", ["db:80", "10.96.4.7"]),
        ("psql: error: Connection refused", ["db:80", "db:80"]),
    ] {
        let found = [format!("{of_helper}\n{own}"), format!("{own}\n{of_helper}")]
            .map(|log| evidence(1, &log).reading);
        assert!(found.iter().all(|reading| reading.cause == Cause::DependencyUnreachable));
        assert_eq!(found.map(|reading| reading.subject.unwrap()), subjects);
    }
}
