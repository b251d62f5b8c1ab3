//! What reading a log costs.

use std::{path::Path, process::Command, time::Instant};

use crate::{gauge, support::*};

fn time_command(log: &Path) -> f64 {
    let began = Instant::now();
    let output = Command::new(std::env::var("OPERATOR").unwrap()).arg("diagnose").arg(log).output();
    assert!(output.unwrap().status.success());
    began.elapsed().as_secs_f64() * 1000.0
}

/// How much longer the command takes than on an empty log, as the median of runs that are taken in turn.
fn milliseconds(log: &str) -> f64 {
    let [file, empty] = [log, ""].map(|text| {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        file
    });
    let more = (0..21).map(|_| time_command(file.path()) - time_command(empty.path()));
    gauge::percentile(&Vec::from_iter(more), 50)
}

pub fn run() {
    let recorded = std::fs::read_to_string("tests/fixtures/crashes/unseen.jsonl").unwrap();
    let crashes: Vec<Value> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for width in [1, 4] {
        let filler = format!(
            "12:00:00 INFO {}\n",
            "handled a request for /orders/17 in 12 ms with status 204, ".repeat(2 * width)
        );
        let padded = |log: &str| filler.repeat(500usize.saturating_sub(log.lines().count())) + log;
        let mut times: Vec<f64> =
            crashes.iter().map(|crash| milliseconds(&padded(text(&crash["log"])))).collect();
        times.sort_by(f64::total_cmp);
        println!(
            "500 lines of {} bytes: {:.1} ms more (median), {:.1} ms at most",
            filler.len(),
            times[times.len() / 2],
            times[times.len() - 1]
        );
    }
    let plain =
        milliseconds(&filled("12:00:00 INFO handled a request for /orders/17 in 12 ms with status 204, "));
    println!("a plain log at the limits: {plain:.1} ms more");
    for (name, log) in hostile_logs() {
        let time = milliseconds(&log);
        println!("{name}: {time:.1} ms more, {:.1} times the plain one", time / plain);
    }
}

/// As many lines and bytes as the reader takes.
fn filled(words: &str) -> String {
    format!("{}\n", words.repeat(520 / words.len())).repeat(500)
}

/// Each makes one part of the reader do the most work.
fn hostile_logs() -> Vec<(&'static str, String)> {
    const TRACEBACK: &str = "Traceback (most recent call last):\n  File \"/app/a.py\", line 3, in <module>\n";
    const TYPE_ERROR: &str = "TypeError: 'NoneType' object is not callable ";
    const SECRETS: &str =
        "missing env A_B host x://a:b@ token=[ mysql -u a: cookie: bearer eyJ sk- password 'a ";
    let exception = |words: &str, count: usize| {
        let line = format!("{}\n", words.repeat(count));
        TRACEBACK.to_owned() + &line.repeat((250_000 / line.len()).min(490))
    };
    let record = |message: String| format!("{}\n", json!({"level": "error", "msg": message}));
    let nested = (0..100).fold(json!("x ".repeat(30_000)), |cause, _| json!({"msg": "y", "cause": cause}));
    vec![
        ("an exception of 490 TypeErrors", exception(TYPE_ERROR, 8)),
        (
            "an exception of long lines with every phrase",
            exception("not set invalid config error 401 table is missing env ", 36),
        ),
        ("an exception of long lines with secrets", exception(SECRETS, 22)),
        (
            "an exception of long lines with no subject",
            exception("connection refused tcp a.b.c.d.e.f.g.h host= ", 43),
        ),
        (
            "JSON whose messages hold line breaks",
            record(format!("{TRACEBACK}{}", format!("{TYPE_ERROR}\n").repeat(1200))).repeat(4),
        ),
        ("JSON with deep causes", format!("{nested}\n").repeat(4)),
        (
            "JSON with many small values",
            format!("{}\n", json!({"msg": "a", "data": vec![json!({"a": 1}); 7500]})).repeat(4),
        ),
        ("a chain of panics", exception("TypeError: panicked at a.rs:9:", 14)),
        ("nothing but phrases", filled("not found error listening retry ")),
        ("nothing but bytes that could not be decoded", filled("\u{fffd}")),
    ]
}
