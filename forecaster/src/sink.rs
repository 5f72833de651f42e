//! Where output lines go.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use portent_failure::Failure;
use portent_live::{Endpoint, RedisStream};
use portent_queue::RedisUrl;
use redis::Connection;

use crate::metrics::{Metrics, Part};
use crate::throttle::Throttle;

const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub trait Sink: Send {
    /// Takes whole lines, and returns only once they are out, so that none is ever dropped.
    fn write(&mut self, lines: &[u8], metrics: &Metrics) -> Result<(), Failure>;
}

pub fn open(endpoint: Endpoint, server: Option<&RedisUrl>) -> Result<Box<dyn Sink>, Failure> {
    Ok(match endpoint {
        Endpoint::Standard => Box::new(io::stdout()),
        Endpoint::Redis(name) => Box::new(RedisSink::open(RedisStream::new(server, &name)?)?),
        _ => return Err(Failure::input("--output: give - or redis:STREAM")),
    })
}

impl Sink for io::Stdout {
    fn write(&mut self, lines: &[u8], _: &Metrics) -> Result<(), Failure> {
        let written = self.write_all(lines).and_then(|()| self.flush());
        written.map_err(|error| Failure::from(error).about("standard output"))
    }
}

struct RedisSink {
    stream: RedisStream,
    connection: Option<Connection>,
    warnings: Throttle,
}

impl RedisSink {
    /// Fails at once if the server is out of reach, or the name is not that of a stream.
    fn open(stream: RedisStream) -> Result<Self, Failure> {
        let probe = |mut connection| {
            redis::cmd("XLEN").arg(&stream.name).exec(&mut connection)?;
            Ok(connection)
        };
        let connection = stream.connect().and_then(probe);
        Ok(Self {
            connection: Some(connection.map_err(|error| Failure::run(error).about(&stream))?),
            stream,
            warnings: Throttle::default(),
        })
    }
}

impl Sink for RedisSink {
    fn write(&mut self, lines: &[u8], metrics: &Metrics) -> Result<(), Failure> {
        let lines = lines.trim_ascii_end().split(|&byte| byte == b'\n');
        while let Err(error) = self.stream.append(&mut self.connection, lines.clone()) {
            let trouble = format!("cannot write to {}: {error}", self.stream);
            self.warnings.warn(format_args!("{trouble}; trying again"));
            metrics.set_trouble(Part::Output, Some(trouble));
            thread::sleep(RETRY_PAUSE);
        }
        metrics.set_trouble(Part::Output, None);
        Ok(())
    }
}
