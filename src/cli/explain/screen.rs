//! Making the text of `explain` easy to read on a terminal.

use clap::builder::styling::{AnsiColor, Style};

use crate::{
    api::{Time, spoken},
    cli::output::inert,
};

pub struct Section {
    pub heading: String,
    pub lines: Vec<Line>,
}

pub enum Line {
    /// It goes on from the heading, with no indent.
    Lead(String),
    Text(String),
    Log(String),
    Comment(String),
    Command(String),
}

impl Section {
    pub fn new(heading: impl Into<String>, lines: impl IntoIterator<Item = Line>) -> Self {
        Self { heading: heading.into(), lines: lines.into_iter().collect() }
    }

    fn render(&self) -> String {
        let heading = styled(Style::new().bold(), "", &self.heading);
        self.lines.iter().fold(heading, |text, line| format!("{text}\n{}", line.render()))
    }
}

impl Line {
    fn render(&self) -> String {
        match self {
            Self::Lead(text) => styled(Style::new(), "", text),
            Self::Text(text) => styled(Style::new(), "  ", text),
            // Quoted, so that a log line cannot pass for one of the commands.
            Self::Log(text) => styled(AnsiColor::Red.on_default(), "  > ", text),
            Self::Comment(text) => styled(Style::new().dimmed(), "  # ", text),
            Self::Command(text) => styled(AnsiColor::Cyan.on_default(), "  ", text),
        }
    }
}

pub fn render(sections: &[Section]) -> String {
    Vec::from_iter(sections.iter().map(Section::render)).join("\n\n")
}

fn styled(style: Style, prefix: &str, text: &str) -> String {
    format!("{style}{prefix}{}{style:#}", inert(text))
}

/// As a clock and a distance from now.
pub fn readable(time: Time, now: Time) -> String {
    const DAY: i64 = 24 * 60 * 60;
    let Ok(timestamp) = jiff::Timestamp::from_second(time.0) else { return time.to_string() };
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

    #[test]
    fn times_read_as_a_clock_and_a_distance() {
        let noon_on_2_january = 36 * 60 * 60;
        let in_seconds = |seconds| readable(Time(noon_on_2_january + seconds), Time(noon_on_2_january));
        assert_eq!(in_seconds(-180), "11:57 UTC (3m ago)");
        assert_eq!(in_seconds(13 * 60 * 60), "01:00 UTC on 3 Jan (in 13h)");
    }

    #[test]
    fn a_log_cannot_send_its_own_escape_codes_or_begin_a_line() {
        let screen = render(&[Section::new("Log", [Line::Log("\u{1b}[2Jgone\n  # run".into())])]);
        assert!(screen.contains(" [2Jgone") && !screen.contains("\u{1b}[2J"));
        assert_eq!(screen.lines().count(), 2);
    }
}
