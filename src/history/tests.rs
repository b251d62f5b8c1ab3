use std::time::Duration;

use super::*;
use crate::api::{IncidentSpec, LastCrash, Moment, Reason, RecordStub, State, Time};

const HOUR: i64 = 3600;

fn stub(namespace: &str, time: i64, has_ended: bool) -> RecordStub {
    let ended_at = has_ended.then_some(Time(time));
    RecordStub {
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

/// Three pods that crash at once, in this state from an hour after they began to fail.
fn record(started_at: i64, state: State, reason: Reason) -> IncidentSpec {
    IncidentSpec {
        started_at: Time(started_at),
        pods: 3,
        trips: (state == State::Open).into(),
        would_trip: reason == Reason::WouldTrip,
        crash: Some(LastCrash::default()),
        timeline: vec![Moment { time: Time(started_at + HOUR), state, reason, message: String::new() }],
        ..IncidentSpec::default()
    }
}

#[test]
fn a_summary_counts_what_went_on_in_its_period() {
    let mut summary = Summary::of_last(Duration::from_hours(24), Time(100 * HOUR));
    let ended =
        |hour, by, record| IncidentSpec { ended_at: Some(Time(hour * HOUR)), ended_by: Some(by), ..record };
    summary.add("old", &ended(70, Reason::Deployed, record(0, State::Open, Reason::CrashLooping)));
    summary.add("shop", &IncidentSpec { failed_probes: 4, ..record(0, State::Open, Reason::CrashLooping) });
    summary.add("shop", &ended(99, Reason::Recovered, record(97 * HOUR, State::Closed, Reason::WouldTrip)));
    let expected = Totals {
        loops: 2,
        trips: 1,
        would_trips: 1,
        seconds_down: 24 * 3600,
        estimated_starts_prevented: 3 * 24 * 12 - 4,
        estimated_starts_preventable: 3 * 12,
        recovered_by_themselves: 1,
        would_trips_recovered: 1,
        ongoing: 1,
        ..Totals::default()
    };
    assert_eq!((summary.totals, summary.rows().len()), (expected, 1));
    let days: Vec<(u64, u64)> = summary.days().map(|(_, day)| (day.tripped, day.would_trip)).collect();
    assert_eq!(days, [(1, 0), (0, 1)]);
}
