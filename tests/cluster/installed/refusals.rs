use crate::support::{shell::assert_has, *};

/// Has the API server refuse every change to a resource in the namespace, until it is dropped.
pub struct Freeze([String; 2]);

impl Freeze {
    /// `path` is an object on which to see that the refusal works.
    pub fn new(space: &Space, group: &str, resource: &str, path: &str) -> Self {
        let create = |kind: &str, spec: Value| {
            let metadata = json!({"name": space.name});
            api::create(
                &json!({"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": metadata, "spec": spec}),
            )
        };
        let rule = json!({"apiGroups": [group], "apiVersions": ["*"], "operations": ["UPDATE"], "resources": [resource]});
        let namespace = json!({"matchLabels": {"kubernetes.io/metadata.name": space.name}});
        let constraints = json!({"resourceRules": [rule], "namespaceSelector": namespace});
        let validation = json!({"expression": "false", "message": "there is a change freeze"});
        let freeze = Self([
            create(
                "ValidatingAdmissionPolicy",
                json!({"matchConstraints": constraints, "validations": [validation]}),
            ),
            create(
                "ValidatingAdmissionPolicyBinding",
                json!({"policyName": space.name, "validationActions": ["Deny"]}),
            ),
        ]);
        let change = json!({"metadata": {"labels": {"any": "change"}}});
        until("the refusal", || {
            api::try_send(http::Method::PATCH, &format!("{path}?dryRun=All"), &change).unwrap().0 == 422
        });
        freeze
    }
}

impl Drop for Freeze {
    fn drop(&mut self) {
        self.0.iter().for_each(|path| api::delete(path));
    }
}

#[test]
fn a_workload_that_admission_keeps_from_being_scaled_is_unmasked_and_comes_back_by_itself() {
    let space = Space::new("frozen");
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    app.expose();
    let _freeze = Freeze::new(&space, "apps", "deployments/scale", &format!("{}/scale", app.path()));
    app.guard(json!({}));
    app.await_message("left running");
    assert_has(text(&app.condition("Ready")["message"]), &["there is a change freeze"]);
    until("the stand-in, and no mask", || space.stand_ins().len() == 1 && !app.is_masked());
    app.mend();
    app.await_back("ProbeSucceeded", 2);
    assert_eq!(app.condition("Ready")["status"], "True");
}
