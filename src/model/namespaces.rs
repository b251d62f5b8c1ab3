//! The namespaces in which the operator holds back.

use super::Patterns;
use crate::api::MANAGER;

pub const ALWAYS_PROTECTED: &str = "kube-system";
/// Others need what runs there in order to start, or to get their fix. The chart's values repeat this list.
pub const PLATFORM_NAMESPACES: [&str; 11] = [
    "kube-*",
    "openshift-*",
    "gke-*",
    "istio-system",
    "linkerd",
    "flux-system",
    "argocd",
    "cert-manager",
    "calico-system",
    "tigera-operator",
    "keda",
];

#[derive(Clone, Debug)]
pub struct SpecialNamespaces {
    /// Nothing there is touched, or even reported.
    pub protected: Patterns,
    /// A policy only reports the loops there.
    pub platform: Patterns,
}

/// Those of an operator that is installed as the README shows.
impl Default for SpecialNamespaces {
    fn default() -> Self {
        Self {
            protected: Patterns::new(&[ALWAYS_PROTECTED, MANAGER]),
            platform: Patterns::new(&PLATFORM_NAMESPACES),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_chart_has_the_same_platform_namespaces() {
        let values: serde_json::Value =
            serde_saphyr::from_str(include_str!("../../charts/crashloop-breaker/values.yaml")).unwrap();
        assert_eq!(values["platformNamespaces"], serde_json::json!(PLATFORM_NAMESPACES));
    }

    #[test]
    fn a_pattern_matches_the_whole_name() {
        let platform = SpecialNamespaces::default().platform;
        let found = ["kube-public", "keda", "keda-demo", "my-kube-app"].map(|name| platform.matches(name));
        assert_eq!(found, [true, true, false, false]);
    }
}
