//! Which revision is the last good one. That takes evidence that it served.

use crate::{
    api::{LastGood, Time},
    decide::case::Case,
    detect::{self, Served},
    model::Revision,
};

pub fn note(case: &mut Case) {
    case.status.was_healthy |= !case.status.is_tripped() && has_served_before(case);
    // Until the controller has made the newest revision, the numbers are about to change.
    let Some(current) = case.current_revision() else { return };
    let newest_good = if case.status.was_healthy {
        Some((current, case.now))
    } else {
        let earlier = case.earlier_revisions();
        let served = earlier.filter_map(|revision| Some((revision, served_until(case, revision)?)));
        served.max_by_key(|(revision, _)| revision.number)
    };
    let found = newest_good.and_then(|(revision, served_until)| {
        Some(LastGood { revision: revision.number?.to_string(), id: revision.id.clone(), served_until })
    });
    // The status is not written again if only the timestamp would change.
    let identity = |good: &LastGood| (good.id.clone(), good.revision.clone());
    if found.as_ref().map(identity) != case.status.last_good.as_ref().map(identity) {
        case.status.last_good = found;
    }
}

/// A revision that comes back by an undo, or that lost a pod which was serving, has been healthy.
fn has_served_before(case: &Case) -> bool {
    let Some(id) = case.status.revision_id() else { return false };
    let stable_for = case.rules.health.stable_for.get();
    case.facts.served.iter().any(|served| served.revision == id && served.ready_for >= stable_for)
        || case.status.last_good.as_ref().is_some_and(|good| good.id == id)
}

fn served_until(case: &Case, revision: &Revision) -> Option<Time> {
    let stable_for = case.rules.health.stable_for.get();
    let pods = || case.pods().filter(|pod| pod.revision == revision.id);
    if pods().any(|pod| detect::ready_for(pod, case.now).is_some_and(|time| time >= stable_for)) {
        return Some(case.now);
    }
    if pods().any(|pod| case.is_looping(pod)) {
        return None;
    }
    let mut record = case.facts.served.iter().filter(|served| served.revision == revision.id);
    // If it stopped serving long before this revision came, another one has served in between.
    let oldest_pod = case.current_pods().filter_map(|pod| pod.metadata.creation_timestamp).min();
    let came_at = case.status.deployed_at.or(oldest_pod).unwrap_or(case.now);
    let was_last = |served: &Served| came_at.since(served.until) <= case.rules.trip.min_uptime.get();
    let by_record =
        record.find(|served| served.ready_for >= stable_for && !served.has_crashed && was_last(served));
    let by_status = case.status.last_good.as_ref().filter(|good| good.id == revision.id);
    by_record.map(|served| served.until).max(by_status.map(|good| good.served_until))
}
