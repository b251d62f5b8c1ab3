use crate::support::{
    keda::{HttpAddOn, start_operator},
    shell::{assert_has, run},
    *,
};

#[test]
#[ignore = "needs KEDA"]
fn keda_keeps_the_count_through_a_trip_a_failed_probe_a_good_one_and_a_deploy() {
    let space = Space::new("real-keda");
    let _keda = start_operator(&space);
    let app = space.deploy(&Manifest::new("bot").replicas(2));
    let trigger = json!({"type": "cron", "metadata": {"timezone": "Etc/UTC", "start": "0 0 1 1 *", "end": "1 0 1 1 *", "desiredReplicas": "2"}});
    let spec = json!({"scaleTargetRef": {"name": "bot"}, "minReplicaCount": 2, "pollingInterval": 1, "triggers": [trigger]});
    let scaled_object = space.create("keda.sh/v1alpha1", "ScaledObject", "bot", json!({"spec": spec}));
    until("KEDA's HPA", || !api::get(&scaled_object)["status"]["hpaName"].is_null());
    app.guard(json!({"stop": "ScaleToZero"}));
    app.await_trip();
    app.request_probe();
    app.await_failed_probes(1);
    app.await_trip();
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    app.spoil();
    app.await_trip();
    assert_eq!(
        (app.generation(), &api::get(&scaled_object)["metadata"]["annotations"]),
        (json!(1), &Value::Null)
    );
    app.deploy_fix();
    app.await_back("Deployed", 2);
    space.kubectl("delete scaledobjects --all");
}

fn pods_started(space: &Space) -> String {
    space.kubectl("get events --field-selector involvedObject.kind=Pod,reason=Scheduled -o name")
}

#[test]
#[ignore = "needs KEDA"]
fn a_sleeping_bot_trips_after_its_grace_answers_every_call_and_comes_back() {
    let space = Space::new("sleeping-bot");
    let trip = json!({"burstThreshold": 2, "burstCooldown": "20s", "grace": "60s"});
    let rules = json!({"trip": trip, "response": {"message": "The bot is off."}, "notify": {"receivers": ["unused"]}});
    let _policy = Policy::of_chart(&space, rules);
    space.app("bot").mend();
    let app = space.deploy(&Manifest::new("bot"));
    app.await_ready_for(1, 5);
    let add_on = HttpAddOn::in_front_of(&app);
    assert_has(&add_on.call(60), &["bot serves"]);
    add_on.await_sleep();

    app.spoil();
    space.until("its wakes to trip it", || {
        add_on.call(3);
        add_on.await_sleep();
        app.status()["state"] == "Open"
    });
    assert!(app.event_reasons("Deployment").contains(&"InGrace".into()));
    until("our answer", || add_on.call(3).contains("The bot is off."));
    let before = pods_started(&space);
    let answers = run(&format!("curl --max-time 20 {}", add_on.arguments("?[1-1000]")));
    assert_eq!((answers.matches("The bot is off.").count(), pods_started(&space)), (1000, before));

    add_on.await_sleep();
    app.request_probe();
    until("the stand-in to step aside", || space.stand_ins().is_empty());
    assert_eq!((app.replicas(), &app.status()["probe"]["isAsleep"]), (0, &json!(true)));
    space.until("a call to start the probe, which fails", || {
        add_on.call(3);
        app.status()["reason"] == "ProbeFailed"
    });
    until("our answer again", || add_on.call(3).contains("The bot is off."));
    assert_eq!(items(&app.status()["notifications"]).len(), 1);

    add_on.await_sleep();
    app.deploy_fix();
    until("the stand-in to go", || space.stand_ins().is_empty());
    for _ in 0..2 {
        until("a call to wake it", || add_on.call(60).contains("bot serves"));
        add_on.await_sleep();
    }
    app.await_nothing_to_undo();
}
