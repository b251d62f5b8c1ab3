//! All that `explain` says. Its JSON is this, and its text is made from this.

use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{
    present::{PodCounts, Present, Standing},
    screen::readable,
};
use crate::{
    api::{
        BreakerStatus, CannotStart, ConditionType, CrashLoopBreaker, CrashLoopIncident, Diagnosis, LastCrash,
        Mode, Moment, Reason, State, Time, Truth, spoken,
    },
    decide::{
        Facts,
        advice::{self, Remedy, Situation},
        migrate, words,
    },
    scan::Report,
};

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Explanation {
    pub namespace: String,
    pub kind: String,
    pub name: String,
    pub state: Standing,
    pub summary: String,
    pub pods: PodCounts,
    /// What is wrong now.
    #[serde(flatten)]
    pub failure: Failure,
    pub breaker: Option<Breaker>,
    /// What was wrong last, if nothing is now.
    pub past: Option<Failure>,
    pub incident: Option<Incident>,
}

#[skip_serializing_none]
#[derive(Default, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub diagnosis: Option<Diagnosis>,
    pub crash: Option<LastCrash>,
    pub cannot_start: Option<CannotStart>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Breaker {
    pub name: String,
    pub mode: Mode,
    pub state: State,
    pub reason: Reason,
    /// None until an operator has looked at it.
    pub since: Option<Time>,
    pub statements: Vec<String>,
    pub next: String,
    pub commands: Vec<Remedy>,
}

#[skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Incident {
    pub name: String,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub timeline: Vec<Moment>,
}

impl Failure {
    pub fn of_report(report: &Report) -> Option<Self> {
        Self::new(&report.row.diagnosis, &report.crash, &report.cannot_start)
    }

    pub fn of_status(status: &BreakerStatus) -> Option<Self> {
        Self::new(&status.diagnosis, &status.last_crash, &status.cannot_start)
    }

    fn new(
        diagnosis: &Option<Diagnosis>,
        crash: &Option<LastCrash>,
        cannot_start: &Option<CannotStart>,
    ) -> Option<Self> {
        let crash = crash.clone().filter(|_| cannot_start.is_none());
        Some(Self { diagnosis: diagnosis.clone(), crash, cannot_start: cannot_start.clone() })
            .filter(|it| *it != Self::default())
    }
}

impl Explanation {
    pub fn new(
        mut present: Present,
        breaker: Option<&CrashLoopBreaker>,
        record: Option<&CrashLoopIncident>,
        now: Time,
    ) -> Self {
        let status = breaker.and_then(|breaker| breaker.status.as_ref());
        let is_tripped = status.is_some_and(BreakerStatus::is_tripped);
        present.standing = match status.map(|status| status.state) {
            _ if present.standing == Standing::Missing => Standing::Missing,
            Some(State::Open) if present.pods.ready == 0 => Standing::Stopped,
            Some(State::Open) => Standing::Failing,
            Some(State::HalfOpen) if !matches!(present.standing, Standing::Failing | Standing::Down) => {
                Standing::Starting
            }
            _ => present.standing,
        };
        let stored = status.and_then(Failure::of_status);
        let live = present.report.as_ref().and_then(Failure::of_report);
        // A breaker has watched the crashes, and knows the last good revision.
        let is_known_loop = stored.as_ref().zip(live.as_ref()).is_some_and(|(stored, live)| {
            stored.diagnosis.is_some() && stored.crash.is_some() && live.crash.is_some()
        });
        // Between its deaths a slow loop looks well.
        let is_held = status.is_some_and(|status| status.reason.is_hold()) && live.is_none();
        if is_held && present.standing == Standing::Healthy {
            present.standing = Standing::Failing;
        }
        let (failure, stored) =
            if is_tripped || is_known_loop || is_held { (stored, None) } else { (live, stored) };
        let has_new_failure = failure.is_some() && present.standing != Standing::Starting;
        let record = record.filter(|record| !has_new_failure || record.spec.ended_at.is_none());
        let recorded = record.and_then(|record| {
            Failure::new(&record.spec.diagnosis, &record.spec.crash, &record.spec.cannot_start)
        });
        Self {
            summary: present.sentence(),
            namespace: present.namespace,
            kind: present.kind,
            name: present.name,
            state: present.standing,
            pods: present.pods,
            past: stored.or(recorded).filter(|_| !has_new_failure),
            failure: failure.unwrap_or_default(),
            breaker: breaker.map(|breaker| Breaker::of(breaker, now)),
            incident: record.map(|record| Incident {
                name: record.metadata.name.clone().unwrap_or_default(),
                started_at: record.spec.started_at,
                ended_at: record.spec.ended_at,
                timeline: record.spec.timeline.clone(),
            }),
        }
    }
}

impl Breaker {
    fn of(breaker: &CrashLoopBreaker, now: Time) -> Self {
        let status = &breaker.status.clone().unwrap_or_default();
        let ready_for =
            |reason: &str| status.condition(ConditionType::Ready).filter(|ready| ready.reason == reason);
        let off_switch = ready_for(words::OBSERVE_ONLY_REASON);
        // A condition with the breaker's own reason only repeats the statement.
        let is_noteworthy = |kind, truth| {
            status.condition(kind).filter(|condition| {
                condition.status == truth && condition.reason != status.reason.to_string()
            })
        };
        let remarks = [
            off_switch,
            is_noteworthy(ConditionType::Ready, Truth::False),
            ready_for(words::ROLLBACK_IS_OFF_REASON),
            is_noteworthy(ConditionType::Contested, Truth::True),
        ];
        let remarks = remarks
            .into_iter()
            .flatten()
            .map(|condition| format!("{}: {}", condition.reason, condition.message));
        Self {
            name: breaker.name().into(),
            mode: if off_switch.is_some() { Mode::Observe } else { breaker.spec.mode },
            state: status.state,
            reason: status.reason,
            since: status.since,
            statements: [migrate(breaker, &Facts::default()).statement].into_iter().chain(remarks).collect(),
            next: next_step(status, breaker, now),
            commands: commands(status, breaker),
        }
    }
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

fn commands(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> Vec<Remedy> {
    let mut commands = advice::remedies(breaker, &Situation::of_status(status));
    let ours = |purpose: &str, command: &str| Remedy {
        purpose: purpose.into(),
        command: format!(
            "crashloop-breaker {command} {} -n {}",
            breaker.spec.target_ref.for_kubectl(),
            breaker.namespace()
        ),
    };
    if !commands.is_empty() && status.is_tripped() {
        commands.push(ours("Keep it stopped while you work on it", "park"));
    }
    if !commands.is_empty() && status.cannot_start.is_none() {
        commands.push(ours("Look around in a pod that only sleeps", "debug"));
    }
    commands
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::api::IncidentSpec;

    fn explain(standing: Standing, status: BreakerStatus) -> Explanation {
        let (namespace, kind, name, pods) = Default::default();
        let present = Present { namespace, kind, name, standing, pods, report: None };
        let ended = IncidentSpec {
            ended_at: Some(Time(5)),
            diagnosis: Some(Diagnosis::default()),
            cannot_start: serde_json::from_value(
                serde_json::json!({"pod": "bot", "reason": "NotReady", "message": "", "since": Time(1)}),
            )
            .ok(),
            ..IncidentSpec::default()
        };
        let mut breaker = CrashLoopBreaker::new("bot", Default::default());
        breaker.status = Some(status);
        Explanation::new(present, Some(&breaker), Some(&CrashLoopIncident::new("bot-1", ended)), Time(10))
    }

    #[test]
    fn an_ended_incident_is_shown_as_past_and_never_under_a_new_failure() {
        let well = explain(Standing::Healthy, BreakerStatus::default());
        assert!(well.past.is_some() && well.incident.is_some() && well.failure == Failure::default());
        let sections = crate::cli::explain::text::sections(&well, true, Time(10));
        assert!(sections[1].heading.starts_with("Why it failed before"));
        assert!(sections[2].heading.starts_with("What was reported then"));
        let open = BreakerStatus {
            state: State::Open,
            last_crash: Some(LastCrash::default()),
            ..BreakerStatus::default()
        };
        let stopped = explain(Standing::Off, open);
        assert!(stopped.past.is_none() && stopped.incident.is_none() && stopped.failure.crash.is_some());
        assert_eq!(stopped.state, Standing::Stopped);
    }

    #[test]
    fn a_slow_loop_is_not_called_healthy_between_its_deaths() {
        let held = BreakerStatus {
            reason: Reason::SlowLoop,
            last_crash: Some(LastCrash::default()),
            ..BreakerStatus::default()
        };
        assert_eq!(explain(Standing::Healthy, held).state, Standing::Failing);
    }
}
