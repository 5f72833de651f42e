//! How the command line and load plans name a place that events come from or outputs go to.

use std::fmt::{self, Display};
use std::net::TcpListener;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use portent_queue::RedisUrl;
use redis::{Connection, RedisResult, Value};

use crate::failure::Failure;

#[derive(Debug, Clone, PartialEq)]
pub enum Endpoint {
    /// `-`
    Standard,
    File(PathBuf),
    /// `tcp:[HOST:]PORT`
    Tcp(Address),
    /// `redis:STREAM`
    Redis(String),
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("tcp", address)) => address.trim_start_matches("//").parse().map(Self::Tcp),
            // The text is left out of the message, since a URL may hold a password.
            Some((_, rest)) if rest.is_empty() || rest.starts_with("//") => {
                Err("name the stream as redis:STREAM, and give the server by --redis URL".into())
            }
            Some(("redis", stream)) => Ok(Self::Redis(stream.to_owned())),
            _ if text == "-" => Ok(Self::Standard),
            _ => Ok(Self::File(text.into())),
        }
    }
}

/// `HOST:PORT`, on loopback unless a host is given.
#[derive(Debug, Clone, PartialEq)]
pub struct Address(pub String);

impl Address {
    /// Also returns the address in use, since port 0 leaves the choice to the system.
    pub fn listen(&self) -> Result<(TcpListener, Self), Failure> {
        let failed = |error| Failure::run(format_args!("cannot listen on {self}"), error);
        let listener = TcpListener::bind(&self.0).map_err(failed)?;
        let bound = listener.local_addr().map_err(failed)?;
        Ok((listener, Self(bound.to_string())))
    }
}

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (host, port) = text.rsplit_once(':').unwrap_or(("", text));
        let host = if host.is_empty() { "127.0.0.1" } else { host };
        match port.parse::<u16>() {
            Ok(port) => Ok(Self(format!("{host}:{port}"))),
            Err(_) => Err(format!("{port:?} is not a port: write PORT or HOST:PORT")),
        }
    }
}

impl Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

#[derive(Clone)]
pub struct RedisStream {
    pub server: RedisUrl,
    pub name: String,
}

/// An entry of a Redis stream.
pub struct Entry {
    pub id: String,
    /// Names and values in turn. Empty if the entry was deleted while it was pending.
    pub fields: Vec<Vec<u8>>,
}

impl RedisStream {
    /// The field of an output entry that holds its JSON.
    pub const OUTPUT_FIELD: &str = "json";
    /// The only field of an input entry that holds a whole line of CSV or JSON.
    pub const LINE_FIELD: &str = "line";

    pub fn new(server: Option<&RedisUrl>, name: &str) -> Result<Self, Failure> {
        let Some(server) = server.cloned() else {
            let cause = "no server is given for this stream";
            let help = "add --redis redis://127.0.0.1:6379, or set PORTENT_REDIS";
            return Err(Failure::input(format_args!("redis:{name}"), cause).help(Some(help)));
        };
        let name = name.to_owned();
        Ok(Self { server, name })
    }

    pub fn connect(&self) -> RedisResult<Connection> {
        let patience = Some(Duration::from_secs(10));
        let connection = self.server.connect()?;
        connection.set_read_timeout(patience)?;
        connection.set_write_timeout(patience)?;
        Ok(connection)
    }

    /// Appends an entry for each line, all or none, and connects first if need be.
    pub fn append<'a>(
        &self,
        kept: &mut Option<Connection>,
        lines: impl IntoIterator<Item = &'a [u8]>,
    ) -> RedisResult<()> {
        let mut commands = redis::pipe();
        for line in lines {
            let entry = (&self.name, "*", Self::OUTPUT_FIELD, line);
            commands.cmd("XADD").arg(entry);
        }
        // After any error the connection may still owe replies, so it is not kept.
        let mut connection = kept.take().map_or_else(|| self.connect(), Ok)?;
        commands.atomic().exec(&mut connection)?;
        *kept = Some(connection);
        Ok(())
    }

    /// Waits briefly for entries after the id `after`, outside any consumer group.
    pub fn read(
        &self,
        connection: &mut Connection,
        after: &str,
        count: usize,
    ) -> RedisResult<Vec<Entry>> {
        let mut command = redis::cmd("XREAD");
        command.arg(("COUNT", count, "BLOCK", 100, "STREAMS", &self.name, after));
        command.query(connection).map(entries)
    }
}

impl Display for RedisStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "redis:{} at {}", self.name, self.server)
    }
}

/// The entries in a reply to XREAD or XREADGROUP for one stream.
pub fn entries(reply: Value) -> Vec<Entry> {
    let items = |value| match value {
        Some(Value::Array(items)) => items.into_iter(),
        _ => Vec::new().into_iter(),
    };
    let bytes = |value| match value {
        Value::BulkString(bytes) => bytes,
        _ => Vec::new(),
    };
    let listed = items(items(Some(reply)).next()).nth(1);
    let entry = |entry| {
        let mut parts = items(Some(entry));
        let id = String::from_utf8(bytes(parts.next()?)).ok()?;
        let fields = items(parts.next()).map(bytes).collect();
        Some(Entry { id, fields })
    };
    items(listed).filter_map(entry).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_on_loopback_unless_a_host_is_given() {
        for (text, address) in [
            ("tcp:9000", "127.0.0.1:9000"),
            ("tcp://:9000", "127.0.0.1:9000"),
            ("tcp:0.0.0.0:9000", "0.0.0.0:9000"),
            ("tcp://[::1]:9000", "[::1]:9000"),
        ] {
            assert_eq!(text.parse(), Ok(Endpoint::Tcp(Address(address.into()))));
        }
        assert!("tcp:70000".parse::<Endpoint>().is_err());
    }
}
