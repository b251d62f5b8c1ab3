//! What an owner can do. The status and the messages give the same advice, and each command works as it stands.
//! Only names that the API server has validated go into them.

use crate::api::{
    BreakerStatus, CannotStart, CrashLoopBreaker, Notification, PROBE_ANNOTATION, Reason, SNOOZE_ANNOTATION,
};

#[derive(serde::Serialize)]
pub struct Remedy {
    pub purpose: &'static str,
    pub command: String,
}

pub struct Situation<'a> {
    pub reason: Reason,
    pub good_revision: Option<&'a str>,
    pub cannot_start: Option<&'a CannotStart>,
    pub controller: Option<&'a str>,
}

impl<'a> Situation<'a> {
    pub fn of_status(status: &'a BreakerStatus) -> Self {
        Self {
            reason: status.reason,
            good_revision: status.earlier_good().map(|good| good.revision.as_str()),
            cannot_start: status.cannot_start.as_ref(),
            controller: status.controller.as_deref(),
        }
    }

    pub fn of_notification(notification: &'a Notification, breaker: &'a CrashLoopBreaker) -> Self {
        Self {
            reason: notification.reason,
            good_revision: notification.last_good_revision.as_deref(),
            cannot_start: notification.cannot_start.as_ref(),
            controller: breaker.status.as_ref().and_then(|status| status.controller.as_deref()),
        }
    }
}

pub fn remedies(breaker: &CrashLoopBreaker, situation: &Situation) -> Vec<Remedy> {
    let is_stopped =
        matches!(situation.reason, Reason::CrashLooping | Reason::ProbeFailed | Reason::Contained);
    // An outage is no one workload's to mend.
    let is_held = situation.reason.is_hold() && situation.reason != Reason::WidespreadFailure;
    if !is_stopped && !is_held {
        return Vec::new();
    }
    let kubectl = format!("kubectl -n {}", breaker.namespace());
    let target = breaker.spec.target_ref.for_kubectl();
    let has_runs = !breaker.spec.target_ref.kind.has_replicas();
    let mut remedies = Vec::new();
    let mut offer = |purpose, arguments: String| {
        remedies.push(Remedy { purpose, command: format!("{kubectl} {arguments}") })
    };

    if let Some(blocked) = situation.cannot_start.filter(|_| is_held) {
        offer("See what the pod lacks", format!("describe pod {}", blocked.pod));
    }
    offer("Deploy a fix", format!("edit {}", situation.controller.unwrap_or(&target)));
    if let Some(blocked) = situation.cannot_start.filter(|_| has_runs) {
        let job = format!("{kubectl} get pod {} -o jsonpath={{.metadata.labels.job-name}}", blocked.pod);
        offer("Remove the Job that keeps the old template after a fix", format!("delete job $({job})"));
    }
    // Its controller would undo the undo.
    if let Some(revision) = situation.good_revision.filter(|_| situation.controller.is_none()) {
        offer("Go back to the last good revision", format!("rollout undo {target} --to-revision={revision}"));
    }
    if is_stopped {
        // Not `rollout restart`: that makes a revision, and a plain undo would then return to the broken one.
        let probe = format!("annotate --overwrite clb/{} {PROBE_ANNOTATION}=\"$(date +%s)\"", breaker.name());
        offer("Try it again as it is", probe);
        if has_runs {
            offer("Start one Job by hand", format!("create job --from={target} by-hand-$(date +%s)"));
        } else {
            // The time of a zone two hours ahead, read as UTC. Unlike date's own arithmetic, every system has that.
            let until = format!("{SNOOZE_ANNOTATION}=$(TZ=UTC-2 date +%FT%TZ)");
            offer(
                "Get the pods back for two hours",
                format!("annotate --overwrite clb/{} {until}", breaker.name()),
            );
        }
    }
    remedies
}

/// The end of a status message.
pub fn for_status(breaker: &CrashLoopBreaker, situation: &Situation) -> String {
    let sentence = |Remedy { purpose, command }| format!(" {purpose}: `{command}`.");
    remedies(breaker, situation).into_iter().map(sentence).collect()
}

/// For a message, which lists the remedies by themselves.
pub fn message_without(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> String {
    let advice = for_status(breaker, &Situation::of_status(status));
    status.message.strip_suffix(&advice).unwrap_or(&status.message).into()
}

/// The same, and without the diagnosis that leads it.
pub fn plain_message(status: &BreakerStatus, breaker: &CrashLoopBreaker) -> String {
    let mut status = status.clone();
    super::lead::remove(&mut status);
    message_without(&status, breaker)
}
