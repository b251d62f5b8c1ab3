//! Pods that the API server refuses to create.

use super::patterns::Known;
use crate::{
    api::{CannotStart, Cause, Diagnosis},
    detect::waits_for_quota,
    model::is_valid_name,
};

/// Each refusal with its summary and its advice, in which `{}` stands for the subject.
const REFUSALS: [(Known, &str, &str); 9] = [
    (
        Known::NoServiceAccount,
        "Its service account {} does not exist, so its pods are refused.",
        "Create that service account, or correct serviceAccountName.",
    ),
    (
        Known::QuotaExceeded,
        "Its pods are refused, because they would exceed ResourceQuota {}.",
        "Raise that quota, lower its requests, or free some of the quota.",
    ),
    (
        Known::QuotaNeedsAmounts,
        "ResourceQuota {} refuses its pods, because they lack a request or a limit.",
        "Set the requests and limits that the refusal names.",
    ),
    (
        Known::PodSecurity,
        "Its pods are refused, because they violate the namespace's Pod Security level {}.",
        "Change its securityContext and volumes as the refusal says.",
    ),
    (
        Known::WebhookIsDown,
        "Its pods are refused, because the admission webhook {} does not answer.",
        "Bring that webhook's own pods back, or remove its configuration.",
    ),
    (
        Known::WebhookDenies,
        "The admission webhook {} refuses its pods.",
        "Change the template as the refusal says, or ask an admin for an exception.",
    ),
    (
        Known::PolicyDenies,
        "The admission policy {} refuses its pods.",
        "Change the template as the refusal says, or ask an admin for an exception.",
    ),
    (
        Known::NoPriorityClass,
        "Its PriorityClass {} does not exist, so its pods are refused.",
        "Create that PriorityClass, or correct priorityClassName.",
    ),
    (
        Known::OutsideLimitRange,
        "A LimitRange refuses its pods, because of the {} that they ask for.",
        "Bring its requests and limits within that range.",
    ),
];

/// The template itself is refused, so nothing that is still to come can help.
pub fn is_final_refusal(message: &str) -> bool {
    let of_template = [
        Known::QuotaNeedsAmounts,
        Known::PodSecurity,
        Known::WebhookDenies,
        Known::PolicyDenies,
        Known::OutsideLimitRange,
    ];
    let outgrows_quota = Known::QuotaExceeded.find_in(message).is_some() && !waits_for_quota(message);
    outgrows_quota || of_template.iter().any(|known| known.find_in(message).is_some())
}

pub fn refused(pods: &CannotStart, diagnosis: &mut Diagnosis) {
    if pods.reason == CannotStart::NO_PODS {
        diagnosis.cause = Cause::Unknown;
        return diagnosis.say(
            "Its pods are missing, and no refusal is on record.",
            "Check whether it is paused, whether an old pod is stuck in Terminating, and whether its controller runs.",
        );
    }
    (diagnosis.cause, diagnosis.confirmed) = (Cause::PodsRefused, true);
    diagnosis.line = Some(pods.message.clone());
    diagnosis.say("The API server refuses to create its pods.", "Change the template as the refusal says.");
    for (known, summary, advice) in REFUSALS {
        if let Some(found) = known.find_in(&pods.message).filter(|found| is_valid_name(&found[1])) {
            diagnosis.subject = Some(found[1].into());
            return diagnosis.say(summary.replace("{}", &found[1]), advice);
        }
    }
}
