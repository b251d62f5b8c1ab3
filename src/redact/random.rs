//! Words that look random, as keys and tokens do.

use std::ops::Range;

use serde::Deserialize;

use super::{RULES, runs};

const SHORTEST_IN_MIXED_CASE: usize = 16;
/// The hashes in a pod's name are shorter.
const SHORTEST_IN_ONE_CASE: usize = 20;
/// A name such as `X509CertificateException` has about 20 odd pairs in 100, and a random word about 85.
const MOST_ODD_PAIRS: usize = 48;
/// A long name in one case has no capitals inside it, and so fewer odd pairs.
const MOST_ODD_PAIRS_IN_ONE_CASE: usize = 30;
/// A digest, a container's id or an address in memory follows these.
const BEFORE_DIGESTS: [&str; 5] = ["sha256:", "sha512:", "containerd://", "cri-o://", "docker://"];

/// For each letter, a bit for each one that often follows it.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct LetterPairs([u32; 26]);

impl From<String> for LetterPairs {
    fn from(text: String) -> Self {
        let mut pairs = Self::default();
        for (followers, entry) in pairs.0.iter_mut().zip(text.split_whitespace()) {
            *followers = entry.bytes().skip(2).filter_map(place_of).map(|place| 1 << place).sum();
        }
        pairs
    }
}

fn place_of(letter: u8) -> Option<usize> {
    letter.is_ascii_alphabetic().then(|| usize::from(letter.to_ascii_lowercase() - b'a'))
}

/// Among small letters, a capital begins a word, and few words begin with two.
fn is_odd(first: u8, second: u8, has_small_letters: bool) -> bool {
    match (place_of(first), place_of(second)) {
        _ if first == second => false,
        (Some(_), Some(_)) if has_small_letters && second.is_ascii_uppercase() => true,
        (Some(first), Some(second)) => RULES.letter_pairs.0[first] & (1 << second) == 0,
        _ => true,
    }
}

/// Whether its letters and digits follow each other as in no language, whatever its length.
pub fn looks_random(word: &str) -> bool {
    odd_pairs_in_100(word) > MOST_ODD_PAIRS
}

fn odd_pairs_in_100(word: &str) -> usize {
    let (mut pairs, mut odd_pairs) = (0, 0);
    for part in word.as_bytes().split(|byte| !byte.is_ascii_alphanumeric()) {
        let has_small_letters = part.iter().any(u8::is_ascii_lowercase);
        for pair in part.windows(2).filter(|pair| !pair.iter().all(u8::is_ascii_digit)) {
            pairs += 1;
            odd_pairs += usize::from(is_odd(pair[0], pair[1], has_small_letters));
        }
    }
    odd_pairs * 100 / pairs.max(1)
}

pub fn words(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let with_signs_of_base64 = runs(text, |byte| byte.is_ascii_alphanumeric() || b"+/_-".contains(&byte));
    for whole in with_signs_of_base64.filter(|whole| whole.len() >= SHORTEST_IN_MIXED_CASE) {
        let word = &text[whole.clone()];
        let parts = runs(word, |byte| byte.is_ascii_alphanumeric());
        let parts = parts.map(|part| whole.start + part.start..whole.start + part.end);
        if is_in_mixed_case(word) && looks_random(word) {
            // A word at either end, such as a URL's folder, is no part of the secret.
            let odd: Vec<_> = parts.filter(|part| !is_ordinary(&text[part.clone()])).collect();
            found.extend(odd.first().zip(odd.last()).map(|(first, last)| first.start..last.end));
        } else {
            found.extend(parts.filter(|part| is_secret(&text[..part.start], &text[part.clone()])));
        }
    }
    found
}

fn is_ordinary(part: &str) -> bool {
    part.len() > 2 && part.bytes().all(|byte| byte.is_ascii_lowercase()) && !looks_random(part)
}

fn is_in_mixed_case(word: &str) -> bool {
    let is_common = |is_of_case: fn(&u8) -> bool| word.bytes().filter(is_of_case).count() * 7 >= word.len();
    is_common(u8::is_ascii_lowercase) && is_common(u8::is_ascii_uppercase)
}

fn is_secret(before: &str, part: &str) -> bool {
    if part.len() < if is_in_mixed_case(part) { SHORTEST_IN_MIXED_CASE } else { SHORTEST_IN_ONE_CASE } {
        return false;
    }
    if part.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        let has = |is_of_class: fn(&u8) -> bool| part.bytes().any(|byte| is_of_class(&byte));
        return has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic) && !is_of_image_or_container(before);
    }
    let has_both_cases = part.contains(char::is_uppercase) && part.contains(char::is_lowercase);
    odd_pairs_in_100(part) > if has_both_cases { MOST_ODD_PAIRS } else { MOST_ODD_PAIRS_IN_ONE_CASE }
}

/// An image's tag is often the id of a commit, as in `shop/bot:4f1c…`.
fn is_of_image_or_container(before: &str) -> bool {
    const LONGEST_IMAGE: usize = 200;
    let start = before.ceil_char_boundary(before.len().saturating_sub(LONGEST_IMAGE));
    let word = before[start..].rsplit([' ', '"', '\'', '\n']).next().unwrap_or_default();
    BEFORE_DIGESTS.iter().any(|prefix| word.ends_with(prefix))
        || (word.ends_with(':') && word.contains('/') && !word.contains("://"))
}
