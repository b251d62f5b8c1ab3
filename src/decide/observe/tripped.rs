//! The facts that are recorded between a trip and giving the workload back.

use std::time::Duration;

use crate::{
    api::{Raise, State},
    decide::{
        case::Case,
        count::{CONTEST_WINDOW, Count},
        early,
        stop::Stop,
    },
};

/// At zero replicas Helm, `rollout status` and Argo CD all report success. So a raised count stands for a
/// while, with the mask refusing its pods, and whoever waits for them sees a failure.
const RAISE_STANDS_FOR: Duration = Duration::from_mins(15);

pub fn note(case: &mut Case) {
    match Stop::of(case) {
        Stop::Scale => note_count(case),
        Stop::MaskPods => note_masked_pods(case),
        Stop::MaskRuns => {}
    }
    note_next_probe(case);
}

pub fn note_next_probe(case: &mut Case) {
    let probe = case.status.probe.get_or_insert_default();
    if let Some(dependencies) = &case.facts.dependencies {
        let service = case.status.diagnosis.as_ref().and_then(|diagnosis| diagnosis.service.as_deref());
        early::note_awaited(probe, dependencies, service);
    }
    if case.status.state != State::Open {
        return;
    }
    probe.config_hash = probe.config_hash.take().or(case.facts.config_hash.clone());
    let schedule = case.schedule();
    case.status.probe.get_or_insert_default().schedule = Some(schedule);
    case.status.next_probe_at = case.next_probe_at();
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
        if is_owners {
            case.status.saved_replicas = Some(replicas);
        }
        case.adopt_count(!case.status.is_launching());
        case.status.scale_down.get_or_insert_default().raise =
            Some(Raise { replicas, until: case.now + RAISE_STANDS_FOR });
        case.news.has_raise = true;
        if case.status.state == State::Open && case.rules.probe.enabled && !case.is_parked() {
            let manager =
                case.workload.capacity_manager.as_deref().filter(|_| case.workload.is_count_claimed());
            early::note_raise(case.status.probe.get_or_insert_default(), manager);
        }
    }
}

pub fn note_masked_pods(case: &mut Case) {
    if case.is_contained() {
        let is_served = case.earlier_revision_serves();
        let since = &mut case.status.containment.get_or_insert_default().unserved_since;
        *since = (!is_served).then(|| since.unwrap_or(case.now));
    }
    let probe = case.status.probe.get_or_insert_default();
    probe.workload_hash.get_or_insert_with(|| case.workload.outline_hash.clone());
    if case.status.state == State::HalfOpen {
        return note_sleep(case);
    }
    if case.status.keeps_count() {
        mask_earlier_revisions(case);
    }
    let has_pods = case.pods().any(|pod| !pod.is_leaving() && case.status.masks(&pod.revision));
    case.status.pod_removal.get_or_insert_default().is_complete = !has_pods;
}

fn note_sleep(case: &mut Case) {
    let is_asleep = case.is_asleep();
    let probe = case.status.probe.get_or_insert_default();
    if probe.is_asleep && !is_asleep {
        probe.woken_at = Some(case.now);
    }
    probe.is_asleep = is_asleep;
}

/// A stuck rollout keeps the pods of earlier revisions. None of them is worth keeping, or there would be no trip.
fn mask_earlier_revisions(case: &mut Case) {
    // With no current revision, a fix that has just been deployed would pass for an earlier one.
    let Some(members) = case.facts.members.as_ref().filter(|members| members.current.is_some()) else {
        return;
    };
    for revision in members.earlier.iter().filter(|revision| revision.capacity > 0) {
        if !case.status.masks(&revision.id) {
            case.status.pod_removal.get_or_insert_default().earlier_revisions.push(revision.id.clone());
        }
    }
}
