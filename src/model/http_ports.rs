//! Which ports of a Service speak plain HTTP.

use super::{Service, ServicePort};

const HTTP_PROTOCOLS: [&str; 6] = ["http", "http2", "h2c", "ws", "kubernetes.io/h2c", "kubernetes.io/ws"];
const HTTP_WORDS: [&str; 8] = ["http", "http2", "h2c", "web", "www", "ui", "api", "webhook"];
const OTHER_WORDS: [&str; 8] = ["https", "tls", "ssl", "wss", "grpc", "tcp", "websecure", "metrics"];
const HTTP_NUMBERS: [u64; 8] = [80, 3000, 5000, 8000, 8008, 8080, 8081, 8888];
const TLS_NUMBERS: [u64; 3] = [443, 8443, 9443];

/// The ports to answer on. What is left out is explained in `skipped`.
pub fn http_ports<'a>(service: &'a Service, skipped: &mut Vec<String>) -> Vec<&'a ServicePort> {
    let name = &service.metadata.name;
    if matches!(service.spec.cluster_ip.as_str(), "" | "None") {
        skipped.push(format!("Service {name} is headless"));
        return Vec::new();
    }
    let (http, other): (Vec<_>, Vec<_>) = service.spec.ports.iter().partition(|port| is_plain_http(port));
    skipped.extend(other.iter().map(|port| {
        format!("port {} of Service {name} is not plain HTTP (if it is, set appProtocol: http)", port.port)
    }));
    http
}

fn is_plain_http(port: &ServicePort) -> bool {
    let names = [port.name.as_str(), port.target_port.as_str().unwrap_or_default()];
    let named =
        |words: &[&str]| names.iter().flat_map(|name| name.split('-')).any(|word| words.contains(&word));
    let numbers = [Some(u64::from(port.port)), port.target_port.as_u64()];
    let numbered = |known: &[u64]| numbers.iter().flatten().any(|number| known.contains(number));
    port.protocol == "TCP"
        && match &port.app_protocol {
            Some(protocol) => HTTP_PROTOCOLS.contains(&protocol.to_lowercase().as_str()),
            None => {
                !named(&OTHER_WORDS)
                    && !numbered(&TLS_NUMBERS)
                    && (named(&HTTP_WORDS) || numbered(&HTTP_NUMBERS))
            }
        }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_ports_that_look_like_plain_http_are_answered() {
        for (mut port, expected) in [
            (json!({"port": 80}), true),
            (json!({"port": 7, "targetPort": 8080}), true),
            (json!({"port": 7, "targetPort": "http"}), true),
            (json!({"port": 7, "name": "admin-http"}), true),
            (json!({"port": 443, "appProtocol": "kubernetes.io/h2c"}), true),
            (json!({"port": 5432}), false),
            (json!({"port": 443, "name": "web"}), false),
            (json!({"port": 8080, "name": "grpc"}), false),
            (json!({"port": 80, "appProtocol": "https"}), false),
            (json!({"port": 80, "protocol": "UDP"}), false),
        ] {
            port.as_object_mut().unwrap().entry("protocol").or_insert("TCP".into());
            assert_eq!(is_plain_http(&serde_json::from_value(port.clone()).unwrap()), expected, "{port}");
        }
    }
}
