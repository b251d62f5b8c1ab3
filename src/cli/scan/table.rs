//! The rows of `scan` as a table.

use crate::{
    api::{Cause, NO_EXIT_CODE, Reason},
    cli::output,
    decide::Action,
    scan::Row,
};

pub fn print(listed: &[Row]) -> anyhow::Result<()> {
    let header = [
        "NAMESPACE",
        "NAME",
        "KIND",
        "CONTAINER",
        "REASON",
        "EXIT",
        "PODS",
        "RESTARTS",
        "FAILED STARTS/WEEK",
        "BREAKER",
        "CAUSE",
    ];
    let rows = in_order(listed);
    output::table(header, rows.iter().map(|(row, depth)| cells(row, *depth)))?;
    let why = rows.iter().filter_map(|(row, _)| {
        Some(format!("{}/{}: {}", row.namespace, row.name, row.diagnosis.as_ref()?.lead()?))
    });
    let why: Vec<String> = why.map(|line| output::inert(&line)).collect();
    if !why.is_empty() {
        output::print(&format!("\n{}", why.join("\n")))?;
    }
    if listed.iter().any(|row| !row.guardable) {
        output::print("\n* A breaker never stops this kind. A policy with the kind Other reports it.")?;
    }
    Ok(())
}

fn cells(row: &Row, depth: usize) -> [String; 11] {
    let action = match row.action {
        _ if row.stopped => "stopped",
        Action::Trip if row.breaker_reason == Some(Reason::WouldTrip) => "left running",
        Action::Trip => "trip",
        Action::Hold => "hold",
        Action::Report if row.goes_uncounted => "report (only here: its runs are no failed starts)",
        Action::Report => "report",
    };
    let reason = row.breaker_reason.map(|reason| format!(" ({reason})")).unwrap_or_default();
    let doubt = if row.may_have_recovered { " (running now: may have recovered)" } else { "" };
    [
        row.namespace.clone(),
        if depth == 0 { row.name.clone() } else { format!("{}└ {}", "  ".repeat(depth - 1), row.name) },
        format!("{}{}", row.kind, if row.guardable { "" } else { "*" }),
        if row.container.is_empty() { "-".into() } else { row.container.clone() },
        row.reason.clone(),
        if row.exit_code == NO_EXIT_CODE { "-".into() } else { row.exit_code.to_string() },
        row.pods.to_string(),
        row.restarts.to_string(),
        row.failed_starts_per_week.to_string(),
        format!("{action}{reason}{doubt}"),
        row.diagnosis.as_ref().map_or(Cause::Unknown, |diagnosis| diagnosis.cause).to_string(),
    ]
}

/// A workload that waits for another comes under it, one step deeper.
fn in_order(listed: &[Row]) -> Vec<(&Row, usize)> {
    let (mut ordered, mut is_placed) = (Vec::new(), vec![false; listed.len()]);
    let is_root = |index: &usize| !listed.iter().any(|other| listed[*index].waits_for(other));
    // Those that wait for each other have no root, and come last.
    for root in (0..listed.len()).filter(is_root).chain(0..listed.len()) {
        let mut to_place = vec![(root, 0)];
        while let Some((index, depth)) = to_place.pop() {
            if !std::mem::replace(&mut is_placed[index], true) {
                ordered.push((&listed[index], depth));
                let waiting =
                    (0..listed.len()).rev().filter(|other| listed[*other].waits_for(&listed[index]));
                to_place.extend(waiting.map(|other| (other, depth + 1)));
            }
        }
    }
    ordered
}
