//! Scores the verdicts, by the same rules for every tool.

use super::{
    case::Failure,
    tools::Tool,
    trial::{Outcome, Verdict},
};
use crate::{gauge::percentile, support::*};

const WAIT_TIMED_OUT: i32 = 4;

fn names_cause(verdict: &Verdict, failure: &Failure) -> bool {
    let output = format!("{}{}", verdict.stdout, verdict.stderr).to_lowercase();
    failure.phrases.iter().any(|phrase| output.contains(&phrase.to_lowercase()))
}

/// The result and the cause of the first workload that `wait` lists.
fn first_answer(verdict: &Verdict) -> (String, String) {
    let rows: Value = serde_json::from_str(&verdict.stdout).unwrap_or_default();
    (text(&rows[0]["result"]).into(), text(&rows[0]["diagnosis"]["cause"]).into())
}

fn has_right_cause(verdict: &Verdict, failure: &Failure) -> bool {
    let (result, cause) = first_answer(verdict);
    (failure.causes.is_empty() || failure.causes.contains(&cause))
        && failure.result.as_ref().is_none_or(|right| *right == result)
}

/// Each tool's exit code and time. WRONG marks a false pass or a false failure, and * a named cause.
pub fn line(outcome: &Outcome) -> String {
    let failure = outcome.case.fails.as_ref();
    let mut line = format!("{:<46}", outcome.case.title());
    for verdict @ Verdict { tool, exit_code, seconds, .. } in
        Tool::ALL.iter().filter_map(|tool| outcome.of(*tool))
    {
        let named = if failure.is_some_and(|failure| names_cause(verdict, failure)) { "*" } else { " " };
        let wrong = if (*exit_code == 0) == failure.is_some() { "WRONG" } else { "" };
        line += &format!(" {tool} {exit_code} {seconds:>3.0}s{named}{wrong:<5} |");
    }
    let wait = outcome.of(Tool::Wait).unwrap();
    let (result, cause) = first_answer(wait);
    line += format!(" {result} {cause}").trim_end();
    match (failure, outcome.wait_lag_seconds) {
        (Some(failure), _) if !has_right_cause(wait, failure) => {
            let right: Vec<&str> = failure.result.iter().chain(&failure.causes).map(String::as_str).collect();
            line += &format!(", expected {}", right.join(" "));
        }
        (None, Some(lag)) if wait.exit_code == 0 => line += &format!(", {lag:+.1}s"),
        _ => {}
    }
    line
}

pub fn print_totals(outcomes: &[Outcome]) {
    println!();
    for tool in Tool::ALL {
        let (broken, slow) = verdicts_of(tool, outcomes);
        if broken.is_empty() && slow.is_empty() {
            println!("{tool}: not run");
            continue;
        }
        let failed = broken.iter().filter(|(verdict, _)| verdict.exit_code != 0);
        let times: Vec<f64> = failed.map(|(verdict, _)| verdict.seconds).collect();
        println!(
            "{tool}: {} false passes of {count}, {} false failures of {}, median time to a failure {}, names the cause in {} of {count}",
            broken.len() - times.len(),
            slow.iter().filter(|verdict| verdict.exit_code != 0).count(),
            slow.len(),
            seconds_at(&times, 50),
            broken.iter().filter(|(verdict, failure)| names_cause(verdict, failure)).count(),
            count = broken.len(),
        );
    }
    print_goals_of_wait(outcomes);
}

fn print_goals_of_wait(outcomes: &[Outcome]) {
    let (broken, _) = verdicts_of(Tool::Wait, outcomes);
    println!(
        "wait gave the right cause in {} of {}, and failed {} only by its timeout",
        broken.iter().filter(|(verdict, failure)| has_right_cause(verdict, failure)).count(),
        broken.len(),
        broken.iter().filter(|(verdict, _)| verdict.exit_code == WAIT_TIMED_OUT).count(),
    );
    let passed = outcomes.iter().filter(|outcome| {
        outcome.case.fails.is_none() && outcome.of(Tool::Wait).is_some_and(|verdict| verdict.exit_code == 0)
    });
    let lags: Vec<f64> = passed.filter_map(|outcome| outcome.wait_lag_seconds).collect();
    println!(
        "wait passed a good deploy this long after --stable-for: least {}, median {}, most {}",
        seconds_at(&lags, 1),
        seconds_at(&lags, 50),
        seconds_at(&lags, 100),
    );
}

/// Those on the broken deploys, and those on the slow ones.
fn verdicts_of<'a>(
    tool: Tool,
    outcomes: &'a [Outcome],
) -> (Vec<(&'a Verdict, &'a Failure)>, Vec<&'a Verdict>) {
    let (mut broken, mut slow) = (Vec::new(), Vec::new());
    for outcome in outcomes {
        match (outcome.of(tool), &outcome.case.fails) {
            (Some(verdict), Some(failure)) => broken.push((verdict, failure)),
            (verdict, _) => slow.extend(verdict),
        }
    }
    (broken, slow)
}

fn seconds_at(samples: &[f64], percent: usize) -> String {
    if samples.is_empty() { "none".into() } else { format!("{:.1} s", percentile(samples, percent)) }
}
