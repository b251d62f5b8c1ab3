//! The gates, each called as its documentation says.

use std::collections::BTreeMap;

use super::manifests::is_workload;
use crate::support::*;

pub const RELEASE: &str = "shop";
/// kubectl and kubedog can wait for ever, so they get the limit that `wait` and a progress deadline have.
const USUAL_LIMIT_SECONDS: u64 = 600;

#[derive(Clone, Copy, PartialEq, derive_more::Display)]
#[display(rename_all = "lowercase")]
pub enum Tool {
    Wait,
    Helm,
    Kubectl,
    Kubedog,
}

/// What the gates are asked about.
pub struct Deploy<'a> {
    pub namespace: &'a str,
    pub chart: &'a str,
    pub objects: &'a [Value],
    pub timeout_seconds: Option<u64>,
}

impl Tool {
    pub const ALL: [Self; 4] = [Self::Wait, Self::Helm, Self::Kubectl, Self::Kubedog];

    /// Helm's command also makes the deploy.
    pub fn command(self, deploy: &Deploy) -> String {
        let namespace = deploy.namespace;
        let timeout =
            deploy.timeout_seconds.map(|seconds| format!("--timeout {seconds}s")).unwrap_or_default();
        let limit = deploy.timeout_seconds.unwrap_or(USUAL_LIMIT_SECONDS);
        let workloads = deploy.objects.iter().filter(|object| is_workload(object));
        let workloads = workloads.map(|object| (text(&object["kind"]), text(&object["name"])));
        match self {
            Self::Wait => format!("$OPERATOR wait --release {RELEASE} -n {namespace} -o json {timeout}"),
            Self::Helm => {
                format!("{} --wait --wait-for-jobs --debug {timeout}", helm_upgrade(namespace, deploy.chart))
            }
            Self::Kubectl => {
                let each = workloads.map(|(kind, name)| {
                    let verb = if kind == "Job" { "wait --for=condition=complete" } else { "rollout status" };
                    format!("kubectl -n {namespace} {verb} {kind}/{name} --timeout {limit}s")
                });
                each.collect::<Vec<_>>().join(" && ")
            }
            Self::Kubedog => {
                let mut specs = BTreeMap::<String, Vec<Value>>::new();
                for (kind, name) in workloads {
                    let spec = json!({"ResourceName": name, "Namespace": namespace});
                    specs.entry(format!("{kind}s")).or_default().push(spec);
                }
                // Colours and wrapped lines could split the phrase that names the cause.
                let plain = "KUBEDOG_NO_COLOR=1 KUBEDOG_TERMINAL_WIDTH=1000";
                // It outlasts its own limit if the workload is deleted.
                let kubedog = format!("timeout {} \"$KUBEDOG\"", limit + 10);
                format!("echo '{}' | {plain} {kubedog} multitrack --timeout {limit}", json!(specs))
            }
        }
    }
}

pub fn helm_upgrade(namespace: &str, chart: &str) -> String {
    format!("helm upgrade --install {RELEASE} {chart} -n {namespace}")
}

/// Only Helm's debug log tells when it has applied the change.
pub fn helm_has_applied(log: &str) -> bool {
    log.contains(r#"msg="waiting for resources""#)
}

/// A user does not see that log.
pub fn without_debug_log(output: &str) -> String {
    output.split_inclusive('\n').filter(|line| !line.starts_with("level=DEBUG")).collect()
}
