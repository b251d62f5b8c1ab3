//! The form of a case. Each file in tests/fixtures/deploys/broken and slow holds a list of them.

use std::fs;

use serde::Deserialize;

use crate::support::Value;

pub const FOLDER: &str = "tests/fixtures/deploys";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub name: String,
    /// Absent if the deploy is only slow, so that a gate must pass it.
    pub fails: Option<Failure>,
    /// Its steps affect the whole node, so no other case starts until they are done.
    #[serde(default)]
    pub alone: bool,
    #[serde(default)]
    pub before: Vec<Step>,
    /// The objects of the chart that the gates judge. `manifests.rs` has the short form for workloads.
    pub deploy: Vec<Value>,
    #[serde(default)]
    pub meanwhile: Vec<TimedStep>,
}

/// The right answer for a broken deploy.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Failure {
    /// Any of these is right as the first cause that `wait` gives.
    #[serde(default)]
    pub causes: Vec<String>,
    /// The `result` that `wait` must give, where that matters.
    pub result: Option<String>,
    /// A tool names the cause if its output has one of these, whatever the capitals.
    pub phrases: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Step {
    /// Installs these objects as an earlier version of the release.
    Release(Vec<Value>),
    /// Creates these objects outside the release.
    Apply(Vec<Value>),
    /// A shell command. Its kubectl works in the case's namespace, which is also in $NAMESPACE.
    Run(String),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimedStep {
    /// Seconds since the deploy was applied.
    pub after: u64,
    pub run: String,
}

impl Case {
    pub fn title(&self) -> String {
        format!("{}/{}", if self.fails.is_some() { "broken" } else { "slow" }, self.name)
    }
}

pub fn load() -> Vec<Case> {
    let folders = ["broken", "slow"].map(|folder| fs::read_dir(format!("{FOLDER}/{folder}")).unwrap());
    let mut files: Vec<_> = folders.into_iter().flatten().map(|file| file.unwrap().path()).collect();
    files.sort();
    let read = |file: &std::path::PathBuf| -> Vec<Case> {
        serde_saphyr::from_str(&fs::read_to_string(file).unwrap())
            .unwrap_or_else(|error| panic!("{}: {error}", file.display()))
    };
    files.iter().flat_map(read).collect()
}
