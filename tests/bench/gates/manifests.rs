//! Turns a case's objects into manifests.
//!
//! An object with an `apiVersion` is used as it is. Any other is a workload in short form: a `kind`, a `name`, a
//! shell `program`, and merge patches for its `spec`, its `pod` and its `container`.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    os::unix::fs::PermissionsExt,
    sync::LazyLock,
};

use super::case::FOLDER;
use crate::support::*;

static BASE: LazyLock<Value> = LazyLock::new(|| {
    serde_saphyr::from_str(&fs::read_to_string(format!("{FOLDER}/workload.yaml")).unwrap()).unwrap()
});

pub fn is_workload(object: &Value) -> bool {
    object["apiVersion"].is_null()
}

pub fn render(object: &Value, space: &Space) -> Value {
    let manifest = if is_workload(object) { workload(object, space) } else { object.clone() };
    merged(manifest, json!({"metadata": {"namespace": space.name}}))
}

/// Returns the chart's folder.
pub fn write_chart(objects: &[Value], space: &Space) -> String {
    fs::create_dir_all(space.file("chart/templates")).unwrap();
    space.write("chart/Chart.yaml", json!({"apiVersion": "v2", "name": "shop", "version": "1.0.0"}));
    let documents: Vec<_> = objects.iter().map(|object| format!("{:#}\n", render(object, space))).collect();
    space.write("chart/templates/all.yaml", documents.join("---\n"));
    space.file("chart").display().to_string()
}

fn workload(short: &Value, space: &Space) -> Value {
    let patched = |base: Value, key: &str| match &short[key] {
        Value::Null => base,
        patch => merged(base, patch.clone()),
    };
    let (kind, name) = (text(&short["kind"]), text(&short["name"]));
    let (mut pod, mut container) = (BASE["pod"].clone(), BASE["container"].clone());
    if kind == "Job" {
        pod["restartPolicy"] = "Never".into();
        container = merged(container, json!({"readinessProbe": null}));
    }
    let (mut pod, mut container) = (patched(pod, "pod"), patched(container, "container"));
    if let Some(program) = short["program"].as_str() {
        container["command"] = json!([install(name, program, space)]);
        append(&mut container["volumeMounts"], json!({"name": "files", "mountPath": "/app"}));
        append(&mut pod["volumes"], json!({"name": "files", "hostPath": {"path": space.file("app")}}));
    }
    append(&mut pod["containers"], container);

    let labels = json!({"app": name});
    let mut spec = json!({"template": {"metadata": {"labels": labels}, "spec": pod}});
    if kind != "Job" {
        spec["selector"] = json!({"matchLabels": labels});
    }
    let version = if kind == "Job" { "batch/v1" } else { "apps/v1" };
    json!({"apiVersion": version, "kind": kind, "metadata": {"name": name}, "spec": patched(spec, "spec")})
}

/// Returns the program's path in the pod, which changes with its text as an image's tag would.
///
/// It is a file, so that no tool can find the words of the log in the manifest.
fn install(name: &str, program: &str, space: &Space) -> String {
    let mut hasher = DefaultHasher::new();
    program.hash(&mut hasher);
    let path = format!("app/{name}-{:04x}", hasher.finish() as u16);
    if !space.file(&path).exists() {
        fs::create_dir_all(space.file("app")).unwrap();
        let file = space.write(&path, format!("{}{program}\n", text(&BASE["prelude"])));
        fs::set_permissions(file, fs::Permissions::from_mode(0o755)).unwrap();
    }
    format!("/{path}")
}

fn append(list: &mut Value, item: Value) {
    *list = items(list).iter().cloned().chain([item]).collect();
}
