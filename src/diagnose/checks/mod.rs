//! Checking a cause against the cluster, and putting it into words.

mod access;
mod dependency;
mod kubelet;
mod memory;
mod outside;
mod patterns;
mod probes;
mod program;
mod refusal;
mod scheduling;
mod settings;
mod surroundings;

pub use probes::{failing_probe, is_asked_in_vain, is_miswired, probe_answer};
pub use refusal::is_final_refusal;

use super::Evidence;
use crate::{
    api::{Cause, Diagnosis, MendedBy, Stage},
    model::Node,
};

pub fn check(evidence: &Evidence, diagnosis: &mut Diagnosis) {
    match evidence.cannot_start.as_ref().map(|pod| (pod.stage(), pod)) {
        Some(_) if is_node_down(evidence) => surroundings::node_is_down(evidence, diagnosis),
        Some((Stage::Creation, pod)) => refusal::refused(pod, diagnosis),
        Some((Stage::Scheduling, pod)) => scheduling::unschedulable(evidence, pod, diagnosis),
        Some((Stage::Setup, _)) => kubelet::cannot_start(evidence, diagnosis),
        Some((Stage::Readiness, pod)) if diagnosis.cause == Cause::Unknown => {
            probes::not_ready(evidence, pod, diagnosis)
        }
        None if let Some(probe) = probes::killing_probe(evidence) => {
            probes::killed(evidence, probe, diagnosis)
        }
        None if let Some(eviction) = kubelet::eviction(evidence) => {
            kubelet::evicted_with(eviction, diagnosis)
        }
        None if evidence.crash.job.is_some() && evidence.crash.pod.is_empty() => {
            kubelet::job_without_pod(evidence, diagnosis)
        }
        Some((Stage::Readiness, _)) | None => check_cause(evidence, diagnosis),
    }
}

/// It adds to the words of a cause that a log has shown, once those are settled.
pub fn add_surroundings(evidence: &Evidence, diagnosis: &mut Diagnosis) {
    if evidence.cannot_start.is_some() && is_node_down(evidence) {
        return;
    }
    surroundings::confirm(evidence, diagnosis);
    if evidence.is_running && diagnosis.cause != Cause::NotReady {
        diagnosis.summary.insert_str(0, "It runs, but is not Ready. ");
    }
}

fn is_node_down(evidence: &Evidence) -> bool {
    evidence.node.as_ref().is_some_and(Node::is_down)
}

fn check_cause(evidence: &Evidence, diagnosis: &mut Diagnosis) {
    let check = match diagnosis.cause {
        Cause::OutOfMemory => memory::out_of_memory,
        Cause::CannotStart => kubelet::cannot_start,
        Cause::Evicted => kubelet::evicted,
        Cause::DependencyUnreachable => dependency::unreachable,
        Cause::MissingConfig => settings::missing,
        Cause::InvalidConfig => settings::invalid,
        Cause::CredentialsRejected => access::credentials,
        Cause::RbacDenied => access::rbac,
        Cause::TlsFailed => access::tls,
        Cause::PermissionDenied => access::permission,
        Cause::DiskFull => access::disk_full,
        Cause::PortInUse => access::port_in_use,
        Cause::BadCommand => program::bad_command,
        Cause::BadData => program::bad_data,
        Cause::ExitsAtOnce => program::exits_at_once,
        Cause::CodeError => program::code_error,
        Cause::NodeUnfit => outside::node_unfit,
        Cause::MissingApi => outside::missing_api,
        Cause::LockHeld => outside::lock_held,
        Cause::KilledFromOutside => outside::killed,
        // A log alone cannot show these.
        Cause::ProbeKilled | Cause::Unschedulable | Cause::PodsRefused | Cause::NotReady | Cause::Unknown => {
            program::unknown
        }
    };
    check(evidence, diagnosis);
}

impl Diagnosis {
    fn say(&mut self, summary: impl Into<String>, advice: impl Into<String>) {
        (self.summary, self.advice) = (summary.into(), advice.into());
    }

    /// Adds what the cluster shows, and the advice that follows from that.
    fn confirm(&mut self, finding: &str, advice: impl Into<String>) {
        self.say(format!("{} {finding}", self.summary), advice);
        self.confirmed = true;
    }

    fn lies_outside(&mut self) {
        self.mended_by = Some(MendedBy::Outside);
    }

    /// The words with the subject after them, or nothing.
    fn about(&self, words: &str) -> String {
        self.subject.as_ref().map(|subject| format!("{words}{subject}")).unwrap_or_default()
    }
}
