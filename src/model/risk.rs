//! Why a workload that could be stopped might not come back.

/// `trip.force` overrides each of these.
#[derive(Clone, Debug, PartialEq)]
pub enum Risk {
    PlatformNamespace,
    HasController {
        kind: String,
        name: String,
    },
    /// With the annotation.
    DoNotDisturb(&'static str),
    ServesApi(ApiRole),
    /// Its members start one after another, and the first may wait for the others.
    NeedsPeers,
    DataInPods,
    /// With the quota's name.
    NewerQuota(String),
    ExceededQuota(String),
    /// With the level.
    NewerPodSecurity(String),
    /// With the Secret that its failure points to. Where the count is kept, nothing would show that it has been mended.
    UnwatchedSecret(String),
    /// It may be a worker that has found its queue empty.
    CleanExit,
}

/// What the API server calls a Service for.
#[derive(Clone, Debug, PartialEq)]
pub struct ApiRole {
    /// Such as "admission webhook".
    pub kind: &'static str,
    pub name: String,
}
