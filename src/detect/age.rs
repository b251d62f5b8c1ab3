//! Whether a loop whose start nobody saw is old. One that began moments ago may be part of an outage,
//! and the same failure often restarts the operator or the API server. So in doubt a loop is young.

use std::time::Duration;

use crate::{
    api::{Rules, Time},
    model::{Container, Pod},
};

const OLD: Duration = Duration::from_mins(15);
/// What an instant crash reaches in that time, under the kubelet's default back-off.
const RESTARTS_WHEN_OLD: u32 = 8;
/// The kubelet's pauses double from 10 seconds up to 5 minutes. This is the last one below that.
const LONGEST_EARLY_BACK_OFF: Duration = Duration::from_secs(160 + 30);

/// With the time that the kubelet takes to notice.
const LONGEST_BACK_OFF: Duration = Duration::from_secs(300 + 30);

pub fn is_old_loop(pod: &Pod, container: &Container, now: Time) -> bool {
    let latest_start = container.latest_end().and_then(|end| end.started_at);
    match pod.unready_since() {
        Some(since) if now.since(since) > OLD => true,
        // It has not been Ready for a whole run, so that is when the loop began.
        Some(since) if latest_start.is_some_and(|start| since < start) => false,
        // With no probe it is Ready in every run. The restarts may be those of earlier trouble.
        _ => {
            container.restart_count >= RESTARTS_WHEN_OLD
                && back_off(container).is_some_and(|pause| pause > LONGEST_EARLY_BACK_OFF)
        }
    }
}

/// Whether the pod is too old for its restarts to have all been failed starts like the latest.
pub fn has_run_long(pod: &Pod, rules: &Rules, now: Time) -> bool {
    let Some(created) = pod.metadata.creation_timestamp else { return false };
    super::looping(pod, rules, now).any(|(container, crash)| {
        let loop_at_most =
            (crash.ran_for() + LONGEST_BACK_OFF).saturating_mul(container.restart_count.saturating_add(1));
        now.since(created) > loop_at_most.saturating_add(rules.trip.min_uptime.get())
    })
}

/// The latest pause between two runs.
fn back_off(container: &Container) -> Option<Duration> {
    if let Some(waiting) = &container.state.waiting {
        let pause = waiting.message.strip_prefix("back-off ")?.split(' ').next()?;
        return Some(pause.parse::<kube::core::Duration>().ok()?.into());
    }
    let started =
        container.running_since().or(container.state.terminated.as_ref().and_then(|end| end.started_at))?;
    Some(started.since(container.last_state.terminated.as_ref()?.finished_at?))
}
