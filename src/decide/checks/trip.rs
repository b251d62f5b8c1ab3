//! The trip, and the holds that come before it.

use super::{Evidence, Phase, Timers, Transition};
use crate::{
    decide::transition::{Hold, Serving},
    detect::Crash,
    model::Pod,
};

pub fn trip_or_hold(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let status = evidence.status;
    let has_enough_bursts =
        status.failing_since.is_some() && status.bursts.len() >= evidence.rules.trip.burst_threshold;
    let is_giving_back = evidence.phase() == Phase::Restoring || !status.keda.is_empty();
    if !has_enough_bursts || is_giving_back || evidence.workload.capacity == 0 {
        return None;
    }
    let crashes = evidence.failed_starts().filter(|crash| is_confirmed(evidence, crash));
    // Of crashes that are decided on together, none may hide a pod that serves.
    let (crash, serving) = crashes
        .map(|crash| (crash, still_serving(evidence, crash)))
        .max_by_key(|(_, serving)| serving.is_some())?;
    let crash = crash.report.clone();
    let hold = (serving.or_else(|| served_lately(evidence)).map(Hold::Serving))
        .or_else(|| {
            status.held_until.filter(|until| *until > evidence.now).map(|until| Hold::Outage { until })
        })
        .or_else(|| (!evidence.enforces()).then_some(Hold::NotEnforcing));
    let Some(hold) = hold else { return Some(Transition::Trip(crash)) };
    let served =
        evidence.pods().any(|pod| evidence.healthy_from(pod).is_some_and(|from| from <= evidence.now));
    // The status is written at a burst or a change, not at each crash.
    (status.reason != hold.reason() || evidence.has_new_burst()).then_some(Transition::Hold {
        hold,
        crash,
        served,
    })
}

/// It was seen as it happened, and a live read still shows its pod looping.
fn is_confirmed(evidence: &Evidence, crash: &Crash) -> bool {
    crash.live
        && evidence.current_pods().any(|pod| pod.metadata.uid == crash.pod_uid && evidence.is_looping(pod))
}

/// What scaling to zero would take down, besides the pod that crashed.
fn still_serving(evidence: &Evidence, crash: &Crash) -> Option<Serving> {
    let is_running =
        |pod: &Pod| !pod.is_leaving() && pod.containers().any(|container| container.is_running());
    let mut others = evidence.pods().filter(|pod| pod.metadata.uid != crash.pod_uid);
    if let Some(other) = others.find(|pod| pod.is_ready() || (is_running(pod) && !evidence.is_looping(pod))) {
        let pod = other.metadata.name.clone();
        return Some(if other.is_ready() { Serving::Ready { pod } } else { Serving::Running { pod } });
    }
    let loops = |id: &str| evidence.pods().any(|pod| pod.revision == id && evidence.is_looping(pod));
    let earlier = evidence.earlier_revisions().find(|revision| revision.capacity > 0 && !loops(&revision.id));
    earlier.map(|revision| Serving::EarlierRevision { title: revision.title.clone() })
}

/// Pods that served beside a bad one get a whole run of bursts of their own, or one blip would trip them.
fn served_lately(evidence: &Evidence) -> Option<Serving> {
    let at = evidence.status.served_at?;
    evidence.status.bursts.first().is_none_or(|oldest| *oldest <= at).then_some(Serving::Lately { at })
}
