use crate::{
    installed::answer::{await_answer, count_answers},
    standalone::{
        life::{Kind, Step, live},
        mail,
    },
    support::{
        inbox::Inbox,
        shell::{Process, assert_has, attempt, free_port, run},
        *,
    },
};

/// Returns what Helm prints.
fn upgrade(flags: &str) -> String {
    let printed = run(&format!(
        "$HELM4 upgrade crashloop-breaker charts/crashloop-breaker -n {SYSTEM} -f tests/fixtures/values.yaml --wait {flags}"
    ));
    until("the old pods to go", || {
        api::list(&format!("/api/v1/namespaces/{SYSTEM}/pods"))
            .iter()
            .all(|pod| pod["metadata"]["deletionTimestamp"].is_null())
    });
    printed
}

#[test]
fn enforce_in_acts_in_its_namespaces_and_observe_only_gives_everything_back() {
    let (selected, protected) = (Space::new("enforce-in"), Space::new("extra"));
    let flags = format!(
        "--set policy.template.trip.burstThreshold=1,policy.enforceIn.matchLabels.stage=preview \
         --set 'protectedNamespaces={{shop}},extraProtectedNamespaces={{{},{SYSTEM}}}'",
        protected.name
    );
    let notes = upgrade(&flags);
    assert_has(&notes, &["enforce-in enforces", "WARNING: namespace kube-system is not protected"]);
    assert_eq!(notes.matches("WARNING").count(), 1);
    protected.guarded(&staged::manifest("bot"), json!({})).await_reason("Protected");
    let by_policy = selected.deploy(&staged::manifest("by-policy"));
    until("catch-all to observe it", || {
        by_policy.crash(0);
        by_policy.status()["reason"] == "WouldTrip"
    });
    run(&format!("kubectl label namespace {} stage=preview", selected.name));
    let by_hand = selected.guarded(&staged::manifest("by-hand"), json!({}));
    by_policy.crash_until_open();
    by_hand.crash_until_open();

    assert_has(&upgrade(&format!("{flags} --set observeOnly=true")), &["observeOnly is on"]);
    for app in [by_policy, by_hand] {
        until("it to be given back and observed", || {
            app.crash(0);
            app.status()["reason"] == "WouldTrip" && app.replicas() == 1
        });
        assert_eq!(app.condition("Ready")["reason"], "ObserveOnly");
    }
}

#[test]
fn the_standby_takes_over_and_stand_ins_follow_the_responders_pods() {
    let space = Space::new("moving");
    let app = space.tripped("bot", json!({}));
    let address = app.expose();
    await_answer(&address, "http/1.1 503");
    let endpoints =
        || space.stand_ins().pop().map(|slice| items(&slice["endpoints"]).to_vec()).unwrap_or_default();
    let before = endpoints();
    let leader =
        run(&format!("kubectl -n {SYSTEM} get lease crashloop-breaker -o jsonpath={{.spec.holderIdentity}}"));
    run(&format!("kubectl -n {SYSTEM} delete pod {leader}"));
    run(&format!("kubectl -n {SYSTEM} rollout restart deployment/crashloop-breaker-responder"));
    until("the new pods", || {
        assert_has(&run(&format!("curl -sSi --max-time 10 {address}")), &["HTTP/1.1 503"]);
        endpoints().len() == 2 && endpoints().iter().all(|endpoint| !before.contains(endpoint))
    });
}

#[test]
fn with_no_operator_a_stand_in_steps_aside_for_a_fixed_workload_and_for_a_call_that_is_to_wake_one() {
    upgrade("");
    let space = Space::new("unattended");
    let [fixed, broken] = ["fixed", "broken"].map(|name| space.tripped(name, json!({})));
    let addresses = [&fixed, &broken].map(App::expose);
    addresses.iter().for_each(|address| await_answer(address, "http/1.1 503"));
    let sleeper = space.deploy(&staged::manifest("sleeper"));
    keda::idle_scaled_object(&sleeper, json!({}));
    sleeper.expose();
    sleeper.guard(json!({"probe": {"enabled": true, "minInterval": "40s"}}));
    sleeper.crash_until_open();
    sleeper.scale(0);
    until("its stand-in", || space.stand_ins().len() == 3);
    upgrade("--set replicas=0");
    fixed.deploy_fix();
    fixed.scale(1);
    fixed.await_ready(1);
    until("every answer to be the workload's", || count_answers(&addresses[0], "fixed serves") == 60);
    until("the sleeper's stand-in to go at its probe", || space.stand_ins().len() == 1);
    assert_eq!(sleeper.status()["state"], "Open");
    await_answer(&addresses[1], "http/1.1 503");
    upgrade("");
}

#[test]
fn the_charts_options_work() {
    let space = Space::new("options");
    let inbox = Inbox::open();
    run(&format!(
        "kubectl -n {SYSTEM} create secret generic hooks --from-file url={}",
        space.write("url", inbox.url() + "\n")
    ));
    upgrade(
        "--set mask.enabled=false,watchSecrets=true,captureLogs=false,responder.lastResort=true,policy.mode=Enforce \
         --set policy.template.stop=ScaleToZero,policy.template.trip.burstThreshold=1,rollback.enabled=true \
         --set receivers.default.webhook.url.secretKeyRef.name=hooks,receivers.default.webhook.url.secretKeyRef.key=url",
    );
    let secret = space.create("v1", "Secret", "settings", json!({}));
    let app = space
        .deploy(&Manifest::new("bot").container(json!({"envFrom": [{"secretRef": {"name": "settings"}}]})));
    let address = app.expose();
    let database = space.deploy(&Manifest::new("database").stateful("Parallel"));
    let report = space.guarded(&staged::manifest("report").scheduled(jobs::NEVER, "Never"), json!({}));
    report.start_job();
    space.until("the CronJob to be only reported, since nothing could stop it", || {
        report.end_job_pods(1);
        report.status()["reason"] == "ReportOnly"
    });
    app.await_trip();
    // `policy.mode` enforces on Deployments alone.
    database.await_reason("WouldTrip");
    assert_eq!(database.replicas(), 1);
    assert_eq!(inbox.await_letters(1)[0].json()["data"]["workload"]["name"], "bot");
    assert_eq!(app.status()["lastCrash"]["logTail"], Value::Null);
    await_answer(&address, "http/1.1 503");

    // With no mask the operator goes on scaling back, even once it is contested.
    for _ in 0..4 {
        app.scale(1);
        app.await_trip();
    }
    assert_eq!(app.condition("Contested")["status"], "True");
    api::merge(&secret, &json!({"stringData": {"FIXED": "1"}}));
    app.await_ready(1);
    assert_eq!(app.status()["state"], "HalfOpen");

    space.app("shop").mend();
    let shop = space.guarded(&Manifest::new("shop"), json!({"badRollout": "Rollback"}));
    shop.await_healthy(1);
    shop.deploy_bad_revision();
    shop.await_back("RolledBack", 1);
    assert_eq!(shop.condition("Ready")["status"], "True");

    let broken = "--set receivers.default.slack.url=hooks.example.com/SECRET-TOKEN";
    run(&format!(
        "$HELM4 upgrade crashloop-breaker charts/crashloop-breaker -n {SYSTEM} -f tests/fixtures/values.yaml {broken}"
    ));
    let logs = || {
        attempt(&format!("kubectl -n {SYSTEM} logs -l app.kubernetes.io/component=operator"))
            .unwrap_or_default()
    };
    until("the new pod to name the key", || logs().contains("receivers.default.slack.url: is not a URL"));
    assert!(!logs().contains("SECRET-TOKEN"));
    upgrade("");
}

#[test]
fn restarting_the_api_server_changes_no_outcome() {
    upgrade("--set replicas=0,policy.enabled=false");
    let space = Space::new("wait-restart");
    let app =
        space.deploy(&Manifest::new("slow").starting_with("until [ -e /flags/slow ]; do sleep 1; done"));
    let mut waiter = waiter::Waiter::start(&space, "slow --timeout 1h");
    waiter.await_line("new pods");
    live(
        Kind::Deployment,
        "API server restarts",
        |_| (),
        |step, _| {
            if sweeps_all() || step == Step::Deploy {
                // The cluster has a PID namespace of its own, and starts the server again.
                run("kill -KILL $(pgrep -x kube-apiserver)");
                until("the API server", || attempt("kubectl get --raw /readyz").is_ok());
            }
        },
    );
    app.mend();
    waiter.ends_with(0, &["A watch has failed", "The watches work again."]);
    upgrade("");
}

#[test]
fn nine_previews_that_fail_together_hold_only_their_own_namespace() {
    upgrade("--set outage.workloads=10,outage.window=15m");
    let (previews, shop) = (Space::new("previews"), Space::new("shop"));
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "8s"}});
    let held: Vec<App> = (0..9)
        .map(|index| previews.guarded(&staged::manifest(&format!("pr-{index}")), spec.clone()))
        .collect();
    let other = shop.guarded(&staged::manifest("bot"), spec);
    until("the pods", || held.iter().chain([&other]).all(|app| app.pods().len() == 1));
    until("the other team's trip", || {
        held.iter().chain([&other]).for_each(|app| app.crash(0));
        other.replicas() == 0 && held.iter().all(|app| app.status()["reason"] == "WidespreadFailure")
    });
}

#[test]
fn a_release_installs_from_the_registry_that_it_was_pushed_to_and_trusts_a_private_ca() {
    let space = Space::new("release");
    let address = format!("127.0.0.1:{}", free_port());
    let config = json!({"version": "0.1", "http": {"addr": address}, "storage": {"inmemory": {}}});
    let _registry = Process::start(
        &format!("docker-registry serve {}", space.write("registry.json", config)),
        &space.file("registry.log"),
    );
    until("the registry", || attempt(&format!("curl -sSf {address}/v2/")).is_ok());
    let dist = space.file("dist").display().to_string();
    run(&format!(
        "RELEASE_PROFILE=dev RELEASE_ARCHES=native hack/release --plain-http --out {dist} {address}/team https://example.com/v"
    ));
    let version = env!("CARGO_PKG_VERSION");
    let printed = run(&format!(
        "cd {dist}; sha256sum --check SHA256SUMS; tar xzf crashloop-breaker-{version}-linux-*.tar.gz; ./crashloop-breaker --version"
    ));
    assert_has(&printed, &[".tgz: OK", ".tar.gz: OK", &format!("crashloop-breaker {version}")]);
    let krew: Value = serde_saphyr::from_str(&run(&format!("cat {dist}/crashloop-breaker.yaml"))).unwrap();
    let platform = &krew["spec"]["platforms"][0];
    let archive = text(&platform["uri"]).strip_prefix("https://example.com/v/").unwrap();
    assert_has(&run(&format!("sha256sum {dist}/{archive}")), &[text(&platform["sha256"])]);

    let (server, smtp) = mail::start_server(&space, "STARTTLS");
    let values = space.write("values.json", json!({"receivers": {"default": {"smtp": smtp}}}));
    run(&format!(
        "$HELM4 upgrade crashloop-breaker oci://{address}/team/charts/crashloop-breaker --version {version} --plain-http \
         -n {SYSTEM} --reset-values -f {values} --set-file privateCA=$CLUSTER_DIR/ca.crt --wait"
    ));
    let pods = api::list(&format!(
        "/api/v1/namespaces/{SYSTEM}/pods?labelSelector=app.kubernetes.io/component=operator"
    ));
    let is_released = |pod: &&Value| {
        pod["spec"]["containers"][0]["image"] == format!("{address}/team/crashloop-breaker:{version}")
    };
    let pod = text(&pods.iter().find(is_released).unwrap()["metadata"]["name"]);
    assert_has(
        &run(&format!("kubectl -n {SYSTEM} exec {pod} -- /crashloop-breaker test-message")),
        &["delivered"],
    );
    assert_has(&server.log(), &["admin@example.com"]);
    upgrade("");
}

#[test]
fn while_the_mask_does_not_work_no_pod_is_deleted_and_it_is_stopped_once_it_does() {
    upgrade("");
    // With no policy the binding is there and has no effect, as just after an install.
    for missing in ["validatingadmissionpolicybinding", "validatingadmissionpolicy"] {
        let space = Space::new("no-mask");
        let _policy = Policy::of_chart(&space, json!({}));
        let earlier = space.deploy(&staged::manifest("earlier"));
        earlier.crash_until_open();
        run(&format!("kubectl delete {missing} crashloop-breaker-mask"));
        let has_lost_pod = wait_for("the earlier stop to lose its mask", || earlier.pod_uids().pop());
        let later = space.deploy(&staged::manifest("later"));
        let pods = [has_lost_pod, wait_for("its pod", || later.pod_uids().pop())];
        let apps = [earlier, later];
        for app in &apps {
            until("it to be only reported", || {
                app.crash(0);
                app.status()["reason"] == "ReportOnly"
            });
            assert_has(text(&app.status()["message"]), &["only reported", "admission policy"]);
        }
        assert_eq!(apps.each_ref().map(App::pod_uids), pods.map(|uid| vec![uid]));
        upgrade("");
        apps.iter().for_each(App::crash_until_open);
    }
}

#[test]
fn an_operator_that_is_deleted_with_no_hook_gives_every_workload_back() {
    upgrade("");
    let space = Space::new("no-hook");
    let _policy = Policy::of_chart(&space, json!({}));
    let (kept, scaled) =
        (space.deploy(&staged::manifest("kept")), space.guarded(&staged::manifest("scaled"), json!({})));
    for app in [&kept, &scaled] {
        app.expose();
        app.crash_until_open();
    }
    until("the stand-ins", || space.stand_ins().len() == 2);
    // This is what Argo CD deletes first.
    run(&format!("kubectl -n {SYSTEM} delete deployment crashloop-breaker --cascade=foreground"));
    assert_eq!((scaled.replicas(), space.stand_ins().len(), space.breakers().len()), (1, 0, 1));
    until("the pod", || kept.pods().len() == 1);
    upgrade("");
}

#[test]
fn the_alerts_come_where_their_crds_exist_and_enforcing_in_silence_gets_a_warning() {
    let rendered = |flags: &str| {
        run(&format!(
            "$HELM4 upgrade crashloop-breaker charts/crashloop-breaker -n {SYSTEM} --reset-values --dry-run=server {flags}"
        ))
    };
    let warns = |flags: &str| rendered(flags).contains("WARNING: nobody is told of a stop");
    assert!(warns("--set policy.mode=Enforce") && warns("--set policy.enforceIn.matchLabels.a=b"));
    assert!(!warns("") && !warns("-f tests/fixtures/values.yaml --set policy.mode=Enforce"));
    assert_has(
        &rendered("--set policy.mode=Enforce,mask.enabled=false"),
        &["WARNING: the policies stop nothing"],
    );
    let _crds = ["PrometheusRule", "ServiceMonitor"]
        .map(|kind| global::crd("monitoring.coreos.com", kind, json!({"name": "v1"})));
    until("Helm to see the CRDs", || {
        rendered("").contains("kind: ServiceMonitor") && rendered("").contains("kind: PrometheusRule")
    });
    assert!(
        !warns("--set policy.mode=Enforce")
            && warns("--set policy.mode=Enforce,monitoring.alerts.enabled=false")
    );
    let doubts = |flags: &str| rendered(flags).contains("Check that your Prometheus loads them");
    assert!(doubts("--set policy.mode=Enforce"));
    assert!(!doubts("--set policy.mode=Enforce,monitoring.alerts.labels.release=prometheus"));
}
