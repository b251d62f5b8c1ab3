//! Asking before a trip whether the operator may stop the workload, so that a missing right changes nothing.

use serde_json::{Value, json};

use crate::{
    cluster::{
        Cluster, Error, Result,
        urls::{ACCESS_REVIEWS, PODS},
    },
    model::Key,
};

pub async fn check_to_scale(cluster: &Cluster, key: &Key) -> Result<()> {
    let kind = super::resource(key.kind);
    let attributes = json!({
        "verb": "patch", "group": kind.group(), "resource": kind.plural, "subresource": "scale",
        "namespace": key.namespace, "name": key.name,
    });
    check(cluster, attributes, &format!("patch {}/scale in namespace {}", kind.plural, key.namespace)).await
}

pub async fn check_to_delete_pods(cluster: &Cluster, namespace: &str) -> Result<()> {
    let attributes = json!({"verb": "delete", "resource": PODS.plural, "namespace": namespace});
    check(cluster, attributes, &format!("delete pods in namespace {namespace}")).await
}

async fn check(cluster: &Cluster, attributes: Value, in_words: &str) -> Result<()> {
    let review = json!({"spec": {"resourceAttributes": attributes}});
    if cluster.create::<Value>(&ACCESS_REVIEWS.all(), &review).await?["status"]["allowed"] == true {
        return Ok(());
    }
    Err(Error::Api { code: 403, message: format!("RBAC does not let the operator {in_words}") })
}
