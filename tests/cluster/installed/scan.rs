use crate::support::{
    shell::{assert_has, attempt, run},
    *,
};

#[test]
fn scan_works_as_a_kubectl_plugin_with_only_the_right_to_list_one_namespaces_pods() {
    let space = Space::new("scan");
    space.deploy(&Manifest::new("healthy").fixed());
    let dead = space.deploy(&Manifest::new("dead"));
    let set = json!({"kind": "StatefulSet", "spec": {"serviceName": "none"}});
    space.deploy(&Manifest::new("database").with(set));
    space.kubectl("create role lister --verb list --resource pods");
    space.kubectl("create rolebinding lister --role lister --user lister");
    let mut config: Value = serde_json::from_str(&run("kubectl config view --raw -o json")).unwrap();
    config["users"][0]["user"]["as"] = "lister".into();
    let config = space.write("kubeconfig", config);
    std::os::unix::fs::symlink(BINARY, space.file("kubectl-crashloop_breaker")).unwrap();
    let scan = |flags: &str| {
        attempt(&format!(
            "PATH=$PATH:{} kubectl crashloop-breaker scan --kubeconfig {config} {flags}",
            space.file("").display()
        ))
    };
    dead.await_more_restarts(3);
    space.until("both loops", || {
        let loops: Value =
            serde_json::from_str(&scan(&format!("-n {} -o json", space.name)).unwrap()).unwrap();
        let mut found: Vec<_> =
            items(&loops).iter().map(|row| (text(&row["name"]), text(&row["kind"]))).collect();
        found.sort_unstable();
        found == [("database", "StatefulSet"), ("dead", "Deployment")]
    });
    assert_has(&attempt(&format!("{BINARY} scan -n mistyped")).unwrap_err(), &["there is no namespace"]);
    assert_has(
        &run(&format!("kubectl cluster-info dump -n {0} --namespaces {0} | {BINARY} scan -f -", space.name)),
        &["database", "dead"],
    );
    assert_has(&scan("-A").unwrap_err(), &["cannot list pods", "forbidden"]);
}
