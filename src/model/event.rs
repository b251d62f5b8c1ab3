//! Kubernetes Events: ours, and the kubelet's.

use derive_more::Display;
use serde::Deserialize;

use crate::api::{Reason, Time};

/// One that the breaker emits.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    pub warning: bool,
    pub reason: EventReason,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Display, PartialEq)]
pub enum EventReason {
    Entered(Reason),
    ScaledBack,
    Contested,
    Abandoned,
    PodReplaced,
    RollbackFailed,
    InvalidSnooze,
    InvalidSettings,
    EditUndone,
    UnknownReceiver,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct KubeletEvent {
    pub reason: String,
    pub message: String,
    pub last_timestamp: Option<Time>,
}
