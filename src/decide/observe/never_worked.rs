//! Which templates are known to have worked, and which never to have.
//!
//! Grace goes by the list of those that never worked, so a revision keeps it wherever evidence was lost.

use std::time::Duration;

use crate::{
    decide::case::Case,
    detect::Crash,
    model::{Members, Pod, Revision},
};

const KEPT_TEMPLATES: usize = 4;
/// A rollout may first have to end the earlier pods.
const FIRST_POD_WITHIN: Duration = Duration::from_mins(2);

pub fn note(case: &mut Case) {
    let mut failing: Vec<&String> = Vec::new();
    for revision in case.facts.members.iter().flat_map(Members::revisions) {
        if case.is_known_to_have_worked(revision) {
            note_worked(case, revision);
        } else if !is_restart(case, revision) && fails_from_its_start(case, revision) {
            failing.push(&revision.lineage);
        }
    }
    add_to_list(&mut case.status.never_worked, &failing);
}

fn note_worked(case: &mut Case, revision: &Revision) {
    case.status.never_worked.retain(|lineage| *lineage != revision.lineage);
    if case.current_revision().is_some_and(|current| current.lineage == revision.lineage) {
        case.status.worked = Some(revision.lineage.clone());
    }
}

fn add_to_list(never_worked: &mut Vec<String>, failing: &[&String]) {
    for lineage in failing {
        if !never_worked.contains(lineage) {
            never_worked.push((*lineage).clone());
        }
    }
    // One that still fails stays, or the next pass would list it again.
    while never_worked.len() > KEPT_TEMPLATES
        && let Some(oldest) = never_worked.iter().position(|lineage| !failing.contains(&lineage))
    {
        never_worked.remove(oldest);
    }
}

/// Whether its template ran before, under another revision. The `restartedAt` annotation alone does not show that,
/// because later deploys keep it.
fn is_restart(case: &Case, revision: &Revision) -> bool {
    let all = case.facts.members.iter().flat_map(Members::revisions);
    let others: Vec<&Revision> = all.filter(|other| other.id != revision.id).collect();
    (revision.is_restarted && others.is_empty())
        || others.iter().any(|other| other.lineage == revision.lineage && other.number < revision.number)
}

fn fails_from_its_start(case: &Case, revision: &Revision) -> bool {
    let crashes = || case.facts.crashes.iter().filter(|crash| crash.revision == revision.id);
    let is_of_first_pod = |crash: &Crash| {
        revision.created_at.is_some_and(|made_at| crash.began_at <= made_at + FIRST_POD_WITHIN)
            || is_stuck_at_first_member(case, revision)
    };
    let was_never_healthy = |pod: &Pod| {
        was_ready_only_when_new(case, pod)
            || crashes().any(|crash| crash.pod_uid == pod.metadata.uid && crash.was_never_healthy(case.rules))
    };
    crashes().any(|crash| crash.is_burst(&case.rules.trip) && is_of_first_pod(crash))
        && crashes().filter(|crash| crash.is_of_whole_pod()).all(|crash| crash.was_never_healthy(case.rules))
        && case.pods().filter(|pod| pod.revision == revision.id).all(was_never_healthy)
}

/// A rollout of members goes on once the first new one works. So this is its first pod, however late it came.
fn is_stuck_at_first_member(case: &Case, revision: &Revision) -> bool {
    case.workload.needs_all_pods
        && case.current_revision().is_some_and(|current| current.id == revision.id)
        && !case.counts_earlier_pods()
        && case.pods().filter(|pod| pod.revision == revision.id).count() == 1
        && case.pods().any(|pod| pod.revision != revision.id)
}

/// This needs no memory of its runs, so it also holds for a pod that is found looping.
fn was_ready_only_when_new(case: &Case, pod: &Pod) -> bool {
    let Some(made_at) = pod.metadata.creation_timestamp else { return false };
    let last_ready_at = if pod.is_ready() { case.now } else { pod.unready_since().unwrap_or(made_at) };
    let initialized_at = pod.condition("Initialized").and_then(|condition| condition.last_transition_time);
    last_ready_at.since(initialized_at.unwrap_or(made_at)) < case.proof_of_work(pod.has_readiness_probe())
}
