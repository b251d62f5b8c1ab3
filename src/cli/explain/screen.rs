//! Making the text of `explain` easy to read on a terminal.

use std::sync::LazyLock;

use clap::builder::styling::{AnsiColor, Style};
use regex_lite::{Captures, Regex};

use crate::api::{Time, spoken};

const HEADING: Style = Style::new().bold();
const LOG_LINE: Style = AnsiColor::Red.on_default();
const COMMENT: Style = Style::new().dimmed();
const COMMAND: Style = AnsiColor::Cyan.on_default();

static TIMESTAMP: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ").expect("the pattern is valid"));

/// The first line of each section is its heading.
pub fn render(sections: &[String], now: Time) -> String {
    let rendered: Vec<String> = sections.iter().map(|section| render_section(section, now)).collect();
    rendered.join("\n\n")
}

fn render_section(section: &str, now: Time) -> String {
    let mut lines = Vec::new();
    let mut follows_comment = false;
    for line in section.split('\n') {
        // Logs and messages are other people's text, and must not steer the terminal.
        let line = line.replace(char::is_control, " ");
        let is_comment = line.starts_with("  # ");
        let (style, text) = if lines.is_empty() {
            (HEADING, with_readable_times(&line, now))
        } else if line.starts_with("  > ") {
            (LOG_LINE, line)
        } else if is_comment {
            (COMMENT, line)
        } else if follows_comment {
            (COMMAND, line)
        } else {
            (Style::new(), with_readable_times(&line, now))
        };
        lines.push(format!("{style}{text}{style:#}"));
        follows_comment = is_comment;
    }
    lines.join("\n")
}

fn with_readable_times(line: &str, now: Time) -> String {
    let replacement = |found: &Captures| match found[0].parse() {
        Ok(timestamp) => readable(timestamp, now),
        Err(_) => found[0].to_owned(),
    };
    TIMESTAMP.replace_all(line, replacement).into_owned()
}

fn readable(timestamp: jiff::Timestamp, now: Time) -> String {
    const DAY: i64 = 24 * 60 * 60;
    let time = Time(timestamp.as_second());
    let is_today = time.0.div_euclid(DAY) == now.0.div_euclid(DAY);
    let clock = timestamp.strftime(if is_today { "%H:%M UTC" } else { "%H:%M UTC on %-d %b" });
    if time > now {
        format!("{clock} (in {})", spoken(time.since(now)))
    } else {
        format!("{clock} ({} ago)", spoken(now.since(time)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(section: &str) -> String {
        let noon_on_2_january = Time(36 * 60 * 60);
        anstream::adapter::strip_str(&render(&[section.into()], noon_on_2_january)).to_string()
    }

    #[test]
    fn times_read_as_a_clock_and_a_distance_but_a_log_stays_as_it_is() {
        assert_eq!(plain("At 1970-01-02T11:57:00Z"), "At 11:57 UTC (3m ago)");
        assert_eq!(plain("Next\n  1970-01-03T01:00:00Z"), "Next\n  01:00 UTC on 3 Jan (in 13h)");
        for untouched in ["Log\n  > 1970-01-02T11:57:00Z", "At 1970-13-45T11:57:00Z"] {
            assert_eq!(plain(untouched), untouched);
        }
    }

    #[test]
    fn a_log_cannot_send_its_own_escape_codes() {
        let screen = render(&["Log\n  > \u{1b}[2Jgone".into()], Time(0));
        assert!(screen.contains(" [2Jgone") && !screen.contains("\u{1b}[2J"));
    }
}
