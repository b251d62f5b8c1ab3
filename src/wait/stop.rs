//! A workload that a breaker has stopped. The deploy may be its fix, and the breaker needs a moment to try that.

use std::time::Duration;

use super::{Outcome, Status, patience::Hopes, store::View};
use crate::api::{BreakerStatus, State, Time};

/// An operator that runs has reacted to an edit within this time.
const REACTION: Duration = Duration::from_secs(10);
/// The same for a new template, while the operator itself may be restarting.
const SLOW_REACTION: Duration = Duration::from_mins(1);
/// The first few edits of a ConfigMap get their probe within this time.
const NEXT_PROBE: Duration = Duration::from_mins(2);
/// The first of them may have begun before the deploy.
const MOST_PROBES: u32 = 2;

#[derive(Default)]
pub struct Stop {
    open_since: Option<Time>,
    is_probing: bool,
    failed_probes: u32,
}

impl Stop {
    /// None if no breaker is in the way, so that the pods decide.
    pub fn status(&mut self, view: &View, is_rolled_out: bool, hopes: &Hopes, now: Time) -> Option<Status> {
        let breaker = view.breaker.filter(|breaker| is_in_the_way(breaker, view));
        let state = breaker.map(|breaker| breaker.state);
        self.failed_probes += u32::from(self.is_probing && state == Some(State::Open));
        self.is_probing = state == Some(State::HalfOpen);
        self.open_since = self.open_since.or(Some(now)).filter(|_| state == Some(State::Open));
        let breaker = breaker?;
        // While a probe lasts, only its breaker may fail it. But one that runs all the pods can pass like any deploy.
        let full_size = breaker.saved_replicas.unwrap_or(0).max(1).unsigned_abs();
        if self.is_probing && is_rolled_out && view.deploy.count.wanted >= full_size {
            return None;
        }
        let Some(open_since) = self.open_since else {
            let doing = if self.is_probing { "trying it with a probe" } else { "giving it back" };
            return Some(Status::undecided(format!("Its breaker is {doing}.")));
        };
        if !is_of_present_template(breaker, view) {
            let words = "A breaker holds it at zero, and has not taken up this deploy.";
            return Some(match now.since(open_since) < SLOW_REACTION {
                true => Status::undecided(words),
                false => Status::new(Outcome::Stopped, format!("{words} Is the operator running?")),
            });
        }
        let soon = if self.failed_probes == 0 { NEXT_PROBE } else { REACTION };
        let is_probe_near =
            breaker.next_probe_at.is_some_and(|due| due <= open_since + soon && now < due + REACTION);
        let hope_ends_at = open_since.max(hopes.config_changed_at).max(hopes.others_moved_at) + REACTION;
        Some(if self.failed_probes < MOST_PROBES && (is_probe_near || now < hope_ends_at) {
            Status::undecided("A breaker has stopped it, and may be about to try it again.")
        } else {
            Status::new(
                Outcome::Stopped,
                "A breaker has stopped it. Deploy a fix, or run `crashloop-breaker probe`.",
            )
        })
    }
}

/// Where the count was kept, the pods of a new template start with no help from the operator.
fn is_in_the_way(breaker: &BreakerStatus, view: &View) -> bool {
    let is_at_zero = view.deploy.count.wanted == 0;
    is_at_zero || (breaker.is_tripped() && is_of_present_template(breaker, view))
}

fn is_of_present_template(breaker: &BreakerStatus, view: &View) -> bool {
    breaker.rollout.as_ref().is_none_or(|rollout| rollout.template_hash == view.template_holder.template.hash)
}
