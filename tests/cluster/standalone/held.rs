use super::messages::config_flag;
use crate::support::{inbox::Inbox, operator::Operator, shell::assert_has, *};

fn data(inbox: &Inbox) -> Vec<Value> {
    let letters = inbox.letters().into_iter().map(|letter| letter.json());
    letters
        .inspect(|letter| assert_eq!(letter["type"], "breaker.held"))
        .map(|letter| letter["data"].clone())
        .collect()
}

#[test]
fn each_loop_that_is_left_running_gets_one_message_with_its_cause_and_next_step() {
    let space = Space::new("held");
    let inbox = Inbox::open();
    let flag =
        config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}}})) + " --outage-workloads 0";
    let operator = Operator::start(&space, &flag);
    let spec = json!({"trip": {"burstThreshold": 2}, "notify": {"holds": true}});
    let guarded = |manifest: Manifest| space.guarded(&manifest, spec.clone());

    guarded(Manifest::new("agent").per_node());
    guarded(Manifest::new("typo").container(json!({"image": "127.0.0.1:1/mistyped"})));
    guarded(Manifest::new("no-secret").container(json!({"envFrom": [{"secretRef": {"name": "keys"}}]})));
    let mut mounted = Manifest::new("no-volume").fixed().within(&space);
    mounted["spec"]["template"]["spec"]["volumes"][0] =
        json!({"name": "flags", "secret": {"secretName": "certs"}});
    space.app("no-volume").guard(spec.clone());
    api::create(&mounted);
    let mut with_sidecar = Manifest::new("sidecar").fixed();
    let shipper = json!({"name": "shipper", "image": "local/busybox:1", "command": ["false"]});
    with_sidecar.0["spec"]["template"]["spec"]["containers"].as_array_mut().unwrap().push(shipper);
    guarded(with_sidecar);
    let told = space.guarded(&Manifest::new("told"), merged(spec.clone(), json!({"mode": "Notify"})));
    guarded(
        Manifest::new("blip").starting_with("[ -e /flags/once ] || { touch /flags/once; exit 1; }; FIXED=1"),
    );
    guarded(Manifest::new("stuck").fixed()).await_ready(1);
    space.kubectl(r#"patch deployment stuck -p '{"spec": {"template": {"spec": {"containers": [{"name": "app", "command": ["false"]}]}}}}'"#);

    let expected: [(&str, &[&str]); 7] = [
        ("agent", &["ReportOnly", "on 1 of 1 nodes (node)", "describe daemonset/agent"]),
        ("typo", &["NeverStarts", "127.0.0.1:1/mistyped", "describe deployment/typo"]),
        ("no-secret", &["NeverStarts", "CreateContainerConfigError", "keys", "describe pod"]),
        ("no-volume", &["NeverStarts", "FailedMount", "certs", "describe pod"]),
        ("sidecar", &["StillServing", "container shipper exited", "describe deployment/sidecar"]),
        ("told", &["WouldTrip", "exited with code 1", "describe deployment/told"]),
        ("stuck", &["StillServing", "is Ready", "rollout undo deployment/stuck --to-revision=1"]),
    ];
    space.until("the messages", || inbox.letters().len() >= expected.len());
    until("their delivery to be saved", || !json!(space.breakers()).to_string().contains("\"Pending\""));
    drop(operator);
    let _operator = Operator::start(&space, &flag);
    let bursts = told.status()["bursts"].clone();
    until("another burst", || told.status()["bursts"] != bursts);
    told.await_more_restarts(1);
    let messages = data(&inbox);
    for (name, parts) in expected {
        let own = messages.iter().find(|message| message["workload"]["name"] == name);
        assert_has(&json!(own).to_string(), parts);
    }
    assert_eq!((messages.len(), told.replicas()), (expected.len(), 1));
}

#[test]
fn an_outage_of_twelve_sends_one_message_to_the_default_receiver() {
    let space = Space::new("held-outage");
    let (admins, team) = (Inbox::open(), Inbox::open());
    let receivers =
        json!({"default": {"webhook": {"url": admins.url()}}, "team": {"webhook": {"url": team.url()}}});
    let flag = config_flag(&space, &receivers);
    let operator = Operator::start(&space, &flag);
    let spec = json!({"trip": {"burstThreshold": 2, "burstCooldown": "8s"}, "notify": {"holds": true, "receivers": ["team"]}});
    let apps: Vec<App> = (0..12)
        .map(|index| space.guarded(&staged::manifest(&format!("app-{index}")), spec.clone()))
        .collect();
    until("the pods", || apps.iter().all(|app| app.pods().len() == 1));
    until("all to know that it is told", || {
        apps.iter().for_each(|app| app.crash(0));
        let is_done =
            |status: &Value| status["told"]["outage"].is_string() && !status.to_string().contains("Pending");
        space.breakers().iter().all(|breaker| is_done(&breaker["status"]))
    });
    drop(operator);
    let _operator = Operator::start(&space, &flag);
    let bursts = apps[11].status()["bursts"].clone();
    until("another burst", || {
        apps.iter().for_each(|app| app.crash(0));
        apps[11].status()["bursts"] != bursts
    });
    assert_eq!((data(&admins).len(), team.letters().len()), (1, 0));
    assert_eq!(data(&admins)[0]["reason"], "WidespreadFailure");
}
