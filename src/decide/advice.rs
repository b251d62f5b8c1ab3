//! What an owner can do. Only names that the API server has validated go into commands.

use crate::api::{CrashLoopBreaker, IGNORE_LABEL, Notification, PROBE_ANNOTATION, Reason, Topic};

#[derive(serde::Serialize)]
pub struct Remedy {
    pub purpose: &'static str,
    pub command: String,
}

/// For a message.
pub fn remedies(breaker: &CrashLoopBreaker, notification: &Notification) -> Vec<Remedy> {
    let target = breaker.spec.target_ref.for_kubectl();
    let remedy = |purpose, arguments: String| Remedy {
        purpose,
        command: format!("kubectl -n {} {arguments}", breaker.namespace()),
    };
    let set_image = |container| remedy("Deploy a fix", format!("set image {target} {container}=FIXED_IMAGE"));
    let mut remedies = match (&notification.cannot_start, &notification.crash) {
        // An outage's message is about no one workload.
        _ if notification.reason == Reason::WidespreadFailure => return Vec::new(),
        (Some(blocked), _) => match blocked.container.as_ref().filter(|_| blocked.is_of_image()) {
            Some(container) => vec![set_image(container)],
            None => vec![remedy("See what the pod lacks", format!("describe pod {}", blocked.pod))],
        },
        (None, Some(crash)) => vec![set_image(&crash.container)],
        (None, None) => return Vec::new(),
    };
    if breaker.spec.target_ref.kind.has_replicas() {
        remedies.push(remedy("Go back to the previous revision", format!("rollout undo {target}")));
    } else if let Some(blocked) = &notification.cannot_start {
        let job = format!(
            "$(kubectl -n {} get pod {} -o jsonpath={{.metadata.labels.job-name}})",
            breaker.namespace(),
            blocked.pod
        );
        remedies.push(remedy(
            "After a fix to the template, remove the Job that still has the old one",
            format!("delete job {job}"),
        ));
    }
    if Topic::of(notification.reason) == Topic::Tripped {
        let probe = format!("annotate --overwrite clb/{} {PROBE_ANNOTATION}=\"$(date +%s)\"", breaker.name());
        remedies.push(remedy("Try it again as it is", probe));
        let ignore = format!("label --overwrite {target} {IGNORE_LABEL}=true");
        remedies.push(remedy("Get the pods back to debug them", ignore));
    }
    remedies
}

/// For the status of an Open breaker.
pub fn how_to_recover(breaker: &CrashLoopBreaker) -> String {
    let (namespace, target) = (breaker.namespace(), &breaker.spec.target_ref);
    let (kind, target) = (target.kind, target.for_kubectl());
    if !kind.has_replicas() {
        return format!(
            "A change of jobTemplate brings it back, and so does a Job that succeeds. To start one by hand: \
             kubectl -n {namespace} create job --from={target} NAME"
        );
    }
    format!(
        "Any deploy brings it back. To try it again unchanged: kubectl -n {namespace} rollout restart \
         {target}. To get a pod to debug, label the {kind} {IGNORE_LABEL}=true."
    )
}
