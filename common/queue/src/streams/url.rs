//! The address of a server, in a type that cannot print its password.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use redis::io::tcp::{TcpSettings, socket2::TcpKeepalive};
use redis::{
    Client, Connection, ConnectionAddr, ConnectionInfo, IntoConnectionInfo, ProtocolVersion,
    RedisResult,
};

use super::Error;

pub(super) const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// This is often enough that a firewall keeps the connection of a worker with a long job.
const KEEPALIVE: Duration = Duration::from_secs(15);

/// The address and credentials of a server. It prints without the credentials.
#[derive(Clone)]
pub struct RedisUrl {
    text: String,
    info: ConnectionInfo,
}

impl RedisUrl {
    /// Opens a blocking connection, for a program that has its own use for the server.
    pub fn connect(&self) -> RedisResult<Connection> {
        let connection = self.client()?.get_connection_with_timeout(CONNECT_TIMEOUT);
        connection.map_err(|error| match self.without_password(&error.to_string()) {
            safe if safe == error.to_string() => error,
            safe => (error.kind(), "cannot log in", safe).into(),
        })
    }

    /// The whole URL, for a child process's environment. Never print it.
    pub fn with_password(&self) -> &str {
        &self.text
    }

    pub(super) fn client(&self) -> RedisResult<Client> {
        Client::open(self.info.clone())
    }

    pub(crate) fn replace_password(&self, password: &str) -> Result<Self, Error> {
        let mut url = redis::parse_redis_url(&self.text).expect("it has been parsed before");
        // `set_password` escapes all but the percent sign, and fails for a socket's path.
        if url
            .set_password(Some(&password.replace('%', "%25")))
            .is_err()
        {
            url.query_pairs_mut().append_pair("pass", password);
        }
        url.as_str().parse()
    }

    /// A server quotes the arguments of a command that it does not know, even those of AUTH.
    pub(super) fn without_password(&self, text: &str) -> String {
        match self.info.redis_settings().password() {
            Some(password) if !password.is_empty() => text.replace(password, "***"),
            _ => text.to_owned(),
        }
    }
}

impl FromStr for RedisUrl {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let malformed = || {
            Error::lasting(
                "the Redis URL is malformed. Write redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], \
                 or rediss:// for TLS. In a password, write / ? # % as %2F %3F %23 %25, \
                 or use --redis-password-file",
            )
        };
        // With one of these in a password, its first part would pass for a port, and be shown.
        let (scheme, rest) = text.split_once("://").ok_or_else(malformed)?;
        let credentials = rest.rsplit_once('@').map_or("", |(before, _)| before);
        if !scheme.contains("unix") && credentials.contains(['/', '?', '#']) {
            return Err(malformed());
        }
        let info = text.into_connection_info().map_err(|_| malformed())?;
        let settings = info.redis_settings().clone();
        let tcp = TcpSettings::default()
            .set_nodelay(true)
            .set_keepalive(TcpKeepalive::new().with_time(KEEPALIVE));
        let info = info.set_redis_settings(settings.set_protocol(ProtocolVersion::RESP2));
        Ok(Self {
            text: text.to_owned(),
            info: info.set_tcp_settings(tcp),
        })
    }
}

impl fmt::Display for RedisUrl {
    /// Leaves out the user too: `redis://secret@host` is a common slip.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (scheme, host, port) = match self.info.addr() {
            ConnectionAddr::Tcp(host, port) => ("redis", host, port),
            ConnectionAddr::TcpTls { host, port, .. } => ("rediss", host, port),
            socket => return write!(formatter, "unix://{socket}"),
        };
        if host.contains(':') {
            write!(formatter, "{scheme}://[{host}]:{port}")?;
        } else {
            write!(formatter, "{scheme}://{host}:{port}")?;
        }
        match self.info.redis_settings().db() {
            0 => Ok(()),
            database => write!(formatter, "/{database}"),
        }
    }
}

impl fmt::Debug for RedisUrl {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_prints_without_credentials() {
        for (text, shown) in [
            ("redis://host", "redis://host:6379"),
            ("rediss://me:secret@host:7000/3", "rediss://host:7000/3"),
            ("valkey://:se@cret@[::1]", "redis://[::1]:6379"),
            ("redis://secret@host", "redis://host:6379"),
            (
                "unix:///run/redis.sock?pass=s@cret",
                "unix:///run/redis.sock",
            ),
        ] {
            assert_eq!(format!("{:?}", text.parse::<RedisUrl>().unwrap()), shown);
        }
    }

    #[test]
    fn a_password_that_the_server_quotes_is_not_passed_on() {
        let without_auth = ["--rename-command", "AUTH", ""];
        let redis = portent_testing::Redis::start_with("redis-server", &without_auth);
        let url: RedisUrl = redis.url().replace("//", "//:secret@").parse().unwrap();
        let error = url.connect().err().unwrap().to_string();
        assert!(
            error.contains("***") && !error.contains("secret"),
            "{error}"
        );
    }

    proptest::proptest! {
        #[test]
        fn a_password_from_a_file_may_hold_anything(password in "[ -~é]{1,8}(%41)?") {
            for text in ["redis://me:old@host/2", "redis://host", "unix:///socket?pass=old"] {
                let url = text.parse::<RedisUrl>().unwrap().replace_password(&password).unwrap();
                assert_eq!(url.info.redis_settings().password(), Some(&*password));
            }
        }

        #[test]
        fn no_part_of_any_password_is_shown(middle in "[ -~]{0,6}", user in "(me)?") {
            let shown = match format!("redis://{user}:4711{middle}4711@host").parse::<RedisUrl>() {
                Ok(url) => url.to_string(),
                Err(error) => error.to_string(),
            };
            assert!(!shown.contains("4711"), "{shown}");
        }
    }
}
