//! The one message: who gets it, what it says, and sending it.

mod alertmanager;
mod audience;
mod batching;
mod config;
mod courier;
mod http;
mod message;
mod pace;
mod pager_duty;
mod secret;
mod slack;
mod smtp;
mod teams;
#[cfg(test)]
mod tests;
mod webhook;

pub use alertmanager::TEST_STANDS_FOR;
pub use batching::BatchCandidate;
pub use config::Receivers;
pub use courier::Courier;
pub use message::Message;
