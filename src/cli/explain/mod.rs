//! `explain`: one screen about one workload.

mod live;
mod screen;

use super::{WorkloadName, diagnose::RulesFiles, output, workload_name::ensure_one};
use crate::{
    api::{
        BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, CrashLoopIncident, Diagnosis,
        IncidentSpec, LastCrash, Mode, Reason, State, TargetKind, TargetRef, Time, Truth, spoken,
    },
    cluster::{Cluster, incidents},
    decide::{
        Facts,
        advice::{self, Situation},
        migrate, words,
    },
    kinds::PodOwner,
};

use live::{LiveFailure, of_pods};
use screen::{Line, Section, readable};

const LOG_LINES: usize = 10;
const LONGEST_LOG_LINE: usize = 200;
const MOMENTS: usize = 6;
const WHY_IT_FAILS: &str = "Why it fails";

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    named: WorkloadName,
    #[command(flatten)]
    rules: RulesFiles,
}

pub async fn run(Args { named, rules }: Args) -> anyhow::Result<()> {
    let signatures = rules.signatures()?;
    let cluster = named.connection.connect()?;
    let namespace = named.namespace(&cluster);
    let breaker = named.breaker_if_readable(&cluster).await?;
    let record = latest_record(&cluster, &named, breaker.as_ref()).await?;
    let status = breaker.as_ref().and_then(|breaker| breaker.status.as_ref());
    let live = match status.is_some_and(|status| status.diagnosis.is_some() || status.is_tripped()) {
        true => None,
        false => {
            let name =
                breaker.as_ref().map_or(named.name.clone(), |breaker| match &breaker.spec.target_ref {
                    target if target.kind == TargetKind::Other => target.name.clone(),
                    target => target.for_kubectl(),
                });
            of_pods(&cluster, &signatures, namespace, &name).await?
        }
    };
    let now = Time::now();
    let sections = match (&breaker, live, &record) {
        (Some(breaker), live, record) => {
            of_breaker(breaker, live.map(|live| live.diagnosis), record.as_ref(), now)
        }
        (None, Some(live), _) => of_live_failure(&live, now),
        (None, None, Some(record)) => of_record_alone(namespace, record, now),
        (None, None, None) => {
            let workload = named.existing_workload(&cluster).await?.for_kubectl();
            vec![Section::new(
                format!("No pod of {workload} is failing. It has no breaker and no incident on record."),
                [],
            )]
        }
    };
    output::print_in_colour(&screen::render(&sections))
}

/// None also where the CRDs are missing, or the user may not read records.
async fn latest_record(
    cluster: &Cluster,
    named: &WorkloadName,
    breaker: Option<&CrashLoopBreaker>,
) -> anyhow::Result<Option<CrashLoopIncident>> {
    let targets: Vec<TargetRef> = match breaker {
        Some(breaker) => vec![breaker.spec.target_ref.clone()],
        None => named.candidates().collect(),
    };
    let mut records = Vec::new();
    for target in &targets {
        match incidents::of_workload(cluster, named.namespace(cluster), target).await {
            Err(error) if matches!(error.code(), Some(403 | 404)) => return Ok(None),
            found => records.extend(found?),
        }
    }
    ensure_one(records.iter().map(|record| &record.spec.target_ref))?;
    Ok(records
        .into_iter()
        .max_by_key(|record| (record.spec.started_at, record.metadata.creation_timestamp.clone())))
}

fn of_live_failure(live: &LiveFailure, now: Time) -> Vec<Section> {
    let PodOwner { kind, namespace, name, .. } = &live.owner;
    let mut sections =
        vec![Section::new(format!("{kind} {namespace}/{name} is failing. No breaker has acted on it."), [])];
    sections.extend(why(WHY_IT_FAILS, Some(&live.diagnosis)));
    sections.extend(what_failed(Some(&live.crash), live.cannot_start.as_ref(), now));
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

fn of_breaker(
    breaker: &CrashLoopBreaker,
    live: Option<Diagnosis>,
    record: Option<&CrashLoopIncident>,
    now: Time,
) -> Vec<Section> {
    let target = &breaker.spec.target_ref;
    let title = format!("{} {}/{}", breaker.kind_in_words(), breaker.namespace(), target.name);
    let Some((status, since)) = breaker.status.as_ref().and_then(|status| Some((status, status.since?)))
    else {
        return vec![Section::new(format!("{title} has a breaker that no operator has looked at yet."), [])];
    };
    let off_switch =
        status.condition(ConditionType::Ready).filter(|ready| ready.reason == words::OBSERVE_ONLY_REASON);
    let mode = if off_switch.is_some() { Mode::Observe } else { breaker.spec.mode };
    let heading = format!(
        "{title}: {} ({}) for {}, in {mode:?} mode",
        status.state,
        status.reason,
        spoken(now.since(since))
    );
    let mut head = vec![migrate(breaker, &Facts::default()).statement];
    // A condition with the breaker's own reason only repeats the statement.
    let is_noteworthy = |kind, truth| {
        status
            .condition(kind)
            .filter(|condition| condition.status == truth && condition.reason != status.reason.to_string())
    };
    let remarks = [
        off_switch,
        is_noteworthy(ConditionType::Ready, Truth::False),
        status.condition(ConditionType::Ready).filter(|ready| ready.reason == words::ROLLBACK_IS_OFF_REASON),
        is_noteworthy(ConditionType::Contested, Truth::True),
    ];
    head.extend(
        remarks.into_iter().flatten().map(|condition| format!("{}: {}", condition.reason, condition.message)),
    );

    let is_failing = status.failing_since.is_some() || status.cannot_start.is_some();
    let record = record.filter(|record| !is_failing || record.spec.ended_at.is_none());
    let mut sections = vec![Section::new(heading, head.into_iter().map(Line::Lead))];
    let mut present = why(WHY_IT_FAILS, status.diagnosis.as_ref().or(live.as_ref()));
    present.extend(what_failed(status.last_crash.as_ref(), status.cannot_start.as_ref(), now));
    let past = record.map(|record| failure_of(&record.spec, now)).filter(|_| present.is_empty());
    sections.extend(past.unwrap_or(present));
    sections.extend(record.map(|record| timeline(breaker.namespace(), record, now)));
    sections.push(Section::new("What happens next", [Line::Text(next_step(status, breaker, now))]));
    let commands = commands(status, breaker);
    sections.extend((!commands.is_empty()).then(|| Section::new("What to run", commands)));
    sections
}

fn of_record_alone(namespace: &str, record: &CrashLoopIncident, now: Time) -> Vec<Section> {
    let target = &record.spec.target_ref;
    let heading =
        format!("{} {namespace}/{} has no breaker now. This is its last incident.", target.kind, target.name);
    let mut sections = vec![Section::new(heading, [])];
    sections.extend(failure_of(&record.spec, now));
    sections.push(timeline(namespace, record, now));
    sections
}

fn failure_of(record: &IncidentSpec, now: Time) -> Vec<Section> {
    let title = if record.ended_at.is_some() { "Why it failed" } else { WHY_IT_FAILS };
    let mut sections = why(title, record.diagnosis.as_ref());
    sections.extend(what_failed(record.crash.as_ref(), record.cannot_start.as_ref(), now));
    sections
}

fn what_failed(crash: Option<&LastCrash>, cannot_start: Option<&CannotStart>, now: Time) -> Vec<Section> {
    if let Some(pod) = cannot_start {
        let heading = format!("What failed, since {}", readable(pod.since, now));
        return vec![Section::new(heading, [Line::Text(format!("{pod}."))])];
    }
    let Some(crash) = crash else { return Vec::new() };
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

fn timeline(namespace: &str, record: &CrashLoopIncident, now: Time) -> Section {
    let moments = &record.spec.timeline;
    let left_out = moments.len().saturating_sub(MOMENTS);
    let mut lines = vec![format!("{}  It began to fail.", readable(record.spec.started_at, now))];
    lines.extend((left_out > 0).then(|| "...".into()));
    lines.extend(
        moments[left_out..].iter().map(|moment| format!("{}  {}", readable(moment.time, now), moment.reason)),
    );
    let name = record.metadata.name.as_deref().unwrap_or_default();
    Section::new(
        format!("Timeline (kubectl -n {namespace} get clinc {name} -o yaml)"),
        lines.into_iter().map(Line::Text),
    )
}

fn next_step(status: &BreakerStatus, breaker: &CrashLoopBreaker, now: Time) -> String {
    match (status.state, status.reason) {
        (_, Reason::Parked) => "Nothing, until the park ends or you deploy.".into(),
        (State::Open, _) => status
            .next_probe_at
            .map_or("Nothing, until a deploy or a probe that you ask for.".into(), |time| {
                format!("It is tried again at {}. A deploy brings it back at once.", readable(time, now))
            }),
        (State::HalfOpen, _) => {
            "If the trial run stays healthy, the workload keeps running. If it fails, it is stopped again."
                .into()
        }
        (_, Reason::Snoozed) => {
            format!("The snooze ends at {}.", readable(status.snoozed_until(now).unwrap_or(now), now))
        }
        (_, Reason::Failing) => format!(
            "It has had {} of the {} bursts that a decision needs. The next one can count {} after the last.",
            status.bursts.len(),
            breaker.spec.rules.trip.burst_threshold,
            spoken(breaker.spec.rules.trip.burst_cooldown.get())
        ),
        (_, Reason::InGrace) => {
            format!("It is left running until {}.", readable(status.grace_until.unwrap_or(now), now))
        }
        (_, hold) if hold.is_hold() => {
            "It is left running. The breaker looks again whenever its pods change.".into()
        }
        (_, obstacle) if obstacle.is_obstacle() => "Nothing: the breaker does not act.".into(),
        _ => "The breaker goes on watching.".into(),
    }
}

fn commands(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Vec<Line> {
    let remedies = advice::remedies(breaker, &Situation::of_status(status));
    let mut commands: Vec<(&str, String)> =
        remedies.iter().map(|remedy| (remedy.purpose.as_str(), remedy.command.clone())).collect();
    let ours = |command: &str| {
        format!(
            "crashloop-breaker {command} {} -n {}",
            breaker.spec.target_ref.for_kubectl(),
            breaker.namespace()
        )
    };
    if !commands.is_empty() && status.is_tripped() {
        commands.push(("Keep it stopped while you work on it", ours("park")));
    }
    if !commands.is_empty() && status.cannot_start.is_none() {
        commands.push(("Look around in a pod that only sleeps", ours("debug")));
    }
    commands
        .into_iter()
        .flat_map(|(purpose, command)| [Line::Comment(purpose.into()), Line::Command(command)])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_ended_incidents_timeline_is_not_shown_under_a_new_failure() {
        let ended = IncidentSpec { ended_at: Some(Time(5)), ..IncidentSpec::default() };
        let record = CrashLoopIncident::new("bot-1", ended);
        for (failing_since, shows_timeline) in [(None, true), (Some(Time(9)), false)] {
            let mut breaker = CrashLoopBreaker::new("bot", Default::default());
            breaker.status =
                Some(BreakerStatus { since: Some(Time(9)), failing_since, ..BreakerStatus::default() });
            let screen = of_breaker(&breaker, None, Some(&record), Time(10));
            assert_eq!(screen::render(&screen).contains("Timeline"), shows_timeline);
        }
    }
}
