//! The places that events come from.

mod decoders;
mod entries;
mod file;
mod lines;
mod pipe;
mod redis;
mod stream;
mod tcp;

use std::fs;

use portent_failure::Failure;
use portent_live::{Endpoint, RedisStream};
use portent_queue::RedisUrl;

pub(crate) use self::decoders::{Decoders, Rows};
use self::entries::Entries;
pub(crate) use self::entries::{append_as_line, is_json};
use self::file::InputFile;
use self::pipe::Pipe;
use self::redis::RedisInput;
use self::tcp::TcpInput;
use crate::kafka::{Kafka, KafkaInput};
use crate::{Args, Shared};

pub(crate) trait Input: Send {
    /// Hands events to the service, here or on other threads, and requests a stop when they end.
    fn read(self: Box<Self>, shared: &Shared) -> Result<(), Failure>;

    fn kind(&self) -> InputKind;
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum InputKind {
    /// All events are there, so a new model file is not picked up.
    File,
    /// One sender, which waits while the forecaster does.
    Pipe,
    /// Any number of such senders, without an end.
    Clients,
    /// Events are kept until they are acknowledged, and the engine's state is stored with them.
    Log,
}

impl InputKind {
    /// Whether somebody waits while the forecaster does.
    pub fn has_senders(self) -> bool {
        matches!(self, Self::Pipe | Self::Clients)
    }
}

pub(crate) fn open(
    endpoint: Endpoint,
    args: &Args,
    server: Option<&RedisUrl>,
    kafka: &Kafka,
) -> Result<Box<dyn Input>, Failure> {
    Ok(match endpoint {
        Endpoint::Standard => Box::new(Pipe::Standard),
        Endpoint::File(path) => match fs::metadata(&path) {
            Ok(found) if !found.is_file() && !found.is_dir() => Box::new(Pipe::Named(path)),
            _ => Box::new(InputFile(path)),
        },
        Endpoint::Tcp(address) => Box::new(TcpInput {
            address,
            most_clients: args.max_clients.into(),
        }),
        Endpoint::Kafka(name) => Box::new(KafkaInput::open(kafka, &name, args)?),
        Endpoint::Redis(name) => Box::new(RedisInput {
            stream: RedisStream::new(server, &name)?,
            group: args.group.clone(),
        }),
    })
}
