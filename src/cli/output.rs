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

pub fn warn(text: &str) {
    eprintln!("warning: {}", text.replace(char::is_control, " "));
}

pub fn json(rows: &impl Serialize) -> anyhow::Result<()> {
    print(&serde_json::to_string_pretty(rows)?)
}

pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> anyhow::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header);
    table.add_rows(rows.map(|row| row.map(|cell| cell.replace(char::is_control, " "))));
    for column in table.column_iter_mut() {
        column.set_padding((0, 3));
    }
    print(&table.trim_fmt())
}
