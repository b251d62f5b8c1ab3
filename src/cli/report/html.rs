//! The report as one page. askama escapes what is put into it.

use askama::Template;

use super::chart::{Chart, date};
use crate::history::{Summary, Totals};

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    totals: Totals,
    place: &'a str,
    period: String,
    chart: Chart,
}

pub fn render(summary: &Summary, place: &str) -> askama::Result<String> {
    let [since, until] = [summary.since, summary.until].map(|time| date(time, "%b %-d, %Y"));
    Page {
        summary,
        totals: summary.totals,
        place,
        period: format!("{since} to {until}"),
        chart: Chart::of(summary),
    }
    .render()
}

impl Page<'_> {
    /// With commas between its thousands.
    fn number(&self, number: &u64) -> String {
        let digits: Vec<char> = number.to_string().chars().collect();
        digits.rchunks(3).rev().map(String::from_iter).collect::<Vec<_>>().join(",")
    }

    fn time(&self, seconds: &u64) -> String {
        super::rough(*seconds)
    }
}
