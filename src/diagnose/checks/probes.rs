//! A probe that kills a container, or keeps it from being Ready.

use serde_json::Value;

use super::patterns::Known;
use crate::{
    api::{CannotStart, Cause, Diagnosis},
    diagnose::log::is_plain,
    diagnose::{Evidence, KILLED, ProbeKind},
    json::items,
    model::ClusterEvent,
    redact::{Literals, redact},
};

/// What a probe gets, going by the kubelet's words.
#[derive(Clone, Copy, PartialEq)]
enum Answer {
    Status(u16),
    Refused,
    None,
    PlainToTls,
    NotHttp,
    NoCommand,
    Other,
}

impl Answer {
    fn of(event: &ClusterEvent) -> Self {
        let says = |words: &[&str]| words.iter().any(|words| event.message.contains(words));
        let status = Known::ProbeStatus.find_in(&event.message).and_then(|found| found[1].parse().ok());
        match status {
            Some(status) => Self::Status(status),
            None if says(&["executable file not found", "no such file or directory: unknown"]) => {
                Self::NoCommand
            }
            None if says(&["HTTP response to HTTPS client", "does not look like a TLS handshake"]) => {
                Self::PlainToTls
            }
            None if says(&["malformed HTTP"]) => Self::NotHttp,
            None if says(&["connection refused"]) => Self::Refused,
            None if says(&["deadline exceeded", "timeout", "timed out"]) => Self::None,
            None => Self::Other,
        }
    }
}

/// The latest Event in which the kubelet gives this probe's answer.
pub fn probe_answer(evidence: &Evidence, kind: ProbeKind) -> Option<&ClusterEvent> {
    let container = evidence.spec.container["name"].as_str().unwrap_or_default();
    let is_answer = |event: &&ClusterEvent| {
        event.reason == "Unhealthy"
            && event.is_of_container(container)
            && event.message.to_lowercase().starts_with(kind.word())
    };
    // A probe is also refused while its container starts or ends, so a real answer says more.
    let rank = |event: &&ClusterEvent| (event.time(), Answer::of(event) != Answer::Refused, event.count);
    let answers = || evidence.events.iter().filter(is_answer);
    let commonest = answers().max_by_key(|event| (event.count, event.time()));
    if evidence.is_running { answers().max_by_key(rank) } else { commonest }
}

/// Only the Events tell, unless the probe asks a port that the program does not listen on.
pub fn killing_probe(evidence: &Evidence) -> Option<ProbeKind> {
    let may_be_killed = evidence.crash.exit_code == 0 || KILLED.contains(&evidence.crash.exit_code);
    let by_port =
        ProbeKind::FATAL.into_iter().find(|probe| may_be_killed && wrong_port(evidence, *probe).is_some());
    // A program that waits for its database also fails its probe, and then the database is the cause.
    let has_no_other =
        matches!(evidence.reading.cause, Cause::Unknown | Cause::ExitsAtOnce | Cause::KilledFromOutside);
    let is_possible = !matches!(evidence.reading.cause, Cause::OutOfMemory | Cause::Evicted);
    evidence.killed_by.filter(|_| has_no_other).or(by_port).filter(|_| is_possible)
}

/// The probe that keeps a running container from being Ready.
pub fn failing_probe(evidence: &Evidence) -> Option<ProbeKind> {
    let statuses =
        ["initContainerStatuses", "containerStatuses"].map(|list| items(&evidence.pod["status"][list]));
    let status =
        statuses.into_iter().flatten().find(|status| status["name"] == evidence.spec.container["name"]);
    let has_started = status.is_some_and(|status| status["started"] == true);
    let kinds = [ProbeKind::Startup, ProbeKind::Readiness].into_iter().skip(has_started.into());
    kinds.filter(|_| evidence.is_running).find(|kind| evidence.spec.probe(*kind).is_some())
}

/// The probe asks an address at which the program does not listen, so waiting will not help.
pub fn is_miswired(evidence: &Evidence, kind: ProbeKind) -> bool {
    wrong_port(evidence, kind).is_some() || loopback_port(evidence, kind).is_some()
}

/// It is miswired, or gets an answer that a start does not explain.
pub fn is_asked_in_vain(evidence: &Evidence, kind: ProbeKind) -> bool {
    let is_wrong = matches!(
        probe_answer(evidence, kind).map(Answer::of),
        Some(Answer::Status(400..=405) | Answer::PlainToTls | Answer::NotHttp | Answer::NoCommand)
    );
    // A program that declares both ports may open the second one later.
    let is_declared =
        |port: u16| items(&evidence.spec.container["ports"]).any(|known| known["containerPort"] == port);
    let has_both =
        wrong_port(evidence, kind).is_some_and(|(asked, open)| is_declared(asked) && is_declared(open));
    is_wrong || (is_miswired(evidence, kind) && !has_both)
}

fn asked_port(evidence: &Evidence, kind: ProbeKind) -> Option<u16> {
    evidence.spec.port_of_probe(evidence.spec.probe(kind)?)?.try_into().ok()
}

/// The port that the probe asks, and the one that the log listens on.
fn wrong_port(evidence: &Evidence, kind: ProbeKind) -> Option<(u16, u16)> {
    let is_answered = probe_answer(evidence, kind).is_some_and(|event| Answer::of(event) != Answer::Refused);
    let (asked, ports) = (asked_port(evidence, kind)?, &evidence.reading.listens_on);
    ports.first().filter(|_| !is_answered && !ports.contains(&asked)).map(|port| (asked, *port))
}

/// A log can say localhost of a port that is open to all, so the probe must have been refused too.
fn loopback_port(evidence: &Evidence, kind: ProbeKind) -> Option<u16> {
    let may_be_refused =
        probe_answer(evidence, kind).is_none_or(|event| Answer::of(event) == Answer::Refused);
    let is_known = evidence.is_running || probe_answer(evidence, kind).is_some();
    asked_port(evidence, kind)
        .filter(|port| may_be_refused && is_known && evidence.reading.listens_on_loopback.contains(port))
}

pub fn killed(evidence: &Evidence, kind: ProbeKind, diagnosis: &mut Diagnosis) {
    let word = kind.word();
    (diagnosis.cause, diagnosis.subject) = (Cause::ProbeKilled, Some(word.into()));
    diagnosis.confirmed = evidence.killed_by == Some(kind);
    let answer = probe_answer(evidence, kind).map(Answer::of);
    let may_be_slow = matches!(answer, None | Some(Answer::Refused | Answer::Other | Answer::Status(503)));
    let has_failed_start = evidence.crash.never_ready && evidence.reading.listens_on.is_empty();
    if is_miswired(evidence, kind) {
        say_answer(evidence, kind, diagnosis);
    } else if may_be_slow && has_failed_start {
        let allowed = evidence.spec.timing_of(kind).allowance().as_secs();
        quote_answer(evidence, kind, diagnosis);
        diagnosis.say(
            format!("Its {word} probe killed it before it was ever Ready. The probe allows about {allowed} seconds for the start."),
            "If it needs longer to start, give it a startup probe that allows that.",
        );
    } else {
        say_answer(evidence, kind, diagnosis);
        diagnosis.summary += " So the kubelet kills it.";
    }
}

/// For a pod whose log shows no cause.
pub fn not_ready(evidence: &Evidence, pod: &CannotStart, diagnosis: &mut Diagnosis) {
    diagnosis.cause = Cause::NotReady;
    if let Some(kind) = failing_probe(evidence) {
        diagnosis.subject = Some(kind.word().into());
        diagnosis.confirmed = is_miswired(evidence, kind) || probe_answer(evidence, kind).is_some();
        return say_answer(evidence, kind, diagnosis);
    }
    let is_init =
        |name: &String| items(&evidence.spec.pod["initContainers"]).any(|init| init["name"] == *name);
    match &pod.container {
        Some(name) if evidence.is_running && is_init(name) => diagnosis.say(
            format!("Its init container {name} has not finished, so the others have not started."),
            "Find out what that container waits for.",
        ),
        Some(name) if evidence.is_running => diagnosis.say(
            format!("Its container {name} runs, but is not Ready."),
            "Check that container's readiness probe.",
        ),
        Some(name) => diagnosis.say(
            format!("Its container {name} has not been started."),
            "Check the pod's Events for a slow image pull, or for a postStart hook that hangs.",
        ),
        None if evidence.pod["metadata"]["deletionTimestamp"].is_string() => diagnosis.say(
            "Its pod is still Terminating, and a StatefulSet makes the next only when that one is gone.",
            "Check that its node is up, and whether the pod has a finalizer.",
        ),
        None if evidence.spec.pod["readinessGates"].is_array() => {
            diagnosis.line = Some(pod.message.clone()).filter(|message| !message.is_empty());
            diagnosis.say(
                "Its containers are Ready, but a readiness gate keeps the pod from being Ready.",
                "Check the controller that sets that condition, such as a load balancer's.",
            );
        }
        None => diagnosis
            .say("Its containers were last seen Ready, but the pod is not.", "Check that its node is up."),
    }
}

fn quote_answer(evidence: &Evidence, kind: ProbeKind, diagnosis: &mut Diagnosis) {
    if let Some(event) = probe_answer(evidence, kind) {
        diagnosis.line = Some(event.message.trim().into());
    }
}

/// A query can hold a token, and so can the path itself.
fn harmless_path<'a>(evidence: &Evidence, probe: &'a Value) -> Option<&'a str> {
    let path = probe["httpGet"]["path"].as_str().unwrap_or("/").split('?').next()?;
    let hidden = redact(&Literals::of_pod_spec(&evidence.spec.pod).hide(path));
    (hidden == path && is_plain(Cause::NotReady, path)).then_some(path)
}

fn say_answer(evidence: &Evidence, kind: ProbeKind, diagnosis: &mut Diagnosis) {
    let (word, probe) = (kind.word(), evidence.spec.probe(kind).unwrap_or(&Value::Null));
    quote_answer(evidence, kind, diagnosis);
    if let Some((asked, listens_on)) = wrong_port(evidence, kind) {
        return diagnosis.say(
            format!("Its {word} probe asks port {asked}, but it listens on {listens_on}."),
            format!("Point the {word} probe at port {listens_on}."),
        );
    }
    if let Some(port) = loopback_port(evidence, kind) {
        return diagnosis.say(
            format!(
                "It listens on port {port} on loopback only (127.0.0.1), which its {word} probe cannot reach."
            ),
            "Have it listen on 0.0.0.0.",
        );
    }
    let path = harmless_path(evidence, probe).map(|path| format!(" at {path}")).unwrap_or_default();
    let port = asked_port(evidence, kind).map(|port| format!(" on port {port}")).unwrap_or_default();
    let is_command = probe.get("exec").is_some();
    let (what, advice) = match probe_answer(evidence, kind).map(Answer::of) {
        Some(Answer::NoCommand) => {
            ("runs a command that the image lacks".into(), "Correct the probe's command.")
        }
        Some(Answer::None) => (
            "gets no answer in time".into(),
            "Find out what keeps the program busy, or raise the probe's timeoutSeconds.",
        ),
        None if evidence.is_running => {
            ("has not passed yet".into(), "Check what that probe asks, and how long the start takes.")
        }
        _ if is_command => {
            ("runs a command that fails".into(), "Run that command in the container, to see what it checks.")
        }
        Some(Answer::Status(status)) => {
            let advice = match status {
                404 | 405 => "Point the probe at a path that the program serves.",
                400 => "Check whether that port expects HTTPS, or another Host header.",
                401 | 403 => "Let that path answer with no login, or point the probe at one that does.",
                _ => "The program itself says that it is not well. Check what that path tests.",
            };
            (format!("gets a {status}{path}"), advice)
        }
        Some(Answer::Refused) => {
            (format!("is refused{port}"), "Check that the program listens on that port, and on 0.0.0.0.")
        }
        Some(Answer::PlainToTls) => (
            format!("speaks HTTPS, but the program answers{port} in plain HTTP"),
            "Set the probe's scheme to HTTP.",
        ),
        Some(Answer::NotHttp) => (
            format!("speaks HTTP, but the program answers{port} in another protocol"),
            "Use the scheme HTTPS, or a tcpSocket or grpc probe.",
        ),
        Some(Answer::Other) | None => ("fails".into(), "Check what that probe asks, and its timeout."),
    };
    diagnosis.say(format!("Its {word} probe {what}."), advice);
}
