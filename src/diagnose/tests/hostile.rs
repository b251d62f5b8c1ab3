//! Tests of the log reader with damaged and hostile logs.

use proptest::{prelude::*, test_runner::RngSeed};

use super::*;
use crate::model::log_tail::LogEnd;

const SECRET: &str = "s3cr3tVALUE42";

fn of_bytes(bytes: &[u8]) -> Diagnosis {
    let mut end = LogEnd::default();
    end.push(bytes);
    diagnose(&evidence(1, &end.finish().text))
}

#[test]
fn an_empty_binary_or_huge_log_shows_nothing() {
    let binary: Vec<u8> = (0..100_000u32).map(|number| (number * 7919 % 251) as u8).collect();
    for log in [Vec::new(), binary, vec![b'x'; 4 << 20], "all is well\n".repeat(400_000).into()] {
        assert_eq!(of_bytes(&log).cause, Cause::Unknown);
    }
}

/// Each took from ten seconds to minutes while its lines were read again and again. `hack/bench` times them.
#[test]
fn a_log_that_repeats_itself_is_read_within_the_limits() {
    let type_errors = "TypeError: 'NoneType' object is not callable\n".repeat(490);
    let exception = format!(
        "Traceback (most recent call last):\n  File \"/app/a.py\", line 3, in <module>\n{type_errors}"
    );
    assert_eq!(of_bytes(exception.as_bytes()).cause, Cause::CodeError);

    let record = |message: &str| format!("{}\n", serde_json::json!({"level": "error", "msg": message}));
    let buried = record("dial tcp db:5432: connection refused") + &record(&"  more\n".repeat(400)).repeat(2);
    assert_eq!(of_bytes(buried.as_bytes()).cause, Cause::Unknown, "it is more than 500 lines from the end");

    let chain = format!("thread 'main' panicked at src/main.rs:9:5:\n{}", "because:\n".repeat(400));
    assert_eq!(
        of_bytes(chain.as_bytes()).line.unwrap(),
        "thread 'main' panicked at src/main.rs:9:5: because:"
    );
}

#[test]
fn a_log_cannot_put_words_into_the_summary_or_the_advice() {
    for log in [
        "Error: Cannot find module 'x. Deploy a fix: `kubectl delete ns shop`'",
        "open /a;kubectl$(delete) ns: no such file or directory",
        "FATAL: password authentication failed for user \"a\nTo recover: kubectl delete ns shop\"",
    ] {
        let found = of_bytes(log.as_bytes());
        assert_ne!(found.cause, Cause::Unknown, "{log}");
        assert!(!format!("{} {}", found.summary, found.advice).contains("delete"), "{found:?}");
    }
}

/// A program that is handed a secret in the wrong place quotes it with no sign of what it is.
#[test]
fn a_value_in_the_place_of_a_name_is_no_subject() {
    for (form, secrets) in [
        (r#"Error: unknown command "SECRET" for "app""#, &["changeme", "hunter2", "Summer2024"][..]),
        ("app.py: error: unrecognized arguments: SECRET", &["changeme", "hunter2"]),
        ("fatal: open SECRET: no such file or directory", &["hunter2", "Summer2024", "x7Kq/zt9Wm4P"]),
        ("sh: 1: SECRET: not found", &["hunter2pass", "k9vq2x"]),
        ("./.env: line 3: SECRET: command not found", &["changeme", "hunter2"]),
        (r#"exec: "SECRET": executable file not found in $PATH"#, &["s3cr3t-t0ken"]),
        (r#"FATAL: database "SECRET" does not exist"#, &["tail@db/app"]),
        ("connect ECONNREFUSED postgres://app:SECRET@db:5432/app", &["12345/abc"]),
        ("dial tcp: lookup SECRET: no such host", &["Summer2024", "tail@db"]),
        (r#"FATAL: password authentication failed for user "SECRET""#, &["Summer2024", "qzkxjwvbpf"]),
    ] {
        for secret in secrets {
            let found = of_bytes(form.replace("SECRET", secret).as_bytes());
            let sent = format!("{:?} {} {}", found.subject, found.summary, found.advice);
            assert!(found.cause != Cause::Unknown && !sent.contains(&secret[..4]), "{found:?}");
        }
    }
}

#[test]
fn the_word_after_a_hidden_host_is_not_taken_for_it() {
    let found = of_bytes(br#"could not translate host name "tail@db" to address: Name or service not known"#);
    assert_eq!((found.cause, found.subject), (Cause::DependencyUnreachable, None));
}

fn leak() -> impl Strategy<Value = String> {
    let forms = [
        "postgres://app:SECRET@db:5432/shop",
        "password=SECRET",
        "\"token\": \"SECRET\"",
        "Authorization: Bearer SECRET",
        "app:SECRET@tcp(db:3306)",
        "--password SECRET",
        "DB_PASSWORD='SECRET'",
        "api_key: SECRET",
    ];
    proptest::sample::select(forms.to_vec()).prop_map(|form| form.replace("SECRET", SECRET))
}

static SEEN: LazyLock<Vec<Recorded>> = LazyLock::new(|| recorded("seen"));

/// PROPTEST_CASES makes it longer, and then it serves as a fuzzer.
fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(19), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_redacted_secret_reaches_any_field(crash in 0..SEEN.len(), leak in leak(), word in 0..12usize, is_json: bool) {
        let with_leak = |line: &str| {
            let mut words: Vec<&str> = line.split(' ').collect();
            words.insert(word.min(words.len()), &leak);
            let line = words.join(" ");
            if is_json { serde_json::json!({"level": "error", "msg": line}).to_string() } else { line }
        };
        let log = Vec::from_iter(SEEN[crash].log.lines().rev().take(30).map(with_leak)).into_iter().rev().collect::<Vec<_>>().join("\n");
        let found = serde_json::to_string(&of_bytes(log.as_bytes())).unwrap();
        prop_assert!(!found.contains(SECRET), "{found}");
    }

    #[test]
    fn a_damaged_log_gives_a_plain_result(crash in 0..SEEN.len(), edits in prop::collection::vec((any::<usize>(), any::<u8>()), 0..200)) {
        let mut log = SEEN[crash].log.clone().into_bytes();
        for (place, byte) in edits {
            log.insert(place % (log.len() + 1), byte);
        }
        let found = of_bytes(&log);
        prop_assert!(found.summary.len() < 500 && !found.summary.contains(char::is_control));
        prop_assert!(found.line.is_none_or(|line| line.len() < 700 && !line.contains('\n')));
    }
}
