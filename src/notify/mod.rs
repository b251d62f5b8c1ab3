//! The one message: who gets it, what it says, and sending it.

mod config;
mod courier;
mod http;
mod message;
mod secret;
mod slack;
mod smtp;
#[cfg(test)]
mod tests;
mod webhook;

pub use config::Receivers;
pub use courier::Courier;
