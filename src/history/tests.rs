use std::time::Duration;

use super::*;
use crate::api::Time;

fn stub(namespace: &str, time: i64, has_ended: bool) -> Stub {
    let ended_at = has_ended.then_some(Time(time));
    Stub {
        namespace: namespace.into(),
        name: format!("{namespace}-{time}"),
        created_at: Time(time),
        ended_at,
    }
}

#[test]
fn expired_records_go_and_then_the_oldest_of_the_namespace_with_most() {
    let retention = Retention { keep: Duration::from_secs(100), max_records: 4 };
    let mut records = vec![stub("shop", 0, true), stub("shop", 10, true), stub("previews", 1, false)];
    records.extend([20, 30].map(|time| stub("previews", time, true)));
    let mut surplus = |needs_room| -> Vec<String> {
        retention
            .take_surplus(&mut records, needs_room, Time(100))
            .into_iter()
            .map(|stub| stub.name)
            .collect()
    };
    assert_eq!(surplus(false), ["shop-0"]);
    assert_eq!(surplus(true), ["previews-20"]);
    assert!(surplus(true).is_empty());
}
