//! Where output lines go. A write returns only once they are out, so none is ever dropped.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use redis::Connection;

use super::metrics::{Metrics, Part};
use crate::endpoint::RedisStream;
use crate::failure::Failure;
use crate::throttle::Throttle;

const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub enum Sink {
    Standard,
    Redis(Box<RedisSink>),
}

pub struct RedisSink {
    stream: RedisStream,
    connection: Option<Connection>,
    warnings: Throttle,
}

impl Sink {
    /// Fails at once if the server is out of reach, or the name is not that of a stream.
    pub fn redis(stream: RedisStream) -> Result<Self, Failure> {
        let probe = |mut connection| {
            redis::cmd("XLEN").arg(&stream.name).exec(&mut connection)?;
            Ok(connection)
        };
        let connection = stream.connect().and_then(probe);
        Ok(Self::Redis(Box::new(RedisSink {
            connection: Some(connection.map_err(|error| Failure::run(&stream, error))?),
            stream,
            warnings: Throttle::default(),
        })))
    }

    /// `lines` are whole lines.
    pub fn write(&mut self, lines: &[u8], metrics: &Metrics) -> Result<(), Failure> {
        match self {
            Self::Standard => {
                let mut output = io::stdout().lock();
                let written = output.write_all(lines).and_then(|()| output.flush());
                written.map_err(Failure::printing)
            }
            Self::Redis(sink) => {
                let lines = lines.trim_ascii_end().split(|&byte| byte == b'\n');
                while let Err(error) = sink.stream.append(&mut sink.connection, lines.clone()) {
                    let trouble = format!("cannot write to {}: {error}", sink.stream);
                    sink.warnings.warn(format_args!("{trouble}; trying again"));
                    metrics.set_trouble(Part::Output, Some(trouble));
                    thread::sleep(RETRY_PAUSE);
                }
                metrics.set_trouble(Part::Output, None);
                Ok(())
            }
        }
    }
}
