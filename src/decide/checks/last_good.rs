//! Which revision is the last good one. That takes evidence that it served.

use super::{Evidence, Timers, Transition};
use crate::{
    api::{LastGood, Time},
    detect::{self, Served},
    model::Revision,
};

pub fn follow(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    // Until the controller has made the newest revision, the numbers are about to change.
    let current = evidence.current_revision()?;
    let known = evidence.status.last_good.as_ref();
    let good = |revision: &Revision, served_until| {
        Some(LastGood { revision: revision.number?.to_string(), id: revision.id.clone(), served_until })
    };
    let found = if evidence.status.was_healthy {
        good(current, evidence.now)
    } else {
        let earlier = evidence
            .earlier_revisions()
            .filter_map(|revision| Some((revision, served_until(evidence, revision)?)));
        earlier
            .max_by_key(|(revision, _)| revision.number)
            .and_then(|(revision, until)| good(revision, until))
    };
    // The time alone is not worth a write.
    let identity = |good: &LastGood| (good.id.clone(), good.revision.clone());
    (found.as_ref().map(identity) != known.map(identity)).then_some(Transition::NoteGood(found))
}

fn served_until(evidence: &Evidence, revision: &Revision) -> Option<Time> {
    let stable_for = evidence.rules.health.stable_for.get();
    let pods = || evidence.pods().filter(|pod| pod.revision == revision.id);
    if pods().any(|pod| detect::ready_for(pod, evidence.now).is_some_and(|time| time >= stable_for)) {
        return Some(evidence.now);
    }
    if pods().any(|pod| evidence.is_looping(pod)) {
        return None;
    }
    let mut record = evidence.facts.served.iter().filter(|served| served.revision == revision.id);
    // If it stopped serving long before this revision came, another one has served in between.
    let oldest_pod = evidence.current_pods().filter_map(|pod| pod.metadata.creation_timestamp).min();
    let came_at = evidence.status.deployed_at.or(oldest_pod).unwrap_or(evidence.now);
    let was_last = |served: &Served| came_at.since(served.until) <= evidence.rules.trip.min_uptime.get();
    let by_record =
        record.find(|served| served.ready_for >= stable_for && !served.has_crashed && was_last(served));
    let by_status = evidence.status.last_good.as_ref().filter(|good| good.id == revision.id);
    by_record.map(|served| served.until).max(by_status.map(|good| good.served_until))
}

/// A revision that comes back by an undo, or that lost a pod which was serving, has been healthy.
pub fn recognise_current(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let id = evidence.status.revision_id().filter(|_| !evidence.status.was_healthy)?;
    let stable_for = evidence.rules.health.stable_for.get();
    let has_served =
        evidence.facts.served.iter().any(|served| served.revision == id && served.ready_for >= stable_for)
            || evidence.status.last_good.as_ref().is_some_and(|good| good.id == id);
    has_served.then_some(Transition::NoteEarlierHealth)
}
