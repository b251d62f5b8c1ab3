//! The custom resources. Doc comments on their fields become the text of `kubectl explain`.

mod breaker;
mod condition;
mod deployer;
mod diagnosis;
mod earlier;
mod failure;
mod incident;
mod notification;
mod park;
mod policy;
mod rollout;
pub mod schema;
mod settings;
mod snooze;
mod state;
mod status;
mod target;
mod time;
mod undo;

pub use breaker::*;
pub use condition::*;
pub use deployer::*;
pub use diagnosis::*;
pub use earlier::*;
pub use failure::*;
pub use incident::*;
pub use notification::*;
pub use park::*;
pub use policy::*;
pub use rollout::*;
pub use settings::*;
pub use snooze::*;
pub use state::*;
pub use status::*;
pub use target::*;
pub use time::*;
pub use undo::*;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::CustomResourceExt;

pub const MANAGER: &str = "crashloop-breaker";
pub const FINALIZER: &str = "crashloopbreaker.io/give-back";
pub const IGNORE_LABEL: &str = "crashloopbreaker.io/ignore";
/// Selects the breakers that the admission policy reads, so that the others cost pod creation nothing.
pub const MASK_LABEL: &str = "crashloopbreaker.io/mask";
pub const POLICY_ANNOTATION: &str = "crashloopbreaker.io/policy";
/// A copy of `status.savedReplicas`, since a backup or an export keeps no status.
pub const SAVED_ANNOTATION: &str = "crashloopbreaker.io/saved-replicas";
/// A copy of `status.keda`, for the same reason.
pub const KEDA_ANNOTATION: &str = "crashloopbreaker.io/paused-scaled-objects";
pub const SNOOZE_ANNOTATION: &str = "crashloopbreaker.io/snooze-until";
pub const PROBE_ANNOTATION: &str = "crashloopbreaker.io/probe-requested-at";

/// Each is labelled with this release, by which the chart knows one that is too old.
pub fn crds() -> [CustomResourceDefinition; 3] {
    [CrashLoopBreaker::crd(), ClusterCrashLoopPolicy::crd(), CrashLoopIncident::crd()].map(|mut crd| {
        crd.metadata.labels =
            Some([("app.kubernetes.io/version".into(), env!("CARGO_PKG_VERSION").into())].into());
        crd
    })
}

pub fn crds_yaml() -> anyhow::Result<String> {
    Ok(serde_saphyr::to_string_multiple(&crds())?)
}

/// Sixteen hex digits that stay the same in every release: they are stored in status and in names.
pub fn digest(text: &str) -> String {
    format!("{:016x}", digest_number(text))
}

pub fn digest_number(text: &str) -> u64 {
    use sha2::{Digest, Sha256};
    Sha256::digest(text).iter().take(8).fold(0, |number, byte| number << 8 | u64::from(*byte))
}
