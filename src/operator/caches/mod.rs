//! What the operator keeps of the cluster. The watches fill it, and a restart loses nothing that matters.

pub mod fleet;
pub mod other_pods;
pub mod services;
pub mod store;
