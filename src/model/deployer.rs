//! Telling from a workload's metadata which tool deploys it.

use super::{Meta, is_valid_name};
use crate::api::{DeployTool, Deployer};

/// The field managers after whose writes `kubectl rollout undo` does no harm. A server-side apply is not among them,
/// because the next one would conflict with the undo.
const PLAIN_KUBECTL: [&str; 6] = [
    "kubectl-client-side-apply",
    "kubectl-create",
    "kubectl-replace",
    "kubectl-set",
    "kubectl-edit",
    "kubectl-patch",
];

impl Meta {
    /// The outermost tool comes first: Flux runs Helm, and anyone can use kubectl beside either.
    pub fn deployer(&self) -> Option<Deployer> {
        let by_flux = || {
            self.by_flux("helm", DeployTool::FluxHelmRelease)
                .or_else(|| self.by_flux("kustomize", DeployTool::FluxKustomization))
        };
        let Some(found) = by_flux().or_else(|| self.by_argo_cd()).or_else(|| self.by_helm()) else {
            return self.by_kubectl();
        };
        // The names go into commands.
        (is_valid_name(&found.name) && found.namespace.as_deref().is_none_or(is_valid_name)).then_some(found)
    }

    fn by_flux(&self, controller: &str, tool: DeployTool) -> Option<Deployer> {
        let label = |key: &str| self.labels.get(&format!("{controller}.toolkit.fluxcd.io/{key}")).cloned();
        Some(Deployer { tool, name: label("name")?, namespace: label("namespace") })
    }

    /// Argo CD before 3.0 marks its objects with a label that other tools use too.
    fn by_argo_cd(&self) -> Option<Deployer> {
        let has_written = self.managed_fields.iter().any(|entry| entry.manager.starts_with("argocd-"));
        let by_label = self.labels.get("app.kubernetes.io/instance").filter(|_| has_written);
        let id = self.annotations.argo_cd_tracking_id.as_ref().or(by_label)?.split(':').next()?;
        // An Application outside Argo CD's own namespace is named NAMESPACE_NAME.
        let (namespace, name) =
            id.split_once('_').map_or((None, id), |(space, name)| (Some(space.into()), name));
        Some(Deployer { tool: DeployTool::ArgoCd, name: name.into(), namespace })
    }

    fn by_helm(&self) -> Option<Deployer> {
        let (name, namespace) =
            (self.annotations.helm_release.clone()?, self.annotations.helm_namespace.clone());
        Some(Deployer { tool: DeployTool::Helm, name, namespace })
    }

    fn by_kubectl(&self) -> Option<Deployer> {
        let mut writers = self.managed_fields.iter().filter(|entry| entry.fields.spec.template.is_some());
        let is_applied = writers.clone().any(|entry| entry.operation == "Apply");
        (!is_applied && writers.any(|entry| PLAIN_KUBECTL.contains(&entry.manager.as_str())))
            .then(|| Deployer { tool: DeployTool::Kubectl, name: String::new(), namespace: None })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_outermost_tool_is_found_and_no_unsafe_name_is_kept() {
        let by = |manager, operation| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {"f:template": {}}}});
        let helm = json!({"meta.helm.sh/release-name": "shop", "meta.helm.sh/release-namespace": "apps"});
        let instance = json!({"app.kubernetes.io/instance": "shop"});
        for (metadata, expected) in [
            (
                json!({"managedFields": [by("kubectl-client-side-apply", "Update")]}),
                json!({"tool": "Kubectl"}),
            ),
            (json!({"managedFields": [by("kubectl", "Apply"), by("kubectl-set", "Update")]}), Value::Null),
            (
                json!({"managedFields": [by("Terraform", "Update"), by("kubectl-rollout", "Update")]}),
                Value::Null,
            ),
            (
                json!({"annotations": helm, "labels": instance, "managedFields": [by("kubectl-set", "Update")]}),
                json!({"tool": "Helm", "name": "shop", "namespace": "apps"}),
            ),
            (
                json!({"annotations": helm, "labels": {"helm.toolkit.fluxcd.io/name": "web"}}),
                json!({"tool": "FluxHelmRelease", "name": "web"}),
            ),
            (
                json!({"annotations": {"argocd.argoproj.io/tracking-id": "team_shop:apps/Deployment:shop/bot"}}),
                json!({"tool": "ArgoCD", "name": "shop", "namespace": "team"}),
            ),
            (
                json!({"labels": instance, "managedFields": [by("argocd-controller", "Update")]}),
                json!({"tool": "ArgoCD", "name": "shop"}),
            ),
            (json!({"annotations": {"meta.helm.sh/release-name": "a; reboot"}}), Value::Null),
        ] {
            let found = serde_json::from_value::<Meta>(metadata.clone()).unwrap().deployer();
            assert_eq!(json!(found), expected, "{metadata}");
        }
    }
}
