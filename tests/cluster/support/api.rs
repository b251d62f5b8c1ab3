//! Blocking requests to the API server, as its admin.

use std::sync::LazyLock;

use http::{Method, Request};
use http_body_util::BodyExt;
use tokio::runtime::{Builder, Handle};

use super::{Value, items, text, wait_for};

pub static RUNTIME: LazyLock<Handle> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let handle = runtime.handle().clone();
    std::thread::spawn(move || runtime.block_on(std::future::pending::<()>()));
    handle
});

pub static CLIENT: LazyLock<kube::Client> = LazyLock::new(|| {
    // These tests install, break and delete things: never on a cluster that KUBECONFIG happens to name.
    let dir = std::env::var("CLUSTER_DIR").expect("run this through hack/test or hack/bench");
    assert_eq!(std::env::var("KUBECONFIG").unwrap(), format!("{dir}/admin.conf"));
    RUNTIME.block_on(async {
        let mut config = kube::Config::infer().await.unwrap();
        config.default_retry = false;
        config.try_into().unwrap()
    })
});

/// None while the API server is down.
pub fn try_send(method: Method, path: &str, body: &Value) -> Option<(u16, Value)> {
    let media = match method {
        Method::PATCH if body.is_array() => "application/json-patch+json",
        Method::PATCH => "application/merge-patch+json",
        _ => "application/json",
    };
    let body = if body.is_null() { Vec::new() } else { body.to_string().into_bytes() };
    let request = Request::builder().method(method).uri(path).header("content-type", media);
    let client = &*CLIENT;
    RUNTIME.block_on(async {
        let response = client.send(request.body(body.into()).unwrap()).await.ok()?;
        let code = response.status().as_u16();
        let bytes = response.into_body().collect().await.ok()?.to_bytes();
        Some((
            code,
            serde_json::from_slice(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into()),
        ))
    })
}

/// Null if there is no such object.
#[track_caller]
pub fn send(method: Method, path: &str, body: &Value) -> Value {
    let answer = || try_send(method.clone(), path, body).filter(|(code, _)| ![429, 503].contains(code));
    match wait_for("the API server", answer) {
        (404, _) if method != Method::POST => Value::Null,
        (200..300, object) => object,
        (code, status) => panic!("{method} {path}: {code} {}", status["message"]),
    }
}

#[track_caller]
pub fn get(path: &str) -> Value {
    send(Method::GET, path, &Value::Null)
}

#[track_caller]
pub fn list(path: &str) -> Vec<Value> {
    items(&get(path)["items"]).to_vec()
}

#[track_caller]
pub fn merge(path: &str, patch: &Value) -> Value {
    send(Method::PATCH, path, patch)
}

#[track_caller]
pub fn delete(path: &str) {
    send(Method::DELETE, path, &Value::Null);
}

/// Deletes one object at a time, because one request for hundreds of them times out on a busy machine.
#[track_caller]
pub fn delete_all(collection: &str) {
    for object in list(collection) {
        delete(&format!("{collection}/{}", text(&object["metadata"]["name"])));
    }
}

/// Where an object of this kind is created.
pub fn collection(object: &Value) -> String {
    let version = text(&object["apiVersion"]);
    let plural = match text(&object["kind"]).to_lowercase() {
        kind if kind.ends_with('y') => format!("{}ies", kind.trim_end_matches('y')),
        kind if kind.ends_with('s') => format!("{kind}es"),
        kind => format!("{kind}s"),
    };
    let scope = object["metadata"]["namespace"].as_str().map(|name| format!("namespaces/{name}/"));
    format!(
        "/{}/{version}/{}{plural}",
        if version == "v1" { "api" } else { "apis" },
        scope.unwrap_or_default()
    )
}

/// Returns the new object's path.
#[track_caller]
pub fn create(object: &Value) -> String {
    let created = send(Method::POST, &collection(object), object);
    format!("{}/{}", collection(object), text(&created["metadata"]["name"]))
}
