//! What the cluster tests and the benchmarks share.

pub mod api;
pub mod app;
pub mod argo;
pub mod global;
pub mod inbox;
pub mod jobs;
pub mod keda;
pub mod operator;
pub mod peer;
pub mod played_argo;
mod policy;
pub mod proxy;
pub mod shell;
pub mod space;
pub mod staged;
pub mod waiter;

use std::time::{Duration, Instant};

pub use app::{App, Manifest, probing};
pub use policy::Policy;
pub use serde_json::{Value, json};
pub use shell::{BINARY, SYSTEM};
pub use space::Space;

/// A kubelet before 1.32 cannot shorten its back-off, so one restart can take five minutes.
fn patience() -> Duration {
    let has_old_kubelet = std::env::var("KUBE_VERSION").is_ok_and(|version| version.as_str() < "1.32");
    Duration::from_secs(if has_old_kubelet { 360 } else { 150 })
}

#[track_caller]
pub fn wait_for<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = look() {
            return found;
        }
        assert!(started.elapsed() < patience(), "timed out waiting for {what}");
        std::thread::sleep(
            (started.elapsed() / 4).clamp(Duration::from_millis(20), Duration::from_millis(400)),
        );
    }
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    wait_for(what, || holds().then_some(()));
}

/// Whether to run all of a long test instead of a seeded sample.
pub fn sweeps_all() -> bool {
    std::env::var("SWEEP").is_ok_and(|sweep| sweep == "all")
}

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Applies a JSON merge patch.
pub fn merged(mut base: Value, patch: Value) -> Value {
    let (Some(fields), Value::Object(changes)) = (base.as_object_mut(), &patch) else { return patch };
    for (key, change) in changes {
        let old = fields.remove(key).unwrap_or_default();
        if !change.is_null() {
            fields.insert(key.clone(), merged(old, change.clone()));
        }
    }
    base
}

/// The time this many seconds from now, as Kubernetes writes it.
pub fn in_seconds(seconds: i64) -> String {
    jiff::Timestamp::from_second(jiff::Timestamp::now().as_second() + seconds).unwrap().to_string()
}
