use super::job;
use crate::support::{proxy::Proxy, waiter::Waiter, *};

#[test]
fn wait_refuses_what_matches_nothing() {
    let space = Space::new("wait-input");
    let annotations = json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}});
    let api = Manifest::new("orders").replicas(0).with(annotations);
    space.deploy(&api);
    let file = |name: &str, object: Value| format!("-f {}", space.write(name, object));
    let hook = json!({"metadata": {"annotations": {"helm.sh/hook": "pre-install"}}});
    let hook = file("hook.json", merged(job(Manifest::new("gone"), &space, 0), hook));
    let other_image = api.clone().container(json!({"image": "local/busybox:2"}));
    for (arguments, code, words) in [
        ("deployment/ordres".into(), 1, "has no Deployment named \"ordres\". It has one named orders"),
        ("orders job/orders".into(), 1, "has no Job named \"orders\""),
        ("--release shpo".into(), 1, "There is a release named shop"),
        ("-l app=none".into(), 1, "matches \"app=none\""),
        ("-l 'a b'".into(), 1, "unable to parse"),
        (file("absent.json", Manifest::new("absent").0), 1, "has no Deployment named \"absent\""),
        (file("service.json", json!({"apiVersion": "v1", "kind": "Service"})), 1, "nothing to wait for"),
        (
            file("lost.json", merged(api.0.clone(), json!({"metadata": {"namespace": "Shop"}}))),
            1,
            "no namespace \"Shop\"",
        ),
        (
            file("foreign.json", merged(api.0.clone(), json!({"kind": "CloneSet"}))),
            1,
            "CloneSet orders is not waited for",
        ),
        (hook.clone(), 1, "only hooks that do not exist"),
        ("cronjob/orders".into(), 2, "the kind must be"),
        (String::new(), 2, "required"),
        ("--timeout 5 orders".into(), 2, "must be a Go duration"),
        (file("other.json", other_image.0) + " --timeout 5s", 4, "has local/busybox:1, not local/busybox:2"),
        (format!("{hook} -f - <{}", space.write("same.json", &api.0)), 0, "no pod was tried"),
    ] {
        Waiter::start(&space, &arguments).ends_with(code, &[words]);
    }
    let elsewhere = shell::attempt(&format!("{BINARY} wait orders -n nowhere")).unwrap_err();
    assert!(elsewhere.contains("there is no namespace \"nowhere\""), "{elsewhere}");
}

#[test]
fn wait_needs_only_the_rights_that_the_docs_give_and_says_which_one_is_missing() {
    let space = Space::new("wait-rights");
    let release = json!({"metadata": {"annotations": {"meta.helm.sh/release-name": "shop"}}});
    space.deploy(&Manifest::new("api").container(json!({"command": ["serve"]})).with(release));
    space.deploy(&Manifest::new("off").replicas(0));
    let role = std::fs::read_to_string("examples/ci/role.yaml").unwrap();
    let user_with = |name: &str, role: String| {
        let file = space.write(name, role.replace("name: crashloop-breaker-wait", &format!("name: {name}")));
        space.kubectl(&format!("apply -f {file}"));
        space.kubectl(&format!("create rolebinding {name} --role {name} --user {name}"));
        until("the rights", || {
            shell::attempt(&format!("kubectl -n {} auth can-i list pods --as {name}", space.name)).is_ok()
        });
        format!("--as {name}")
    };
    assert!(!role.contains("secrets"));
    let whole = user_with("whole", role.clone());
    let without = |name: &str, part: &str| user_with(name, role.replace(part, "none"));
    let cases = [
        (format!("--release shop {whole}"), 3, "Its command fails on serve"),
        (format!("off {whole}"), 0, "ScaledToZero"),
        (format!("api {}", without("a", "pods/log")), 3, "these could not be read: logs"),
        (
            format!("--release shop {}", without("b", "daemonsets")),
            1,
            "right to list and watch daemonsets is missing",
        ),
        (
            format!("deploy/api {}", without("c", "replicasets")),
            1,
            "right to list and watch replicasets is missing",
        ),
        (format!("deploy/off {}", without("d", "watch")), 1, "right to list and watch"),
        (format!("deploy/off {}", without("e", "crashloopbreakers")), 1, "a breaker may have stopped it"),
        ("deploy/api --as nobody".into(), 1, "right to list and watch deployments is missing"),
    ];
    for (mut waiter, code, words) in
        cases.map(|(arguments, code, words)| (Waiter::start(&space, &arguments), code, words))
    {
        waiter.ends_with(code, &[words]);
    }
}

#[test]
fn wait_only_reads_with_as_many_watches_for_many_workloads_as_for_one() {
    let space = Space::new("wait-watches");
    for number in 0..20 {
        space.deploy(
            &Manifest::new(&format!("app-{number}"))
                .replicas(0)
                .with(json!({"metadata": {"labels": {"all": ""}}})),
        );
    }
    let watches = ["app-0", "-l all"].map(|what| {
        let proxy = Proxy::start(&space);
        Waiter::start(&space, &format!("{what} {}", proxy.flag)).ends_with(0, &[]);
        let exchanges = proxy.plan.lock().exchanges.clone();
        assert!(exchanges.iter().all(|it| it.method == http::Method::GET && !it.path.contains("secrets")));
        exchanges.iter().filter(|exchange| exchange.path.contains("watch=true")).count()
    });
    assert_eq!(watches, [6, 6]);
}

#[test]
fn wait_never_passes_on_what_it_cannot_see() {
    let space = Space::new("wait-blind");
    space.deploy(&Manifest::new("api").fixed()).await_ready(1);
    let [away, silent, back] = [(); 3].map(|()| Proxy::start(&space));
    let start = |proxy: &Proxy, timeout: &str| {
        let waiter =
            Waiter::start(&space, &format!("api --stable-for 8s --timeout {timeout} {}", proxy.flag));
        waiter.await_line("That has to last");
        waiter
    };
    let mut of_away = start(&away, "15s");
    away.plan.lock().refused = Some("/");
    away.drop_watches();
    // Its watches stay open, and only a new request shows that nothing answers.
    let mut of_silent = start(&silent, "15s");
    silent.plan.lock().cut_off = true;
    back.plan.lock().refused = Some("/");
    let mut of_back = Waiter::start(&space, &format!("api --stable-for 8s {}", back.flag));
    of_back.await_line("It may be restarting");
    back.plan.lock().refused = None;
    of_back.await_line("That has to last");
    back.plan.lock().refused = Some("/");
    back.expire_watches();
    of_back.await_line("A watch has failed");
    back.plan.lock().refused = None;

    of_away.ends_with(1, &["the time is up, and the result is not known"]);
    of_silent.ends_with(1, &["the API server has not confirmed the result"]);
    of_back.ends_with(0, &["The watches work again."]);
}

#[test]
fn wait_notices_that_its_watches_are_behind_before_it_passes() {
    let space = Space::new("wait-behind");
    let (app, proxy) = (space.deploy(&Manifest::new("api").fixed()), Proxy::start(&space));
    app.await_ready(1);
    let mut waiter = Waiter::start(&space, &format!("api --stable-for 10s {}", proxy.flag));
    waiter.await_line("That has to last");
    proxy.freeze_watches();
    space.kubectl(r#"patch deployment api --type json -p '[{"op": "add", "path": "/spec/template/spec/containers/0/command", "value": ["serve"]}]'"#);
    waiter.ends_with(3, &["A newer deploy has overtaken this one", "Its command fails on serve"]);
}
