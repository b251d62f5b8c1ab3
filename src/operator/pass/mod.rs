//! One pass over one workload.
//!
//! ```text
//! reconcile ─► visit, for each breaker ─► facts ─► decide ─► act
//! ```

pub mod act;
mod dependencies;
mod diagnosis;
mod facts;
mod handover;
mod onsets;
mod reconcile;
pub mod requests;
pub mod risks;
mod settings;
mod visit;
