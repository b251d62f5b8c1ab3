//! The requests of a pass, as they are sent to the API server.

use std::{sync::Arc, time::Duration};

use super::{act::Requests, diagnosis};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, ResponseStatus},
    cluster::{Cluster, Result, breakers, events, keda, logs},
    decide::{Decision, Effect, Facts, Outcome},
    diagnose::Signatures,
    evidence::Collector,
    kinds::{self, argo_rollout, rollback, scale},
    model::{Marks, log_tail::Log},
};

pub const LOG_PATIENCE: Duration = Duration::from_secs(2);
/// A stop waits no longer than this for the log, which is then read while the pods end.
const LOG_PATIENCE_AT_TRIP: Duration = Duration::from_millis(300);

/// What differs between the operator and `release`.
#[expect(async_fn_in_trait, reason = "the operator has one thread")]
pub trait Actor {
    fn cluster(&self) -> &Cluster;

    fn captures_logs(&self) -> bool {
        false
    }

    /// None if it makes no diagnoses.
    fn signatures(&self) -> Option<&Arc<Signatures>> {
        None
    }

    /// Returns what the responder answers for, or None once the stand-in is gone.
    async fn stand_in(
        &self,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        wanted: bool,
    ) -> Result<Option<ResponseStatus>>;
}

impl<A: Actor> Requests for A {
    async fn mark(&self, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()> {
        breakers::mark(self.cluster(), breaker, marks).await
    }

    async fn save_status(&self, breaker: &mut CrashLoopBreaker, status: &BreakerStatus) -> Result<()> {
        breakers::save_status(self.cluster(), breaker, status).await
    }

    async fn perform(&self, breaker: &CrashLoopBreaker, facts: &Facts, effect: &Effect) -> Result<Outcome> {
        let cluster = self.cluster();
        match (effect, &facts.workload) {
            (Effect::StandIn { wanted }, _) => {
                return Ok(self
                    .stand_in(breaker, facts, *wanted)
                    .await?
                    .map_or(Outcome::Done, Outcome::Answering));
            }

            (Effect::RestoreKeda, _) => keda::restore(cluster, breaker).await?,
            (Effect::Scale(wanted), Some(workload)) => scale::apply(cluster, workload, *wanted).await?,
            (Effect::Wake, Some(workload)) => kinds::wake(cluster, workload).await?,
            (Effect::FailRollout, Some(workload)) => rollback::fail_rollout(cluster, workload).await?,
            (Effect::RollBack(revision), Some(workload)) => match &workload.update {
                Some(update) => argo_rollout::abort(cluster, workload, update).await?,
                None => rollback::put_back(cluster, workload, revision).await?,
            },
            (Effect::Disown, Some(workload)) => rollback::disown(cluster, workload).await?,
            (Effect::DeletePod(pod), _) => kinds::delete_pod(cluster, breaker.namespace(), pod).await?,
            (_, None) => {}
        }
        Ok(Outcome::Done)
    }

    async fn read_log(&self, facts: &Facts, decision: &Decision, delays_stop: bool) -> Option<Log> {
        let crash = decision
            .status
            .last_crash
            .as_ref()
            .filter(|_| self.captures_logs() && decision.news.has_crash)?;
        let namespace = &facts.workload.as_ref().filter(|_| crash.cause.is_none())?.metadata.namespace;
        let pod = facts.members.as_ref()?.pods.iter().find(|pod| pod.metadata.name == crash.pod);
        let patience = if delays_stop { LOG_PATIENCE_AT_TRIP } else { LOG_PATIENCE };
        logs::read_within(patience, self.cluster(), &logs::EndedRun { namespace, crash, pod }).await
    }

    async fn diagnose(
        &self,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        decision: &mut Decision,
        log: Option<&Log>,
    ) {
        let Some(signatures) = decision.needs_diagnosis().then(|| self.signatures()).flatten() else {
            return;
        };
        let collector = Collector {
            cluster: self.cluster(),
            signatures,
            reads_logs: self.captures_logs(),
            is_users: false,
            gaps: Default::default(),
        };
        if let Some(diagnosis) = diagnosis::of_decision(&collector, facts, decision, log).await {
            decision.set_diagnosis(diagnosis, breaker);
        }
    }

    async fn emit_events(&self, breaker: &CrashLoopBreaker, facts: &Facts, decision: &Decision) {
        for event in &decision.events {
            events::emit(self.cluster(), breaker, facts.workload.as_ref(), event).await;
        }
    }
}
