//! The text of `status.message`: the diagnosis, the breaker's own statement, and the advice.
//!
//! It is made from the other fields at the end of a decision, and nothing reads it back.

use super::{
    Decision, Transition,
    advice::{self, Situation},
    notices,
};
use crate::api::{BreakerStatus, Cause, ConditionType, CrashLoopBreaker, Diagnosis, Reason, State, Truth};

pub fn render(status: &mut BreakerStatus, breaker: &CrashLoopBreaker) {
    drop_outdated_diagnosis(status);
    status.message = without_advice(status) + &advice::for_status(breaker, &Situation::of_status(status));
}

/// For a message or a record, which lists the remedies by themselves or has none.
pub fn without_advice(status: &BreakerStatus) -> String {
    let is_failing = status.state == State::Open
        || status.reason.is_hold()
        || matches!(status.reason, Reason::Failing | Reason::RolledBack);
    match status.diagnosis.as_ref().and_then(Diagnosis::lead).filter(|_| is_failing) {
        Some(summary) => format!("{summary} {}", status.statement),
        None => status.statement.clone(),
    }
}

fn drop_outdated_diagnosis(status: &mut BreakerStatus) {
    let is_over = status.truth(ConditionType::Healthy) == Truth::True;
    let is_refused_by_kubelet =
        status.last_crash.as_ref().is_some_and(|crash| crash.pod_lost || crash.reason == "StartError");
    let has_evidence = |diagnosis: &Diagnosis| match diagnosis.cause {
        _ if status.cannot_start.is_some() => true,
        Cause::CannotStart => is_refused_by_kubelet,
        _ => status.last_crash.is_some(),
    };
    status.diagnosis = status.diagnosis.take().filter(|diagnosis| !is_over && has_evidence(diagnosis));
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
        self.status.diagnosis = Some(diagnosis);
        render(&mut self.status, breaker);
    }
}
