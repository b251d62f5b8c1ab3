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

/// The kubelet's default longest pause.
const USUAL_BACK_OFF: Duration = Duration::from_mins(5);
/// By then any kubelet has reached its longest pause.
const RESTARTS_AT_LONGEST_BACK_OFF: u32 = 7;
/// How long the kubelet can take to notice that a pause is over.
const SLACK: Duration = Duration::from_secs(30);

pub fn is_old_loop(pod: &Pod, container: &Container, now: Time) -> bool {
    let latest_start = container.latest_end().and_then(|end| end.started_at);
    match pod.unready_since() {
        Some(since) if now.since(since) > OLD => true,
        // It has not been Ready for a whole run, so that is when the loop began.
        Some(since) if latest_start.is_some_and(|start| since < start) => false,
        // With no probe it is Ready in every run. The restarts may be those of earlier trouble.
        _ => {
            let age = now.since(pod.metadata.creation_timestamp.unwrap_or(now));
            let fills_its_life = age > OLD && age <= longest_loop(container);
            container.restart_count >= RESTARTS_WHEN_OLD
                && (fills_its_life || back_off(container).is_some_and(|pause| pause > LONGEST_EARLY_BACK_OFF))
        }
    }
}

/// The pause that the loop has settled at, or will. A node can be set to a shorter one than the usual.
pub fn lasting_back_off(container: &Container) -> Duration {
    let seen = back_off(container).filter(|_| container.restart_count >= RESTARTS_AT_LONGEST_BACK_OFF);
    seen.map_or(USUAL_BACK_OFF, |pause| pause.min(USUAL_BACK_OFF))
}

/// How long its restarts can have taken, if every run was like the latest.
fn longest_loop(container: &Container) -> Duration {
    let run = container
        .latest_end()
        .and_then(|end| Some(end.finished_at?.since(end.started_at.filter(|start| *start != Time(0))?)));
    let period = run.unwrap_or_default().saturating_add(lasting_back_off(container) + SLACK);
    period.saturating_mul(container.restart_count.saturating_add(1))
}

/// Whether the pod is too old for its restarts to have all been failed starts like the latest.
pub fn has_run_long(pod: &Pod, rules: &Rules, now: Time) -> bool {
    let Some(created) = pod.metadata.creation_timestamp else { return false };
    super::looping(pod, rules, now).any(|(container, _)| {
        now.since(created) > longest_loop(container).saturating_add(rules.trip.min_uptime.get())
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::detect::testing::*;

    #[test]
    fn a_shortened_back_off_does_not_skew_a_loops_age() {
        let waiting =
            json!({"waiting": {"reason": "CrashLoopBackOff", "message": "back-off 20s restarting"}});
        let aged = |seconds: i64| {
            let mut pod = pod("a", "v1", None, &container(100, &waiting, &ended(at(-1), at(0))));
            pod.metadata.creation_timestamp = Some(at(-seconds));
            (
                is_old_loop(&pod, &pod.status.container_statuses[0], at(0)),
                has_run_long(&pod, &Rules::default(), at(0)),
            )
        };
        assert_eq!(aged(3000), (true, false));
        assert_eq!(aged(20_000), (false, true));
    }
}
