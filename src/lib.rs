//! Data flows one way: `cluster` watches, `detect` finds failed starts, `decide` applies the rules,
//! and `operator` acts and reports. docs/contributing.md has the layout.
//!
//! The library exists for the binary and the tests. Its Rust interface can change in any release.

pub mod api;
pub mod cli;
pub mod cluster;
pub mod decide;
pub mod detect;
mod diagnose;
mod evidence;
mod history;
mod input;
mod json;
mod kinds;
pub mod model;
mod notify;
pub mod operator;
mod redact;
mod replay;
mod respond;
mod scan;
mod telemetry;
mod wait;
