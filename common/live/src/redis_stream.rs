//! A Redis stream of events or outputs.

use std::fmt::{self, Display};
use std::time::Duration;

use portent_failure::Failure;
use portent_queue::RedisUrl;
use redis::{Connection, RedisResult, Value};

use crate::{Refusal, past_the_limit};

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
            return Err(Failure::input(format_args!("redis:{name}: {cause}")).help(help));
        };
        let name = name.to_owned();
        Ok(Self { server, name })
    }

    /// The keys of a group's owner and state, and of its records of keys, stream and notices. The
    /// braces give them the stream's hash slot.
    pub fn checkpoint_keys(&self, group: &str) -> [String; 6] {
        ["owner", "state", "keys", "stream", "rules", "notices"]
            .map(|part| self.checkpoint_key(group, part))
    }

    pub fn checkpoint_key(&self, group: &str, part: &str) -> String {
        format!("portent:forecaster:{{{}}}:{group}:{part}", self.name)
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
        even_if_full: bool,
    ) -> RedisResult<()> {
        let mut commands = redis::pipe();
        for line in lines {
            let entry = (&self.name, "*", Self::OUTPUT_FIELD, line);
            commands.cmd("XADD").arg(entry);
        }
        // After any error the connection may still owe replies, so it is not kept.
        let mut connection = kept.take().map_or_else(|| self.connect(), Ok)?;
        match commands.atomic().exec(&mut connection) {
            Err(error) if even_if_full && Refusal::of(&error) == Some(Refusal::Full) => {
                let script = past_the_limit(&self.name, None, commands.cmd_iter());
                script.exec(&mut self.connect()?).map_err(|_| error)?;
            }
            Err(error) => return Err(error),
            Ok(()) => *kept = Some(connection),
        }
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
        command.query(connection).map(Entry::list)
    }
}

impl Display for RedisStream {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "redis:{} at {}", self.name, self.server)
    }
}

impl Entry {
    /// The entries in a reply to XREAD or XREADGROUP for one stream.
    pub fn list(reply: Value) -> Vec<Self> {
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
}
