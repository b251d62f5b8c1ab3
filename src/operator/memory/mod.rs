//! What the operator keeps of the cluster. The watches fill it, and a restart loses nothing that matters.

pub mod directory;
pub mod fleet;
pub mod other_pods;
pub mod store;
