//! The geometry of the report's chart: one stacked bar for each day, or for each few days of a long period.

use crate::{
    api::Time,
    history::{Day, Summary},
};

const MOST_BARS: usize = 92;
const MOST_LABELS: usize = 8;
const GRID_STEPS: u64 = 4;
// The plot, within a view box of 960 by 260.
const LEFT: f64 = 48.0;
const WIDTH: f64 = 900.0;
const BOTTOM: f64 = 230.0;
const HEIGHT: f64 = 216.0;
const WIDEST_BAR: f64 = 56.0;

pub struct Chart {
    pub days_a_bar: usize,
    pub bars: Vec<Bar>,
    pub grid: Vec<GridLine>,
}

pub struct GridLine {
    pub y: f64,
    pub loops: u64,
}

pub struct Bar {
    pub centre: f64,
    pub x: f64,
    pub width: f64,
    pub date: String,
    pub is_labelled: bool,
    pub loops: Day,
    pub parts: Vec<Part>,
}

pub struct Part {
    pub class: &'static str,
    pub y: f64,
    pub height: f64,
}

pub fn date(time: Time, format: &str) -> String {
    jiff::Timestamp::from_second(time.0).unwrap_or_default().strftime(format).to_string()
}

impl Chart {
    pub fn of(summary: &Summary) -> Self {
        let days: Vec<(Time, Day)> = summary.days().collect();
        let days_a_bar = days.len().div_ceil(MOST_BARS).max(1);
        let groups: Vec<(Time, Day)> =
            days.chunks(days_a_bar).filter_map(|days| Some((days.first()?.0, sum(days)))).collect();
        let highest = groups.iter().map(|(_, day)| day.tripped + day.would_trip + day.left_running).max();
        let step = round_up(highest.unwrap_or(0).div_ceil(GRID_STEPS));
        let height_of = |loops: u64| loops as f64 * HEIGHT / (step * GRID_STEPS) as f64;
        let slot = WIDTH / groups.len() as f64;
        let label_every = groups.len().div_ceil(MOST_LABELS);
        let bar = |(index, (time, loops)): (usize, &(Time, Day))| {
            let (centre, width) = (LEFT + slot * (index as f64 + 0.5), (slot * 0.72).min(WIDEST_BAR));
            let mut y = BOTTOM;
            let stack =
                [("tripped", loops.tripped), ("would", loops.would_trip), ("left", loops.left_running)];
            let parts = stack.map(|(class, count)| {
                y -= height_of(count);
                Part { class, y, height: height_of(count) }
            });
            let is_labelled = index % label_every == 0;
            Bar {
                centre,
                x: centre - width / 2.0,
                width,
                date: date(*time, "%b %-d"),
                is_labelled,
                loops: *loops,
                parts: parts.into(),
            }
        };
        Self {
            days_a_bar,
            bars: groups.iter().enumerate().map(bar).collect(),
            grid: (0..=GRID_STEPS)
                .map(|line| GridLine { y: BOTTOM - height_of(line * step), loops: line * step })
                .collect(),
        }
    }
}

fn sum(days: &[(Time, Day)]) -> Day {
    days.iter().fold(Day::default(), |sum, (_, day)| Day {
        tripped: sum.tripped + day.tripped,
        would_trip: sum.would_trip + day.would_trip,
        left_running: sum.left_running + day.left_running,
    })
}

/// To a number with one digit that is not zero.
fn round_up(number: u64) -> u64 {
    number.max(1).next_multiple_of(10u64.pow(number.max(1).ilog10()))
}
