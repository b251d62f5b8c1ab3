use crate::support::{
    shell::{Process, assert_has, attempt, free_port},
    *,
};

fn curl(arguments: &str) -> String {
    attempt(&format!("curl -sS --max-time 20 {arguments}")).unwrap_or_else(|error| error).to_lowercase()
}

#[track_caller]
pub fn await_answer(address: &str, words: &str) {
    until(&format!("{address} to answer {words:?}"), || {
        curl(&format!("--connect-timeout 1 -i {address}")).contains(words)
    });
}

/// Each on a connection of its own, so that each is routed anew.
pub fn count_answers(address: &str, words: &str) -> usize {
    curl(&format!("-H 'Connection: close' '{address}/?[1-60]'")).matches(words).count()
}

fn start_traefik(space: &Space) -> (Process, String) {
    let backend = json!({"service": {"name": "bot", "port": {"number": 80}}});
    let rule = json!({"http": {"paths": [{"path": "/", "pathType": "Prefix", "backend": backend}]}});
    space.create("networking.k8s.io/v1", "Ingress", "bot", json!({"spec": {"rules": [rule]}}));
    let address = format!("127.0.0.1:{}", free_port());
    let command = format!(
        "traefik --global.checknewversion=false --entrypoints.web.address={address} \
         --providers.providersthrottleduration=100ms --providers.kubernetesingress.namespaces={}",
        space.name
    );
    (Process::start(&command, &space.file("traefik.log")), address)
}

#[test]
fn callers_get_503_while_tripped_and_only_the_workload_once_it_is_fixed() {
    let space = Space::new("answer");
    let app = space.guarded(&Manifest::new("bot"), json!({"response": {"message": "Back <b>soon</b>"}}));
    let cluster_ip = app.expose();
    let service = api::get(&space.path("api/v1", "services/bot"));
    let (_traefik, ingress) = start_traefik(&space);
    app.await_trip();
    let upload = space.write("upload", "x".repeat(10 << 20));
    for address in [&cluster_ip, &ingress] {
        await_answer(address, "back <b>soon</b>");
        for method in ["-i".into(), "-I".into(), format!("-i -H Expect: --data-binary @{upload}")] {
            assert_has(
                &curl(&format!("{method} {address}")),
                &["http/1.1 503", "retry-after: ", "cache-control: no-store"],
            );
        }
    }
    assert_has(
        &curl(&format!("-i --http2-prior-knowledge {cluster_ip}")),
        &["http/2 503", "back <b>soon</b>"],
    );
    assert_has(&curl(&format!("-H 'Accept: text/html' {cluster_ip}")), &["<h1>", "back &#60;b&#62;soon"]);
    assert_has(&curl(&format!("-i -H 'X-Large: {}' {cluster_ip}", "x".repeat(70_000))), &["http/1.1 431"]);

    app.deploy_fix();
    app.await_back("Deployed", 1);
    assert_eq!(space.stand_ins(), Vec::<Value>::new());
    for address in [&cluster_ip, &ingress] {
        until("every answer to be the workload's", || count_answers(address, "bot serves") == 60);
    }
    assert_eq!(api::get(&space.path("api/v1", "services/bot")), service);
}

#[test]
fn each_workload_shows_its_own_message_also_on_a_service_made_after_the_trip() {
    let space = Space::new("two-answers");
    let answers = [("first", 503), ("second", 410)];
    let apps = answers
        .map(|(name, code)| space.tripped(name, json!({"response": {"message": name, "statusCode": code}})));
    let addresses = apps.each_ref().map(App::expose);
    for ((name, code), address) in answers.iter().zip(&addresses) {
        await_answer(address, &format!("http/1.1 {code}"));
        assert_eq!(count_answers(address, name), 60);
    }
    api::merge(&apps[0].breaker_path(), &json!({"spec": {"response": {"message": "reworded"}}}));
    await_answer(&addresses[0], "reworded");
    space.kubectl(r#"patch service second -p '{"spec": {"selector": {"app": "something-else"}}}'"#);
    until("the stand-in to follow the Service", || space.stand_ins().len() == 1);
    space.kubectl("delete service first");
    until("the stand-in to go with the Service", || space.stand_ins().is_empty());
}

#[test]
fn a_service_shared_with_a_healthy_deployment_loses_no_request() {
    let space = Space::new("shared");
    let shared = |manifest: Manifest| {
        manifest.with(json!({"spec": {"template": {"metadata": {"labels": {"tier": "web"}}}}}))
    };
    let healthy = space.deploy(&shared(Manifest::new("healthy").fixed()));
    let spec = json!({"spec": {"selector": {"tier": "web"}, "ports": [{"port": 80, "targetPort": 8080}]}});
    let address =
        text(&api::get(&space.create("v1", "Service", "web", spec))["spec"]["clusterIP"]).to_owned();
    await_answer(&address, "healthy serves");
    let canary = space.guarded(&shared(Manifest::new("canary")), json!({}));
    space.until("the status to say why", || {
        assert_eq!(count_answers(&address, "healthy serves"), 60);
        canary.status()["response"]["skipped"][0] == "Service web has a ready endpoint of its own"
    });
    assert_eq!((count_answers(&address, "healthy serves"), space.stand_ins().len()), (60, 0));
    healthy.scale(0);
    await_answer(&address, "http/1.1 503");
    healthy.scale(1);
    until("the stand-in to step aside", || space.stand_ins().is_empty());
}

#[test]
fn headless_services_and_other_protocols_are_skipped_and_status_says_so() {
    let space = Space::new("skipped");
    let app = space.tripped("bot", json!({}));
    for (name, spec) in [
        ("headless", json!({"clusterIP": "None", "ports": [{"port": 80}]})),
        ("db", json!({"ports": [{"port": 5432}]})),
    ] {
        space.create(
            "v1",
            "Service",
            name,
            json!({"spec": merged(spec, json!({"selector": {"app": "bot"}}))}),
        );
    }
    until("both to be reported", || items(&app.status()["response"]["skipped"]).len() == 2);
    assert_has(&app.status()["response"].to_string(), &["headless is headless", "port 5432 of Service db"]);
    assert!(space.stand_ins().is_empty());
}

#[test]
fn the_status_says_where_a_route_or_a_mesh_passes_the_stand_in_by() {
    let space = Space::new("bypasses");
    let _routes = global::crd("route.openshift.io", "Route", json!({"name": "v1"}));
    let _mesh = global::crd("security.istio.io", "PeerAuthentication", json!({"name": "v1beta1"}));
    for (name, port) in [("numbered", json!(8080)), ("named", json!("http"))] {
        space.create(
            "route.openshift.io/v1",
            "Route",
            name,
            json!({"spec": {"to": {"name": "bot"}, "port": {"targetPort": port}}}),
        );
    }
    space.create(
        "security.istio.io/v1beta1",
        "PeerAuthentication",
        "all",
        json!({"spec": {"mtls": {"mode": "STRICT"}}}),
    );
    space.app("bot").expose();
    let app = space.tripped("bot", json!({}));
    let warnings = wait_for("the warnings", || app.status()["response"]["warnings"].as_array().cloned());
    assert!(
        warnings.len() == 2
            && text(&warnings[0]).contains("mTLS")
            && text(&warnings[1]).contains("Route numbered")
    );
}
