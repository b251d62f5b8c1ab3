//! Why a workload fails. No I/O, no clock and no model.
//!
//! ```text
//! exit status + log ─► suspect ─► Reading ─► (the caller reads what that calls for) ─► Evidence ─► diagnose
//! ```

mod changes;
mod checks;
mod evidence;
mod log;
mod named;
mod outlook;
mod patience;
mod pattern;
mod placement;
mod signatures;
mod spec;
#[cfg(test)]
mod tests;
mod variables;
mod variants;
mod vocabulary;
mod words;

pub use evidence::*;
pub use log::Reading;
pub use outlook::{Outlook, outlook};
pub use patience::{Circumstances, Patience, patience};
pub use placement::Placement;
pub use signatures::{Signature, Signatures};
pub use spec::Spec;

use log::End;

use crate::{
    api::{Cause, Diagnosis, LastCrash, MendedBy},
    model::Terminated,
};

/// A run that ends sooner than this with no error has found nothing to do.
const AT_ONCE_SECONDS: i64 = 10;
/// What a shell reports for SIGKILL and SIGTERM.
const KILLED: [i32; 2] = [137, 143];
/// SIGILL. Nearly always, the program was built for a CPU with more features.
const ILLEGAL_INSTRUCTION: i32 = 132;
const ABORTED: i32 = 134;
const SEGMENTATION_FAULT: i32 = 139;
/// SIGTRAP, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
const FATAL_SIGNALS: [i32; 5] = [133, ABORTED, 135, 136, SEGMENTATION_FAULT];
/// What a shell reports for a command that it cannot run, or cannot find.
const NO_COMMAND: [i32; 2] = [126, 127];
const START_ERRORS: [&str; 2] = ["StartError", "ContainerCannotRun"];

/// What is left of a run in words: the log, if it was read, and the termination message.
///
/// That message can be a copy of the log, so with no log only the runtime's own is used.
pub fn last_words(log: Option<&str>, end: Option<&Terminated>, may_read_logs: bool) -> String {
    let end = end.filter(|end| may_read_logs || START_ERRORS.contains(&end.reason.as_str()));
    let (log, message) = (log.unwrap_or_default(), end.map_or("", |end| end.message.trim()));
    if log.contains(message) { log.into() } else { format!("{log}\n{message}") }
}

/// What the way that it ended, and its last words, show by themselves.
pub fn suspect(crash: &LastCrash, last_words: &str, signatures: &Signatures) -> Reading {
    let end = match crash.exit_code {
        0 => End::Success,
        code if KILLED.contains(&code) => End::Killed,
        _ => End::Failure,
    };
    let reading = log::read(last_words, end, signatures);
    // Some runtimes abort after any error, so that says no more than the error does.
    let is_only_aborted = reading.is_open && crash.exit_code == ABORTED;
    // These statuses say more than an error whose cause is only likely.
    let is_telling = [NO_COMMAND[1], ILLEGAL_INSTRUCTION, SEGMENTATION_FAULT].contains(&crash.exit_code);
    let is_outweighed = reading.is_open && is_telling;
    let is_settled = (reading.cause != Cause::Unknown && !is_outweighed) || is_only_aborted;
    let by_status = match crash.reason.as_str() {
        "OOMKilled" => Cause::OutOfMemory,
        "Evicted" => Cause::Evicted,
        _ if crash.pod_lost && crash.cause.is_some() => Cause::CannotStart,
        _ if is_settled => return reading,
        reason if START_ERRORS.contains(&reason) => Cause::CannotStart,
        _ if NO_COMMAND.contains(&crash.exit_code) => Cause::BadCommand,
        _ if crash.exit_code == ILLEGAL_INSTRUCTION => Cause::NodeUnfit,
        _ if end == End::Killed => Cause::KilledFromOutside,
        _ if FATAL_SIGNALS.contains(&crash.exit_code) => Cause::CodeError,
        _ if crash.exit_code == 0 && crash.ran_for_seconds < AT_ONCE_SECONDS && !reading.was_stopped => {
            Cause::ExitsAtOnce
        }
        _ => return reading,
    };
    if is_outweighed && by_status == reading.cause {
        return reading;
    }
    let is_of_log = by_status == reading.cause || reading.cause == Cause::Unknown || is_outweighed;
    Reading {
        cause: by_status,
        subject: (by_status == Cause::KilledFromOutside).then(|| signal_name(crash.exit_code).into()),
        is_open: false,
        advice: None,
        line: reading.line.filter(|_| is_of_log),
        ..reading
    }
}

fn signal_name(exit_code: i32) -> &'static str {
    if exit_code == KILLED[0] { "SIGKILL" } else { "SIGTERM" }
}

/// What the log so far shows of a container that runs, but is never Ready. Only an error that stands gives a cause.
pub fn suspect_running(log: &str, signatures: &Signatures) -> Reading {
    log::read(log, End::StillRuns, signatures)
}

pub fn diagnose(evidence: &Evidence) -> Diagnosis {
    let reading = &evidence.reading;
    let mut diagnosis = Diagnosis {
        cause: reading.cause,
        subject: reading.subject.clone(),
        line: reading.line.clone(),
        ..Diagnosis::default()
    };
    named::settle(evidence, &mut diagnosis);
    checks::check(evidence, &mut diagnosis);
    variants::reword(evidence, &mut diagnosis);
    checks::add_surroundings(evidence, &mut diagnosis);
    changes::note(evidence, &mut diagnosis);
    if reading.is_open && !diagnosis.confirmed && diagnosis.cause == reading.cause {
        mark_as_guess(&mut diagnosis);
    }
    if let Some(advice) = reading.advice.as_ref().filter(|_| diagnosis.cause == reading.cause) {
        diagnosis.advice.clone_from(advice);
    }
    if evidence.are_secrets_unwatched
        && diagnosis.config.as_ref().is_some_and(|config| config.starts_with("secret/"))
    {
        diagnosis.advice += " Secrets are not watched here, so if it is stopped, ask for a probe afterwards.";
    }
    diagnosis
}

fn mark_as_guess(diagnosis: &mut Diagnosis) {
    // That would make its trial runs rarer.
    diagnosis.mended_by.take_if(|mended_by| *mended_by == MendedBy::Deploy);
    // The words for these two say no more than the log does.
    if !matches!(diagnosis.cause, Cause::Unknown | Cause::CodeError) {
        diagnosis.summary += " That is a guess from the wording of its log.";
    }
}
