//! The diagnosis leads the status message of a workload that fails.
//!
//! It is made after the decision, so the rules work on the message without it.

use super::{
    Decision, Transition,
    advice::{self, Situation},
    notices,
};
use crate::api::{BreakerStatus, Cause, ConditionType, CrashLoopBreaker, Diagnosis, Reason, State, Truth};

pub fn remove(status: &mut BreakerStatus) {
    let summary = status.diagnosis.as_ref().and_then(Diagnosis::lead);
    if let Some(rest) = summary.and_then(|summary| status.message.strip_prefix(summary)) {
        status.message = rest.trim_start().into();
    }
}

pub fn add(status: &mut BreakerStatus) {
    let is_over = status.truth(ConditionType::Healthy) == Truth::True;
    let is_refused_by_kubelet =
        status.last_crash.as_ref().is_some_and(|crash| crash.pod_lost || crash.reason == "StartError");
    let has_evidence = |diagnosis: &Diagnosis| match diagnosis.cause {
        _ if status.cannot_start.is_some() => true,
        Cause::CannotStart => is_refused_by_kubelet,
        _ => status.last_crash.is_some(),
    };
    let kept = status.diagnosis.take().filter(|diagnosis| !is_over && has_evidence(diagnosis));
    let is_failing = status.state == State::Open
        || status.reason.is_hold()
        || matches!(status.reason, Reason::Failing | Reason::RolledBack);
    if let Some(summary) = kept.as_ref().and_then(Diagnosis::lead).filter(|_| is_failing) {
        status.message = format!("{summary} {}", status.message);
    }
    status.diagnosis = kept;
}

impl Decision {
    /// Whether there is a failure that the status has no diagnosis of.
    pub fn needs_diagnosis(&self) -> bool {
        let is_of_start =
            self.status.diagnosis.as_ref().is_some_and(|known| known.cause == Cause::CannotStart);
        self.news.has_crash || (self.status.cannot_start.is_some() && !is_of_start)
    }

    pub fn set_diagnosis(&mut self, diagnosis: Diagnosis, breaker: &CrashLoopBreaker) {
        let causes =
            [self.status.diagnosis.as_ref().map_or(Cause::Unknown, |known| known.cause), diagnosis.cause];
        self.news.has_new_cause = matches!(self.transition, Some(Transition::Reopen(_)))
            && causes[0] != causes[1]
            && !causes.contains(&Cause::Unknown);
        notices::note_diagnosis(&mut self.status, &diagnosis);
        self.status.message = advice::plain_message(&self.status, breaker);
        self.status.diagnosis = Some(diagnosis);
        self.status.message += &advice::for_status(breaker, &Situation::of_status(&self.status));
        add(&mut self.status);
    }
}
