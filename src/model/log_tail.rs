//! Turning the end of a container's log into text that is safe to store and to show.

use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

const KEPT_LINES: usize = 50;
const KEPT_BYTES: usize = 4096;
/// More than is kept, so that a secret which begins before the cut is still recognised.
const MASKED_BYTES: usize = 4 * KEPT_BYTES;
/// How much of a log's end is read for a diagnosis.
const READ_BYTES: usize = 256 * 1024;
const CUT: &str = "[earlier output is cut]\n";

/// Each match keeps its first and second groups, with the secret between them masked.
const SECRET_PATTERNS: [&str; 8] = [
    r"(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?(-----END [A-Z ]*PRIVATE KEY-----|$)",
    r"(^)[A-Za-z0-9+/=\s]+(-----END [A-Z ]*PRIVATE KEY-----)",
    // The host stays, since it says what the workload waits for.
    r#"(://[^\s:/"']*:)(?:\d+|(?:\d+[^\s"'/\d]|[^\s"'\d])[^\s"']*)(@)"#,
    // The form of Go's MySQL driver.
    r"(\b\w+:)[^\s:]+(@(?:tcp|unix)\()",
    r"(?i)(\bbearer\s+|\bauthorization\W{1,5}(?:basic|token)\s+)[\w.~+/=-]{8,}()",
    r#"(?i)((?:password|passwd|[_.-]pass|pwd|secret|token|key_base|(?:api|access|account|private|secret)[-_]?key)(?:\\?["'])?[ \t]*(?:=>|[=:])[ \t]*|--(?:password|token|secret)[ \t]+)(?:\\"[^"\n]*"|"(?:\\.|[^"\n])*"|'[^'\n]*'|[^\s"']+)()"#,
    r"(\b)eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*()",
    r"(\b)(?:A[KS]IA[A-Z0-9]{16}|(?:gh[pousr]_|github_pat_|glpat-|xox[abprs]-|[sr]k_live_|sk-|AIza)[\w-]{16,})()",
];

/// Source code that a stack trace quotes looks a secret up in one of these ways, and does not hold it.
const LOOKUPS: [&str; 11] = [
    "os.environ[",
    "os.environ.get(",
    "os.getenv(",
    "os.Getenv(",
    "environ[",
    "getenv(",
    "System.getenv(",
    "process.env.",
    "ENV[",
    "ENV.fetch(",
    "$_ENV[",
];

static SECRETS: LazyLock<Vec<Regex>> =
    LazyLock::new(|| SECRET_PATTERNS.iter().filter_map(|pattern| Regex::new(pattern).ok()).collect());

pub fn masked(text: &str) -> String {
    SECRETS.iter().fold(text.into(), |text, secret| secret.replace_all(&text, mask).into_owned())
}

fn mask(found: &Captures) -> String {
    let (whole, before, after) = (&found[0], &found[1], &found[2]);
    let value = &whole[before.len()..whole.len() - after.len()];
    if LOOKUPS.iter().any(|lookup| value.starts_with(lookup)) {
        whole.into()
    } else {
        format!("{before}***{after}")
    }
}

/// Keeps the end of a log of any size, as its pieces come.
#[derive(Default)]
pub struct LogEnd {
    bytes: Vec<u8>,
    is_cut: bool,
}

/// The end of a log as plain text. Its secrets are not masked yet.
pub struct Log {
    pub text: String,
    is_cut: bool,
}

impl LogEnd {
    pub fn push(&mut self, piece: &[u8]) {
        self.bytes.extend_from_slice(piece);
        if self.bytes.len() > 2 * READ_BYTES {
            self.bytes.drain(..self.bytes.len() - READ_BYTES);
            self.is_cut = true;
        }
    }

    pub fn finish(self) -> Log {
        // A progress bar ends its lines with a carriage return alone, and the fatal error may follow one.
        let text = String::from_utf8_lossy(&self.bytes).replace("\r\n", "\n").replace('\r', "\n");
        // Control characters go, since `kubectl describe` would pass them to the reader's terminal.
        let mut text = anstream::adapter::strip_str(from_next_word(&text, self.is_cut)).to_string();
        text.retain(|c| !c.is_control() || c == '\n' || c == '\t');
        Log { text, is_cut: self.is_cut }
    }
}

impl std::io::Write for LogEnd {
    fn write(&mut self, piece: &[u8]) -> std::io::Result<usize> {
        self.push(piece);
        Ok(piece.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// What is left of a secret that was cut in two would match no pattern.
fn from_next_word(text: &str, is_cut: bool) -> &str {
    let first_space = text.bytes().take(KEPT_BYTES).position(|byte| byte.is_ascii_whitespace());
    &text[first_space.filter(|_| is_cut).unwrap_or(0)..]
}

impl Log {
    pub fn last(&self, bytes: usize) -> &str {
        let skipped = self.text.ceil_char_boundary(self.text.len().saturating_sub(bytes));
        from_next_word(&self.text[skipped..], skipped > 0)
    }

    /// The last lines, masked, for a status.
    pub fn safe_tail(&self) -> String {
        let text = masked(self.last(MASKED_BYTES));
        let text = text.trim_end();
        let line_start = text.rmatch_indices('\n').nth(KEPT_LINES - 1).map_or(0, |(index, _)| index + 1);
        let start = line_start.max(text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES)));
        format!(
            "{}{}",
            if self.is_cut || start > 0 || self.text.len() > MASKED_BYTES { CUT } else { "" },
            &text[start..]
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn safe_tail(bytes: &[u8], is_cut: bool) -> String {
        LogEnd { bytes: bytes.into(), is_cut }.finish().safe_tail()
    }

    fn safe(log: &str) -> String {
        safe_tail(log.as_bytes(), false)
    }

    #[test]
    fn colours_and_control_characters_go() {
        assert_eq!(
            safe_tail(b"\x1b[1;31mERROR\x1b[0m\x1b[2J a\xff\0b\r\n\tc\n", false),
            "ERROR a\u{fffd}b\n\tc"
        );
    }

    #[test]
    fn a_cut_by_lines_or_by_bytes_is_marked() {
        let lines = |count| (1..=count).map(|number| format!("{number}\n")).collect::<String>();
        assert!(safe(&lines(50)).starts_with("1\n"));
        assert!(safe(&lines(51)).starts_with(&format!("{CUT}2\n")));
        let tail = safe(&format!("{}end", "é".repeat(5000)));
        assert_eq!((tail.strip_prefix(CUT).unwrap().len(), tail.ends_with("éend")), (4095, true));
        assert_eq!(safe_tail(b"ter2@db failed", true), format!("{CUT} failed"));
    }

    #[test]
    fn secrets_are_masked() {
        assert_eq!(SECRETS.len(), SECRET_PATTERNS.len());
        for (log, expected) in [
            ("dial postgres://app:p@ss/w0rd@db.data:5432/shop", "dial postgres://app:***@db.data:5432/shop"),
            ("redis://:hunter2@cache", "redis://:***@cache"),
            ("app:hunter2@tcp(db:3306)/shop", "app:***@tcp(db:3306)/shop"),
            ("Authorization: Bearer abc.def-123456", "Authorization: Bearer ***"),
            (r#""authorization":"Basic YTpodW50ZXIy""#, r#""authorization":"Basic ***""#),
            ("DB_PASSWORD=hunter2 PORT=80", "DB_PASSWORD=*** PORT=80"),
            (r#"{"apiKey": "two words","a":1}"#, r#"{"apiKey": ***,"a":1}"#),
            ("GET /?access_token=abc&page=2 401", "GET /?access_token=*** 401"),
            ("smtp://me@example.com:hunter2@mail:587", "smtp://me@example.com:***@mail:587"),
            ("postgres://app:/Ab3x@db/x", "postgres://app:***@db/x"),
            ("password:   hunter2", "password:   ***"),
            ("DB_PASS=ab;cd&ef SECRET_KEY_BASE=abc", "DB_PASS=*** SECRET_KEY_BASE=***"),
            ("run --password hunter2 -v", "run --password *** -v"),
            (r#"{"password":"a\"hunter2"}"#, r#"{"password":***}"#),
            ("Server=db;Pwd=hunter2;", "Server=db;Pwd=***"),
            ("\x1b[36mpassword\x1b[0m=hunter2", "password=***"),
            ("got eyJhbGciOiJub25lIn0.eyJzdWIiOiIxMjM0In0.c2ln", "got ***"),
            ("key AKIAAAAAAAAAAAAAAAAA", "key ***"),
            ("-----BEGIN EC PRIVATE KEY-----\nAAAA\nBBBB", "-----BEGIN EC PRIVATE KEY-----***"),
            ("AAAA\nBBBB\n-----END PRIVATE KEY-----\nbye", "***-----END PRIVATE KEY-----\nbye"),
        ] {
            assert_eq!(safe(log), expected);
        }
    }

    #[test]
    fn what_explains_a_crash_stays() {
        for log in [
            r#"FATAL: password authentication failed for user "app""#,
            "GET http://db:5432/users/a@example.com failed",
            r#"connect(password=os.environ["DB_PASSWORD"], token=os.getenv("T"))"#,
            "secret not found, token expired, basic configuration missing",
        ] {
            assert_eq!(safe(log), log);
        }
    }
}
