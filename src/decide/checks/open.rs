//! Keeping a tripped workload at zero, until there is a cause to try it again.

use super::{Evidence, Phase, Timers, Transition, contest, raise, signals};
use crate::{
    api::PROBE_ANNOTATION,
    decide::{effects::is_scaling_down, transition::ProbeCause},
};

pub fn note_config(evidence: &Evidence, _: &mut Timers) -> Option<Transition> {
    let is_unknown = evidence.status.probe.as_ref().is_none_or(|probe| probe.config_hash.is_none());
    (evidence.phase() == Phase::Open && is_unknown).then_some(Transition::NoteConfig)
}

pub fn keep(evidence: &Evidence, timers: &mut Timers) -> Option<Transition> {
    if evidence.phase() != Phase::Open {
        return None;
    }
    let is_raised = evidence.workload.capacity > 0;
    let is_scaling_down = is_scaling_down(evidence.status, evidence.workload);
    if is_raised && evidence.serving().next().is_some() {
        Some(Transition::Probe(ProbeCause::FoundServing))
    } else if is_scaling_down && evidence.status.scale_down_refused_since().is_none() {
        None
    } else if let Some(cause) = probe_cause(evidence, timers) {
        Some(Transition::Probe(cause))
    } else if is_scaling_down || (is_raised && raise::stands(evidence, timers)) {
        None
    } else if is_raised {
        contest::scale_back(evidence, timers)
    } else {
        contest::end(evidence, timers)
    }
}

pub fn probe_cause(evidence: &Evidence, timers: &mut Timers) -> Option<ProbeCause> {
    // Pods left over from before the scale-down would be mistaken for the probe's.
    if evidence.workload.capacity == 0 && !evidence.is_scheduled() && evidence.current_pods().next().is_some()
    {
        return None;
    }
    let (probe, rules) = (evidence.status.probe.as_ref()?, &evidence.rules.probe);
    let request = evidence.breaker.annotation(PROBE_ANNOTATION);
    if request.is_some() && request != probe.request.as_deref() {
        return Some(ProbeCause::Requested);
    }
    let config = &evidence.facts.config_hash;
    if rules.enabled
        && config.is_some()
        && *config != probe.config_hash
        && probe.config_probed_at.is_none_or(|last| timers.due_or_set(last + rules.min_interval.get()))
    {
        return Some(ProbeCause::ConfigChanged);
    }
    if raise::earns_probe(evidence) {
        return Some(ProbeCause::Raised);
    }
    let sources = signals::due(evidence, timers);
    if rules.enabled && !sources.is_empty() {
        return Some(ProbeCause::Signals(sources));
    }
    timers.due_or_set(evidence.status.next_probe_at?).then_some(ProbeCause::Scheduled)
}
