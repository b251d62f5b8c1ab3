use std::time::Duration;

use http::Method;

use crate::support::{operator::Operator, proxy::Proxy, *};

#[test]
fn a_fix_goes_ahead_of_the_crashes_that_wait() {
    let space = Space::new("queue");
    let proxy = Proxy::start(&space);
    let _operator = Operator::start(&space, &format!("--outage-workloads 0 {}", proxy.flag));
    let app = space.guarded(&staged::manifest("fixed"), json!({}));
    app.crash_until_open();
    let count = if sweeps_all() { 300 } else { 60 };
    let others: Vec<App> = (0..count)
        .map(|index| space.guarded(&staged::manifest(&format!("other-{index}")), json!({})))
        .collect();
    let all_pods = || Some(api::list(&space.path("api/v1", "pods"))).filter(|pods| pods.len() == count);
    let pods = wait_for("the pods", all_pods);
    until("the operator to know them", || {
        space.breakers().iter().all(|breaker| breaker["status"]["revision"] == "1")
    });

    // A slow API server, so that the queue is still long when the fix comes.
    proxy.plan.lock().delay = Duration::from_secs(1);
    pods.iter().for_each(|pod| staged::set_status(pod, &staged::crashed(0)));
    let before = proxy.plan.lock().exchanges.len();
    app.deploy_revision("2");
    until("the replicas", || app.replicas() == 1);
    let exchanges = proxy.plan.lock().exchanges.split_at(before).1.to_vec();
    let ahead = exchanges.iter().take_while(|exchange| !exchange.path.contains("/deployments/fixed"));
    let begun = ahead
        .filter(|exchange| exchange.method == Method::GET && exchange.path.contains("/deployments/other-"));
    let begun = begun.count();
    assert!(begun < count / 3, "{begun} is more than the workers took up while the deploy was on its way");
    assert!(others.iter().filter(|other| other.replicas() == 1).count() > count / 2, "the queue was short");
}
