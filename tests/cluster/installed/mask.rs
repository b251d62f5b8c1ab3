use std::time::{Duration, Instant};

use crate::support::{shell::assert_has, *};

#[test]
fn a_client_that_forces_the_replicas_back_starts_no_pod_and_no_write_war() {
    let space = Space::new("contested");
    let app = space.tripped("bot", json!({}));
    app.await_mask();
    let created =
        || space.kubectl("get events --field-selector involvedObject.kind=Pod,reason=Scheduled -o name");
    let (pods_before, generation) = (created(), api::get(&app.path())["metadata"]["generation"].clone());
    let file = space.write("bot.json", Manifest::new("bot").replicas(2).within(&space));
    let started = Instant::now();
    for second in 1..=30 {
        space.kubectl(&format!(
            "apply --server-side --force-conflicts --validate=false --field-manager gitops -f {file}"
        ));
        // This is the client's pace, not a wait for a result.
        std::thread::sleep(Duration::from_secs(second).saturating_sub(started.elapsed()));
    }
    assert_eq!(created(), pods_before);
    let changes =
        api::get(&app.path())["metadata"]["generation"].as_u64().unwrap() - generation.as_u64().unwrap();
    assert_eq!(changes, 1, "the count stands, and is left to the mask");
    assert_has(text(&app.status()["message"]), &["Someone set its replicas to 2"]);
    assert_has(&space.kubectl("get deployment bot -o jsonpath={.status.conditions}"), &["describe clb bot"]);

    space.deploy(&Manifest::new("neighbour").fixed()).await_ready(1);
    // The ReplicaSet is deep in its back-off by now, and must still start the probe's pod at once.
    app.mend();
    app.request_probe();
    app.await_back("ProbeSucceeded", 2);
    assert_eq!(
        api::get(&app.path())["metadata"]["generation"],
        generation.as_u64().unwrap() + 1,
        "never through zero"
    );
}

#[test]
fn a_raise_earns_a_probe_and_becomes_the_count() {
    let space = Space::new("raised");
    let app = space.tripped("bot", probing());
    app.await_mask();
    app.mend();
    app.scale(3);
    app.await_back("ProbeSucceeded", 3);
}

#[test]
fn the_mask_looks_only_at_revisions_that_fail() {
    let space = Space::new("narrow");
    let listed = || {
        let binding = api::get(
            "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicybindings/crashloop-breaker-mask",
        );
        items(&binding["spec"]["matchResources"]["objectSelector"]["matchExpressions"][0]["values"]).to_vec()
    };
    let app = space.guarded(&staged::manifest("narrow"), json!({"trip": {"burstThreshold": 2}}));
    let hash = wait_for("the pod", || app.pods().pop())["metadata"]["labels"]["pod-template-hash"].take();
    until("a list without it", || !listed().is_empty() && !listed().contains(&hash));
    app.crash(0);
    until("its first burst to list it", || listed().contains(&hash));
    assert_eq!(app.status()["state"], "Closed");
    app.crash_until_open();
    app.await_mask();
    app.deploy_revision("2");
    until("the fix to take it off", || !listed().contains(&hash));
}
