//! What an owner can do, with the likeliest remedy first. The status, the messages and `explain` give the same
//! advice, and each command works as it stands. Only valid names go into them.

use crate::{
    api::{
        BreakerStatus, CannotStart, CrashLoopBreaker, Diagnosis, MendedBy, Notification, PROBE_ANNOTATION,
        Reason, SNOOZE_ANNOTATION, TargetKind,
    },
    model::is_valid_name,
};

#[derive(serde::Serialize)]
pub struct Remedy {
    pub purpose: &'static str,
    /// With kubectl alone, for readers who lack our tool.
    pub command: String,
    /// The same with our own command, where there is one.
    #[serde(skip)]
    pub own_command: Option<String>,
}

pub struct Situation<'a> {
    pub reason: Reason,
    pub good_revision: Option<&'a str>,
    pub cannot_start: Option<&'a CannotStart>,
    pub diagnosis: Option<&'a Diagnosis>,
    pub controller: Option<&'a str>,
    pub was_healthy: bool,
}

impl<'a> Situation<'a> {
    pub fn of_status(status: &'a BreakerStatus) -> Self {
        Self {
            reason: status.reason,
            good_revision: status.earlier_good().map(|good| good.revision.as_str()),
            cannot_start: status.cannot_start.as_ref(),
            diagnosis: status.diagnosis.as_ref(),
            controller: status.controller.as_deref(),
            was_healthy: status.was_healthy,
        }
    }

    pub fn of_notification(notification: &'a Notification, breaker: &'a CrashLoopBreaker) -> Self {
        let status = breaker.status.as_ref();
        Self {
            reason: notification.reason,
            good_revision: notification.last_good_revision.as_deref(),
            cannot_start: notification.cannot_start.as_ref(),
            diagnosis: notification.diagnosis.as_ref(),
            controller: status.and_then(|status| status.controller.as_deref()),
            was_healthy: status.is_some_and(|status| status.was_healthy),
        }
    }

    fn is_stopped(&self) -> bool {
        matches!(self.reason, Reason::CrashLooping | Reason::ProbeFailed | Reason::Contained)
    }

    fn is_cause_outside(&self) -> bool {
        match self.diagnosis.and_then(|diagnosis| diagnosis.mended_by) {
            Some(MendedBy::Service | MendedBy::Outside) => true,
            _ => self.was_healthy,
        }
    }
}

pub fn remedies(breaker: &CrashLoopBreaker, situation: &Situation) -> Vec<Remedy> {
    // The cause of an outage lies outside this workload, so there is no command to offer.
    let is_held = situation.reason.is_hold() && situation.reason != Reason::WidespreadFailure;
    if !situation.is_stopped() && !is_held {
        return Vec::new();
    }
    let adviser = Adviser { breaker, situation, target: breaker.spec.target_ref.for_kubectl() };
    let (deploys, tries) = (adviser.deploys(), adviser.tries());
    let in_order = if situation.is_cause_outside() { [tries, deploys] } else { [deploys, tries] };
    adviser.causes().into_iter().chain(in_order.into_iter().flatten()).chain(adviser.snooze()).collect()
}

struct Adviser<'a> {
    breaker: &'a CrashLoopBreaker,
    situation: &'a Situation<'a>,
    target: String,
}

impl Adviser<'_> {
    fn kubectl(&self, arguments: &str) -> String {
        format!("kubectl -n {} {arguments}", self.breaker.namespace())
    }

    fn offer(&self, purpose: &'static str, arguments: &str) -> Remedy {
        Remedy { purpose, command: self.kubectl(arguments), own_command: None }
    }

    fn ours(&self, arguments: &str) -> Option<String> {
        Some(format!("crashloop-breaker {arguments} -n {}", self.breaker.namespace()))
    }

    fn has_runs(&self) -> bool {
        !self.breaker.spec.target_ref.kind.has_replicas()
    }

    /// What the diagnosis points to.
    fn causes(&self) -> Vec<Remedy> {
        let diagnosis = self.situation.diagnosis;
        let blocked = self.situation.cannot_start.filter(|_| !self.situation.is_stopped());
        let blocked = blocked
            .map(|blocked| self.offer("See what the pod lacks", &format!("describe pod {}", blocked.pod)));
        let upstream = diagnosis.and_then(|diagnosis| diagnosis.upstream.as_ref());
        let upstream = upstream.map(|upstream| format!("{}/{}", upstream.kind.to_lowercase(), upstream.name));
        let service = diagnosis.and_then(|diagnosis| diagnosis.service.as_ref()?.split_once('/'));
        let service = service
            .filter(|(namespace, _)| *namespace == self.breaker.namespace())
            .map(|(_, name)| format!("service/{name}"));
        let awaited = upstream.clone().or(service).filter(|name| is_safe(name)).map(|name| Remedy {
            own_command: upstream.and_then(|_| self.ours(&format!("explain {name}"))),
            ..self.offer("Fix what it waits for", &format!("describe {name}"))
        });
        let config =
            diagnosis.and_then(|diagnosis| diagnosis.config.as_ref()).filter(|config| is_safe(config));
        let config = config.map(|config| self.offer("Correct its configuration", &format!("edit {config}")));
        [blocked, awaited, config].into_iter().flatten().collect()
    }

    fn deploys(&self) -> Vec<Remedy> {
        let Situation { controller, good_revision, cannot_start, diagnosis, .. } = self.situation;
        let mut remedies =
            vec![self.offer("Deploy a fix", &format!("edit {}", controller.unwrap_or(&self.target)))];
        if let Some(blocked) = cannot_start.filter(|_| self.has_runs()) {
            let job =
                self.kubectl(&format!("get pod {} -o jsonpath={{.metadata.labels.job-name}}", blocked.pod));
            remedies.push(self.offer(
                "Remove the Job that keeps the old template after a fix",
                &format!("delete job $({job})"),
            ));
        }
        // A workload's own controller would revert a `rollout undo`, and kubectl has no undo for an Argo Rollout.
        let has_undo = controller.is_none() && self.breaker.spec.target_ref.kind != TargetKind::Rollout;
        let helps = has_undo && diagnosis.is_none_or(|diagnosis| !diagnosis.undo_is_useless);
        if let Some(revision) = good_revision.filter(|_| helps) {
            remedies.push(self.offer(
                "Go back to the last good revision",
                &format!("rollout undo {} --to-revision={revision}", self.target),
            ));
        }
        remedies
    }

    fn annotate(&self, annotation: &str) -> String {
        format!("annotate --overwrite clb/{} {annotation}", self.breaker.name())
    }

    fn tries(&self) -> Vec<Remedy> {
        // Not `rollout restart`: that makes a revision, and a plain undo would then return to the broken one.
        let probe = Remedy {
            own_command: self.ours(&format!("probe {}", self.target)),
            ..self.offer(
                "Try it again as it is",
                &self.annotate(&format!("{PROBE_ANNOTATION}=\"$(date +%s)\"")),
            )
        };
        let job = self.offer(
            "Start one Job by hand",
            &format!("create job --from={} by-hand-$(date +%s)", self.target),
        );
        [Some(probe), self.has_runs().then_some(job)]
            .into_iter()
            .flatten()
            .filter(|_| self.situation.is_stopped())
            .collect()
    }

    fn snooze(&self) -> Option<Remedy> {
        // The time of a zone two hours ahead, read as UTC. Unlike date's own arithmetic, every system has that.
        let until = format!("{SNOOZE_ANNOTATION}=$(TZ=UTC-2 date +%FT%TZ)");
        (self.situation.is_stopped() && !self.has_runs()).then(|| Remedy {
            own_command: self.ours(&format!("snooze {} --for 2h", self.target)),
            ..self.offer("Get the pods back for two hours", &self.annotate(&until))
        })
    }
}

/// Takes `KIND/NAME`.
fn is_safe(object: &str) -> bool {
    object.split('/').all(is_valid_name)
}

/// The end of a status message.
pub fn for_status(breaker: &CrashLoopBreaker, situation: &Situation) -> String {
    let sentence = |Remedy { purpose, command, .. }| format!(" {purpose}: `{command}`.");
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
