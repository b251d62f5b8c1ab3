//! One pass of the operator or of `release`, as what it has read and what its requests were answered.
//!
//! Its next request is found by running the real code again from the start, with those answers.

use std::{
    cell::RefCell,
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
};

use futures::FutureExt;
use parking_lot::Mutex;

use super::{
    cluster::{Breaker, Setup, Stored},
    view::{self, MembersRead, WorkloadRead},
};
use crashloop_breaker::{
    api::{BreakerStatus, CrashLoopBreaker, Reason, Time},
    cluster::{Error, Result},
    decide::{Effect, Facts, Needs, Outcome, decide},
    model::Marks,
    operator::act::{self, Writes},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Who {
    Operator,
    Release,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Write {
    Mark(Marks),
    Status(Stored),
    Effect(Effect),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Answer {
    Done,
    Conflict,
    Refused,
    /// The write may or may not have happened.
    Lost,
    TimedOut,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Next {
    ReadBreaker,
    ReadWorkload,
    ReadMembers,
    Write(Write),
    End(End),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct End {
    pub wake_at: Option<Time>,
    /// The first answer that was not `Done`.
    pub failure: Option<Answer>,
    pub has_taken_in_crashes: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pass {
    pub setup: Setup,
    pub who: Who,
    pub now: Time,
    pub breaker: Option<Breaker>,
    pub workload: Option<WorkloadRead>,
    pub members: Option<MembersRead>,
    pub answers: Vec<Answer>,
}

/// Most passes are met in many states.
#[derive(Default)]
pub struct Replays(Mutex<HashMap<u64, Next>>);

impl Replays {
    pub fn next(&self, pass: &Pass) -> Next {
        let key = BuildHasherDefault::<DefaultHasher>::default().hash_one(pass);
        self.0.lock().entry(key).or_insert_with(|| pass.replay()).clone()
    }
}

impl Pass {
    fn replay(&self) -> Next {
        let Some(stored) = &self.breaker else { return Next::ReadBreaker };
        let Some(workload) = self.workload else { return Next::ReadWorkload };
        let (mut breaker, workload) =
            (view::breaker(self.setup, stored), view::workload(self.setup, workload));
        let stand_down = (self.who == Who::Release || breaker.is_deleting()).then_some(Reason::Released);
        let needs_members = match stand_down {
            None => Needs::of(&breaker, &workload, &[]).members,
            Some(_) => Needs::pods_to_give_back(&workload),
        };
        let gathered = match &self.members {
            Some(read) => view::gathered(self.setup, &breaker, &workload, read, self.now),
            None if needs_members => return Next::ReadMembers,
            None => Facts::default(),
        };
        let audience = (self.who == Who::Operator).then(view::audience);
        let facts = Facts {
            now: self.now,
            workload: Some(workload),
            stand_down,
            is_release: self.who == Who::Release,
            audience,
            ..gathered
        };
        let mut decision = decide(&breaker, &facts);
        let replay = Replay {
            answers: RefCell::new(self.answers.iter()),
            stored: RefCell::new(stored.clone()),
            unanswered: RefCell::default(),
        };
        let mut is_saved = false;
        let carry_out = async {
            let saved = act::save(&replay, &mut breaker, &facts, &decision).await?;
            is_saved = true;
            let mut performed = saved.perform_effects(&decision).await;
            performed.save_outcomes(&mut decision).await?;
            performed.finish(&decision).await
        };
        let result = carry_out.now_or_never();
        match replay.unanswered.into_inner() {
            Some(write) => Next::Write(write),
            None => Next::End(End {
                wake_at: decision.wake_at(),
                failure: result
                    .unwrap()
                    .err()
                    .and(self.answers.iter().copied().find(|one| *one != Answer::Done)),
                has_taken_in_crashes: is_saved && facts.members.is_some(),
            }),
        }
    }
}

struct Replay<'a> {
    answers: RefCell<std::slice::Iter<'a, Answer>>,
    /// The breaker as the pass knows it.
    stored: RefCell<Breaker>,
    unanswered: RefCell<Option<Write>>,
}

impl Replay<'_> {
    /// Never returns once the answers have run out.
    async fn send(&self, write: impl FnOnce() -> Write) -> Result<()> {
        let answer = self.answers.borrow_mut().next().copied();
        match answer {
            Some(Answer::Done) => Ok(()),
            Some(Answer::Conflict) => Err(Error::Api { code: 409, message: "it has changed".into() }),
            Some(Answer::Refused) => Err(Error::Api { code: 403, message: "there is a freeze".into() }),
            Some(Answer::Lost) => Err(Error::Unreachable("the connection was reset".into())),
            Some(Answer::TimedOut) => Err(Error::TimedOut),
            None => {
                self.unanswered.replace(Some(write()));
                std::future::pending().await
            }
        }
    }
}

impl Writes for Replay<'_> {
    async fn mark(&self, breaker: &mut CrashLoopBreaker, marks: Marks) -> Result<()> {
        let known = self.stored.borrow().marks.clone();
        let marks =
            Marks { finalizer: marks.finalizer && (known.finalizer || !breaker.is_deleting()), ..marks };
        if marks != known {
            self.send(|| Write::Mark(marks.clone())).await?;
            self.stored.borrow_mut().marks = marks;
        }
        Ok(())
    }

    async fn save_status(&self, breaker: &mut CrashLoopBreaker, status: &BreakerStatus) -> Result<()> {
        if breaker.status.as_ref() != Some(status) {
            self.send(|| Write::Status(Stored::new(status))).await?;
            breaker.status = Some(status.clone());
        }
        Ok(())
    }

    async fn perform(&self, breaker: &CrashLoopBreaker, _: &Facts, effect: &Effect) -> Result<Outcome> {
        let response = breaker.status.as_ref().and_then(|status| status.response.as_ref());
        let is_published = response.is_some_and(|response| response.port.is_some());
        let answering = crashloop_breaker::api::ResponseStatus { port: Some(1), ..Default::default() };
        match effect {
            Effect::StandIn { wanted: false } if response.is_none() => {}
            Effect::StandIn { wanted: true } if is_published => {}
            _ => self.send(|| Write::Effect(effect.clone())).await?,
        }
        Ok(if *effect == (Effect::StandIn { wanted: true }) {
            Outcome::Answering(answering)
        } else {
            Outcome::Done
        })
    }
}
