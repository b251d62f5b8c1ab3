//! What is noted from a trip until the workload is given back.

use std::time::Duration;

use crate::{
    api::{Raise, Reason, State, digest_number},
    decide::{apply::CONTEST_WINDOW, case::Case, count::Count, early, stop::Stop},
};

/// At zero replicas Helm, `rollout status` and Argo CD all report success. So a raised count stands for a
/// while, with the mask refusing its pods, and whoever waits for them sees a failure.
const RAISE_STANDS_FOR: Duration = Duration::from_mins(15);
/// The wait for a probe is stretched by up to this many thousandths, so that workloads do not probe in step.
const JITTER: u64 = 100;

pub fn note(case: &mut Case) {
    note_next_probe(case);
    match Stop::of(case) {
        Stop::Scale => note_count(case),
        Stop::MaskRevision => note_containment(case),
        Stop::MaskRuns => {}
    }
}

/// The time follows from when the breaker opened, so an edit to the spec takes effect at once.
pub fn note_next_probe(case: &mut Case) {
    let (opened_at, rules) = (case.since(), &case.rules.probe);
    let probe = case.status.probe.get_or_insert_default();
    if let Some(dependencies) = &case.facts.dependencies {
        early::note_awaited(probe, dependencies);
    }
    if case.status.state != State::Open {
        return;
    }
    probe.config_hash = probe.config_hash.take().or(case.facts.config_hash.clone());
    let spell = opened_at.since(case.status.spell_start().unwrap_or(opened_at));
    // What was healthy probably waits for something else, and most outages end within a day.
    let share = if case.status.was_healthy && spell < Duration::from_hours(24) { 12 } else { 4 };
    let interval = (spell / share).max(rules.min_interval.get()).min(rules.max_interval.get());
    let stretch = digest_number(&format!("{}/{opened_at}", case.breaker.uid())) % (JITTER + 1);
    let due = opened_at + interval + Duration::from_secs(interval.as_secs() * stretch / 1000);
    case.status.next_probe_at =
        (rules.enabled && !case.is_parked() && case.status.reason != Reason::Parked).then_some(due);
    case.status.next_probe_at.iter().for_each(|due| case.timers.set(*due));
}

fn note_count(case: &mut Case) {
    let replicas = case.workload.capacity;
    if replicas == 0 {
        let scaled_back_at = case.status.scale_backs().last();
        if case.status.state == State::Open
            && scaled_back_at.is_some_and(|at| case.is_due(*at + CONTEST_WINDOW))
        {
            case.end_contest();
        }
    } else if case.count() == Count::Foreign {
        // An autoscaler raises a probe to its minimum, through `/scale`, which leaves no manager.
        let is_higher = case.status.saved_replicas.is_none_or(|saved| replicas > saved);
        let is_owners = case.status.state == State::Open || case.workload.is_count_claimed() || is_higher;
        if is_owners && !case.may_be_kedas_count() {
            case.status.saved_replicas = Some(replicas);
        }
        case.adopt_count(!case.status.is_launching());
        case.status.scale_down.get_or_insert_default().raise =
            Some(Raise { replicas, until: case.now + RAISE_STANDS_FOR });
        case.news.has_raise = true;
    }
}

fn note_containment(case: &mut Case) {
    let (is_served, has_pods) = (case.earlier_revision_serves(), case.current_pods().next().is_some());
    let containment = case.status.containment.get_or_insert_default();
    containment.unserved_since = (!is_served).then(|| containment.unserved_since.unwrap_or(case.now));
    if case.status.state == State::Open {
        containment.is_complete = !has_pods;
    }
}
