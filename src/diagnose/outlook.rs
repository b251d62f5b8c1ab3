//! Whether waiting can mend a failure. docs/reference/wait.md has the same table for users.

use super::{
    DependencyState, Evidence, Patience, ProbeKind, UpstreamState,
    checks::{failing_probe, is_asked_in_vain, is_final_refusal, probe_answer},
    near_spelling,
    patience::LONG_WAIT,
    placement::Placement,
};
use crate::api::{CannotStart, Cause, Diagnosis, MendedBy, Stage};

/// What registries say of a tag that they do not have.
const NO_SUCH_IMAGE: [&str; 2] = ["not found", "manifest unknown"];
/// Every node of a cloud has this label. Where none has it, no autoscaler can add a larger one.
const INSTANCE_TYPE: &str = "node.kubernetes.io/instance-type";

/// From the least hope to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Outlook {
    /// Only a deploy can mend it.
    NeedsDeploy,
    /// It probably takes a deploy, but nothing in the cluster confirms that.
    Doubtful,
    /// Something outside the template may still come.
    MayHeal,
    /// It is what an ordinary start looks like.
    OnItsWay,
}

/// `patience` is that of a pod which is stuck.
pub fn outlook(evidence: &Evidence, diagnosis: &Diagnosis, patience: Option<Patience>) -> Outlook {
    let Some(pod) = &evidence.cannot_start else { return of_cause(evidence, diagnosis) };
    let is_coming = match patience {
        Some(Patience::For(time)) => time >= LONG_WAIT,
        queued => queued.is_some(),
    };
    match pod.stage() {
        Stage::Readiness => of_readiness(evidence, diagnosis),
        _ if is_coming || pod.is_unexplained() => Outlook::OnItsWay,
        Stage::Creation if is_final_refusal(&pod.message) => Outlook::NeedsDeploy,
        Stage::Creation => Outlook::MayHeal,
        Stage::Scheduling => of_scheduling(evidence),
        Stage::Setup => of_setup(evidence, pod, diagnosis),
    }
}

fn of_cause(evidence: &Evidence, diagnosis: &Diagnosis) -> Outlook {
    let is_guess = evidence.reading.is_open && !diagnosis.confirmed;
    let is_probe_wrong = || ProbeKind::FATAL.iter().any(|probe| is_asked_in_vain(evidence, *probe));
    match diagnosis.cause {
        Cause::DependencyUnreachable => of_dependency(evidence, diagnosis),
        Cause::ProbeKilled if is_probe_wrong() => Outlook::NeedsDeploy,
        // An exception can be about anything, and a start that is killed may have been waiting for something.
        Cause::CodeError | Cause::ProbeKilled | Cause::Evicted => Outlook::Doubtful,
        _ if is_guess => Outlook::MayHeal,
        Cause::MissingConfig | Cause::InvalidConfig | Cause::BadCommand
            if may_be_provided(evidence, diagnosis) =>
        {
            Outlook::MayHeal
        }
        // The pod that it replaces may still hold the node's port.
        Cause::PortInUse if diagnosis.mended_by == Some(MendedBy::Outside) => Outlook::MayHeal,
        Cause::BadCommand | Cause::ExitsAtOnce => Outlook::NeedsDeploy,
        Cause::OutOfMemory
        | Cause::MissingConfig
        | Cause::InvalidConfig
        | Cause::PermissionDenied
        | Cause::PortInUse
        | Cause::CannotStart => {
            if diagnosis.confirmed {
                Outlook::NeedsDeploy
            } else {
                Outlook::Doubtful
            }
        }
        Cause::DiskFull | Cause::NodeUnfit => Outlook::Doubtful,
        Cause::RbacDenied
        | Cause::CredentialsRejected
        | Cause::MissingApi
        | Cause::LockHeld
        | Cause::TlsFailed
        | Cause::BadData
        | Cause::KilledFromOutside
        | Cause::Unschedulable
        | Cause::PodsRefused
        | Cause::NotReady
        | Cause::Unknown => Outlook::MayHeal,
    }
}

/// What it lacks would come from a Secret, from a ConfigMap that is not there yet, or from a volume that another
/// container fills.
fn may_be_provided(evidence: &Evidence, diagnosis: &Diagnosis) -> bool {
    let exists = |config: &str| {
        evidence.config_maps.iter().any(|map| config.strip_prefix("configmap/") == Some(&map.name))
    };
    match &diagnosis.config {
        Some(config) => !exists(config),
        None => diagnosis.subject.as_ref().is_some_and(|path| evidence.spec.mount_at(path).is_some()),
    }
}

fn of_dependency(evidence: &Evidence, diagnosis: &Diagnosis) -> Outlook {
    match &evidence.dependency {
        Some(DependencyState::Down { upstream: Some((_, state)), .. }) => match state {
            UpstreamState::NotReady => Outlook::OnItsWay,
            UpstreamState::Fails(
                Cause::BadCommand | Cause::ExitsAtOnce | Cause::MissingConfig | Cause::InvalidConfig,
            ) => Outlook::Doubtful,
            UpstreamState::Fails(_) | UpstreamState::AtZero => Outlook::MayHeal,
        },
        Some(DependencyState::NoService { near: Some(_), .. } | DependencyState::NoPort { .. }) => {
            Outlook::Doubtful
        }
        // It calls its own pod, in which nothing else runs.
        None if diagnosis.confirmed => Outlook::Doubtful,
        _ => Outlook::MayHeal,
    }
}

fn of_readiness(evidence: &Evidence, diagnosis: &Diagnosis) -> Outlook {
    let probe = failing_probe(evidence);
    let answers = probe.and_then(|probe| probe_answer(evidence, probe)).map(|event| event.count.unwrap_or(1));
    let is_in_vain = probe.is_some_and(|probe| is_asked_in_vain(evidence, probe));
    // Its owner has said how long the start may take, and the kubelet ends one that takes longer.
    let is_in_startup = probe == Some(ProbeKind::Startup) || (probe.is_some() && answers.is_none());
    match diagnosis.cause {
        Cause::NotReady if is_in_vain && !is_in_startup && answers > Some(1) => Outlook::NeedsDeploy,
        Cause::NotReady if is_in_vain && answers.is_some() => Outlook::MayHeal,
        Cause::NotReady => Outlook::OnItsWay,
        _ if is_in_startup || (evidence.reading.is_open && !diagnosis.confirmed) => Outlook::OnItsWay,
        // It has logged an error and lives on, so it may be trying again.
        _ => of_cause(evidence, diagnosis).max(Outlook::MayHeal),
    }
}

fn of_scheduling(evidence: &Evidence) -> Outlook {
    let mut nodes = evidence.nodes.iter().flat_map(|nodes| nodes.iter());
    let may_add_node = nodes.any(|node| node.metadata.labels.contains_key(INSTANCE_TYPE))
        && !evidence.events.iter().any(|event| event.reason == "NotTriggerScaleUp");
    let placement = Placement::of(evidence);
    // A device plugin may still be starting, so only CPU and memory count.
    let is_too_large = ["cpu", "memory"].iter().any(|resource| placement.outgrows_nodes(resource));
    match &evidence.claim {
        _ if is_too_large && !may_add_node => Outlook::NeedsDeploy,
        Some(claim) if claim.is_class_missing => Outlook::Doubtful,
        _ => Outlook::MayHeal,
    }
}

fn of_setup(evidence: &Evidence, pod: &CannotStart, diagnosis: &Diagnosis) -> Outlook {
    let keys = evidence.config_maps.iter().flat_map(|map| &map.keys).map(String::as_str);
    let is_misspelt = diagnosis.config.is_some()
        && diagnosis.subject.as_ref().is_some_and(|key| near_spelling(key, keys).is_some());
    let mut messages = evidence
        .events
        .iter()
        .filter(|event| event.reason == "Failed")
        .map(|event| &event.message)
        .chain([&pod.message]);
    let says_no_such_image = |message: &String| NO_SUCH_IMAGE.iter().any(|words| message.contains(words));
    match pod.reason.as_str() {
        "InvalidImageName" | "ErrImageNeverPull" => Outlook::NeedsDeploy,
        // Moving a disk from another node can take minutes.
        "FailedAttachVolume" => Outlook::OnItsWay,
        _ if is_misspelt || pod.message.contains("runAsNonRoot") => Outlook::NeedsDeploy,
        _ if pod.is_of_image() && messages.any(says_no_such_image) => Outlook::Doubtful,
        _ => Outlook::MayHeal,
    }
}
