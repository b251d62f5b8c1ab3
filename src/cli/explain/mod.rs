//! `explain`: one screen about one workload.

use super::{Subject, explain_list_failure, output, subject::ensure_one};
use crate::{
    api::{
        BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, CrashLoopIncident, IncidentSpec,
        LastCrash, Mode, Reason, State, TargetRef, Time, Truth, spoken,
    },
    cluster::incidents,
    decide::{
        advice::{self, Situation},
        words,
    },
};

const LOG_LINES: usize = 10;
const LONGEST_LOG_LINE: usize = 200;
const MOMENTS: usize = 6;

pub async fn run(subject: Subject) -> anyhow::Result<()> {
    let cluster = subject.connection.connect().await?;
    let namespace = subject.namespace(&cluster);
    let breaker = subject.breaker_if_any(&cluster).await?;
    let targets: Vec<TargetRef> = match &breaker {
        Some(breaker) => vec![breaker.spec.target_ref.clone()],
        None => subject.candidates().collect(),
    };
    let mut records = Vec::new();
    for target in &targets {
        records
            .extend(incidents::of_workload(&cluster, namespace, target).await.map_err(explain_list_failure)?);
    }
    ensure_one(records.iter().map(|record| &record.spec.target_ref))?;
    let latest = records
        .iter()
        .max_by_key(|record| (record.spec.started_at, record.metadata.creation_timestamp.clone()));
    let sections = match (&breaker, latest) {
        (Some(breaker), record) => of_breaker(breaker, record, Time::now()),
        (None, Some(record)) => of_record_alone(namespace, record),
        (None, None) => {
            let workload = subject.existing_workload(&cluster).await?.for_kubectl();
            vec![format!(
                "{workload} has no breaker and no incident on record. A policy makes a breaker at the first burst.\n\
                 To look at its pods: crashloop-breaker scan -n {namespace}"
            )]
        }
    };
    // Logs and messages are other people's text, and must not steer the terminal.
    output::print(&sections.join("\n\n").replace(|c: char| c.is_control() && c != '\n', " "))
}

fn of_breaker(breaker: &CrashLoopBreaker, record: Option<&CrashLoopIncident>, now: Time) -> Vec<String> {
    let target = &breaker.spec.target_ref;
    let title = format!("{} {}/{}", target.kind, breaker.namespace(), target.name);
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
        advice::message_without(status, breaker),
    ];
    let is_noteworthy = |kind, truth| {
        status
            .condition(kind)
            .filter(|condition| condition.status == truth && condition.message != status.message)
    };
    let remarks = [
        off_switch,
        is_noteworthy(ConditionType::Ready, Truth::False),
        is_noteworthy(ConditionType::Contested, Truth::True),
    ];
    head.extend(
        remarks.into_iter().flatten().map(|condition| format!("{}: {}", condition.reason, condition.message)),
    );

    let is_failing = status.failing_since.is_some() || status.cannot_start.is_some();
    let record = record.filter(|record| !is_failing || record.spec.ended_at.is_none());
    let mut sections = vec![head.join("\n")];
    let evidence = evidence(status.last_crash.as_ref(), status.cannot_start.as_ref());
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
    evidence(record.crash.as_ref(), record.cannot_start.as_ref())
}

fn evidence(crash: Option<&LastCrash>, cannot_start: Option<&CannotStart>) -> Vec<String> {
    if let Some(pod) = cannot_start {
        return vec![section(&format!("What failed, since {}", pod.since), [format!("{pod}.")])];
    }
    let Some(crash) = crash else { return Vec::new() };
    let lines = [Some(words::crashed(crash)), hint(crash).map(String::from)];
    let mut sections = vec![section(&format!("What failed, at {}", crash.time), lines.into_iter().flatten())];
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

fn hint(crash: &LastCrash) -> Option<&'static str> {
    Some(match (crash.reason.as_str(), crash.exit_code) {
        ("OOMKilled", _) => "It ran out of memory. Raise its limit, or find the leak.",
        ("StartError" | "ContainerCannotRun", _) | (_, 126 | 127) => {
            "Its command is missing from the image, or cannot be run."
        }
        (_, 137 | 143) => "It was told to stop or was killed, as a failing liveness or startup probe does.",
        (_, 0) => "It ended with no error, and Kubernetes restarts it all the same.",
        _ => return None,
    })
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
    let when = |time: Time| format!("{time}, in {}", spoken(time.since(now)));
    match (status.state, status.reason) {
        (_, Reason::Parked) => "Nothing, until the park ends or you deploy.".into(),
        (State::Open, _) => status
            .next_probe_at
            .map_or("Nothing, until a deploy or a probe that you ask for.".into(), |time| {
                format!("It is tried again at {}. A deploy brings it back at once.", when(time))
            }),
        (State::HalfOpen, _) => {
            "The probe ends: health closes the breaker, and a failure opens it again.".into()
        }
        (_, Reason::Snoozed) => {
            format!("The snooze ends at {}.", when(status.snoozed_until(now).unwrap_or(now)))
        }
        (_, Reason::Failing) => format!(
            "It has {} bursts. The next counts {} after the last.",
            status.burst_count,
            spoken(breaker.spec.rules.trip.burst_cooldown.get())
        ),
        (_, Reason::InGrace) => format!("Its grace ends at {}.", when(status.grace_until.unwrap_or(now))),
        (_, hold) if hold.is_hold() => {
            "It is left running, and looked at again with each change of its pods.".into()
        }
        (_, obstacle) if obstacle.is_obstacle() => "Nothing: the breaker does not act.".into(),
        _ => "The breaker goes on watching.".into(),
    }
}

fn commands(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Vec<String> {
    let remedies = advice::remedies(breaker, &Situation::of_status(status));
    let mut lines: Vec<String> =
        remedies.into_iter().flat_map(|remedy| [format!("# {}", remedy.purpose), remedy.command]).collect();
    if !lines.is_empty() && status.cannot_start.is_none() {
        lines.push("# Look around in a pod that only sleeps".into());
        lines.push(format!(
            "crashloop-breaker debug -n {} {}",
            breaker.namespace(),
            breaker.spec.target_ref.for_kubectl()
        ));
    }
    lines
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
            let screen = of_breaker(&breaker, Some(&record), Time(10)).concat();
            assert_eq!(screen.contains("Timeline"), shows_timeline);
        }
    }
}
