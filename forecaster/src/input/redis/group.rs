//! A consumer group, which one forecaster owns at a time.
//!
//! Two forecasters in one group would each see part of a key's events. The later one takes over:
//! it writes its number to an `owner` key, which every transaction of either watches.

use std::collections::HashMap;
use std::time::{SystemTime, UNIX_EPOCH};

use portent_failure::Failure;
use portent_live::{Entry, RedisStream, Refusal, past_the_limit};
use redis::streams::StreamInfoGroupsReply;
use redis::{Cmd, Commands, Connection, RedisError, Value, cmd};

const CONSUMER: &str = "forecaster";
/// Redis limits a read by entries alone, so their number follows from the size of the latest ones.
const BYTES_A_READ: usize = 2 << 20;
const MOST_ENTRIES_A_READ: usize = 250;

pub enum Fault {
    /// Starting again from the checkpoint may cure it.
    Passing(String, Option<Refusal>),
    Fatal(Failure),
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        Self::Passing(error.to_string(), Refusal::of(&error))
    }
}

pub struct Group<'a> {
    pub stream: &'a RedisStream,
    pub name: &'a str,
    pub keys: [String; 6],
    pub connection: Connection,
    /// How many of the stream's entries the group has read or missed, once that is known.
    pub passed: Option<u64>,
    owner: u64,
    /// The id of the last entry read.
    latest: String,
    entries_a_read: usize,
    is_replaying: bool,
    /// Whether the latest read waited in vain.
    pub is_idle: bool,
}

impl<'a> Group<'a> {
    /// Takes the group over, and makes it if need be. `owner` keeps this process's number, so that
    /// on reconnecting it does not take the group back from a successor.
    pub fn join(
        stream: &'a RedisStream,
        name: &'a str,
        owner: &mut Option<u64>,
    ) -> Result<Self, Fault> {
        let mut group = Self {
            stream,
            name,
            keys: stream.checkpoint_keys(name),
            connection: stream.connect()?,
            owner: 0,
            latest: "0".into(),
            passed: None,
            entries_a_read: 1,
            is_replaying: true,
            is_idle: false,
        };
        let [key, checkpoint @ ..] = group.keys.clone();
        cmd("WATCH").arg(&key).exec(&mut group.connection)?;
        let stored = group.connection.get::<_, Option<u64>>(&key)?.unwrap_or(0);
        // By the clock, numbers keep rising even if the server loses its data.
        let now = SystemTime::now().duration_since(UNIX_EPOCH);
        let now = now.map_or(0, |since| since.as_micros() as u64);
        group.owner = *owner.get_or_insert(now.max(stored.saturating_add(1)));
        if stored > group.owner {
            let cause = format!("another forecaster has taken over the group {name:?}");
            let help = "to run both, give each its own --group";
            return Err(Fault::Fatal(Failure::run(cause).about(stream).help(help)));
        }

        let mut commands = vec![Cmd::set(&key, group.owner)];
        if group.last_delivered()?.is_none() {
            // A checkpoint that outlived its group belongs to a stream that was deleted.
            commands.push(Cmd::del(&checkpoint));
            commands.push(Cmd::xgroup_create_mkstream(&stream.name, name, 0));
            commands.push(Cmd::xinfo_stream(&stream.name));
        }
        let made = group.transact(&commands)?.into_iter().nth(3);
        group.passed = made.and_then(sizes).map(|(added, length)| added - length);
        Ok(group)
    }

    /// The next entries: first those that were read before and never acknowledged, then new ones.
    /// With none to give, it waits briefly for some. Also returns how many were deleted unread.
    pub fn read(&mut self) -> Result<(Vec<Entry>, u64), Fault> {
        let (mut read, count) = (cmd("XREADGROUP"), self.entries_a_read);
        read.arg(("GROUP", self.name, CONSUMER, "COUNT", count));
        let after = if self.is_replaying { &self.latest } else { ">" };
        read.arg(("STREAMS", &self.stream.name, after));
        let mut commands = vec![read];
        if !self.is_replaying && !self.is_idle {
            commands.push(Cmd::xinfo_stream(&self.stream.name));
        }
        let mut replies = self.transact(&commands)?.into_iter();
        let entries = Entry::list(replies.next().unwrap_or_default());
        self.passed = self.passed.map(|passed| passed + entries.len() as u64);
        let missed = (replies.next()).and_then(|info| self.missed(info, entries.len() < count));

        let size = |entry: &Entry| entry.fields.iter().map(Vec::len).sum::<usize>();
        if let Some(largest) = entries.iter().map(size).max() {
            let fitting = (BYTES_A_READ / largest.max(1)).min(4 * count);
            self.entries_a_read = fitting.clamp(1, MOST_ENTRIES_A_READ);
        }
        self.is_idle = false;
        match entries.last() {
            Some(last) => self.latest.clone_from(&last.id),
            None if self.is_replaying => {
                self.is_replaying = false;
                self.latest = self.last_delivered()?.unwrap_or_default();
            }
            // A transaction cannot wait, and a read for the group outside one could take entries
            // from under a successor. So the waiting is done outside the group.
            None => {
                let coming = self.stream.read(&mut self.connection, &self.latest, 1)?;
                self.is_idle = coming.is_empty();
            }
        }
        Ok((entries, missed.unwrap_or(0)))
    }

    /// Counts the entries that the group has skipped, given the stream's `info` at the latest read.
    fn missed(&mut self, info: Value, is_at_the_end: bool) -> Option<u64> {
        let (added, length) = sizes(info)?;
        // Short of the end, all that is sure is that the group is past what was trimmed.
        let reached = if is_at_the_end {
            added
        } else {
            self.passed?;
            added - length
        };
        let passed = self.passed.unwrap_or(reached);
        self.passed = Some(passed.max(reached));
        reached.checked_sub(passed)
    }

    /// Runs the commands all or none, and only while this process owns the group. The watch for the
    /// next transaction is set in the same round trip.
    pub fn transact(&mut self, commands: &[Cmd]) -> Result<Vec<Value>, Fault> {
        let key = &self.keys[0];
        let mut transaction = redis::pipe();
        transaction.cmd("MULTI").ignore();
        for command in commands {
            transaction.add_command(command.clone()).ignore();
        }
        transaction
            .cmd("EXEC")
            .cmd("WATCH")
            .arg(key)
            .ignore()
            .get(key);
        let (replies, owner): (Option<Vec<Value>>, Option<u64>) =
            match transaction.query(&mut self.connection) {
                // Only reading on can make the entries that fill the server free to trim.
                Err(full) if Refusal::of(&full) == Some(Refusal::Full) => {
                    let mut script = redis::pipe();
                    script.add_command(past_the_limit(key, Some(self.owner), commands));
                    script
                        .cmd("UNWATCH")
                        .ignore()
                        .cmd("WATCH")
                        .arg(key)
                        .ignore()
                        .get(key);
                    script.query(&mut self.connection).map_err(|error| {
                        let cause = format!("the server is full, and a script failed: {error}");
                        Fault::Passing(cause, error.into_server_errors().map(|_| Refusal::Full))
                    })?
                }
                replies => replies?,
            };
        let owned = replies.filter(|_| owner == Some(self.owner));
        owned.ok_or_else(|| Fault::Passing("the group's owner changed".into(), None))
    }

    /// None if the group does not exist.
    fn last_delivered(&mut self) -> Result<Option<String>, Fault> {
        if !self.connection.exists(&self.stream.name)? {
            return Ok(None);
        }
        let listed: StreamInfoGroupsReply = self.connection.xinfo_groups(&self.stream.name)?;
        let found = listed
            .groups
            .into_iter()
            .find(|group| group.name == self.name);
        Ok(found.map(|group| group.last_delivered_id))
    }
}

/// How many entries a stream has ever had, and how many it has, from a reply to XINFO STREAM.
fn sizes(info: Value) -> Option<(u64, u64)> {
    let mut info: HashMap<String, Value> = redis::from_redis_value(info).ok()?;
    let mut number = |name| redis::from_redis_value(info.remove(name)?).ok();
    Some((number("entries-added")?, number("length")?))
}
