//! The last words of a crashed container.

use std::time::Duration;

use super::{Cluster, kinds::PODS};
use crate::api::LastCrash;

const LINES: usize = 50;
const KEPT_BYTES: usize = 4096;
/// The kubelet cuts the end off a log that is over the limit, so more is read than is kept.
const READ_BYTES: usize = 512 * 1024;

/// `has_restarted`: the container runs again, so the crash is in its previous log.
pub async fn tail(
    cluster: &Cluster,
    namespace: &str,
    crash: &LastCrash,
    has_restarted: bool,
    patience: Duration,
) -> Option<String> {
    let url = PODS.of(namespace).child(&crash.pod).child("log");
    let url = url.with("container", &crash.container).with("previous", has_restarted);
    let url = url.with("tailLines", LINES).with("limitBytes", READ_BYTES);
    let bytes = tokio::time::timeout(patience, cluster.get_bytes(&url)).await.ok()?;
    let bytes = bytes.inspect_err(|error| tracing::info!(pod = crash.pod, %error, "no log")).ok()?;
    // The kubelet reports a log that is gone in the body of a success.
    Some(printable_tail(&bytes))
        .filter(|tail| !tail.is_empty() && !tail.starts_with("unable to retrieve container logs"))
}

/// Control characters go, since `kubectl describe` would pass them to the reader's terminal.
fn printable_tail(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes).replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
    let text = text.trim_end();
    text[text.ceil_char_boundary(text.len().saturating_sub(KEPT_BYTES))..].into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_is_the_last_four_kib_as_printable_text() {
        assert_eq!(printable_tail(b"\x1b[2Ja\xff\0b\r\n\tc\n"), "[2Ja\u{fffd}b\n\tc");
        let tail = printable_tail(format!("{}end", "é".repeat(5000)).as_bytes());
        assert_eq!((tail.len(), tail.ends_with("éend")), (4095, true));
    }
}
