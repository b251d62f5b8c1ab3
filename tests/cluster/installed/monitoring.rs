use crate::support::{
    shell::{Process, assert_has, attempt, free_port, run},
    *,
};

const DASHBOARD: &str = include_str!("../../../charts/crashloop-breaker/files/dashboard.json");

#[test]
fn prometheus_scrapes_both_components_and_answers_every_dashboard_query() {
    let space = Space::new("monitoring");
    let pods = api::list(&format!("/api/v1/namespaces/{SYSTEM}/pods"));
    let targets: Vec<String> =
        pods.iter().map(|pod| format!("{}:8080", text(&pod["status"]["podIP"]))).collect();
    assert_eq!(targets.len(), 4);
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [std::fs::canonicalize("charts/crashloop-breaker/files/alerts.yaml").unwrap()],
        "scrape_configs": [{"job_name": "chart", "honor_labels": true, "static_configs": [{"targets": targets}]}],
    });
    let address = format!("127.0.0.1:{}", free_port());
    let (config, data) = (space.write("prometheus.json", config), space.file("data"));
    let command = format!(
        "prometheus --config.file {config} --storage.tsdb.path {} --web.listen-address {address}",
        data.display()
    );
    let _prometheus = Process::start(&command, &space.file("prometheus.log"));
    let has_result = |query: &str| {
        let query = space.write("query", query);
        attempt(&format!("curl -sSf {address}/api/v1/query --data-urlencode query@{query}")).is_ok_and(
            |answer| !items(&serde_json::from_str::<Value>(&answer).unwrap()["data"]["result"]).is_empty(),
        )
    };

    space.tripped("bot", json!({}));
    let alert = format!(
        r#"ALERTS{{alertname="CrashLoopBreakerTripped", alertstate="firing", namespace="{}"}}"#,
        space.name
    );
    until("the alert", || has_result(&alert));
    for panel in items(&serde_json::from_str::<Value>(DASHBOARD).unwrap()["panels"]) {
        for target in items(&panel["targets"]) {
            until(text(&target["expr"]), || has_result(text(&target["expr"])));
        }
    }
    for target in &targets {
        run(&format!("curl -sSf {target}/metrics | promtool check metrics"));
        let through_ingress = run(&format!("curl -sSi -H 'X-Real-IP: 192.0.2.1' {target}/metrics"));
        assert!(
            through_ingress.starts_with("HTTP/1.1 503") && !through_ingress.contains("crashloop_breaker")
        );
    }
}

#[test]
fn the_alert_rules_pass_their_unit_tests() {
    assert_has(&run("promtool test rules tests/fixtures/alerts_test.yaml"), &["SUCCESS"]);
}

#[test]
fn the_chart_lints_renders_its_options_and_refuses_unknown_values() {
    let options = "--set monitoring.alerts.enabled=true,monitoring.serviceMonitor.enabled=true,monitoring.dashboard.enabled=true";
    for helm in ["$HELM3", "$HELM4"] {
        run(&format!(
            "{helm} lint --strict charts/crashloop-breaker {options} -f examples/values/receivers.yaml"
        ));
    }
    let render = |flags: &str| attempt(&format!("$HELM4 template charts/crashloop-breaker {flags}"));
    assert_has(
        &render(options).unwrap(),
        &["kind: PrometheusRule", "kind: ServiceMonitor", "grafana_dashboard"],
    );
    assert_has(&render("--set image.tag=20261225").unwrap(), &["crashloop-breaker:20261225"]);
    assert_has(&render("--set policy.mdoe=Enforce").unwrap_err(), &["mdoe"]);
    assert_has(&render("--set receivers.default.webhook.uri=x").unwrap_err(), &["uri"]);
    // A tool that renders the chart with no cluster at hand assumes such a version.
    assert_has(
        &render("--kube-version 1.20.0").unwrap(),
        &["crashloop-breaker-mask", "crashloop-breaker-limits"],
    );
    assert!(
        !render("--kube-version 1.29.0 --set mask.enabled=false")
            .unwrap()
            .contains("kind: ValidatingAdmissionPolicy")
    );
}
