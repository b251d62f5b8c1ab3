use crate::{
    installed::coming_back::{await_full_service, needing, stopped_database},
    support::{operator::Operator, *},
};

#[test]
fn a_return_is_noticed_with_no_responder_and_also_if_it_came_while_no_operator_ran() {
    let space = Space::new("no-responder");
    let operator = Operator::start(&space, "");
    let (database, address) = stopped_database(&space);
    let app = space.guarded(&needing("bot", &address), probing());
    app.await_trip();
    database.scale(1);
    database.await_ready(1);
    await_full_service(&[&app]);

    database.scale(0);
    until("the database to go", || database.pods().is_empty());
    space.kubectl("delete pods -l app=bot");
    app.await_trip();
    drop(operator);
    database.scale(1);
    database.await_ready(1);
    let _operator = Operator::start(&space, "");
    await_full_service(&[&app]);
}

#[test]
fn workloads_that_share_a_dependency_outside_the_cluster_follow_the_first_that_recovers() {
    let space = Space::new("peers");
    let _operator = Operator::start(&space, "");
    let apps = ["one", "two", "three"]
        .map(|name| space.guarded(&Manifest::new(name).replicas(2).starting_with("APP=outside"), probing()));
    apps.iter().for_each(App::await_trip);
    space.write("outside", "");
    apps[0].request_probe();
    apps[0].await_reason("ProbeSucceeded");
    await_full_service(&[&apps[1], &apps[2]]);
}
