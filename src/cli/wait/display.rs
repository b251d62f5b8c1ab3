//! What a wait shows while it lasts. It goes to standard error, so that standard output holds only the result.

use std::{io::Write, time::Duration};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::{
    api::spoken,
    cli::output::inert,
    wait::{Gate, Outcome, Status},
};

/// A terminal gets a live line for each workload. Anything else gets a line for each change.
pub struct Display {
    terminal: MultiProgress,
    lines: Vec<Line>,
    is_blind: bool,
}

struct Line {
    bar: ProgressBar,
    status: Status,
    times_overtaken: u32,
}

impl Display {
    pub fn new(gates: &[Gate]) -> anyhow::Result<Self> {
        let (terminal, style) = (MultiProgress::new(), ProgressStyle::with_template("{spinner} {wide_msg}")?);
        let line = |_| Line {
            bar: terminal.add(ProgressBar::new_spinner().with_style(style.clone())),
            status: Status::default(),
            times_overtaken: 0,
        };
        Ok(Self { lines: gates.iter().map(line).collect(), terminal, is_blind: false })
    }

    pub fn show(&mut self, gates: &[Gate], elapsed: Duration) {
        let mut notes = Vec::new();
        for (line, Gate { name, status, times_overtaken, .. }) in self.lines.iter_mut().zip(gates) {
            if std::mem::replace(&mut line.times_overtaken, *times_overtaken) != *times_overtaken {
                notes.push(format!(
                    "{name}: A newer deploy has overtaken this one, so that is waited for instead."
                ));
            }
            if line.status != *status {
                line.status = status.clone();
                let text = format!("{name}: {}", headline(status));
                line.bar.set_message(inert(&text));
                notes.extend(self.terminal.is_hidden().then_some(text));
            }
            line.bar.tick();
        }
        notes.iter().for_each(|note| self.note(note, elapsed));
    }

    /// Says once that the cluster is out of sight and why, and once that it is back.
    pub fn note_blindness(&mut self, why: Option<&str>, elapsed: Duration) {
        match (std::mem::replace(&mut self.is_blind, why.is_some()), why) {
            (false, Some(why)) => {
                self.note(&format!("A watch has failed, and is tried again: {why}"), elapsed)
            }
            (true, None) => self.note("The watches work again.", elapsed),
            _ => {}
        }
    }

    /// A line that stays. A reader that has gone away is no reason to stop waiting.
    fn note(&self, text: &str, elapsed: Duration) {
        let line = format!("[{:>6}] {}", spoken(elapsed), inert(text));
        self.terminal.suspend(|| writeln!(std::io::stderr(), "{line}")).ok();
    }
}

fn headline(Status { outcome, message }: &Status) -> String {
    if *outcome == Outcome::Undecided { message.clone() } else { format!("{outcome}. {message}") }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.lines.iter().for_each(|line| line.bar.finish_and_clear());
    }
}
