use crate::support::{shell::run, *};

#[test]
fn uninstalling_gives_every_workload_back_and_leaves_nothing() {
    let space = Space::new("uninstall");
    let _policy = Policy::of_chart(&space, json!({}));
    let by_policy = space.deploy(&Manifest::new("by-policy").replicas(3));
    let by_hand = space.tripped("by-hand", json!({}));
    let database = space.guarded(&Manifest::new("database").stateful("OrderedReady").replicas(2), json!({}));
    let report = space.guarded(&staged::manifest("report").scheduled(jobs::NEVER, "Never"), json!({}));
    report.start_job();
    until("the CronJob to trip", || {
        report.end_job_pods(1);
        report.status()["state"] == "Open"
    });
    by_policy.await_trip();
    assert_eq!(by_policy.status()["stop"], "KeepCount");
    database.await_trip();
    database.mend();
    for app in [&by_hand, &by_policy] {
        app.expose();
        app.mend();
    }
    until("the stand-ins", || space.stand_ins().len() == 2);

    run(&format!("$HELM4 uninstall crashloop-breaker -n {SYSTEM} --wait"));
    by_hand.await_back("Released", 2);
    by_policy.await_ready(3);
    database.await_back("Released", 2);
    report.await_nothing_to_undo();
    assert_eq!((space.breakers().len(), space.stand_ins().len()), (3, 0));
    for kind in ["validatingadmissionpolicies", "validatingadmissionpolicybindings"] {
        let list = api::get(&format!("/apis/admissionregistration.k8s.io/v1/{kind}"));
        assert!(list.is_object() && items(&list["items"]).is_empty(), "{list}");
    }
    run(&format!("kubectl delete namespace {} {SYSTEM} --timeout 2m", space.name));
    run("kubectl delete -f crds --timeout 1m");
}
