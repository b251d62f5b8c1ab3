//! The secrets that a pod's own spec holds in plain text. A program can print one with no sign of what it is.

use std::{collections::BTreeSet, fmt};

use serde_json::Value;

use super::{hide, named, secrets_in_forms};
use crate::json::{all_containers, items};

/// A shorter value could be any word or number of a log.
const SHORTEST: usize = 4;
/// Bounds what a template can cost, in memory and for each log.
const MOST_KEPT: usize = 24;
const LONGEST_SETTING: usize = 2048;
const MOST_BYTES_READ: usize = 32 * 1024;

#[derive(Clone, Default)]
pub struct Literals(Vec<String>);

impl fmt::Debug for Literals {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} literals", self.0.len())
    }
}

impl Literals {
    pub fn of_pod_spec(spec: &Value) -> Self {
        let (mut secrets, mut public) = (BTreeSet::new(), String::new());
        let mut bytes_read = 0;
        for (name, value) in settings(spec) {
            let value = &value[..value.floor_char_boundary(LONGEST_SETTING)];
            bytes_read += value.len();
            if bytes_read > MOST_BYTES_READ {
                break;
            }
            let mut parts = [secrets_in_forms(value), named::values(value)].concat();
            if parts.is_empty() && names_a_secret(name, value) {
                parts.push(0..value.len());
            }
            secrets.extend(parts.iter().flat_map(|part| pieces(&value[part.clone()])).map(String::from));
            public += &(hide(value, parts) + "\n");
        }
        // A password such as `postgres` is often the user's and the host's name too, and then no secret.
        let names = public.split(|c: char| !c.is_alphanumeric() && !"-._".contains(c));
        let public: BTreeSet<&str> = public.split(|c: char| !c.is_alphanumeric()).chain(names).collect();
        secrets.retain(|secret| secret.len() >= SHORTEST && !public.contains(secret.as_str()));
        secrets.retain(|secret| !named::is_path(secret) && !["true", "false"].contains(&secret.as_str()));
        let mut secrets = Vec::from_iter(secrets);
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        secrets.truncate(MOST_KEPT);
        Self(secrets)
    }

    /// A secret that is a plain word stays where it is only a part of a longer one.
    pub fn hide(&self, text: &str) -> String {
        let mut parts = Vec::new();
        for secret in &self.0 {
            let is_word = secret.bytes().all(|byte| byte.is_ascii_alphabetic());
            let stands_alone = |part: &std::ops::Range<usize>| {
                !text[..part.start].ends_with(char::is_alphabetic)
                    && !text[part.end..].starts_with(char::is_alphabetic)
            };
            let found = text.match_indices(secret).map(|(start, _)| start..start + secret.len());
            parts.extend(found.filter(|part| !is_word || stands_alone(part)));
        }
        hide(text, parts)
    }
}

/// Plain words would be hidden throughout a log. So for them it is not enough that a name begins with `AUTH`, say.
fn names_a_secret(name: &str, value: &str) -> bool {
    let is_plain =
        |part: &str| part.bytes().all(|byte| byte.is_ascii_lowercase()) || part.parse::<u16>().is_ok();
    let is_in_capitals = !name.contains(|c: char| c.is_ascii_lowercase());
    if is_in_capitals && value.split(['-', '.', ':']).all(is_plain) {
        return named::suggests_secret(&name.to_ascii_lowercase());
    }
    named::suggests_secret(name)
}

/// Each plain variable with its name, and each argument with the flag before it.
fn settings(spec: &Value) -> Vec<(&str, &str)> {
    let mut settings = Vec::new();
    for container in all_containers(spec) {
        let variables = items(&container["env"]);
        settings.extend(
            variables.filter_map(|variable| variable["name"].as_str().zip(variable["value"].as_str())),
        );
        let mut flag = "";
        for argument in
            items(&container["command"]).chain(items(&container["args"])).filter_map(Value::as_str)
        {
            let is_flag = argument.starts_with('-');
            settings.push((if is_flag { "" } else { flag }, argument));
            flag = if is_flag && !argument.contains('=') { argument } else { "" };
        }
    }
    settings
}

/// The secret, and what a parser of URLs or a shell would cut it into.
fn pieces(secret: &str) -> impl Iterator<Item = &str> {
    let secret = secret.trim_matches(['"', '\'', '\n']);
    let is_reference =
        secret.starts_with('$') && secret.trim_matches(['$', '(', ')', '{', '}']).bytes().all(is_of_variable);
    let parts = secret.split(['@', '/', ':', '#', '?', ' ', '\n']);
    [secret].into_iter().chain(parts).filter(move |_| !is_reference && !named::is_path(secret))
}

fn is_of_variable(byte: u8) -> bool {
    byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_'
}
