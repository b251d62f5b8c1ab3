//! Following a suspicion to its cause, and deciding whether the workload is down or only slow.

use super::{Row, Survey, Suspicion, suspicion::Lead};
use crate::{
    api::{CannotStart, Cause, Diagnosis, LastCrash, NO_EXIT_CODE, Time},
    decide::Action,
    detect::{Blockage, USUAL_WAIT},
    diagnose::{Outlook, Patience},
    evidence::{Diagnoser, Examination, Failure},
    model::{Headcount, Involved, JobEnd, Pod},
};

const KILLS_BY_A_PROBE: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// `scan` lists it.
    Down,
    /// It has crashed, and may yet recover.
    HasCrashed,
    Starting,
    Queued,
}

pub struct Report {
    pub row: Row,
    pub verdict: Verdict,
    pub outlook: Outlook,
    pub crash: Option<LastCrash>,
    pub cannot_start: Option<CannotStart>,
}

impl Suspicion<'_> {
    /// Whether any evidence could get it listed. Many pods restart once, and are not worth the reads.
    pub fn may_be_down(&self) -> bool {
        match self.lead {
            Lead::Pod(pod, _) if !self.is_sure => {
                !pod.has_ended() && (!pod.is_ready() || pod.is_leaving() || has_died_twice(pod))
            }
            _ => true,
        }
    }

    pub async fn examine(self, survey: &Survey<'_>, diagnoser: &Diagnoser<'_>) -> Option<Report> {
        let Self { mut row, lead, is_sure } = self;
        let (failure, blockage, now) = match &lead {
            Lead::Pod(pod, now) => {
                let Some(failure) = Failure::of_pod(pod, *now) else {
                    return is_sure.then_some(Report {
                        row,
                        verdict: Verdict::Down,
                        outlook: Outlook::MayHeal,
                        crash: None,
                        cannot_start: None,
                    });
                };
                (Failure { peers: survey.peers_of(pod), ..failure }, Blockage::even_if_unseen(pod), *now)
            }
            Lead::NoPods(count, blockage) => {
                (without_pods(count, blockage), Some(blockage.clone()), survey.now)
            }
            Lead::FailedJob(job) => (of_job(job)?, None, survey.now),
        };
        let around = survey.circumstances();
        let Examination { crash, blockage, mut diagnosis, outlook } =
            diagnoser.examine(failure, blockage, around).await;
        let mut verdict = match (&blockage, &lead) {
            _ if is_sure => Verdict::Down,
            (Some((_, Patience::Queued)), _) => Verdict::Queued,
            (Some((stuck, Patience::For(time))), _) if now.since(stuck.report.since) < *time => {
                Verdict::Starting
            }
            (None, Lead::Pod(pod, _)) if !is_down_after_crash(pod, &diagnosis, now) => Verdict::HasCrashed,
            _ => Verdict::Down,
        };
        if let Some((blockage, _)) = &blockage {
            row.reason.clone_from(&blockage.report.reason);
            if blockage.is_of_mask() {
                (row.stopped, row.action, verdict) = (true, Action::Trip, Verdict::Down);
                diagnosis = stopped_by_breaker();
            }
        }
        if matches!(lead, Lead::NoPods(count, _) if around.is_of_dump && count.lacks_pods_since.is_none()) {
            diagnosis.summary =
                "Its status shows that its pods are not Ready, and the dump holds none of them.".into();
        }
        row.diagnosis = Some(diagnosis);
        Some(Report {
            row,
            verdict,
            outlook,
            crash,
            cannot_start: blockage.map(|(blockage, _)| blockage.report),
        })
    }
}

fn has_died_twice(pod: &Pod) -> bool {
    pod.containers().any(|container| container.deaths() >= KILLS_BY_A_PROBE)
}

/// For a pod that has crashed too seldom to be a loop.
fn is_down_after_crash(pod: &Pod, diagnosis: &Diagnosis, now: Time) -> bool {
    // One that runs again gets the time of an ordinary start.
    let due_at = match Blockage::of(pod) {
        Some(blockage) => Some(blockage.worth_a_look_from()),
        None => pod.unready_since().filter(|_| !pod.runs_once()).map(|since| since + USUAL_WAIT),
    };
    let is_killed = diagnosis.cause == Cause::ProbeKilled && has_died_twice(pod);
    !pod.is_leaving() && (is_killed || due_at.is_some_and(|due_at| due_at <= now))
}

fn without_pods<'a>(count: &'a Headcount, blockage: &Blockage) -> Failure<'a> {
    Failure {
        namespace: &count.namespace,
        cannot_start: Some(blockage.report.clone()),
        creator: Some(Involved::new(&count.kind, &count.namespace, &count.name, &count.uid)),
        ..Failure::default()
    }
}

fn of_job(job: &Headcount) -> Option<Failure<'_>> {
    let Some(JobEnd::Failed { at, reason, message }) = job.end.clone() else { return None };
    let crash = LastCrash {
        job: Some(job.name.clone()),
        exit_code: NO_EXIT_CODE,
        reason,
        time: at,
        cause: Some(message),
        ..LastCrash::default()
    };
    Some(Failure { namespace: &job.namespace, crash, ..Failure::default() })
}

/// For where the breaker itself cannot be read.
fn stopped_by_breaker() -> Diagnosis {
    Diagnosis {
        summary: "A breaker has stopped it, and refuses its pods.".into(),
        advice: "That breaker's status says why: kubectl get clb".into(),
        ..Diagnosis::default()
    }
}
