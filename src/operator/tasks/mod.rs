//! What the operator keeps up to date beside the breakers: masks, policies' counts, records and stand-ins.

pub mod masks;
mod policies;
pub mod recorder;
pub mod response;
