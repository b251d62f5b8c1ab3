//! The tool that deploys a workload.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Deployer {
    /// Which tool.
    pub tool: DeployTool,
    /// The name of its release, Application, Kustomization or HelmRelease.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// The namespace of that, where the workload shows it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namespace: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub enum DeployTool {
    Kubectl,
    Helm,
    #[serde(rename = "ArgoCD")]
    ArgoCd,
    FluxKustomization,
    FluxHelmRelease,
}
