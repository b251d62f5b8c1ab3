//! The order of a decision's writes. The status is saved first and the rest follows from it, so a crash at any
//! point is mended by deciding again.
//!
//! Each step returns what the next one needs, so no caller can take them in another order.

use crate::{
    api::{BreakerStatus, CrashLoopBreaker, State},
    cluster::{Error, Result, breakers},
    decide::{Decision, Effect, Facts, Outcome, marks, settle},
    model::{Marks, Refusal},
};

/// The API server. The model check takes its place, and answers one write at a time.
#[expect(async_fn_in_trait, reason = "the operator has one thread")]
pub trait Writes {
    /// This and `save_status` fail if the breaker has changed, and replace it by what the API server then holds.
    async fn mark(&self, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()>;

    async fn save_status(&self, breaker: &mut CrashLoopBreaker, status: &BreakerStatus) -> Result<()>;

    async fn perform(&self, breaker: &CrashLoopBreaker, facts: &Facts, effect: &Effect) -> Result<Outcome>;
}

/// A decision that is saved.
pub struct Saved<'a, W> {
    writes: &'a W,
    facts: &'a Facts,
    breaker: &'a mut CrashLoopBreaker,
    decided_on: CrashLoopBreaker,
    refused_mark: Option<Error>,
    outcomes: Vec<Outcome>,
    first_error: Option<Error>,
}

/// A decision whose effects have all been tried.
pub struct Performed<'a, W>(Saved<'a, W>);

pub async fn save<'a, W: Writes>(
    writes: &'a W,
    breaker: &'a mut CrashLoopBreaker,
    facts: &'a Facts,
    decision: &Decision,
) -> Result<Saved<'a, W>> {
    let decided_on = breaker.clone();
    let mut refused_mark = None;
    if decision.status.is_tripped() {
        match writes.mark(breaker, marks(&decision.status, &decided_on, facts)).await {
            Ok(()) => {}
            Err(error) if error.refusal().is_some() && breakers::has_finalizer(breaker) => {
                refused_mark = Some(error)
            }
            // Without the finalizer, deleting the breaker would strand the workload.
            Err(error) => return Err(error),
        }
    }
    let mut saved =
        Saved { writes, facts, breaker, decided_on, refused_mark, outcomes: Vec::new(), first_error: None };
    if frees_new_template(saved.breaker, &decision.status) {
        let scalings = decision.effects.iter().take_while(|effect| matches!(effect, Effect::Scale(_)));
        saved.perform_up_to(scalings.count(), decision).await;
    }
    writes.save_status(saved.breaker, &decision.status).await?;
    Ok(saved)
}

/// The one case in which scaling need not wait for the status: the mask lets a new template pass, and
/// after a crash the template still differs from the saved one.
fn frees_new_template(breaker: &CrashLoopBreaker, next: &BreakerStatus) -> bool {
    let saved = breaker.status.as_ref().and_then(|status| status.rollout.as_ref());
    next.state == State::Closed
        && saved.zip(next.rollout.as_ref()).is_some_and(|(old, new)| old.template_hash != new.template_hash)
}

impl<'a, W: Writes> Saved<'a, W> {
    /// As the API server now holds it.
    pub fn breaker(&self) -> &CrashLoopBreaker {
        self.breaker
    }

    /// One that fails does not keep the others from being tried.
    pub async fn perform_effects(mut self, decision: &Decision) -> Performed<'a, W> {
        self.perform_up_to(decision.effects.len(), decision).await;
        if let Some(error) = self.refused_mark.take() {
            self.add(Err(error));
        }
        Performed(self)
    }

    /// Goes on until this many of the decision's effects have an outcome.
    async fn perform_up_to(&mut self, count: usize, decision: &Decision) {
        for effect in &decision.effects[self.outcomes.len()..count] {
            if decision.skips_next_effect(&self.outcomes) {
                self.outcomes.push(Outcome::Unsure);
            } else {
                self.add(self.writes.perform(self.breaker, self.facts, effect).await);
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

impl<W: Writes> Performed<'_, W> {
    /// Folds what became of each effect into the decision, which only now gets its messages.
    pub async fn save_outcomes(&mut self, decision: &mut Decision) -> Result<()> {
        let Saved { writes, facts, breaker, decided_on, outcomes, .. } = &mut self.0;
        settle(decision, outcomes, decided_on, facts);
        writes.save_status(breaker, &decision.status).await
    }

    /// Removes the marks that are no longer needed. It fails if any effect did.
    pub async fn finish(self, decision: &Decision) -> Result<()> {
        let Saved { writes, facts, breaker, decided_on, first_error, .. } = self.0;
        writes.mark(breaker, marks(&decision.status, &decided_on, facts)).await?;
        first_error.map_or(Ok(()), Err)
    }
}
