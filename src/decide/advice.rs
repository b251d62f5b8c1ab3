//! What an owner can do. Only names that the API server has validated go into commands.

use crate::api::{CrashLoopBreaker, IGNORE_LABEL, Notification, PROBE_ANNOTATION, Reason, Topic};

#[derive(serde::Serialize)]
pub struct Remedy {
    pub purpose: &'static str,
    pub command: String,
}

/// For a message.
pub fn remedies(breaker: &CrashLoopBreaker, notification: &Notification) -> Vec<Remedy> {
    // An outage's message is about no one workload.
    let crash = notification.crash.as_ref().filter(|_| notification.reason != Reason::WidespreadFailure);
    let Some(container) = crash.map(|crash| &crash.container) else { return Vec::new() };
    let target = breaker.spec.target_ref.for_kubectl();
    let remedy = |purpose, arguments: String| Remedy {
        purpose,
        command: format!("kubectl -n {} {arguments}", breaker.namespace()),
    };
    let mut remedies = vec![
        remedy("Deploy a fix", format!("set image {target} {container}=FIXED_IMAGE")),
        remedy("Go back to the previous revision", format!("rollout undo {target}")),
    ];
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
    format!(
        "Any deploy brings it back. To try it again unchanged: kubectl -n {namespace} rollout restart \
         {target}. To get a pod to debug, label the {kind} {IGNORE_LABEL}=true."
    )
}
