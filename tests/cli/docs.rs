//! The CRD files and the docs must agree with the code. `UPDATE_DOCS=1 cargo test docs` rewrites the generated pages.

use std::{
    fmt::Write,
    fs,
    path::{Path, PathBuf},
};

use regex_lite::Regex;
use serde_json::Value;

use super::printed;

#[test]
fn the_committed_crds_are_those_of_the_types() {
    for folder in ["crds", "charts/crashloop-breaker/crds"] {
        let path = format!("{folder}/crashloopbreaker.io.yaml");
        assert!(fs::read_to_string(&path).unwrap() == printed("crds", ""), "run: cargo run -- crds > {path}");
    }
}

#[test]
fn the_chart_has_the_crates_version() {
    let chart: Value =
        serde_saphyr::from_str(&fs::read_to_string("charts/crashloop-breaker/Chart.yaml").unwrap()).unwrap();
    assert_eq!([&chart["version"], &chart["appVersion"]], [env!("CARGO_PKG_VERSION"); 2]);
}

#[track_caller]
fn assert_generated(path: &str, text: &str) {
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, text).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == text,
        "{path} is outdated. Run: UPDATE_DOCS=1 cargo test docs"
    );
}

/// Each kind's name and schema.
fn schemas() -> Vec<(String, Value)> {
    let crds: Vec<Value> = serde_saphyr::from_multiple(&printed("crds", "")).unwrap();
    let named_schema = |crd: &Value| {
        let kind = crd["spec"]["names"]["kind"].as_str().unwrap();
        (kind.to_owned(), crd["spec"]["versions"][0]["schema"]["openAPIV3Schema"].clone())
    };
    crds.iter().map(named_schema).collect()
}

/// These fields repeat a type that the page has already spelt out.
const REPEATED: [&str; 5] = ["template", "crash", "cannotStart", "diagnosis", "targetRef"];

fn write_rows(page: &mut String, prefix: &str, schema: &Value, skips_repeats: bool) {
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        let meaning =
            field["description"].as_str().unwrap_or_else(|| panic!("{prefix}{name} has no description"));
        let default = match &field["default"] {
            Value::Null | Value::Object(_) => String::new(),
            Value::String(text) if !text.is_empty() => format!("`{text}`"),
            other => format!("`{other}`"),
        };
        writeln!(page, "| `{prefix}{name}` | {default} | {} |", meaning.replace('\n', " ")).unwrap();
        if !(skips_repeats && REPEATED.contains(&name.as_str())) {
            write_rows(page, &format!("{prefix}{name}."), field, skips_repeats);
        }
    }
}

#[test]
fn the_page_of_fields_is_that_of_the_crds() {
    let mut page = String::from(
        "# Fields\n\nThis page is generated from the CRDs, so `kubectl explain clb.spec.trip` shows the same text. \
         Durations are Go durations,\nsuch as `90s` or `1h30m`. [The API](api.md) has examples, and \
         [the glossary](../README.md#words-used-here) explains the terms.\n",
    );
    for (kind, schema) in schemas() {
        for (part, fields) in schema["properties"].as_object().unwrap() {
            write!(page, "\n## {kind} {part}\n\n| Field | Default | Meaning |\n| --- | --- | --- |\n")
                .unwrap();
            write_rows(&mut page, "", fields, kind != "CrashLoopBreaker");
        }
    }
    assert_generated("docs/reference/fields.md", &page);
}

#[test]
fn the_page_of_flags_is_the_commands_help() {
    let overview = printed("--help", "");
    let mut page =
        format!("# Commands and flags\n\nThis page is generated from `--help`.\n\n```text\n{overview}```\n");
    let commands = overview.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names = commands.map_while(|line| line.split_whitespace().next()).filter(|name| *name != "help");
    for name in names {
        write!(page, "\n## {name}\n\n```text\n{}```\n", printed(&format!("{name} -h"), "")).unwrap();
    }
    assert_generated("docs/reference/flags.md", &page);
}

#[test]
fn every_cause_and_reason_has_a_row_in_the_docs() {
    let (_, breaker) = &schemas()[0];
    let status = &breaker["properties"]["status"]["properties"];
    for (field, path) in [
        (&status["reason"], "docs/owners/runbook.md"),
        (&status["diagnosis"]["properties"]["cause"], "docs/reference/causes.md"),
    ] {
        let page = fs::read_to_string(path).unwrap();
        let first_cells: Vec<&str> = page.lines().filter_map(|line| line.split('|').nth(1)).collect();
        for value in field["enum"].as_array().unwrap().iter().filter_map(Value::as_str) {
            assert!(
                first_cells.iter().any(|cell| cell.contains(&format!("`{value}`"))),
                "{path} lacks {value}"
            );
        }
    }
}

fn has_heading(page: &Path, anchor: &str) -> bool {
    let as_anchor = |heading: &str| {
        let words = heading.trim_start_matches(['#', ' ']).to_lowercase().replace(' ', "-");
        words.replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    fs::read_to_string(page).unwrap().lines().any(|line| line.starts_with('#') && as_anchor(line) == anchor)
}

#[test]
fn every_link_in_the_docs_leads_somewhere() {
    let link = Regex::new(r"\]\(([^):#]*)(?:#([^)]*))?\)").unwrap();
    let files = walkdir::WalkDir::new("docs").into_iter().map(|entry| entry.unwrap().into_path());
    let mut broken = Vec::new();
    for page in files.filter(|path| path.is_file()).chain(["README.md", "CHANGELOG.md"].map(PathBuf::from)) {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target = if found[1].is_empty() { page.clone() } else { page.with_file_name(&found[1]) };
            if !target.exists() || found.get(2).is_some_and(|anchor| !has_heading(&target, anchor.as_str())) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, Vec::<String>::new());
}
