//! What a write does when it reaches the API server.

use super::{
    cluster::{Cluster, Manager},
    pass::{Answer, Write},
};
use crashloop_breaker::{decide::Effect, model::Precondition};

/// Which of a pass's reads still have the version that the API server holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Current {
    pub breaker: bool,
    pub workload: bool,
    pub pods: bool,
}

impl Current {
    pub fn follow(&mut self, before: &Cluster, after: &Cluster) {
        self.breaker &= before.breaker == after.breaker;

        self.pods &= before.pods == after.pods;
        // A workload's status counts its pods, and those of them that are Ready.
        let counts =
            |cluster: &Cluster| (cluster.pods.len(), cluster.pods.iter().filter(|pod| pod.serves()).count());
        self.workload &= before.workload == after.workload && counts(before) == counts(after);
    }
}

impl Cluster {
    pub fn write(&mut self, write: &Write, current: Current) -> Answer {
        let breaker = self.breaker.as_mut().filter(|_| current.breaker);
        match (write, breaker) {
            (Write::Effect(effect), _) => return self.perform(effect, current),
            (_, None) => return Answer::Conflict,
            (Write::Mark(marks), Some(breaker)) => breaker.marks = marks.clone(),
            (Write::Status(status), Some(breaker)) => breaker.status = Some(status.clone()),
        }
        self.remove_deleted_breaker();
        Answer::Done
    }

    pub fn remove_deleted_breaker(&mut self) {
        self.breaker.take_if(|breaker| breaker.deleted_at.is_some() && !breaker.marks.finalizer);
    }

    fn perform(&mut self, effect: &Effect, current: Current) -> Answer {
        match effect {
            Effect::StandIn { wanted } => self.has_stand_in = *wanted,

            _ if self.frozen_until.is_some() => return Answer::Refused,
            Effect::Scale(scale) => {
                let holds = match scale.only_if {
                    Precondition::Unchanged => current.workload,
                    Precondition::CountIs(count) => count == self.workload.count,
                    Precondition::IsEmptyAt(count) => count == self.workload.count && self.pods.is_empty(),
                };
                if !holds {
                    return Answer::Conflict;
                }
                self.scale(scale.to, Manager::Operator);
                self.is_upgraded = true;
            }
            Effect::DeletePod(_) if !current.pods => return Answer::Conflict,
            Effect::DeletePod(doomed) => self.pods.retain(|pod| pod.template.id() != doomed.name),
            Effect::Wake => self.workload.is_stalled = false,
            Effect::FailRollout | Effect::RollBack(_) | Effect::Disown | Effect::RestoreKeda => {
                unreachable!("no setup rolls back, or has a pause of KEDA")
            }
        }
        Answer::Done
    }
}
