//! Keeping a tripped workload at zero without a write war.

use std::time::Duration;

use super::{Event, Scale, Step, words};
use crate::{
    api::{ConditionType, Reason, State, Time, Truth},
    model::Workload,
};

const CONTESTED_AFTER: usize = 3;
const CONTEST_WINDOW: Duration = Duration::from_hours(1);
const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(10);
/// Enough for the back-off to double up to its longest.
const REMEMBERED: usize = 10;

impl Step<'_> {
    pub(super) fn open(&mut self, workload: &Workload, reason: Reason, message: String) {
        self.enter(State::Open, reason, message);
        self.schedule_probe();
        self.scale_down(workload);
    }

    fn scale_down(&mut self, workload: &Workload) {
        self.status.scale_down.get_or_insert_default().generation = workload.metadata.generation;
        self.scale = (workload.capacity > 0).then_some(Scale::Down);
    }

    pub(super) fn keep_open(&mut self, workload: &Workload) {
        self.schedule_probe();
        let raised = workload.capacity > 0;
        let decided_at = self.status.scale_down.as_ref().map(|down| down.generation);
        let is_unfinished = raised && decided_at == Some(workload.metadata.generation);
        let has_ready_pod =
            self.current_pods().into_iter().any(|pod| pod.is_ready() && !self.is_looping(pod));
        if (raised && self.is_serving_again()) || (is_unfinished && has_ready_pod) {
            self.start_probe(words::FOUND_SERVING);
        } else if is_unfinished {
            self.scale = Some(Scale::Down);
        } else if let Some(cause) = self.probe_cause(workload) {
            self.start_probe(cause);
        } else if raised {
            self.scale_back(workload);
        } else if let Some(&last) = self.scale_backs().last()
            && self.is_due(last + CONTEST_WINDOW)
        {
            self.status.scale_down.get_or_insert_default().scale_backs.clear();
            self.end_contest();
        }
        if self.status.state == State::HalfOpen {
            self.judge_probe(workload);
        }
    }

    fn scale_backs(&self) -> &[Time] {
        self.status.scale_down.as_ref().map_or(&[], |down| &down.scale_backs)
    }

    fn scale_back(&mut self, workload: &Workload) {
        let now = self.now;
        let contested = self.status.truth(ConditionType::Contested) == Truth::True;
        if contested {
            let doublings = self.scale_backs().len().saturating_sub(CONTESTED_AFTER).min(REMEMBERED);
            let back_off = (FIRST_BACK_OFF * (1 << doublings)).min(LONGEST_BACK_OFF);
            let last = self.scale_backs().last().copied().unwrap_or_default();
            let mask_holds = self.facts.members.pods.iter().all(|pod| pod.is_leaving());
            if mask_holds || !self.is_due(last + back_off) {
                return;
            }
        }
        self.scale_down(workload);
        let times = &mut self.status.scale_down.get_or_insert_default().scale_backs;
        times.retain(|time| contested || now.since(*time) < CONTEST_WINDOW);
        times.push(now);
        times.drain(..times.len().saturating_sub(REMEMBERED));
        let manager = workload.capacity_manager.as_deref();
        let (reason, message) = if times.len() >= CONTESTED_AFTER {
            let message = words::contested(manager);
            self.set_condition(ConditionType::Contested, Truth::True, "ScaledUpRepeatedly", &message);
            ("Contested", message)
        } else {
            ("ScaledBack", words::scaled_back(manager))
        };
        if !contested {
            self.events.push(Event { warning: true, reason: reason.into(), message });
        }
    }

    pub(super) fn end_contest(&mut self) {
        self.status.conditions.retain(|condition| condition.kind != ConditionType::Contested);
    }
}
