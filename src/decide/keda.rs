//! Pausing KEDA, which would otherwise undo every scale-down.

use super::{case::Case, stop::Stop};
use crate::api::{BreakerStatus, KedaPause};

/// Whether a `paused-replicas` annotation is one that this breaker sets. Any other is the owner's.
pub fn is_own_pause(status: &BreakerStatus, value: Option<&str>) -> bool {
    let Some(count) = value.and_then(|value| value.parse::<i32>().ok()) else { return false };
    count == 0
        || status.probe.as_ref().is_some_and(|probe| probe.replicas == Some(count))
        || status.has_paused_keda_at(count)
}

/// Saves the owner's annotations, and returns the count to pause at if it is time to write it.
///
/// That is only along with scaling (`is_moving`), so that the contest's back-off also covers a tool that
/// resets the annotation.
pub fn plan_pause(case: &mut Case, is_moving: bool) -> Option<i32> {
    let count = case.status.resize.filter(|_| case.status.is_tripped() && Stop::of(case) == Stop::Scale)?.to;
    let status = &mut case.status;
    for object in case.facts.scaled_objects.iter().flatten() {
        let is_own = is_own_pause(status, object.paused_replicas.as_deref());
        let previous = object.paused_replicas.clone();
        match status.keda.iter_mut().find(|pause| pause.name == object.name) {
            Some(_) if is_own => {}
            Some(pause) => pause.previous = previous,
            None => status.keda.push(KedaPause {
                name: object.name.clone(),
                previous,
                pending: true,
                ..KedaPause::default()
            }),
        }
    }
    for pause in &mut status.keda {
        pause.pending |= is_moving;
        if pause.pending && count > 0 && !pause.counts.contains(&count) {
            pause.counts.push(count);
        }
    }
    status.keda.iter().any(|pause| pause.pending).then_some(count)
}
