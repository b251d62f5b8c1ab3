//! Printing results as kubectl does.

use std::io::{self, Write};

use comfy_table::{Table, presets};
use serde::Serialize;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
}

pub fn print(text: &str) -> anyhow::Result<()> {
    write_line(io::stdout(), text)
}

/// The colour codes in the text are dropped if the output is no terminal, or if `NO_COLOR` is set.
pub fn print_in_colour(text: &str) -> anyhow::Result<()> {
    write_line(anstream::stdout(), text)
}

/// A reader that has seen enough, such as `head`, is no error.
fn write_line(mut output: impl Write, text: &str) -> anyhow::Result<()> {
    match writeln!(output, "{}", text.trim_end()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// One line of other people's text, such as a log's, in a form that steers neither a terminal nor a CI runner.
pub fn inert(text: &str) -> String {
    // The runners of GitHub Actions, Azure Pipelines and TeamCity find these anywhere in a line.
    const COMMANDS: [&str; 3] = ["##[", "##vso[", "##teamcity["];
    let line = text.replace(char::is_control, " ");
    let line = COMMANDS.iter().fold(line, |line, start| line.replace(start, &start.replace('[', " [")));
    if line.trim_start().starts_with("::") { line.replacen("::", ": :", 1) } else { line }
}

pub fn warn(text: &str) {
    writeln!(io::stderr(), "warning: {}", inert(text)).ok();
}

pub fn error(error: &anyhow::Error) {
    let lines = Vec::from_iter(format!("error: {error:#}").lines().map(inert));
    writeln!(io::stderr(), "{}", lines.join("\n")).ok();
}

pub fn json(rows: &impl Serialize) -> anyhow::Result<()> {
    print(&inert_json(&serde_json::to_string_pretty(rows)?))
}

/// The same value, with escapes for what `inert` would change. These characters occur only inside strings.
fn inert_json(json: &str) -> String {
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character {
            '#' if escaped.ends_with('#') => escaped += "\\u0023",
            '\u{7f}'..='\u{9f}' => escaped += &format!("\\u{:04x}", u32::from(character)),
            _ => escaped.push(character),
        }
    }
    escaped
}

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> anyhow::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.map(|row| row.map(|cell| inert(&cell))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 3));
    }
    print(&table.trim_fmt())
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOSTILE: &str = "  ::error::a\n::add-mask::b ##[error]c ###vso[task.complete]d \u{1b}[2J\u{9b}2J";

    #[test]
    fn text_forms_no_command_and_no_escape() {
        assert_eq!(inert(HOSTILE), "  : :error::a ::add-mask::b ## [error]c ###vso [task.complete]d  [2J 2J");
        assert_eq!(inert("std::io::Error at [::1]:80 ## done"), "std::io::Error at [::1]:80 ## done");
    }

    #[test]
    fn json_forms_none_either_and_keeps_its_value() {
        let json = inert_json(&serde_json::to_string(HOSTILE).unwrap());
        assert!(!json.contains("##") && !json.contains(char::is_control), "{json}");
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), HOSTILE);
    }
}
