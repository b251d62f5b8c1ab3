//! A breaker that the owner has written takes over from a policy's.

use crate::{
    api::CrashLoopBreaker,
    cluster::{Cluster, Result, breakers},
};

/// The place of the oldest breaker that was written by hand, and is staying.
pub fn owners_breaker(breakers: &[CrashLoopBreaker]) -> Option<usize> {
    let own = breakers
        .iter()
        .enumerate()
        .filter(|(_, breaker)| breaker.policy().is_none() && !breaker.is_deleting());
    own.min_by_key(|(_, breaker)| &breaker.metadata.creation_timestamp).map(|(place, _)| place)
}

/// A snooze is the owner's word about the workload, so it goes to the breaker that takes over.
pub async fn hand_over_snooze(cluster: &Cluster, all: &mut [CrashLoopBreaker]) -> Result<()> {
    let of_policy = all.iter().position(|breaker| breaker.policy().is_some());
    let Some((from, to)) = of_policy.zip(owners_breaker(all)) else { return Ok(()) };
    if all[from].is_tripped() {
        // The policy's breaker still acts, and is the one that must give the replicas back.
        let asked = all[to].snooze_request().map(String::from);
        if asked.is_some() && asked.as_deref() != all[from].snooze_request() {
            breakers::set_snooze(cluster, &mut all[from], asked).await?;
        }
        return Ok(());
    }
    let Some(request) = all[from].snooze_request().map(String::from) else { return Ok(()) };
    // The admin's limit must not start again.
    let known = all[from].status.as_ref().and_then(|status| status.snooze.as_ref());
    let granted = known.filter(|known| known.request == request).and_then(|known| known.until);
    if all[to].snooze_request().is_none() {
        let until = granted.map_or(request, |until| until.to_string());
        breakers::set_snooze(cluster, &mut all[to], Some(until)).await?;
    }
    breakers::set_snooze(cluster, &mut all[from], None).await
}
