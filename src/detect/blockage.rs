//! Pods that cannot start. They have no restarts, and the kubelet starts them the moment the cause is gone.

use std::time::Duration;

use crate::{
    api::{CannotStart, Time, Trip},
    model::{Pod, one_line},
};

const WAITING_REASONS: [&str; 9] = [
    "ErrImagePull",
    "ImagePullBackOff",
    "ErrImageNeverPull",
    "InvalidImageName",
    "ImageInspectError",
    "RegistryUnavailable",
    "SignatureValidationFailed",
    "CreateContainerConfigError",
    "CreateContainerError",
];
/// The status of a pod whose volumes or network are not set up. Only its Events say why.
const BEING_SET_UP: &str = "ContainerCreating";
const UNSCHEDULABLE: &str = "Unschedulable";
/// A healthy pod can wait this long for a volume.
const USUAL_SETUP: Duration = Duration::from_mins(1);

#[derive(Clone, Debug)]
pub struct Blockage {
    pub report: CannotStart,
    /// Every pod is in this state for a while.
    pub may_be_usual: bool,
}

impl Blockage {
    pub fn of(pod: &Pod) -> Option<Self> {
        if pod.is_leaving() || pod.is_ready() {
            return None;
        }
        let last_ran_at = pod.containers().filter_map(|container| container.latest_end()?.finished_at).max();
        let since = pod.unready_since().or(pod.metadata.creation_timestamp).max(last_ran_at)?;
        let blockage = |container: Option<&String>, reason: &str, message: &str| Self {
            may_be_usual: container.is_none(),
            report: CannotStart {
                pod: pod.metadata.name.clone(),
                container: container.cloned(),
                reason: reason.into(),
                message: one_line(message),
                since,
            },
        };
        for container in pod.containers() {
            let waiting = container.state.waiting.as_ref();
            if let Some(waiting) =
                waiting.filter(|waiting| WAITING_REASONS.contains(&waiting.reason.as_str()))
            {
                return Some(blockage(Some(&container.name), &waiting.reason, &waiting.message));
            }
        }
        if let Some(unscheduled) = pod.unmet("PodScheduled") {
            let lacks_volume = unscheduled.message.to_lowercase().contains("persistentvolumeclaim");
            return lacks_volume.then(|| blockage(None, UNSCHEDULABLE, &unscheduled.message));
        }
        let has_never_run = pod.containers().all(|container| container.latest_end().is_none());
        pod.unmet("PodReadyToStartContainers")
            .filter(|_| has_never_run)
            .map(|_| blockage(None, BEING_SET_UP, ""))
    }

    pub fn is_unexplained(&self) -> bool {
        self.report.reason == BEING_SET_UP
    }

    pub fn worth_a_look_from(&self) -> Time {
        self.report.since + if self.may_be_usual { USUAL_SETUP } else { Duration::ZERO }
    }

    /// When it has lasted as long as a trip would take.
    pub fn lasting_from(&self, trip: &Trip) -> Time {
        self.worth_a_look_from().max(self.report.since + trip.takes())
    }
}
