//! Which messages may be sent as one, and how long they wait for each other.

use std::time::Duration;

use super::tell::Teller;
use crate::{
    api::{Notification, Topic, Upstream, digest},
    decide::timers::NOTICEABLE,
};

impl Teller<'_> {
    /// The workloads that wait for one upstream share their messages, and so do those that an outage has left failing.
    /// `spread` is how far apart they can reach the same state.
    ///
    /// An alert belongs to one workload, so it is neither shared nor kept waiting.
    pub fn shared(
        &self,
        mut notification: Notification,
        upstream: Option<Upstream>,
        spread: Duration,
    ) -> Notification {
        if (upstream.is_none() && !self.told.after_outage) || self.breaker.is_deleting() {
            return notification;
        }
        for delivery in notification.deliveries.iter_mut().filter(|delivery| delivery.can_be_shared()) {
            delivery.next_attempt_at = Some(self.now + NOTICEABLE);
        }
        let gist = Some(self.gist(&notification, upstream.as_ref()));
        Notification { upstream, gist, gather_until: Some(self.now + spread + NOTICEABLE), ..notification }
    }

    /// A shared message is about one workload, and says that the same goes for the others. So that has to be true.
    fn gist(&self, notification: &Notification, upstream: Option<&Upstream>) -> String {
        let spec = &self.breaker.spec;
        let of_topic = match Topic::of(notification.reason) {
            Topic::Held => format!("{:?}", (&self.status.grounds, spec.mode, spec.rules.trip.grace.get())),
            Topic::Tripped => {
                format!(
                    "{:?}",
                    (&notification.detail, &notification.refusal, notification.next_probe_at.is_some())
                )
            }
            Topic::Recovered | Topic::Released => notification.kept_replicas.to_string(),
        };
        // With no upstream in common, the diagnosis has to be the same.
        let cause = match upstream {
            Some(upstream) => format!("{upstream:?}"),
            None => {
                notification.diagnosis.as_ref().map(|diagnosis| diagnosis.summary.clone()).unwrap_or_default()
            }
        };
        let how = (spec.target_ref.kind.has_replicas(), notification.stop);
        digest(&format!("{:?}", (notification.reason, notification.is_correction, cause, how, of_topic)))
    }
}
