//! The diagnosis of a burst, a trip or a failed probe.

use std::time::Duration;

use tokio::time::{Instant, timeout_at};

use crate::{
    api::{Cause, CrashLoopBreaker, Diagnosis},
    cluster::logs,
    decide::{Decision, Facts, Transition},
    diagnose::{Reading, diagnose},
    evidence::{Diagnoser, Failure},
    model::log_tail::Log,
    operator::Operator,
};

/// The workload's next pass waits for this one, and may be a give-back.
const PATIENCE: Duration = Duration::from_secs(2);
pub const LOG_PATIENCE: Duration = Duration::from_secs(2);
/// A stop waits no longer than this for the log, which is then read while the pods end.
pub const LOG_PATIENCE_AT_STOP: Duration = Duration::from_millis(300);

/// Reads the log of a new crash, and keeps its end in the decision's status.
pub async fn read_log(
    operator: &Operator,
    facts: &Facts,
    decision: &mut Decision,
    patience: Duration,
) -> Option<Log> {
    let is_wanted = operator.settings.capture_logs && decision.news.has_crash;
    let crash = decision.status.last_crash.as_mut().filter(|crash| is_wanted && crash.cause.is_none())?;
    let workload = facts.workload.as_ref()?;
    let pod = facts.members.as_ref()?.pods.iter().find(|pod| pod.metadata.name == crash.pod);
    let run = logs::EndedRun { namespace: &workload.metadata.namespace, crash, pod };
    let log = logs::read_within(patience, &operator.cluster, &run).await?;
    crash.log_tail = Some(log.safe_tail(&workload.template.secrets));
    Some(log)
}

pub async fn update(
    operator: &Operator,
    breaker: &CrashLoopBreaker,
    facts: &Facts,
    decision: &mut Decision,
    log: Option<&Log>,
) {
    if !decision.needs_diagnosis() {
        return;
    }
    let diagnoser = Diagnoser {
        cluster: &operator.cluster,
        signatures: &operator.settings.signatures,
        reads_logs: operator.settings.capture_logs,
        is_users: false,
        gaps: Default::default(),
    };
    if let Some(diagnosis) = of_decision(&diagnoser, facts, decision, log).await {
        decision.set_diagnosis(diagnosis, breaker);
    }
}

/// None if the diagnosis in the status stands.
async fn of_decision(
    diagnoser: &Diagnoser<'_>,
    facts: &Facts,
    decision: &Decision,
    log: Option<&Log>,
) -> Option<Diagnosis> {
    let (status, workload) = (&decision.status, facts.workload.as_ref()?);
    let crash = status.last_crash.clone().unwrap_or_default();
    let pod_name = status.cannot_start.as_ref().map_or(&crash.pod, |blocked| &blocked.pod);
    let failure = Failure {
        namespace: &workload.metadata.namespace,
        pod: facts
            .members
            .iter()
            .flat_map(|members| &members.pods)
            .find(|pod| pod.metadata.name == *pod_name),
        cannot_start: status.cannot_start.clone(),
        workload: Some(workload),
        members: facts.members.as_ref(),
        good_revision: status.earlier_good().map(|good| good.id.as_str()),
        has_worked: status.was_healthy,
        failing_since: status.failing_since,
        secrets: workload.template.secrets.clone(),
        crash,
    };
    // A log that was out of reach leaves that of an earlier burst with the same exit.
    let text = log.map(|log| log.text.as_str()).or(failure.crash.log_tail.as_deref());
    let deadline = Instant::now() + PATIENCE;
    let Ok(reading) = timeout_at(deadline, diagnoser.read_words(&failure, text)).await else {
        let known =
            status.diagnosis.clone().unwrap_or_else(|| diagnose(&failure.evidence(Reading::default())));
        return Some(Diagnosis { is_cut_short: true, ..known });
    };
    let known = status.diagnosis.as_ref().filter(|known| is_same(known, &reading));
    if known.is_some_and(|known| !may_have_changed(known, decision)) {
        return None;
    }
    let Ok(mut diagnosis) = timeout_at(deadline, diagnoser.diagnose(&failure, reading.clone())).await else {
        // What the cluster showed at an earlier burst says more than the log alone.
        let known = known.cloned().unwrap_or_else(|| diagnose(&failure.evidence(reading)));
        return Some(Diagnosis { is_cut_short: true, ..known });
    };
    if diagnosis.config.as_ref().is_some_and(|config| config.starts_with("secret/"))
        && !facts.controls.watches_secrets
    {
        diagnosis.advice += " Secrets are not watched here, so if it is stopped, ask for a probe afterwards.";
    }
    Some(diagnosis)
}

fn is_same(known: &Diagnosis, reading: &Reading) -> bool {
    let shows_nothing = matches!(reading.cause, Cause::Unknown | Cause::ExitsAtOnce);
    (known.cause, &known.subject) == (reading.cause, &reading.subject)
        || (known.cause == Cause::ProbeKilled && shows_nothing)
}

/// Most bursts repeat the one before, and are not worth the reads. But a dependency comes and goes, and the owner may
/// have edited something before a probe.
fn may_have_changed(known: &Diagnosis, decision: &Decision) -> bool {
    known.is_cut_short
        || known.cause == Cause::DependencyUnreachable
        || matches!(decision.transition, Some(Transition::Reopen(_)))
        || (matches!(known.cause, Cause::Unknown | Cause::ExitsAtOnce) && !decision.events.is_empty())
}
