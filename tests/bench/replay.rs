//! How `replay` grows with its input.

use std::io::{BufWriter, Write};

use crate::support::*;

/// Ten pods to a Deployment. Each starts and turns Ready, but one in 100, which crashes for an hour.
fn record(pods: usize, file: &std::path::Path) {
    let mut file = BufWriter::new(std::fs::File::create(file).unwrap());
    let mut write = |change: &str, index: usize, status: Value| {
        let set = format!("app-{}-hash", index / 10);
        let metadata = json!({
            "namespace": format!("team-{}", index / 1000), "name": format!("{set}-{index}"), "uid": format!("{index:036}"),
            "labels": {"pod-template-hash": "hash"},
            "ownerReferences": [{"kind": "ReplicaSet", "name": set, "uid": format!("{:036}", index / 10), "controller": true}],
        });
        let pod = json!({"kind": "Pod", "metadata": metadata, "spec": {"containers": [{"name": "app"}]}, "status": status});
        writeln!(file, "{}", json!({"type": change, "object": pod})).unwrap();
    };
    for index in 0..pods {
        write("ADDED", index, json!({"phase": "Pending"}));
        write("MODIFIED", index, staged::ready(0));
    }
    for minute in (5..60).step_by(5) {
        (0..pods).step_by(100).for_each(|index| write("MODIFIED", index, staged::crashed(minute * 60)));
    }
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("pods.jsonl");
    let measure = |pods: usize| {
        record(pods, &file);
        let report = shell::run(&format!(
            "/usr/bin/time -f '%U %M' $OPERATOR replay {} 2>&1 >/dev/null",
            file.display()
        ));
        let (seconds, kib) = report.trim().split_once(' ').unwrap();
        let (seconds, mib) = (seconds.parse::<f64>().unwrap(), kib.parse::<f64>().unwrap() / 1024.0);
        println!("{pods} pods: {seconds:.2} s of CPU, {mib:.1} MiB");
        (seconds, mib)
    };
    let (small, large) = (measure(2000), measure(20_000));
    println!(
        "at 10 times the pods: {:.1} x the CPU, {:.1} x the memory",
        large.0 / small.0,
        large.1 / small.1
    );
}
