//! Kubernetes I/O, one file for each thing touched.

pub mod board;
pub mod breakers;
mod client;
pub mod configs;
mod error;
pub mod events;
pub mod incidents;
pub mod keda;
pub mod kinds;
pub mod lease;
pub mod logs;
pub mod stand_in;
pub mod watch;

pub use client::Cluster;
pub use error::{Error, Optional, Result};
