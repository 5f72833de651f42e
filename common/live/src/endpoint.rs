//! How the command line and load plans name a place that events come from or outputs go to.

use std::fmt::{self, Display};
use std::net::TcpListener;
use std::path::PathBuf;
use std::str::FromStr;

use portent_failure::Failure;

#[derive(Debug, Clone, PartialEq)]
pub enum Endpoint {
    /// `-`
    Standard,
    File(PathBuf),
    /// `tcp:[HOST:]PORT`
    Tcp(Address),
    /// `redis:STREAM`
    Redis(String),
    /// `kafka:TOPIC`
    Kafka(String),
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once(':') {
            Some(("tcp", address)) => address.trim_start_matches("//").parse().map(Self::Tcp),
            // The text is left out of the message, since a URL may hold a password.
            Some(("kafka", topic)) if topic.is_empty() || topic.contains(['/', ':', '@']) => Err(
                "name the topic as kafka:TOPIC, and give the broker by --kafka HOST:PORT".into(),
            ),
            Some(("kafka", topic)) => Ok(Self::Kafka(topic.to_owned())),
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
        let failed = |error| Failure::run(error).about(format_args!("cannot listen on {self}"));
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
