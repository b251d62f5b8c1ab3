//! Finding the cluster as kubectl does. The servers here only note the first request, and answer nothing.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    path::Path,
    process::{Command, Stdio},
};

use serde_json::{Value, json};

fn kubeconfig(folder: &Path, server: &str, user: &Value) -> String {
    let config = json!({
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": server}}],
        "users": [{"name": "a", "user": user}],
    });
    fs::write(folder.join("config"), config.to_string()).unwrap();
    folder.join("config").display().to_string()
}

/// What it prints on standard error. Its standard input is a pipe with one line.
fn errors(arguments: &str, environment: &[(&str, &str)]) -> String {
    let mut command = Command::new(env!("CARGO_BIN_EXE_crashloop-breaker"));
    command.args(arguments.split(' ')).env_clear().envs(environment.iter().copied());
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let _ = child.stdin.take().unwrap().write_all(b"the user's own input\n");
    String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap()
}

/// The head of the first request that the command sends to the kubeconfig's server.
fn first_request(arguments: &str, environment: &[(&str, &str)], before: &str) -> String {
    let (folder, server) = (tempfile::tempdir().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = server.local_addr().unwrap();
    let path = kubeconfig(folder.path(), &format!("http://{address}"), &json!({}));
    let listening = std::thread::spawn(move || {
        let lines = BufReader::new(server.accept().unwrap().0).lines().map_while(Result::ok);
        Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n")
    });
    let said = errors(arguments, &[environment, &[("KUBECONFIG", &format!("{before}{path}"))]].concat());
    // This ends the wait if no request has come.
    let _ = std::net::TcpStream::connect(address);
    listening.join().unwrap() + &said
}

#[test]
fn a_broken_kubeconfig_is_named_and_the_pods_own_account_is_not_tried() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("config").display().to_string();
    for content in ["clusters: [", "current-context: gone", "users:\n- name: a\n  user: hushed"] {
        fs::write(&path, content).unwrap();
        let in_pod = [("KUBERNETES_SERVICE_HOST", "127.0.0.1"), ("KUBERNETES_SERVICE_PORT", "1")];
        let said = errors("scan", &[&in_pod[..], &[("KUBECONFIG", &path)]].concat());
        assert!(
            said.contains(&format!("cannot use the kubeconfig {path}")) && !said.contains("hushed"),
            "{said}"
        );
    }
}

#[test]
fn a_missing_file_in_kubeconfig_is_skipped() {
    let request = first_request("scan", &[], "/nonexistent/config:");
    assert!(request.starts_with("GET /api/v1/namespaces/default/pods"), "{request}");
}

#[test]
fn loopback_never_goes_through_a_proxy() {
    let proxy = [
        ("HTTPS_PROXY", "http://127.0.0.1:1"),
        ("HTTP_PROXY", "http://127.0.0.1:1"),
        ("NO_PROXY", ",other,"),
    ];
    let request = first_request("scan", &proxy, "");
    assert!(request.starts_with("GET /api"), "{request}");
}

#[test]
fn kubectls_flags_may_come_before_the_command() {
    for arguments in ["-n scan --as jo --as-group ops scan", "--namespace=scan --as=jo scan --as-group=ops"] {
        let request = first_request(arguments, &[], "");
        for part in ["/namespaces/scan/pods", "impersonate-user: jo", "impersonate-group: ops"] {
            assert!(request.contains(part), "{request}");
        }
    }
}

#[test]
fn an_exec_plugin_is_not_handed_a_pipe() {
    let folder = tempfile::tempdir().unwrap();
    let taken = folder.path().join("taken");
    let script = format!("read -r line; echo \"$line\" >{}; exit 1", taken.display());
    let exec = json!({"apiVersion": "client.authentication.k8s.io/v1", "command": "/bin/sh", "args": ["-c", script]});
    errors(
        "scan",
        &[("KUBECONFIG", &kubeconfig(folder.path(), "https://127.0.0.1:1", &json!({"exec": exec})))],
    );
    assert_eq!(fs::read_to_string(taken).unwrap(), "\n");
}
