//! A consumer group and its checkpoint, which live in the same server and change together.
//!
//! One transaction stores the keys that changed and acknowledges the entries that changed them.
//! So the group's pending entries are exactly those that the stored state has not seen.
//!
//! Two forecasters in one group would each see part of a key's events. The later one takes over:
//! it writes its number to an `owner` key, which every transaction of either watches.

use std::time::{SystemTime, UNIX_EPOCH};

use portent_failure::Failure;
use portent_live::{Entry, RedisStream};
use portent_model::engine::{Engine, Snapshot};
use redis::{Cmd, Commands, Connection, RedisError, Value, cmd, streams::StreamInfoGroupsReply};

use crate::rules::Outbox;

/// Covers the serialised form of a key, the header and the outbox.
const FORMAT: &str = "1";
const CONSUMER: &str = "forecaster";
const ENTRIES_A_READ: usize = 1000;

pub enum Fault {
    /// Starting again from the checkpoint may cure it.
    Passing(String),
    Fatal(Failure),
}

impl From<RedisError> for Fault {
    fn from(error: RedisError) -> Self {
        Self::Passing(error.to_string())
    }
}

pub struct Group<'a> {
    stream: &'a RedisStream,
    name: &'a str,
    keys: [String; 3],
    connection: Connection,
    owner: u64,
    /// The id of the last entry read.
    latest: String,
    is_replaying: bool,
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
            is_replaying: true,
        };
        let [key, state, keys] = group.keys.clone();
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
            commands.push(Cmd::del(&[state, keys]));
            commands.push(Cmd::xgroup_create_mkstream(&stream.name, name, 0));
        }
        group.transact(commands)?;
        Ok(group)
    }

    /// Gives the engine, and the outbox if any, their stored state. Returns the id of the last
    /// entry that it has seen.
    pub fn restore(
        &mut self,
        engine: &mut Engine,
        outbox: Option<&Outbox>,
    ) -> Result<Option<String>, Fault> {
        let [_, state, keys] = self.keys.clone();
        let unusable = |cause: &str| {
            let help = format!("to go on without it, delete the Redis keys {state} and {keys}");
            let failure = Failure::run(format_args!("the checkpoint {cause}")).about(self.stream);
            Fault::Fatal(failure.help(help))
        };
        let fields = ["format", "position", "header", "outbox"];
        let [format, position, header, notices]: [Option<String>; 4] =
            self.connection.hmget(&state, &fields)?;
        if let Some(format) = format.filter(|format| format != FORMAT) {
            return Err(unusable(&format!("has format {format:?}, not {FORMAT}")));
        }
        let damaged = || unusable("is damaged");
        match engine.restore(header.as_deref()).map_err(|_| damaged())? {
            Some(mut restoring) => {
                let mut scan = cmd("HSCAN");
                scan.arg(&keys).cursor_arg(0).arg(("COUNT", 1000));
                for stored in scan.iter::<(String, Vec<u8>)>(&mut self.connection)? {
                    let (name, record) = stored?;
                    if !restoring.add(&name, &record) {
                        return Err(damaged());
                    }
                }
                restoring.finish();
            }
            None if header.is_some() => {
                tracing::warn!("the checkpoint's model recognises other events; keys start afresh");
            }
            None => {}
        }
        if let (Some(outbox), Some(notices)) = (outbox, notices) {
            outbox.restore(&notices).map_err(|_| damaged())?;
        }
        Ok(position)
    }

    /// A line that showed which columns the stream has.
    pub fn proof(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.connection.hget(&self.keys[1], "proof")?)
    }

    /// The next entries: first those that were read before and never acknowledged, then new ones.
    /// With none to give, it waits briefly for some before it returns.
    pub fn read(&mut self) -> Result<Vec<Entry>, Fault> {
        let mut read = cmd("XREADGROUP");
        read.arg(("GROUP", self.name, CONSUMER, "COUNT", ENTRIES_A_READ));
        let after = if self.is_replaying { &self.latest } else { ">" };
        read.arg(("STREAMS", &self.stream.name, after));
        let entries = Entry::list(self.transact(vec![read])?);
        match entries.last() {
            Some(last) => self.latest.clone_from(&last.id),
            None if self.is_replaying => {
                self.is_replaying = false;
                self.latest = self.last_delivered()?.unwrap_or_default();
            }
            // A transaction cannot wait, and a read for the group outside one could take entries
            // from under a successor. So the waiting is done outside the group.
            None => _ = self.stream.read(&mut self.connection, &self.latest, 1)?,
        }
        Ok(entries)
    }

    /// Stores what changed, and acknowledges `ids`, whose outputs must all have been written.
    pub fn commit(
        &mut self,
        snapshot: Snapshot,
        notices: Option<String>,
        proof: Option<Vec<u8>>,
        ids: &[String],
    ) -> Result<(), Fault> {
        let [_, state, keys] = self.keys.clone();
        let mut commands = Vec::new();
        if snapshot.afresh {
            commands.push(Cmd::unlink(&keys));
        }
        if !snapshot.removed.is_empty() {
            let names: Vec<&str> = snapshot.removed.iter().map(|name| &**name).collect();
            commands.push(Cmd::hdel(&keys, names));
        }
        if !snapshot.changed.is_empty() {
            let mut store = cmd("HSET");
            store.arg(&keys).arg(&snapshot.changed);
            commands.push(store);
        }
        let mut store = cmd("HSET");
        store.arg((&state, "format", FORMAT));
        store.arg(snapshot.header.map(|header| ("header", header)));
        store.arg(notices.map(|notices| ("outbox", notices)));
        store.arg(proof.map(|line| ("proof", line)));
        store.arg(ids.last().map(|id| ("position", id)));
        commands.push(store);
        if !ids.is_empty() {
            commands.push(Cmd::xack(&self.stream.name, self.name, ids));
        }
        self.transact(commands).map(drop)
    }

    /// Runs the commands all or none, and only while this process owns the group. Returns the
    /// last one's reply. The watch for the next transaction is set in the same round trip.
    fn transact(&mut self, commands: Vec<Cmd>) -> Result<Value, Fault> {
        let (key, mut pipeline) = (&self.keys[0], redis::pipe());
        pipeline.cmd("MULTI").ignore();
        for command in commands {
            pipeline.add_command(command).ignore();
        }
        pipeline.cmd("EXEC").cmd("WATCH").arg(key).ignore().get(key);
        let mut replies: Vec<Value> = pipeline.query(&mut self.connection)?;
        let owner = replies.pop().map(redis::from_redis_value::<u64>);
        match (replies.pop(), owner) {
            (Some(Value::Array(mut replies)), Some(Ok(owner))) if owner == self.owner => {
                Ok(replies.pop().unwrap_or_default())
            }
            _ => Err(Fault::Passing("the group's owner changed".into())),
        }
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
