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
    let sections = match (&breaker, live, &record) {
        (Some(breaker), live, record) => {
            of_breaker(breaker, live.map(|live| live.diagnosis), record.as_ref(), Time::now())
        }
        (None, Some(live), _) => of_live_failure(&live),
        (None, None, Some(record)) => of_record_alone(namespace, record),
        (None, None, None) => {
            let workload = named.existing_workload(&cluster).await?.for_kubectl();
            vec![format!("No pod of {workload} is failing. It has no breaker and no incident on record.")]
        }
    };
    output::print_in_colour(&screen::render(&sections, Time::now()))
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

fn of_live_failure(live: &LiveFailure) -> Vec<String> {
    let PodOwner { kind, namespace, name, .. } = &live.owner;
    let head = format!("{kind} {namespace}/{name} is failing. No breaker has acted on it.");
    [
        vec![head],
        why(WHY_IT_FAILS, Some(&live.diagnosis)),
        evidence(Some(&live.crash), live.cannot_start.as_ref()),
    ]
    .concat()
}

fn why(title: &str, diagnosis: Option<&Diagnosis>) -> Vec<String> {
    let Some(diagnosis) = diagnosis else { return Vec::new() };
    let line = diagnosis.line.as_ref().map(|line| format!("> {line}"));
    let lines = [Some(diagnosis.summary.clone()), line, Some(diagnosis.advice.clone())];
    let mut sections = vec![section(&format!("{title} ({})", diagnosis.cause), lines.into_iter().flatten())];
    sections
        .extend((!diagnosis.changed.is_empty()).then(|| section("What changed", diagnosis.changed.clone())));
    sections
}

fn of_breaker(
    breaker: &CrashLoopBreaker,
    live: Option<Diagnosis>,
    record: Option<&CrashLoopIncident>,
    now: Time,
) -> Vec<String> {
    let target = &breaker.spec.target_ref;
    let title = format!("{} {}/{}", breaker.kind_in_words(), breaker.namespace(), target.name);
    let Some((status, since)) = breaker.status.as_ref().and_then(|status| Some((status, status.since?)))
    else {
        return vec![format!("{title} has a breaker that no operator has looked at yet.")];
    };
    let off_switch =
        status.condition(ConditionType::Ready).filter(|ready| ready.reason == words::OBSERVE_ONLY_REASON);
    let mode = if off_switch.is_some() { Mode::Observe } else { breaker.spec.mode };
    let mut head = vec![
        format!(
            "{title}: {} ({}) for {}, in {:?} mode",
            status.state,
            status.reason,
            spoken(now.since(since)),
            mode
        ),
        migrate(breaker, &Facts::default()).statement,
    ];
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
    let mut sections = vec![head.join("\n")];
    let diagnosis = status.diagnosis.as_ref().or(live.as_ref());
    let evidence =
        [why(WHY_IT_FAILS, diagnosis), evidence(status.last_crash.as_ref(), status.cannot_start.as_ref())]
            .concat();
    let past = record.map(|record| evidence_of(&record.spec)).filter(|_| evidence.is_empty());
    sections.extend(past.unwrap_or(evidence));
    sections.extend(record.map(|record| timeline(breaker.namespace(), record)));
    sections.push(section("What happens next", [next_step(status, breaker, now)]));
    let commands = commands(status, breaker);
    sections.extend((!commands.is_empty()).then(|| section("What to run", commands)));
    sections
}

fn of_record_alone(namespace: &str, record: &CrashLoopIncident) -> Vec<String> {
    let target = &record.spec.target_ref;
    let head =
        format!("{} {namespace}/{} has no breaker now. This is its last incident.", target.kind, target.name);
    [vec![head], evidence_of(&record.spec), vec![timeline(namespace, record)]].concat()
}

fn section(title: &str, lines: impl IntoIterator<Item = String>) -> String {
    lines.into_iter().fold(title.to_owned(), |text, line| format!("{text}\n  {line}"))
}

fn evidence_of(record: &IncidentSpec) -> Vec<String> {
    let title = if record.ended_at.is_some() { "Why it failed" } else { WHY_IT_FAILS };
    [why(title, record.diagnosis.as_ref()), evidence(record.crash.as_ref(), record.cannot_start.as_ref())]
        .concat()
}

fn evidence(crash: Option<&LastCrash>, cannot_start: Option<&CannotStart>) -> Vec<String> {
    if let Some(pod) = cannot_start {
        return vec![section(&format!("What failed, since {}", pod.since), [format!("{pod}.")])];
    }
    let Some(crash) = crash else { return Vec::new() };
    let mut sections = vec![section(&format!("What failed, at {}", crash.time), [words::crashed(crash)])];
    if let Some(log) = &crash.log_tail {
        let lines: Vec<&str> = log.lines().collect();
        let last = lines[lines.len().saturating_sub(LOG_LINES)..].iter();
        // Quoted, so that a log line cannot pass for one of the commands below.
        sections.push(section("Last log lines", last.map(|line| format!("> {}", shortened(line)))));
    }
    sections
}

fn shortened(line: &str) -> String {
    let kept = &line[..line.floor_char_boundary(LONGEST_LOG_LINE)];
    format!("{kept}{}", if kept.len() < line.len() { "…" } else { "" })
}

fn timeline(namespace: &str, record: &CrashLoopIncident) -> String {
    let moments = &record.spec.timeline;
    let left_out = moments.len().saturating_sub(MOMENTS);
    let mut lines = vec![format!("{}  It began to fail.", record.spec.started_at)];
    lines.extend((left_out > 0).then(|| "...".into()));
    lines.extend(moments[left_out..].iter().map(|moment| format!("{}  {}", moment.time, moment.reason)));
    let name = record.metadata.name.as_deref().unwrap_or_default();
    section(&format!("Timeline (kubectl -n {namespace} get clinc {name} -o yaml)"), lines)
}

fn next_step(status: &BreakerStatus, breaker: &CrashLoopBreaker, now: Time) -> String {
    match (status.state, status.reason) {
        (_, Reason::Parked) => "Nothing, until the park ends or you deploy.".into(),
        (State::Open, _) => status
            .next_probe_at
            .map_or("Nothing, until a deploy or a probe that you ask for.".into(), |time| {
                format!("It is tried again at {time}. A deploy brings it back at once.")
            }),
        (State::HalfOpen, _) => {
            "If the trial run stays healthy, the workload keeps running. If it fails, it is stopped again."
                .into()
        }
        (_, Reason::Snoozed) => {
            format!("The snooze ends at {}.", status.snoozed_until(now).unwrap_or(now))
        }
        (_, Reason::Failing) => format!(
            "It has had {} of the {} bursts that a decision needs. The next one can count {} after the last.",
            status.bursts.len(),
            breaker.spec.rules.trip.burst_threshold,
            spoken(breaker.spec.rules.trip.burst_cooldown.get())
        ),
        (_, Reason::InGrace) => format!("It is left running until {}.", status.grace_until.unwrap_or(now)),
        (_, hold) if hold.is_hold() => {
            "It is left running. The breaker looks again whenever its pods change.".into()
        }
        (_, obstacle) if obstacle.is_obstacle() => "Nothing: the breaker does not act.".into(),
        _ => "The breaker goes on watching.".into(),
    }
}

fn commands(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Vec<String> {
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
    commands.into_iter().flat_map(|(purpose, command)| [format!("# {purpose}"), command]).collect()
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
            let screen = of_breaker(&breaker, None, Some(&record), Time(10)).concat();
            assert_eq!(screen.contains("Timeline"), shows_timeline);
        }
    }
}
