//! Naming a Redis server on the command line, without its password ever being printed back.

use std::fs;
use std::path::PathBuf;

use crate::{Error, RedisUrl};

/// The flags that name a Redis server.
#[derive(Clone, clap::Args)]
pub struct RedisArgs {
    // The URL stays text until `url`, because clap quotes a value that it cannot parse.
    /// The Redis or Valkey server: redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS
    #[arg(
        long,
        value_name = "URL",
        env = "PORTENT_REDIS",
        hide_env_values = true
    )]
    redis: Option<String>,

    /// A file that holds the server's password, in place of one in the URL
    #[arg(long, value_name = "FILE")]
    #[arg(env = "PORTENT_REDIS_PASSWORD_FILE", hide_env_values = true)]
    redis_password_file: Option<PathBuf>,
}

impl RedisArgs {
    /// The server, if one is named. An empty value names none, which overrides `PORTENT_REDIS`.
    pub fn url(&self) -> Result<Option<RedisUrl>, Error> {
        let Some(text) = self.redis.as_deref().filter(|text| !text.is_empty()) else {
            return Ok(None);
        };
        let url: RedisUrl = text.parse()?;
        let Some(file) = &self.redis_password_file else {
            return Ok(Some(url));
        };
        // The path is left out, in case the password itself was given by mistake.
        let password = fs::read_to_string(file).map_err(|error| {
            Error::lasting(format!("cannot read the Redis password file: {error}"))
        })?;
        url.replace_password(password.trim_end_matches(['\r', '\n']))
            .map(Some)
    }

    /// The server, for a command that is of no use without one.
    pub fn required_url(&self) -> Result<RedisUrl, Error> {
        let missing = "no Redis server is named: give --redis URL, or set PORTENT_REDIS";
        self.url()?.ok_or_else(|| Error::lasting(missing))
    }
}
