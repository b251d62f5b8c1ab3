//! From the text of a log to its lines, each with the part that it plays.

use super::{
    level::{Level, level_of},
    structured,
};
use crate::{
    diagnose::{
        Signatures,
        vocabulary::{Mark, Marks},
    },
    model::log_tail::MOST_LINES,
};

pub const LONGEST_LINE: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Text,
    /// A line of a stack trace.
    Frame,
    /// Source code that a stack trace quotes.
    Source,
    /// A field of an object that is printed whole.
    Data,
}

#[derive(Debug)]
pub struct Line {
    pub text: String,
    pub role: Role,
    pub level: Option<Level>,
    /// It has a time or a level, so it begins a record of its own.
    pub is_record: bool,
    pub is_indented: bool,
    pub marks: Marks,
}

impl Line {
    pub fn has(&self, mark: Mark) -> bool {
        self.marks.has(mark)
    }
}

pub fn read(log: &str, signatures: &Signatures) -> Vec<Line> {
    let mut lines: Vec<Line> = Vec::new();
    let mut is_in_key = false;
    for (text, level) in join_panics(last_unwrapped(log)) {
        let (begins_key, is_of_key) = (text.contains("-----BEGIN "), is_base64(text.trim()));
        is_in_key |= begins_key;
        if !is_in_key && !is_of_key {
            push(&mut lines, &text, level, signatures);
        }
        is_in_key &= !text.contains("-----END ") && (begins_key || is_of_key);
    }
    lines
}

/// A record can hold any number of lines, so the limits apply after it is unwrapped. Its level goes with its first line.
fn last_unwrapped(log: &str) -> Vec<(String, Option<Level>)> {
    let mut last = Vec::new();
    for raw in log.lines().rev().take(MOST_LINES) {
        let (text, level) = structured::unwrap(raw).unwrap_or_else(|| (raw.into(), None));
        let mut parts = text.lines().rev().filter(|part| !part.trim().is_empty()).peekable();
        while let Some(part) = parts.next() {
            last.push((shortened(part).to_owned(), level.filter(|_| parts.peek().is_none())));
            if last.len() == MOST_LINES {
                return last.into_iter().rev().collect();
            }
        }
    }
    last.into_iter().rev().collect()
}

/// Rust puts a panic's message on the next line.
fn join_panics(lines: Vec<(String, Option<Level>)>) -> impl Iterator<Item = (String, Option<Level>)> {
    let mut lines = lines.into_iter();
    std::iter::from_fn(move || {
        let (text, level) = lines.next()?;
        let message = (text.ends_with(':') && text.contains("panicked at")).then(|| lines.next()).flatten();
        let joined =
            message.map(|(message, _)| shortened(&format!("{text} {}", message.trim_start())).to_owned());
        Some((joined.unwrap_or(text), level))
    })
}

/// Such a line says nothing, and may be part of a private key.
fn is_base64(text: &str) -> bool {
    text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=".contains(&byte))
}

/// The cut is between two words, since half of a secret would not be recognised as one.
fn shortened(text: &str) -> &str {
    if text.len() <= LONGEST_LINE {
        return text.trim_end();
    }
    text[..text.floor_char_boundary(LONGEST_LINE)].rsplit_once(char::is_whitespace).unwrap_or_default().0
}

fn push(lines: &mut Vec<Line>, text: &str, level: Option<Level>, signatures: &Signatures) {
    let (trimmed, is_indented) = (text.trim_start(), text.starts_with([' ', '\t']));
    let previous = lines.last_mut();
    let is_pointer = trimmed.contains('^') && trimmed.chars().all(|c| "^~ |-".contains(c));
    let is_go_file = text.starts_with('\t') && trimmed.contains(".go:") && !trimmed.contains(": ");
    let follows_source =
        previous.as_ref().is_some_and(|line| line.role == Role::Source || line.text.starts_with("File \""));
    let role = if is_go_file || is_frame(trimmed, is_indented) {
        Role::Frame
    } else if is_nested_field(text) && !follows_source {
        Role::Data
    } else if is_pointer || (is_indented && follows_source) {
        Role::Source
    } else {
        Role::Text
    };
    // Node points at the source line above, and Go names a function above its file.
    if let Some(line) = previous.filter(|line| line.role == Role::Text && (is_pointer || is_go_file)) {
        line.role = if is_pointer { Role::Source } else { Role::Frame };
    }

    let written_level = level_of(trimmed).filter(|_| role == Role::Text && !is_indented);
    lines.push(Line {
        marks: if role == Role::Text { signatures.marks_in(trimmed) } else { Marks::default() },
        is_record: level.is_some() || (!is_indented && (has_time(trimmed) || written_level.is_some())),
        level: level.or(written_level),
        text: trimmed.into(),
        role,
        is_indented,
    });
}

fn is_frame(text: &str, is_indented: bool) -> bool {
    const INDENTED_STARTS: [&str; 5] = ["at ", "File \"", "from ", "... ", "thrown in "];
    const STARTS: [&str; 6] =
        ["--- End of ", "stack backtrace:", "Stack backtrace:", "Stack trace:", "Require stack:", "- /"];
    let is_of_ruby = text.contains(".rb:") && text.contains(":in ") && text.ends_with('\'');
    let is_of_php = text.strip_prefix('#').and_then(|rest| after_number(rest, " ")).is_some();
    // Rust and V8 number their frames. So does a Rust program its causes, which are sentences.
    let is_symbol = |rest: &str| !rest.contains(' ') || rest.starts_with(['<', '0']);
    (is_indented && INDENTED_STARTS.iter().any(|start| text.starts_with(start)))
        || STARTS.iter().any(|start| text.starts_with(start))
        || (text.starts_with("goroutine ") && text.ends_with("]:"))
        || after_number(text, ": ").is_some_and(is_symbol)
        || is_of_ruby
        || is_of_php
}

/// Node prints all that an error object holds, such as a table of every HTTP status.
fn is_nested_field(text: &str) -> bool {
    text.starts_with("      ")
        && text.ends_with([',', '{', '[', '}', ']', '\''])
        && !text.contains("Error: ")
        && !text.ends_with("\",")
}

fn after_number<'a>(text: &'a str, separator: &str) -> Option<&'a str> {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.strip_prefix(separator).filter(|_| rest.len() < text.len())
}

fn has_time(text: &str) -> bool {
    let start = &text.as_bytes()[..text.len().min(50)];
    start
        .windows(8)
        .any(|w| w[2] == b':' && w[5] == b':' && [0, 1, 3, 4, 6, 7].iter().all(|at| w[*at].is_ascii_digit()))
}
