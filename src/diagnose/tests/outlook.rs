//! Which failures only a deploy can mend.

use serde_json::{Value, json};

use super::{SIGNATURES, evidence};
use crate::{
    api::{CannotStart, Cause, Time, Upstream},
    diagnose::{
        ConfigMap, DependencyState, Evidence, Outlook, Outlook::*, Spec, UpstreamState, diagnose, outlook,
        suspect_running,
    },
};

fn of(evidence: &Evidence) -> Outlook {
    outlook(evidence, &diagnose(evidence), None)
}

fn spec(mut container: Value) -> Spec {
    container["name"] = "app".into();
    Spec::new(json!({"containers": [container]}), "app")
}

fn stuck(reason: &str, message: &str) -> Evidence {
    let (pod, container) = ("api".into(), Some("app".into()));
    let pod = CannotStart { pod, container, reason: reason.into(), message: message.into(), since: Time(0) };
    Evidence { cannot_start: Some(pod), spec: spec(json!({})), ..Evidence::default() }
}

fn map_with(key: &str) -> Vec<ConfigMap> {
    vec![ConfigMap { name: "mail".into(), keys: vec![key.into()], edited_at: None }]
}

#[test]
fn a_crash_goes_by_its_cause() {
    for (code, log, expected) in [
        (127, "sh: serve: not found", NeedsDeploy),
        (1, "fatal: DATABASE_URL is not set", NeedsDeploy),
        (2, "panic: runtime error: index out of range [3] with length 3", Doubtful),
        (1, "dial tcp db.example.com:5432: connection refused", MayHeal),
        (1, "FATAL: password authentication failed for user \"shop\"", MayHeal),
        (1, "ERROR: relation \"orders\" does not exist", MayHeal),
        (1, "boom", MayHeal),
    ] {
        assert_eq!(of(&Evidence { spec: spec(json!({})), ..evidence(code, log) }), expected, "{log}");
    }
}

#[test]
fn a_variable_may_still_come_from_a_secret_or_from_a_config_map_that_is_not_there() {
    for (source, config_maps, expected) in [
        ("secretRef", Vec::new(), MayHeal),
        ("configMapRef", Vec::new(), MayHeal),
        ("configMapRef", map_with("SMTP_HOTS"), NeedsDeploy),
    ] {
        let spec = spec(json!({"envFrom": [{source: {"name": "mail"}}]}));
        assert_eq!(
            of(&Evidence { spec, config_maps, ..evidence(1, "fatal: SMTP_HOST is not set") }),
            expected
        );
    }
}

#[test]
fn a_dependency_goes_by_what_stands_behind_it() {
    for (state, expected) in [
        (UpstreamState::NotReady, OnItsWay),
        (UpstreamState::Fails(Cause::CannotStart), MayHeal),
        (UpstreamState::Fails(Cause::BadCommand), Doubtful),
    ] {
        let (service, id, upstream) = ("db".into(), "shop/db".into(), Some((Upstream::default(), state)));
        let dependency = Some(DependencyState::Down { service, id, upstream, idle_selector: None });
        assert_eq!(
            of(&Evidence { dependency, ..evidence(1, "dial tcp db:5432: connection refused") }),
            expected
        );
    }
}

#[test]
fn a_pod_that_cannot_start_goes_by_what_it_lacks() {
    let no_key = "couldn't find key SMTP_HOST in ConfigMap shop/mail";
    for (reason, message, key, expected) in [
        ("CreateContainerConfigError", no_key, "smtp_host", NeedsDeploy),
        ("CreateContainerConfigError", no_key, "PORT", MayHeal),
        ("CreateContainerConfigError", "secret \"mail\" not found", "", MayHeal),
        ("ErrImagePull", "failed to resolve reference \"shop/api:3\": shop/api:3: not found", "", Doubtful),
        ("ErrImagePull", "failed to authorize: 401 Unauthorized", "", MayHeal),
        ("InvalidImageName", "", "", NeedsDeploy),
        ("ContainerCreating", "", "", OnItsWay),
        ("FailedCreate", "violates PodSecurity \"restricted:latest\"", "", NeedsDeploy),
        (
            "FailedCreate",
            "exceeded quota: team, requested: cpu=2, used: cpu=0, limited: cpu=1",
            "",
            NeedsDeploy,
        ),
        ("FailedCreate", "exceeded quota: team, requested: cpu=1, used: cpu=1, limited: cpu=1", "", MayHeal),
        ("FailedCreate", "serviceaccount \"api\" not found", "", MayHeal),
        ("Unschedulable", "0/1 nodes are available: 1 node(s) were unschedulable.", "", MayHeal),
    ] {
        assert_eq!(
            of(&Evidence { config_maps: map_with(key), ..stuck(reason, message) }),
            expected,
            "{reason} {message}"
        );
    }
}

#[test]
fn a_request_that_no_node_can_meet_is_hopeless_only_where_none_can_be_added() {
    let cloud = json!({"node.kubernetes.io/instance-type": "small"});
    for (labels, event, expected) in [
        (json!({}), "", NeedsDeploy),
        (cloud.clone(), "", MayHeal),
        (cloud, "NotTriggerScaleUp", NeedsDeploy),
    ] {
        let nodes = json!([{"metadata": {"labels": labels}, "status": {"allocatable": {"cpu": "2"}}}]);
        let evidence = Evidence {
            spec: spec(json!({"resources": {"requests": {"cpu": "64"}}})),
            nodes: Some(serde_json::from_value::<Vec<_>>(nodes).unwrap().into()),
            events: serde_json::from_value(json!([{"reason": event}])).unwrap(),
            ..stuck("Unschedulable", "1 Insufficient cpu.")
        };
        assert_eq!(of(&evidence), expected);
    }
}

#[test]
fn a_pod_that_is_not_ready_goes_by_its_probes_answer() {
    let (refused, other_port) = ("connection refused", "listening on :9090");
    for (probe, answer, count, log, ports, expected) in [
        ("Readiness", "statuscode: 404", 2, "", &[][..], NeedsDeploy),
        ("Readiness", "statuscode: 404", 1, "", &[], MayHeal),
        ("Startup", "statuscode: 404", 9, "", &[], MayHeal),
        ("Readiness", "statuscode: 503", 9, "", &[], OnItsWay),
        ("Readiness", refused, 9, "", &[], OnItsWay),
        ("Readiness", refused, 2, other_port, &[8080], NeedsDeploy),
        ("Readiness", refused, 9, other_port, &[8080, 9090], OnItsWay),
        ("Readiness", refused, 9, "ERROR password authentication failed for user \"shop\"", &[], MayHeal),
    ] {
        let ports = Vec::from_iter(ports.iter().map(|port| json!({"containerPort": port})));
        let event = json!({"reason": "Unhealthy", "message": format!("{probe} probe failed: {answer}"), "count": count});
        let evidence = Evidence {
            spec: spec(
                json!({format!("{}Probe", probe.to_lowercase()): {"httpGet": {"port": 8080}}, "ports": ports}),
            ),
            events: serde_json::from_value(json!([event])).unwrap(),
            reading: suspect_running(log, &SIGNATURES),
            is_running: true,
            ..stuck("NotReady", "")
        };
        assert_eq!(of(&evidence), expected, "{probe} {answer} {log}");
    }
}
