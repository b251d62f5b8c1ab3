//! What went wrong with a workload's pods, as the status and the messages have it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Cause, CrashLoopBreaker, Time};

pub const NO_EXIT_CODE: i32 = -1;

#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastCrash {
    /// The pod's name. Empty for a Job that failed with no pod to blame.
    pub pod: String,
    /// The Job that the pod belongs to.
    pub job: Option<String>,
    /// The container's name.
    pub container: String,
    /// The container's exit code, or -1 where `cause` is set.
    pub exit_code: i32,
    /// The kubelet's reason, such as Error, OOMKilled or StartError.
    pub reason: String,
    /// When the container died.
    pub time: Time,
    /// How long the container ran.
    pub ran_for_seconds: i64,
    /// How long it passed its readiness probe, if it has one.
    pub ready_for_seconds: Option<i64>,
    /// The container never passed its readiness or startup probe in that run.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub never_ready: bool,
    /// The whole pod failed, and is replaced instead of restarted.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pod_lost: bool,
    /// Why the pod or Job failed, if not by a container's exit: the kubelet's or the controller's words.
    pub cause: Option<String>,
    /// The container's last 50 lines or 4 KiB of log.
    pub log_tail: Option<String>,
}

impl fmt::Display for LastCrash {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { container, exit_code, reason, .. } = self;
        if let Some(job) = &self.job {
            write!(f, "in Job {job}, ")?;
        }
        if let Some(cause) = &self.cause {
            let who =
                if self.pod.is_empty() { "its controller gave up" } else { "the kubelet gave up on a pod" };
            return write!(f, "{who}: {reason} ({cause})");
        }
        let ran = super::spoken(self.ran_for());
        write!(f, "container {container} exited with code {exit_code} ({reason}) after {ran}")?;
        // Of a run that ends within seconds, that goes without saying.
        if self.never_ready && self.ran_for_seconds >= 60 {
            f.write_str(", without passing its probe")?;
        }
        Ok(())
    }
}

impl CrashLoopBreaker {
    /// Whether it may be a worker's normal end. A program that a liveness probe stops can exit with 0 too.
    pub fn is_clean_exit(&self, crash: &LastCrash, main_container: &str) -> bool {
        let diagnosis = self.status.as_ref().and_then(|status| status.diagnosis.as_ref());
        crash.exit_code == 0
            && crash.container == main_container
            && crash.job.is_none()
            && !self.spec.rules.trip.strict
            && diagnosis.is_none_or(|diagnosis| diagnosis.cause != Cause::ProbeKilled)
    }
}

impl LastCrash {
    pub fn ran_for(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.ran_for_seconds.try_into().unwrap_or(0))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct CannotStart {
    /// The pod's name.
    pub pod: String,
    /// The container's name, if the cause lies with one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub container: Option<String>,
    /// The kubelet's or the scheduler's reason, such as ImagePullBackOff or FailedMount.
    pub reason: String,
    /// The kubelet's or the scheduler's message.
    pub message: String,
    /// Since when nothing in the pod has started.
    pub since: Time,
}

impl CannotStart {
    pub fn is_of_image(&self) -> bool {
        self.reason.contains("Image")
    }
}

impl fmt::Display for CannotStart {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Pod {} cannot start: {}", self.pod, self.reason)?;
        if !self.message.is_empty() {
            write!(f, " ({})", self.message)?;
        }
        Ok(())
    }
}
