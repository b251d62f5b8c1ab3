//! An explanation as sections of text.

use super::{
    facts::{Breaker, Explanation, Failure, Incident},
    present::Standing,
    screen::{Line, Section, readable},
};
use crate::{
    api::{Diagnosis, LastCrash, Time, spoken},
    decide::words,
};

const LOG_LINES: usize = 10;
const LONGEST_LOG_LINE: usize = 200;
const MOMENTS: usize = 6;

/// `knows_breakers`: a breaker or a record would have been found, if there were one.
pub fn sections(all: &Explanation, knows_breakers: bool, now: Time) -> Vec<Section> {
    let about_breaker = match (&all.breaker, &all.incident) {
        (Some(breaker), _) => of_breaker(breaker, now),
        (None, Some(_)) => vec!["It has no breaker now. Its last incident is below.".into()],
        (None, None) => {
            Vec::from_iter(knows_breakers.then(|| "It has no breaker and no incident on record.".into()))
        }
    };
    let mut sections = vec![Section::new(&all.summary, about_breaker.into_iter().map(Line::Lead))];
    let is_starting = matches!(all.state, Standing::Starting | Standing::Queued);
    sections.extend(failure_sections(&all.failure, is_starting, now));
    let past_headings = ["Why it failed before", "What was reported then, from"];
    sections.extend(all.past.iter().flat_map(|past| of_failure(past_headings, past, now)));
    sections.extend(all.incident.as_ref().map(|incident| timeline(&all.namespace, incident, now)));
    if let Some(Breaker { next, commands, since: Some(_), .. }) = &all.breaker {
        sections.push(Section::new("What happens next", [Line::Text(next.clone())]));
        let lines = commands
            .iter()
            .flat_map(|it| [Line::Comment(it.purpose.clone()), Line::Command(it.command.clone())]);
        sections.extend((!commands.is_empty()).then(|| Section::new("What to run", lines)));
    }
    sections
}

pub fn failure_sections(failure: &Failure, is_starting: bool, now: Time) -> Vec<Section> {
    let is_waiting = is_starting && failure.cannot_start.is_some();
    of_failure([if is_waiting { "Why it is not Ready yet" } else { "Why it fails" }, "Since"], failure, now)
}

fn of_breaker(Breaker { state, reason, mode, since, statements, .. }: &Breaker, now: Time) -> Vec<String> {
    let Some(since) = since else {
        return vec!["It has a breaker that no operator has looked at yet.".into()];
    };
    let head = format!(
        "Its breaker has been {state} ({reason}) for {}, in {mode:?} mode.",
        spoken(now.since(*since))
    );
    [vec![head], statements.clone()].concat()
}

fn of_failure(
    [title, since]: [&str; 2],
    Failure { diagnosis, crash, cannot_start }: &Failure,
    now: Time,
) -> Vec<Section> {
    let mut sections = why(title, diagnosis.as_ref());
    if let Some(mut pod) = cannot_start.clone() {
        // The diagnosis has quoted that message already.
        if diagnosis.as_ref().is_some_and(|diagnosis| diagnosis.line.as_ref() == Some(&pod.message)) {
            pod.message.clear();
        }
        let heading = format!("{since} {}", readable(pod.since, now));
        sections.push(Section::new(heading, [Line::Text(format!("{pod}."))]));
    } else if let Some(crash) = crash {
        sections.extend(what_failed(crash, now));
    }
    sections
}

fn why(title: &str, diagnosis: Option<&Diagnosis>) -> Vec<Section> {
    let Some(Diagnosis { cause, summary, line, advice, changed, .. }) = diagnosis.cloned() else {
        return Vec::new();
    };
    let lines = [Some(Line::Text(summary)), line.map(Line::Log), Some(Line::Text(advice))];
    let mut sections = vec![Section::new(format!("{title} ({cause})"), lines.into_iter().flatten())];
    if !changed.is_empty() {
        sections.push(Section::new("What changed", changed.into_iter().map(Line::Text)));
    }
    sections
}

fn what_failed(crash: &LastCrash, now: Time) -> Vec<Section> {
    let heading = format!("What failed, at {}", readable(crash.time, now));
    let mut sections = vec![Section::new(heading, [Line::Text(words::crashed(crash))])];
    if let Some(log) = &crash.log_tail {
        let lines: Vec<&str> = log.lines().collect();
        let last = lines[lines.len().saturating_sub(LOG_LINES)..].iter();
        sections.push(Section::new("Last log lines", last.map(|line| Line::Log(shortened(line)))));
    }
    sections
}

fn shortened(line: &str) -> String {
    let kept = &line[..line.floor_char_boundary(LONGEST_LOG_LINE)];
    format!("{kept}{}", if kept.len() < line.len() { "…" } else { "" })
}

fn timeline(namespace: &str, incident: &Incident, now: Time) -> Section {
    let moments = &incident.timeline;
    let left_out = moments.len().saturating_sub(MOMENTS);
    let mut lines = vec![format!("{}  It began to fail.", readable(incident.started_at, now))];
    lines.extend((left_out > 0).then(|| "...".into()));
    lines.extend(
        moments[left_out..].iter().map(|moment| format!("{}  {}", readable(moment.time, now), moment.reason)),
    );
    Section::new(
        format!("Timeline (kubectl -n {namespace} get clinc {} -o yaml)", incident.name),
        lines.into_iter().map(Line::Text),
    )
}
