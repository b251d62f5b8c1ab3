//! The value after a name that suggests a secret, whatever wraps it.

use std::ops::Range;

use serde::Deserialize;

use super::{RULES, runs};

/// How far the end of a list or an object is looked for. It may lie on a later line.
const LONGEST_WRAPPED: usize = 300;
const QUOTES: [char; 4] = ['"', '\'', '`', '\\'];

/// `rules.yaml` says what each list means.
#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Names {
    endings: Vec<String>,
    words: Vec<String>,
    last_words: Vec<String>,
    whole: Vec<String>,
    harmless_last_words: Vec<String>,
    plain_values: Vec<String>,
    plain_starts: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Link {
    /// As in `password=x` and `--password x`.
    Assignment,
    /// As in `password: x`, but also in `reading the password: permission denied`.
    Colon,
    /// As in `<password>x</password>`.
    Element,
}

pub fn values(text: &str) -> Vec<Range<usize>> {
    let (mut found, mut read_up_to) = (Vec::new(), 0);
    for place in runs(text, |byte| byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)) {
        if place.start < read_up_to {
            continue;
        }
        let (before, name, after) = (&text[..place.start], &text[place.clone()], &text[place.end..]);
        let Some((link, value)) = link_to_value(before, name, after) else { continue };
        // The key of a map or of a cache is no secret, and the key in a URL's query is.
        let is_any_key = matches!(name, "key" | "keys" | "Key") && !before.ends_with(['?', '&']);
        if is_any_key || !suggests_secret(name) || is_plain(name, link, value) {
            continue;
        }
        let start = text.len() - value.len();
        read_up_to = start + length_of_value(value, link);
        if text[start..read_up_to].contains(char::is_alphanumeric) {
            found.push(start..read_up_to);
        }
    }
    found
}

pub fn suggests_secret(name: &str) -> bool {
    let names = &RULES.names;
    let words = words_of(name);
    let is_among = |list: &[String], word: &String| list.contains(word);
    let Some(last) = words.last().filter(|last| !is_among(&names.harmless_last_words, last)) else {
        return false;
    };
    let is_in_capitals = !name.contains(|c: char| c.is_ascii_lowercase());
    let is_telling = |word: &String| {
        names.endings.iter().any(|ending| word.ends_with(ending))
            || is_among(&names.words, word)
            || (is_among(&names.last_words, word) && (is_in_capitals || word == last))
    };
    words.iter().any(is_telling) || names.whole.iter().any(|whole| whole == name)
}

/// In small letters. Only the last few count, since a long name begins with packages or folders.
fn words_of(name: &str) -> Vec<String> {
    const MOST_BYTES: usize = 48;
    let name = &name[name.ceil_char_boundary(name.len().saturating_sub(MOST_BYTES))..];
    let parts = runs(name, |byte| byte.is_ascii_alphabetic()).map(|part| &name.as_bytes()[part]);
    let words =
        parts.flat_map(|part| part.chunk_by(|a, b| !(a.is_ascii_lowercase() && b.is_ascii_uppercase())));
    words.map(|word| String::from_utf8_lossy(word).to_ascii_lowercase()).collect()
}

/// How the name leads to a value, and the text from that value on.
fn link_to_value<'a>(before: &str, name: &str, after: &'a str) -> Option<(Link, &'a str)> {
    if before.ends_with('<') {
        return Some((Link::Element, after.strip_prefix('>')?));
    }
    let past_name = after.trim_start_matches(|c| QUOTES.contains(&c) || c == ']');
    let is_quoted = past_name.len() < after.len();
    let rest = skip_blanks(past_name);
    if let Some(value) = value_field(rest) {
        return Some((Link::Assignment, value));
    }
    if let Some(value) = ["=>", ":=", "=", "->"].iter().find_map(|sign| rest.strip_prefix(sign)) {
        // With nothing after `NAME=`, the next word is not its value.
        let is_spaced = rest.len() < past_name.len() || rest.starts_with("=>");
        return Some((Link::Assignment, if is_spaced { skip_blanks(value) } else { value }));
    }
    if let Some(value) = rest.strip_prefix(':') {
        let is_place = before.ends_with('/') || value.starts_with(':') || begins_with_port(value);
        return (is_quoted || !is_place).then(|| (Link::Colon, skip_blanks(value)));
    }
    // A flag in a command or in a list of arguments, or the first of a pair.
    let is_flag = name.starts_with('-');
    let is_of_pair = is_quoted && before.trim_end_matches(QUOTES).ends_with('(');
    let value = match rest.strip_prefix(',') {
        Some(next) if is_quoted && (is_flag || is_of_pair) => skip_blanks(next),
        None if is_flag && rest.len() < past_name.len() => rest,
        _ => return None,
    };
    (!value.trim_start_matches(QUOTES).starts_with('-')).then_some((Link::Assignment, value))
}

/// As in `{"name": "DB_PASSWORD", "value": "x"}`.
fn value_field(after_name: &str) -> Option<&str> {
    let field = after_name.trim_start_matches(|c: char| c == ',' || c.is_whitespace() || QUOTES.contains(&c));
    let rest = field.strip_prefix("value").or(field.strip_prefix("Value"))?;
    rest.trim_start_matches(QUOTES).strip_prefix([':', '=']).map(skip_blanks)
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches([' ', '\t'])
}

/// As after the host in `token-issuer:8080`, or the file in `token.go:45`.
fn begins_with_port(text: &str) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    (1..=5).contains(&(text.len() - rest.len())) && !rest.starts_with(char::is_alphanumeric)
}

/// Takes the text from the value on.
fn is_plain(name: &str, link: Link, value: &str) -> bool {
    const LOOKED_AT: usize = 80;
    let names = &RULES.names;
    let value = &value[..value.floor_char_boundary(LOOKED_AT)];
    let bare = value.trim_start_matches(QUOTES);
    let quotes = &value[..value.len() - bare.len()];
    let in_small_letters = bare.to_ascii_lowercase();
    let ends_here = |rest: &str| {
        if !quotes.is_empty() {
            return rest.starts_with(quotes);
        }
        let rest = rest.trim_start_matches([',', ';', ':', '.', ')', ']', '}', '"', '\'']);
        rest.is_empty() || rest.starts_with(char::is_whitespace)
    };
    let is_plain_value = |plain: &String| {
        in_small_letters.strip_prefix(plain).is_some_and(|rest| ends_here(rest) || plain.ends_with('"'))
    };
    let word = bare.split(|c: char| c.is_whitespace() || "\"'`\\,;:)".contains(c)).next().unwrap_or_default();
    // As in `missing secret: DB_PASSWORD`.
    let names_a_variable = link == Link::Colon
        && !name.to_ascii_lowercase().contains("pass")
        && word.contains('_')
        && word.bytes().all(|byte| byte.is_ascii_uppercase() || byte == b'_');
    names.plain_values.iter().any(is_plain_value)
        || names.plain_starts.iter().any(|start| in_small_letters.starts_with(start))
        || names_a_variable
        || is_path(word)
}

pub fn is_path(word: &str) -> bool {
    let is_of_path = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"/._-".contains(&byte);
    word.starts_with('/') && word.matches('/').count() > 1 && word.bytes().all(is_of_path)
}

/// A value ends at a space or a closing quote, but not inside quotes or brackets of its own.
fn length_of_value(text: &str, link: Link) -> usize {
    let bytes = text.as_bytes();
    if link == Link::Element {
        let mut ends = (0..bytes.len()).filter(|at| bytes[*at] == b'\n' || bytes[*at..].starts_with(b"</"));
        return ends.next().unwrap_or(bytes.len());
    }
    let (mut at, mut depth, mut first_line_end) = (0, 0, None);
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' | b'\'' if depth > 0 || opens_text(&bytes[..at]) => {
                at = end_of_quoted(bytes, at);
                if depth == 0 {
                    return at;
                }
                continue;
            }
            // It closes the text that the name stands in, unless it is part of the value.
            b'"' | b'\'' if !bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric) => return at,
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' if depth > 0 => depth -= 1,
            b',' | b'}' if depth == 0 && at > 0 && b")]}".contains(&bytes[at - 1]) => return at,
            b' ' | b'\t' | b'\n' if depth == 0 => return at,
            b'\n' => _ = first_line_end.get_or_insert(at),
            _ => {}
        }
        if first_line_end.is_some_and(|end| at > end + LONGEST_WRAPPED) {
            break;
        }
        at += 1;
    }
    first_line_end.filter(|_| depth > 0).unwrap_or(bytes.len())
}

/// Whether a quote after these first bytes of a value opens it, as in `"x"`, `\"x\"` and Python's `b'x'`.
fn opens_text(before: &[u8]) -> bool {
    matches!(before, [] | [b'b' | b'u' | b'r']) || before.iter().all(|byte| *byte == b'\\')
}

/// The place after the closing quote, or the end of the line.
fn end_of_quoted(bytes: &[u8], opening: usize) -> usize {
    let is_escaped = |at: usize| at > 0 && bytes[at - 1] == b'\\';
    let closes = |at: usize| bytes[at] == bytes[opening] && (is_escaped(opening) || !is_escaped(at));
    let end = (opening + 1..bytes.len()).find(|at| bytes[*at] == b'\n' || closes(*at));
    end.map_or(bytes.len(), |at| at + usize::from(bytes[at] != b'\n'))
}
