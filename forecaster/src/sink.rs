//! Where output lines go.

use std::io::{self, Write};
use std::thread;
use std::time::Duration;

use portent_failure::Failure;
use portent_live::{Endpoint, RedisStream, Refusal};
use portent_queue::RedisUrl;
use redis::Connection;

use crate::Stop;
use crate::input::InputKind;
use crate::kafka::{Kafka, KafkaSink};
use crate::metrics::{Metrics, Part};
use crate::throttle::Throttle;

const RETRY_PAUSE: Duration = Duration::from_millis(250);

pub trait Sink: Send {
    /// Takes whole lines, and returns only once they are out, so that none is ever dropped.
    fn write(&mut self, lines: &[u8], metrics: &Metrics) -> Result<(), Failure>;
}

pub(crate) fn open(
    endpoint: Endpoint,
    server: Option<&RedisUrl>,
    kafka: &Kafka,
    input: InputKind,
    metrics: &Metrics,
    stop: &Stop,
) -> Result<Box<dyn Sink>, Failure> {
    Ok(match endpoint {
        Endpoint::Standard => Box::new(StandardOutput {
            is_service: matches!(input, InputKind::Clients | InputKind::Log),
        }),
        Endpoint::Redis(name) => Box::new(RedisSink::open(
            RedisStream::new(server, &name)?,
            input == InputKind::Log,
        )?),
        Endpoint::Kafka(name) => Box::new(KafkaSink::open(kafka, &name, metrics, stop)?),
        _ => {
            return Err(Failure::input(
                "--output: give -, redis:STREAM or kafka:TOPIC",
            ));
        }
    })
}

struct StandardOutput {
    /// A filter's reader may have had enough, as `head` does. A service that loses its reader fails.
    is_service: bool,
}

impl Sink for StandardOutput {
    fn write(&mut self, lines: &[u8], _: &Metrics) -> Result<(), Failure> {
        let mut output = io::stdout().lock();
        let written = output.write_all(lines).and_then(|()| output.flush());
        let failed = if self.is_service {
            Failure::run
        } else {
            Failure::from
        };
        written.map_err(|error| failed(error).about("standard output"))
    }
}

struct RedisSink {
    stream: RedisStream,
    /// An input that has filled the server is free to trim only once its outputs are written.
    even_if_full: bool,
    connection: Option<Connection>,
    warnings: Throttle,
}

impl RedisSink {
    /// Fails at once if the server is out of reach, or the name is not that of a stream.
    fn open(stream: RedisStream, even_if_full: bool) -> Result<Self, Failure> {
        let probe = |mut connection| redis::cmd("XLEN").arg(&stream.name).exec(&mut connection);
        match stream.connect().and_then(probe) {
            Err(error) if Refusal::of(&error).is_none() => Err(Failure::run(error).about(&stream)),
            _ => Ok(Self {
                stream,
                even_if_full,
                connection: None,
                warnings: Throttle::default(),
            }),
        }
    }
}

impl Sink for RedisSink {
    fn write(&mut self, lines: &[u8], metrics: &Metrics) -> Result<(), Failure> {
        let lines = lines.trim_ascii_end().split(|&byte| byte == b'\n');
        while let Err(error) =
            self.stream
                .append(&mut self.connection, lines.clone(), self.even_if_full)
        {
            let trouble = format!("cannot write to {}: {error}", self.stream);
            self.warnings.warn(format_args!("{trouble}; trying again"));
            metrics.set_trouble(Part::Output, Some(trouble));
            thread::sleep(RETRY_PAUSE);
        }
        metrics.set_trouble(Part::Output, None);
        Ok(())
    }
}
