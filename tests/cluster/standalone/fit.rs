use super::rig::{Rig, stage_responder};
use crate::support::{
    operator::Operator,
    shell::{Process, assert_has, attempt, free_port, run},
    *,
};

#[test]
fn commands_work_behind_a_proxy_and_never_print_its_password() {
    let space = Space::new("proxy");
    let port = free_port();
    let config = space.write("proxy.conf", format!("Port {port}\nListen 127.0.0.1\nBasicAuth owner HUSH\n"));
    let proxy = Process::start(&format!("tinyproxy -d -c {config}"), &space.file("proxy.log"));
    let scan = |settings: &str| {
        attempt(&format!("env -u no_proxy NO_PROXY= {settings} {BINARY} scan -n {}", space.name))
    };
    until("the proxy", || scan(&format!("HTTPS_PROXY=http://owner:HUSH@127.0.0.1:{port}")).is_ok());
    until("its log", || proxy.log().contains("CONNECT 10.200.0.1:6443"));
    scan(&format!("HTTPS_PROXY=owner:HUSH@127.0.0.1:{port}")).unwrap();
    scan("HTTPS_PROXY=http://owner:HUSH@127.0.0.1:1 NO_PROXY=10.200.0.0/24").unwrap();
    for url in [
        "http://owner:HUSH@127.0.0.1:1",
        "ftp://owner:HUSH@127.0.0.1:1",
        &format!("http://other:HUSH@127.0.0.1:{port}"),
    ] {
        let error = scan(&format!("HTTPS_PROXY={url}")).unwrap_err();
        assert_has(&error, &["cannot reach the API server"]);
        assert!(!error.contains("HUSH"), "{error}");
    }
}

fn tripped_with_stand_in(space: &Space) -> App<'_> {
    let app = space.guarded(&staged::manifest("bot"), json!({}));
    app.expose();
    app.crash_until_open();
    until("the stand-in", || {
        space.stand_ins().len() == 1 && app.status()["response"]["services"][0] == "bot"
    });
    app
}

#[test]
fn stand_ins_go_with_the_operators_namespace() {
    let (home, space) = (Space::new("home"), Space::new("homeless"));
    stage_responder(&home);
    let operator = Operator::start(&space, &format!("-n {} --responder responder", home.name));
    tripped_with_stand_in(&space);
    drop(operator);
    run(&format!("kubectl delete namespace {} --timeout 2m", home.name));
    until("the stand-in to go", || space.stand_ins().is_empty());
}

#[test]
fn a_stand_in_goes_with_a_breaker_whose_finalizer_was_stripped() {
    for has_operator in [true, false] {
        let space = Space::new("stripped");
        let rig = Rig::start(&space, |_| ());
        let app = tripped_with_stand_in(&space);
        drop(rig);
        api::delete(&app.breaker_path());
        api::merge(&app.breaker_path(), &json!({"metadata": {"finalizers": null}}));
        assert_eq!(space.stand_ins().len(), 1);
        let _operator = has_operator.then(|| Operator::start(&space, ""));
        if !has_operator {
            run(&format!("{BINARY} release --all -n {}", space.name));
        }
        until("the stand-in to go", || space.stand_ins().is_empty());
    }
}
