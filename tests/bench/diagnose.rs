//! What reading a log costs.

use std::{process::Command, time::Instant};

use crate::support::*;

/// The median time of the whole command, in milliseconds.
fn milliseconds(log: &str) -> f64 {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let run = |_| {
        let began = Instant::now();
        let output =
            Command::new(std::env::var("OPERATOR").unwrap()).arg("diagnose").arg(file.path()).output();
        assert!(output.unwrap().status.success());
        began.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: Vec<f64> = (0..21).map(run).collect();
    times.sort_by(f64::total_cmp);
    times[10]
}

pub fn run() {
    let start = milliseconds("");
    println!("a start, with an empty log: {start:.1} ms");
    let recorded = std::fs::read_to_string("tests/fixtures/crashes/unseen.jsonl").unwrap();
    let crashes: Vec<Value> = recorded.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    for width in [1, 4] {
        let filler = format!(
            "12:00:00 INFO {}\n",
            "handled a request for /orders/17 in 12 ms with status 204, ".repeat(2 * width)
        );
        let padded = |log: &str| filler.repeat(500usize.saturating_sub(log.lines().count())) + log;
        let mut times: Vec<f64> =
            crashes.iter().map(|crash| milliseconds(&padded(text(&crash["log"]))) - start).collect();
        times.sort_by(f64::total_cmp);
        println!(
            "500 lines of {} bytes: {:.1} ms more (median), {:.1} ms at most",
            filler.len(),
            times[times.len() / 2],
            times[times.len() - 1]
        );
    }
}
