//! Reading a status that formats 1 to 3 stored. Every decision begins here, so no rule knows of them.

use std::mem::take;

use super::{
    Facts,
    advice::{self, Situation},
};
use crate::{
    api::{
        Advised, BreakerStatus, CONFIG_SOURCE, CrashLoopBreaker, Diagnosis, Notification, PodRemoval,
        RAISE_SOURCE, Resize, Signal, State, Told,
    },
    model::Members,
};

/// The breaker's status in today's format. One that is in that format already stays as it is.
pub fn migrate(breaker: &CrashLoopBreaker, facts: &Facts) -> BreakerStatus {
    let mut status = breaker.status.clone().unwrap_or_default();
    status.resize = status.resize.or_else(|| write_in_flight(&status));
    if status.statement.is_empty() {
        status.statement = statement_in_message(&status, breaker).into();
    }
    migrate_containment(&mut status);
    migrate_signals(&mut status);
    migrate_told(&mut status, facts);
    migrate_advice(&mut status);
    migrate_never_worked(&mut status, facts);
    status.probe.iter_mut().for_each(|probe| probe.earlier = Default::default());
    status.scale_down.iter_mut().for_each(|down| down.earlier = Default::default());
    status
}

/// Formats 1 and 2 kept this in several fields.
fn write_in_flight(status: &BreakerStatus) -> Option<Resize> {
    let generation = status.scale_down.as_ref().and_then(|down| down.earlier.generation).unwrap_or(0);
    let is_launched = status.probe.as_ref().is_some_and(|probe| probe.earlier.launched == Some(true));
    let (from, to, is_done) = match (status.state, status.raise()) {
        (state, Some(raise)) => (raise.replicas, raise.replicas, state == State::Open || is_launched),
        (State::Open, None) => {
            let pending_from = status.scale_down.as_ref()?.earlier.pending_from;
            (pending_from.unwrap_or(0), 0, pending_from.is_none())
        }
        (state, None) => {
            let probe = status.probe.as_ref()?;
            let to = probe.replicas?;
            let from =
                if probe.earlier.adopted == Some(true) { to } else { probe.earlier.grown_from.unwrap_or(0) };
            (from, to, state == State::HalfOpen && is_launched)
        }
    };
    Some(Resize { from, to, generation, is_done, unsure_until: None })
}

/// They kept only the whole message, with the diagnosis ahead of the statement and the advice after it.
fn statement_in_message<'a>(status: &'a BreakerStatus, breaker: &CrashLoopBreaker) -> &'a str {
    let summary = status.diagnosis.as_ref().and_then(Diagnosis::lead).unwrap_or_default();
    let rest = status.message.strip_prefix(summary).unwrap_or(&status.message).trim_start();
    let advice = advice::for_status(breaker, &Situation::of_status(status));
    // Their advice can have other words than today's, but each of its sentences ends in a command.
    let ahead_of_commands = || Some(&rest[..=rest[..rest.find(": `")?].rfind(". ")?]);
    rest.strip_suffix(&advice).or_else(ahead_of_commands).unwrap_or(rest)
}

fn migrate_containment(status: &mut BreakerStatus) {
    if let Some(containment) = &mut status.containment {
        let is_complete = take(&mut containment.earlier).is_complete == Some(true);
        status.pod_removal.get_or_insert(PodRemoval { is_complete, ..PodRemoval::default() });
    }
}

fn migrate_signals(status: &mut BreakerStatus) {
    let Some(probe) = &mut status.probe else { return };
    for (source, time) in
        [(CONFIG_SOURCE, probe.earlier.config_probed_at), (RAISE_SOURCE, probe.earlier.raise_probed_at)]
    {
        let is_listed = probe.signals.iter().any(|signal| signal.source.split(':').next() == Some(source));
        if let Some(probed_at) = time.filter(|_| !is_listed) {
            probe.signals.push(Signal { source: source.into(), probes: 1, probed_at });
        }
    }
}

/// Format 1 kept no `told`. It sent its messages at the trip and at the close.
fn migrate_told(status: &mut BreakerStatus, facts: &Facts) {
    let (None, Some(incident)) = (&status.told, &status.incident) else { return };
    let mut told =
        Told { incident: incident.id.clone(), trips: 1, tripped: status.is_tripped(), ..Told::default() };
    // It saved the message ahead of the scale-down, and did not send it while that was refused.
    let is_running = facts.workload.as_ref().is_some_and(|workload| workload.capacity > 0);
    let is_unsent = |saved: &mut Notification| {
        saved.is_pending() && saved.deliveries.iter().all(|delivery| delivery.attempts == 0)
    };
    if status.state == State::Open && is_running && status.notifications.pop_if(is_unsent).is_some() {
        told = Told::default();
    }
    status.told = Some(told);
}

/// No earlier format kept what the owner was advised, so the diagnosis stands for that.
fn migrate_advice(status: &mut BreakerStatus) {
    if let Some(told) = status.told.as_mut().filter(|told| told.is_of_trouble()) {
        told.advised.get_or_insert_with(|| Advised::of(status.diagnosis.as_ref()));
    }
}

/// They listed a template by a hash that includes its labels.
fn migrate_never_worked(status: &mut BreakerStatus, facts: &Facts) {
    for revision in facts.members.iter().flat_map(Members::revisions) {
        for listed in status.never_worked.iter_mut().filter(|listed| **listed == revision.template_hash) {
            listed.clone_from(&revision.lineage);
        }
    }
}
