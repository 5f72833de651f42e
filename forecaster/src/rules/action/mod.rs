//! One attempt to deliver one notice.
//!
//! A key is a stranger's text. It travels in a JSON body, and never in a URL, an address or an
//! HTTP header. In a subject, all but its plainest characters are replaced.

mod kafka;
mod mail;
mod proxy;
mod webhook;

use std::time::Duration;

use portent_live::RedisStream;
use redis::Connection;

pub use self::kafka::KafkaAction;
pub use self::mail::Mail;
pub use self::webhook::Webhook;
use super::notice::Notice;

pub trait Action: Send {
    /// A receiver that does not answer within `timeout` has failed.
    fn deliver(&mut self, notice: &Notice, timeout: Duration) -> Result<(), Undelivered>;
}

pub struct Undelivered {
    pub cause: String,
    pub retry: Retry,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    Soon,
    /// The receiver asks to be left alone for this long.
    After(Duration),
    /// The receiver understood and said no.
    Never,
}

impl Undelivered {
    pub fn for_now(cause: impl ToString) -> Self {
        Self {
            cause: cause.to_string(),
            retry: Retry::Soon,
        }
    }
}

/// A stream, with the connection to its server once there is one.
pub struct RedisAction(pub RedisStream, pub Option<Connection>);

impl Action for RedisAction {
    fn deliver(&mut self, notice: &Notice, _: Duration) -> Result<(), Undelivered> {
        let appended = self.0.append(&mut self.1, [notice.json.as_bytes()], false);
        appended.map_err(Undelivered::for_now)
    }
}
