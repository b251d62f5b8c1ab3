//! The writes of a decision, as they are sent to the API server.

use super::{act::Writes, tasks::stand_ins::StandIns};
use crate::{
    api::{BreakerStatus, CrashLoopBreaker, ResponseStatus},
    cluster::{Cluster, Result, breakers, keda, stand_in},
    decide::{Effect, Facts, Outcome},
    kinds::{self, argo_rollout, rollback, scale},
    model::Marks,
};

pub struct ApiWrites<'a> {
    pub(super) cluster: &'a Cluster,
    /// Only the operator has them.
    pub(super) stand_ins: Option<&'a StandIns>,
}

impl<'a> ApiWrites<'a> {
    /// For `release`, which can only remove a stand-in.
    pub fn without_operator(cluster: &'a Cluster) -> Self {
        Self { cluster, stand_ins: None }
    }

    /// Returns what the responder answers for, or None once the stand-in is gone.
    async fn stand_in(
        &self,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        wanted: bool,
    ) -> Result<Option<ResponseStatus>> {
        let Some(stand_ins) = self.stand_ins else {
            return stand_in::publish(self.cluster, breaker, Vec::new()).await.map(|()| None);
        };
        stand_ins.sync(breaker, facts.workload.as_ref().filter(|_| wanted), facts.has_scaled_object).await
    }
}

impl Writes for ApiWrites<'_> {
    async fn mark(&self, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()> {
        breakers::mark(self.cluster, breaker, marks).await
    }

    async fn save_status(&self, breaker: &mut CrashLoopBreaker, status: &BreakerStatus) -> Result<()> {
        breakers::save_status(self.cluster, breaker, status).await
    }

    async fn perform(&self, breaker: &CrashLoopBreaker, facts: &Facts, effect: &Effect) -> Result<Outcome> {
        let cluster = self.cluster;
        match (effect, &facts.workload) {
            (Effect::StandIn { wanted }, _) => {
                let response = self.stand_in(breaker, facts, *wanted).await?;
                return Ok(response.map_or(Outcome::Done, Outcome::Answering));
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
}
