//! The one message: who gets it, what it says, and sending it.

mod alertmanager;
mod audience;
mod config;
mod courier;
mod fellows;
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
pub use config::Receivers;
pub use courier::Courier;
pub use fellows::Fellow;
pub use message::Message;
