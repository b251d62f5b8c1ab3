//! How severe a line says it is.

/// A level stands near the start of its line.
const LEVEL_WITHIN: usize = 90;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Level {
    Info,
    Warning,
    Error,
}

/// A word in small letters counts only in brackets or before a colon, since it may be part of a sentence.
pub fn level_of(text: &str) -> Option<Level> {
    if let [letter, digits @ .., b' '] = text.as_bytes().get(..6).unwrap_or_default()
        && digits.iter().all(u8::is_ascii_digit)
    {
        return named_level(&char::from(*letter).to_string());
    }
    let words = text[..text.floor_char_boundary(LEVEL_WITHIN)]
        .split_inclusive(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let mut plain_words = 0;
    let before_the_message = words.take_while(|word| {
        plain_words += usize::from(
            word.strip_suffix(' ')
                .is_some_and(|word| word.len() > 1 && word.bytes().all(|byte| byte.is_ascii_lowercase())),
        );
        plain_words < 2
    });
    before_the_message.into_iter().find_map(|word| {
        let name = word.trim_end_matches(|c: char| !c.is_ascii_alphanumeric());
        let stands_out = word.ends_with([']', ':']) || name.bytes().all(|byte| byte.is_ascii_uppercase());
        named_level(name).filter(|_| stands_out && name.len() > 2)
    })
}

pub fn named_level(name: &str) -> Option<Level> {
    const LEVELS: [(Level, &[&str]); 3] = [
        (
            Level::Error,
            &[
                "error", "fatal", "panic", "critical", "crit", "emerg", "alert", "severe", "fail", "err",
                "ftl", "fata", "erro", "e", "f",
            ],
        ),
        (Level::Warning, &["warning", "warn", "wrn", "w"]),
        (Level::Info, &["info", "debug", "notice", "note", "trace", "inf", "dbg", "dbug", "i", "d"]),
    ];
    let found = LEVELS.iter().find(|(_, names)| names.iter().any(|known| known.eq_ignore_ascii_case(name)));
    found.map(|(level, _)| *level)
}
