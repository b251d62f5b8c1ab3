//! Turning a decision into writes. The status is saved first and the rest follows from it, so a crash
//! at any point is mended by deciding again.

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, State},
    cluster::{Error, Result, breakers},
    decide::{Decision, Effect, Facts, Outcome, marks, settle},
    model::{Marks, Refusal, log_tail::Log},
};

/// The requests of a pass. The model check answers them one at a time, in place of the API server.
#[expect(async_fn_in_trait, reason = "the operator has one thread")]
pub trait Requests {
    /// This and `save_status` fail if the breaker has changed, and replace it by what the API server then holds.
    async fn mark(&self, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()>;

    async fn save_status(&self, breaker: &mut CrashLoopBreaker, status: &BreakerStatus) -> Result<()>;

    async fn perform(&self, breaker: &CrashLoopBreaker, facts: &Facts, effect: &Effect) -> Result<Outcome>;

    async fn read_log(&self, _facts: &Facts, _decision: &Decision, _delays_stop: bool) -> Option<Log> {
        None
    }

    async fn diagnose(
        &self,
        _breaker: &CrashLoopBreaker,
        _facts: &Facts,
        _decision: &mut Decision,
        _log: Option<&Log>,
    ) {
    }

    async fn emit_events(&self, _breaker: &CrashLoopBreaker, _facts: &Facts, _decision: &Decision) {}
}

/// Hears of a pass as it goes.
pub trait Witness {
    /// The decision is saved, and its effects are next. `_saved` is the breaker with that decision.
    fn on_decided(&self, _breaker: &CrashLoopBreaker, _saved: &CrashLoopBreaker, _decision: &Decision) {}

    /// The outcomes are saved too.
    fn on_settled(&self, _breaker: &CrashLoopBreaker, _decision: &Decision) {}
}

/// Fails if any part did, once the rest has been done all the same.
pub async fn carry_out(
    actor: &(impl Requests + Witness),
    breaker: &mut CrashLoopBreaker,
    facts: &Facts,
    decision: &mut Decision,
) -> Result<()> {
    let decided_on = breaker.clone();
    let mark_if_tripped = async {
        if decision.status.is_tripped() {
            actor.mark(breaker, marks(&decision.status, &decided_on, facts)).await
        } else {
            Ok(())
        }
    };
    let is_stop = decision.status.is_tripped();
    let (marked, mut log) = futures::join!(mark_if_tripped, actor.read_log(facts, decision, is_stop));
    let refused_mark = match marked {
        Ok(()) => None,
        Err(error) if error.refusal().is_some() && breakers::has_finalizer(breaker) => Some(error),
        // Without the finalizer, deleting the breaker would strand the workload.
        Err(error) => return Err(error),
    };
    keep_tail(log.as_ref(), facts, decision);
    // A diagnosis never delays stopping or starting a workload. Otherwise it comes first, which saves a write.
    let is_urgent = decision.status.is_tripped()
        || decision.effects.iter().any(|effect| !matches!(effect, Effect::StandIn { .. }));
    if !is_urgent {
        actor.diagnose(&decided_on, facts, decision, log.as_ref()).await;
    }

    let mut results = Results::default();
    if frees_new_template(breaker, &decision.status) {
        let scalings = decision.effects.iter().take_while(|effect| matches!(effect, Effect::Scale(_)));
        results.perform_up_to(scalings.count(), actor, breaker, facts, decision).await;
    }
    actor.save_status(breaker, &decision.status).await?;
    actor.on_decided(&decided_on, breaker, decision);
    results.perform_up_to(decision.effects.len(), actor, breaker, facts, decision).await;
    refused_mark.into_iter().for_each(|error| results.add(Err(error)));
    if is_stop && log.is_none() {
        log = actor.read_log(facts, decision, false).await;
        keep_tail(log.as_ref(), facts, decision);
    }
    if is_urgent {
        actor.diagnose(&decided_on, facts, decision, log.as_ref()).await;
    }

    settle(decision, &results.outcomes, &decided_on, facts);
    let saved = actor.save_status(breaker, &decision.status).await;
    if saved.is_ok() {
        actor.on_settled(&decided_on, decision);
    }
    actor.emit_events(breaker, facts, decision).await;
    saved?;
    actor.mark(breaker, marks(&decision.status, &decided_on, facts)).await?;
    results.first_error.map_or(Ok(()), Err)
}

fn keep_tail(log: Option<&Log>, facts: &Facts, decision: &mut Decision) {
    if let (Some(log), Some(crash), Some(workload)) = (log, &mut decision.status.last_crash, &facts.workload)
    {
        crash.log_tail = Some(log.safe_tail(&workload.template.secrets));
    }
}

/// The one case in which scaling need not wait for the status: the mask lets a new template pass, and
/// after a crash the template still differs from the saved one.
fn frees_new_template(breaker: &CrashLoopBreaker, next: &BreakerStatus) -> bool {
    let saved = breaker.status.as_ref().and_then(|status| status.rollout.as_ref());
    next.state == State::Closed
        && saved.zip(next.rollout.as_ref()).is_some_and(|(old, new)| old.template_hash != new.template_hash)
}

#[derive(Default)]
struct Results {
    outcomes: Vec<Outcome>,
    first_error: Option<Error>,
}

impl Results {
    /// Goes on until this many of the decision's effects have an outcome.
    async fn perform_up_to(
        &mut self,
        count: usize,
        actor: &impl Requests,
        breaker: &CrashLoopBreaker,
        facts: &Facts,
        decision: &Decision,
    ) {
        for effect in &decision.effects[self.outcomes.len()..count] {
            if decision.skips_next_effect(&self.outcomes) {
                self.outcomes.push(Outcome::Unsure);
            } else {
                self.add(actor.perform(breaker, facts, effect).await);
            }
        }
    }

    fn add(&mut self, result: Result<Outcome>) {
        self.outcomes.push(match &result {
            Ok(outcome) => outcome.clone(),
            // The status was saved a moment ago, so it is this write that hangs, as behind a dead webhook.
            Err(Error::TimedOut) => {
                Outcome::Refused(Refusal::new(504, "the API server did not answer a write in time"))
            }
            Err(error) => error.refusal().map_or(Outcome::Unsure, Outcome::Refused),
        });
        self.first_error = self.first_error.take().or(result.err());
    }
}
