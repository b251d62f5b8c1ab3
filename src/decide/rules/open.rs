//! Keeping a workload stopped, until there is a cause to try it again.

use std::time::Duration;

use super::{holds, park};
use crate::{
    api::{PROBE_ANNOTATION, Reason},
    decide::{
        MaskTrial, Transition,
        case::Case,
        count::{CONTESTED_AFTER, Count},
        early,
        stop::Stop,
        timers::NOTICEABLE,
        transition::{ProbeCause, Reprieve},
    },
};

const FIRST_BACK_OFF: Duration = Duration::from_secs(5);
const LONGEST_BACK_OFF: Duration = Duration::from_mins(10);
/// A pod can be on its way while the others are deleted. Pods that come after that show that the mask fails.
const MOST_ROUNDS: i32 = 2;
/// The mask usually learns of a trip within this time.
const BETWEEN_TRIALS: Duration = Duration::from_secs(1);
/// How long a mask is not trusted that has passed its trial and still let pods through.
const DISTRUST: Duration = Duration::from_hours(1);

pub fn try_again(case: &Case) -> Option<Transition> {
    let (stop, is_at_zero) = (Stop::of(case), case.workload.capacity == 0);
    if !is_at_zero && !stop.serving_at_stake(case).is_empty() {
        return Some(Transition::Probe(ProbeCause::FoundServing));
    }
    if stop == Stop::Scale && !is_at_zero && case.is_never_scaled() && !case.is_parked() {
        return Some(Transition::Probe(ProbeCause::FoundRaised));
    }
    let has_mask_ended = case.has_mask_ended() && !case.is_parked();
    if (is_stopping(case) && !has_mask_ended) || case.has_lent_its_claims() {
        return None;
    }
    let probe = case.status.probe.as_ref()?;
    let request = case.breaker.annotation(PROBE_ANNOTATION);
    if request.is_some() && request != probe.request.as_deref() {
        return Some(Transition::Probe(ProbeCause::Requested));
    }
    if case.is_parked() || case.status.reason == Reason::Parked {
        return park::cause_to_probe(case).map(Transition::Probe);
    }
    let sources = early::due(case, probe);
    if case.rules.probe.enabled && !sources.is_empty() {
        return Some(Transition::Probe(ProbeCause::Early(sources)));
    }
    let is_due = has_mask_ended || case.is_due(case.status.next_probe_at?);
    is_due.then_some(Transition::Probe(ProbeCause::Scheduled))
}

/// Pods left over from before the stop would be mistaken for the probe's.
fn is_stopping(case: &Case) -> bool {
    // A deletion can be refused for ever.
    let may_still_go = || !case.is_due(case.since() + NOTICEABLE);
    match Stop::of(case) {
        Stop::Scale if case.workload.capacity == 0 => case.current_pods().next().is_some(),
        Stop::Scale if case.status.raise().is_some() => {
            case.current_pods().any(|pod| case.is_left_by_probe(pod)) && may_still_go()
        }
        Stop::Scale => case.count() == Count::Unwritten && case.status.scale_down_refused_since().is_none(),
        Stop::MaskPods => !case.pods_to_remove().is_empty() && may_still_go(),
        Stop::MaskRuns => false,
    }
}

/// While the mask does not work, the workload is only reported.
pub fn await_mask(case: &Case) -> Option<Transition> {
    let removal = case.status.pod_removal.as_ref().filter(|_| !case.pods_to_remove().is_empty())?;
    // A debug pod may have the claims, and must not get company.
    let may_give_up = !case.has_lent_its_claims();
    if case.facts.mask_trial? == MaskTrial::Refuses {
        return (removal.rounds >= MOST_ROUNDS && may_give_up)
            .then(|| Transition::AwaitMask(case.now + DISTRUST));
    }
    let is_overdue = case.is_due(case.since() + NOTICEABLE);
    case.timers.set(case.now + if is_overdue { NOTICEABLE } else { BETWEEN_TRIALS });
    (is_overdue && may_give_up).then_some(Transition::AwaitMask(case.now))
}

/// Scales back a count that someone has raised, without a write war.
pub fn undo_raise(case: &Case) -> Option<Transition> {
    let raise = case.status.raise().filter(|_| case.workload.capacity > 0)?;
    let mask_holds = case.pods().all(|pod| pod.is_leaving() || case.is_left_by_probe(pod));
    if mask_holds && !case.is_due(raise.until) {
        return None;
    }
    if let Some(last) = case.status.scale_backs().last().filter(|_| case.status.is_contested()) {
        let doublings = case.status.scale_backs().len().saturating_sub(CONTESTED_AFTER).min(10);
        let back_off = (FIRST_BACK_OFF * (1 << doublings)).min(LONGEST_BACK_OFF);
        if case.pods().all(|pod| pod.is_leaving()) || !case.is_due(*last + back_off) {
            return None;
        }
    }
    Some(Transition::ScaleBack)
}

pub fn end_containment(case: &Case) -> Option<Transition> {
    let since = case.status.containment.as_ref()?.unserved_since?;
    // Nothing is scaled for pods that cannot start, and the kubelet starts them the moment the cause is gone.
    // At zero no earlier revision is left to protect.
    if case.status.cannot_start.is_some() || case.workload.is_turned_off() {
        return case.is_due(since + NOTICEABLE).then_some(Transition::GiveBack(Reprieve::NothingServes));
    }
    let is_held =
        holds::still_serves(case).or(holds::rolling_out(case)).is_some() || case.is_in_outage(since);
    // Scaling to zero loses the earlier revision for good, so its pods get as long to recover as any trip takes.
    let has_earlier_pods = case.pods().any(|pod| !pod.is_leaving() && !case.is_current(&pod.revision));
    let has_crashed = case.facts.crashes.iter().any(|crash| crash.live && crash.is_burst(&case.rules.trip));
    let has_looped = has_crashed && case.now.since(since) >= case.rules.trip.takes();
    if is_held || (has_earlier_pods && !has_looped) {
        return None;
    }
    let may_stop =
        case.obstacle_to_trip().is_none() && case.risk().is_none() && case.end_of_grace().is_none();
    let crash = case.status.last_crash.clone().filter(|_| may_stop);
    Some(crash.map_or(Transition::GiveBack(Reprieve::NothingServes), Transition::Trip))
}
