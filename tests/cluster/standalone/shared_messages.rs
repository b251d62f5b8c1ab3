//! What the workloads that wait for one database are told.

use super::messages::config_flag;
use crate::support::{inbox::Inbox, operator::Operator, shell::assert_has, *};

#[test]
fn each_is_told_its_own_reason_and_once_more_when_the_database_is_no_longer_the_cause() {
    let (space, inbox) = (Space::new("own-reasons"), Inbox::open());
    let _operator =
        Operator::start(&space, &config_flag(&space, &json!({"default": {"webhook": {"url": inbox.url()}}})));
    let database = space.deploy(&Manifest::new("db").fixed().replicas(0));
    let address = database.expose();
    space.write("error", format!("nc: can't connect to remote host ({address}): Connection refused"));
    let failing = |name| Manifest::new(name).script("cat /flags/error; exit 1");
    let rules = |mode| json!({"mode": mode, "trip": {"burstThreshold": 2}, "notify": {"holds": true}});
    let told = space.guarded(&failing("told"), rules("Notify"));
    let kept = failing("kept").stateful("Parallel");
    let kept = kept.with(json!({"spec": {"persistentVolumeClaimRetentionPolicy": {"whenScaled": "Delete"}}}));
    let kept = space.guarded(&kept, rules("Enforce"));
    let said_of = |app: &App| {
        let letters = inbox.letters().into_iter().map(|letter| letter.json()["data"].take());
        Vec::from_iter(letters.filter(|data| data["workload"]["name"] == app.name))
    };
    space.until("a message for each", || !said_of(&told).is_empty() && !said_of(&kept).is_empty());
    for (app, reason) in [(&told, "WouldTrip"), (&kept, "ReportOnly")] {
        let message = &said_of(app)[0];
        assert_eq!([&message["reason"], &message["otherWorkloads"]], [&json!(reason), &Value::Null]);
        assert_has(text(&message["diagnosis"]["advice"]), &["Fix db", "comes back by itself"]);
    }

    space.write("error", "something else");
    database.scale(1);
    space.until("the corrections", || said_of(&told).len() > 1 && said_of(&kept).len() > 1);
    told.await_more_restarts(3);
    assert_eq!((inbox.letters().len(), &said_of(&told)[1]["isCorrection"]), (4, &json!(true)));
}
