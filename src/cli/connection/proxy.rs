//! Which proxy the environment sets for the API server, by Go's rules.

use std::net::{IpAddr, SocketAddr};

use http::Uri;
use ipnet::IpNet;

pub fn for_server(server: &Uri) -> Option<String> {
    let variable = |name: &str| {
        [name, &name.to_lowercase()]
            .iter()
            .find_map(|name| std::env::var(name).ok().filter(|value| !value.is_empty()))
    };
    let proxy = variable(if server.scheme_str() == Some("http") { "HTTP_PROXY" } else { "HTTPS_PROXY" });
    proxy.filter(|_| !is_reached_directly(server, &variable("NO_PROXY").unwrap_or_default()))
}

fn is_reached_directly(server: &Uri, no_proxy: &str) -> bool {
    let host = server.host().unwrap_or_default().trim_matches(['[', ']']).to_lowercase();
    let port = server.port_u16().unwrap_or(if server.scheme_str() == Some("http") { 80 } else { 443 });
    let address: Option<IpAddr> = host.parse().ok();
    let is_exempt = |entry: &str| {
        if let Ok(network) = entry.parse::<IpNet>() {
            address.is_some_and(|address| network.contains(&address))
        } else if let Ok(socket) = entry.parse::<SocketAddr>() {
            (address, port) == (Some(socket.ip()), socket.port())
        } else if let Ok(only) = entry.parse::<IpAddr>() {
            address == Some(only)
        } else {
            let (domain, only_port) = entry.split_once(':').unwrap_or((entry, ""));
            entry == "*"
                || (is_in_domain(&host, domain) && (only_port.is_empty() || only_port.parse() == Ok(port)))
        }
    };
    let is_loopback = host == "localhost" || address.is_some_and(|address| address.is_loopback());
    is_loopback
        || no_proxy.to_lowercase().split(',').map(str::trim).filter(|entry| !entry.is_empty()).any(is_exempt)
}

/// `example.com` stands for itself and its subdomains, and `.example.com` or `*.example.com` for the subdomains alone.
fn is_in_domain(host: &str, domain: &str) -> bool {
    host == domain || host.ends_with(&format!(".{}", domain.trim_start_matches(['*', '.'])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_proxy_is_read_as_kubectl_reads_it() {
        for (server, no_proxy, is_direct) in [
            ("https://localhost:6443", "", true),
            ("https://[::1]:6443", "", true),
            ("https://api.example.com", "", false),
            ("https://api.example.com", ",other, Example.com,", true),
            ("https://api.example.com", "*.example.com", true),
            ("https://example.com", ".example.com", false),
            ("https://badexample.com", "example.com", false),
            ("https://api.example.com", "example.com:443", true),
            ("https://api.example.com:6443", "example.com:443", false),
            ("https://10.1.2.3:6443", "10.0.0.0/8", true),
            ("https://10.1.2.3:6443", "10.1.2.3:6443", true),
            ("https://10.1.2.3", "10.1.2.30", false),
            ("https://api.example.com", "*", true),
        ] {
            assert_eq!(
                is_reached_directly(&server.parse().unwrap(), no_proxy),
                is_direct,
                "{server} {no_proxy}"
            );
        }
    }
}
