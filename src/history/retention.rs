//! Which records are removed.

use std::{collections::BTreeMap, time::Duration};

use smart_default::SmartDefault;

use crate::api::{RecordStub, Time};

#[derive(Clone, Copy, Debug, SmartDefault)]
pub struct Retention {
    /// Counted from an incident's end.
    #[default(Duration::from_hours(30 * 24))]
    pub keep: Duration,
    /// Zero keeps none.
    #[default(10_000)]
    pub max_records: usize,
}

impl Retention {
    pub fn expires_at(&self, record: &RecordStub) -> Option<Time> {
        record.ended_at.map(|ended_at| ended_at + self.keep)
    }

    /// Takes those to remove out of `records`. `needs_room`: another is about to be made.
    pub fn take_surplus(
        &self,
        records: &mut Vec<RecordStub>,
        needs_room: bool,
        now: Time,
    ) -> Vec<RecordStub> {
        let has_expired = |record: &mut RecordStub| self.expires_at(record).is_some_and(|time| time <= now);
        let mut surplus: Vec<RecordStub> = records.extract_if(.., has_expired).collect();
        if records.len() + usize::from(needs_room) <= self.max_records {
            return surplus;
        }
        // A batch is removed at once, so that not every new record needs a list of all records.
        let kept = self.max_records.saturating_sub((self.max_records / 50).max(1));
        // The namespace with the most loses its oldest first, so one team's previews push out only their own.
        records.sort_by_key(|record| std::cmp::Reverse((record.ended_at.is_none(), record.created_at)));
        let mut counts = BTreeMap::<String, usize>::new();
        let mut ranked: Vec<(usize, RecordStub)> = Vec::new();
        for record in records.drain(..) {
            let count = counts.entry(record.namespace.clone()).or_default();
            *count += 1;
            ranked.push((*count, record));
        }
        ranked.sort_by_key(|(rank, _)| *rank);
        records.extend(ranked.into_iter().map(|(_, record)| record));
        surplus.extend(records.drain(kept.min(records.len())..));
        surplus
    }
}
