//! The end of a wait: each workload's result and diagnosis, with the root cause first.

use std::io::Write;

use serde::Serialize;

use crate::{
    api::{Diagnosis, Time, Upstream},
    cli::{
        explain::{Failure, Line, Section, failure_sections, render},
        output::{self, inert},
    },
    wait::{Gate, Name, Outcome, Status},
};

/// So many workloads get their whole diagnosis in the text. GitHub Actions shows as many annotations for a step.
pub const MOST_EXPLAINED: usize = 10;

#[derive(Serialize)]
pub struct Row {
    #[serde(flatten)]
    name: Name,
    result: Outcome,
    message: String,
    diagnosis: Option<Diagnosis>,
    #[serde(skip)]
    failure: Failure,
}

impl Row {
    fn of(Gate { name, status, breaker, .. }: &Gate, live: Option<Failure>) -> Self {
        let stored = breaker.as_ref().and_then(Failure::of_status);
        let failure = if status.outcome == Outcome::Stopped { stored.or(live) } else { live.or(stored) };
        let failure = failure.filter(|_| !status.outcome.is_pass()).unwrap_or_default();
        let Status { outcome: result, message } = status.clone();
        Self { name: name.clone(), result, message, diagnosis: failure.diagnosis.clone(), failure }
    }

    fn upstream(&self) -> Option<&Upstream> {
        self.diagnosis.as_ref()?.upstream.as_ref()
    }

    fn is(&self, Upstream { namespace, kind, name }: &Upstream) -> bool {
        (namespace, kind, name) == (&self.name.namespace, &self.name.kind.to_string(), &self.name.name)
    }

    fn is_to_blame(&self) -> bool {
        self.result.is_failure() || self.result == Outcome::TimedOut
    }
}

/// What others wait for comes first, then the failures, and the passes last.
pub fn rows(gates: &[Gate]) -> Vec<Row> {
    let live = |gate: &Gate| gate.report().and_then(Failure::of_report);
    let mut rows = Vec::from_iter(gates.iter().map(|gate| Row::of(gate, live(gate))));
    let awaited =
        Vec::from_iter(rows.iter().filter(|row| row.is_to_blame()).filter_map(Row::upstream).cloned());
    rows.sort_by_key(|row| {
        let is_cause = row.is_to_blame() || awaited.iter().any(|upstream| row.is(upstream));
        (row.result.is_pass(), !is_cause, row.upstream().is_some())
    });
    rows
}

/// The workload that the first failure waits for, if that is not part of the wait.
pub fn outside_cause(rows: &[Row]) -> Option<&Upstream> {
    let upstream = rows.first().filter(|row| row.is_to_blame())?.upstream()?;
    (!rows.iter().any(|row| row.is(upstream))).then_some(upstream)
}

/// `outside` is what `explain` says of that workload.
pub fn print(rows: &[Row], outside: Vec<Section>, conclusion: &str) -> anyhow::Result<()> {
    let mut sections = outside;
    let explained = Vec::from_iter(rows.iter().filter(|row| row.diagnosis.is_some()).take(MOST_EXPLAINED));
    for Row { name, result, message, failure, .. } in explained {
        sections.push(Section::new(
            format!("{} {}/{}: {result}", name.kind, name.namespace, name.name),
            [Line::Lead(message.clone())],
        ));
        sections.extend(failure_sections(failure, !result.is_failure(), Time::now()));
    }
    let lines = rows.iter().map(|row| Line::Text(format!("{}: {}. {}", row.name, row.result, row.message)));
    sections.push(Section::new(conclusion, lines));
    output::print_in_colour(&render(&sections))
}

/// The runner reads standard error too, and there they do not spoil the JSON.
pub fn annotate_for_github(rows: &[Row]) {
    for row in rows.iter().filter(|row| row.is_to_blame()).take(MOST_EXPLAINED) {
        writeln!(std::io::stderr(), "{}", annotation(row)).ok();
    }
}

fn annotation(Row { name, result, message, diagnosis, .. }: &Row) -> String {
    let escaped = |text: &str| inert(text).replace('%', "%25");
    let of_diagnosis =
        diagnosis.iter().flat_map(|it| [Some(&it.summary), it.line.as_ref(), Some(&it.advice)]);
    let lines = Vec::from_iter(of_diagnosis.flatten().chain([message]).map(|line| escaped(line)));
    let title = escaped(&format!("{name}: {result}")).replace(':', "%3A").replace(',', "%2C");
    format!("::error title={title}::{}", lines.join("%0A"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wait::Kind;

    #[test]
    fn a_log_stays_inside_its_annotation() {
        let line = Some("100%0A\n::stop-commands::x ##[error]y".into());
        let diagnosis = Some(Diagnosis {
            summary: "It dies.".into(),
            line,
            advice: "Mend it.".into(),
            ..Diagnosis::default()
        });
        let name = Name { namespace: "shop".into(), name: "api".into(), kind: Kind::Job };
        let row = Row {
            name,
            result: Outcome::Failed,
            message: "It is over.".into(),
            diagnosis,
            failure: Failure::default(),
        };
        assert_eq!(
            annotation(&row),
            "::error title=job/api%3A Failed::It dies.%0A100%250A ::stop-commands::x ## [error]y%0AMend it.%0AIt is over."
        );
    }
}
