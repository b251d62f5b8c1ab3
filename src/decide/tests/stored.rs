//! Every release must read what an earlier one stored. Add fixtures; never edit them.

use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    api::{ClusterCrashLoopPolicy, CrashLoopBreaker, CrashLoopIncident, Time},
    cluster::breakers,
    decide::{Facts, migrate},
};

fn assert_opens_whole<T: Serialize + DeserializeOwned>(name: &str) {
    let text = std::fs::read_to_string(format!("tests/fixtures/stored/{name}.json")).unwrap();
    let written = serde_json::to_value(serde_json::from_str::<T>(&text).unwrap()).unwrap();
    assert_contains(&written, &serde_json::from_str(&text).unwrap(), name);
}

fn stored(name: &str) -> CrashLoopBreaker {
    serde_json::from_str(&std::fs::read_to_string(format!("tests/fixtures/stored/{name}.json")).unwrap())
        .unwrap()
}

/// A later release may add fields.
fn assert_contains(written: &Value, stored: &Value, path: &str) {
    match stored {
        Value::Object(fields) => {
            fields
                .iter()
                .for_each(|(key, field)| assert_contains(&written[key], field, &format!("{path}.{key}")));
        }
        _ => assert_eq!(written, stored, "{path}"),
    }
}

#[test]
fn stored_objects_open_whole() {
    ["closed", "open", "half-open"].into_iter().for_each(assert_opens_whole::<CrashLoopBreaker>);
    assert_opens_whole::<ClusterCrashLoopPolicy>("policy");
}

/// From which count, to which, and whether it is done.
type Write = (i32, i32, bool);

/// Each breaker of the second format, with the write of the count that its fields describe.
const SECOND_FORMAT: [(&str, Option<Write>); 14] = [
    ("failing", None),
    ("held", None),
    ("trip-refused", Some((3, 0, false))),
    ("open", Some((0, 0, true))),
    ("stateful-set", Some((0, 0, true))),
    ("cron-job", Some((0, 0, true))),
    ("raised", Some((3, 3, true))),
    ("launching", Some((0, 1, false))),
    ("probing", Some((0, 1, true))),
    ("grown", Some((1, 3, true))),
    ("restoring", None),
    ("snoozed", None),
    ("contained", None),
    ("rolled-back", None),
];

#[test]
fn objects_of_the_second_format_open_whole_and_yield_their_write_in_flight() {
    assert_opens_whole::<CrashLoopIncident>("format-2/record");
    for (name, expected) in SECOND_FORMAT {
        assert_opens_whole::<CrashLoopBreaker>(&format!("format-2/{name}"));
        let resize = migrate(&stored(&format!("format-2/{name}")), &Facts::default()).resize;
        assert_eq!(resize.map(|resize| (resize.from, resize.to, resize.is_done)), expected, "{name}");
    }
}

#[test]
fn objects_of_the_third_format_open_whole() {
    for name in [
        "bare",
        "failing",
        "open",
        "parked",
        "contained",
        "stateful-set",
        "rollout",
        "rollout-probing",
        "keda",
        "keda-probing",
    ] {
        assert_opens_whole::<CrashLoopBreaker>(&format!("format-3/{name}"));
    }
    assert_opens_whole::<CrashLoopIncident>("format-3/record");
    assert_opens_whole::<ClusterCrashLoopPolicy>("format-3/policy");
}

#[test]
fn a_later_releases_field_is_passed_over_and_its_value_leaves_only_an_outline() {
    let mut object = serde_json::to_value(stored("open")).unwrap();
    object["spec"]["trip"]["future"] = 1.into();
    object["status"]["future"] = 1.into();
    let known = breakers::parse(&object).ok().unwrap();
    assert!(known.has_undo());
    for path in [
        "/spec/mode",
        "/spec/targetRef/kind",
        "/status/state",
        "/status/reason",
        "/status/conditions/0/type",
        "/status/notifications/0/deliveries/0/channel",
    ] {
        let mut later = object.clone();
        *later.pointer_mut(path).unwrap() = "FromTheFuture".into();
        let breakers::Unreadable { outline, error } = *breakers::parse(&later).unwrap_err();
        assert!(outline.is_tripped() && outline.metadata == known.metadata, "{path}");
        assert!(error.to_string().contains("FromTheFuture") && error.to_string().contains("upgrade"));
        assert!(error.refusal().is_none(), "a refusal would be written into its status");
    }
}

fn all_stored_breakers() -> Vec<CrashLoopBreaker> {
    let files =
        walkdir::WalkDir::new("tests/fixtures/stored").into_iter().map(|entry| entry.unwrap().into_path());
    let texts = files.filter(|path| path.is_file()).map(|path| std::fs::read_to_string(path).unwrap());
    let objects = texts.map(|text| serde_json::from_str::<Value>(&text).unwrap());
    let breakers: Vec<CrashLoopBreaker> = objects
        .filter(|object| object["kind"] == "CrashLoopBreaker")
        .map(|object| serde_json::from_value(object).unwrap())
        .collect();
    assert!(breakers.len() >= 27);
    breakers
}

#[test]
fn the_migration_keeps_what_is_owed_drops_the_earlier_fields_and_changes_nothing_the_second_time() {
    for mut breaker in all_stored_breakers() {
        let before = breaker.status.clone().unwrap_or_default();
        let status = migrate(&breaker, &Facts::default());
        assert_eq!(
            (status.state, status.saved_replicas, &status.keda),
            (before.state, before.saved_replicas, &before.keda)
        );
        assert_eq!(status.containment.is_some(), status.pod_removal.is_some());
        let text = serde_json::to_string(&status).unwrap();
        for field in ["launched", "grownFrom", "adopted", "pendingFrom", "removals", "removedAt", "ProbedAt"]
        {
            assert!(!text.contains(&format!("{field}\":")), "{field} in {text}");
        }
        breaker.status = Some(status.clone());
        assert_eq!(migrate(&breaker, &Facts::default()), status);
    }
}

#[test]
fn an_early_probe_that_an_earlier_format_noted_still_counts() {
    let mut breaker = stored("format-2/open");
    breaker.status.as_mut().unwrap().probe.get_or_insert_default().earlier.config_probed_at = Some(Time(7));
    let probe = migrate(&breaker, &Facts::default()).probe.unwrap();
    assert_eq!(probe.signal("config").unwrap().probed_at, Time(7));
}

#[test]
fn the_statement_is_found_in_a_stored_message_without_its_diagnosis_or_its_commands() {
    for breaker in all_stored_breakers() {
        let status = migrate(&breaker, &Facts::default());
        let summary = status.diagnosis.as_ref().map_or("no diagnosis", |diagnosis| &diagnosis.summary);
        assert!(status.message.contains(&status.statement));
        assert_eq!(status.statement.is_empty(), status.message.is_empty());
        assert!(
            !status.statement.contains(summary) && !status.statement.contains("`kubectl"),
            "{}",
            status.statement
        );
    }
}
