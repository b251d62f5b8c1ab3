//! Incident records: what goes into one, which are kept, and what they add up to. No I/O and no clock.

mod record;
mod retention;
mod summary;
#[cfg(test)]
mod tests;

pub use record::Sighting;
pub use retention::Retention;
pub use summary::{Day, Summary, Totals};
