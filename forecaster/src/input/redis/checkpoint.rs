//! A group's checkpoint, which lives in the same server and changes together with it.
//!
//! One transaction stores the records that changed and acknowledges the entries that changed them.
//! So the group's pending entries are exactly those that the stored state has not seen.
//!
//! | format | stores |
//! | --- | --- |
//! | 1 | a record for each key, and all waiting notices in one field |
//! | 2 | also what follows a key's first fields, the stream's records, and a record for each notice |

use portent_failure::Failure;
use portent_model::engine::{Changes, Engine, Snapshot};
use redis::{Cmd, Commands, cmd};

use super::group::{Fault, Group};
use crate::rules::Outbox;

const FORMATS: [&str; 2] = ["1", "2"];
/// A script cannot pass a command many more arguments.
const ITEMS_A_COMMAND: usize = 2000;

impl Group<'_> {
    /// Gives the engine, and the outbox if any, their stored state. Returns the id of the last
    /// entry that it has seen.
    pub fn restore(
        &mut self,
        engine: &mut Engine,
        outbox: Option<&Outbox>,
    ) -> Result<Option<String>, Fault> {
        let [_, state, keys, stream, notices] = self.keys.clone();
        let unusable = |cause: &str| {
            let help = format!("to go on without it, delete the Redis keys {state} and {notices}");
            let failure = Failure::run(format_args!("the checkpoint {cause}"));
            Fault::Fatal(failure.about(self.stream).help(help))
        };
        let fields = ["format", "position", "passed", "header", "outbox"];
        let [format, position, passed, header, listed]: [Option<String>; 5] =
            self.connection.hmget(&state, &fields)?;
        if let Some(format) = format.filter(|format| !FORMATS.contains(&&**format)) {
            return Err(unusable(&format!(
                "has format {format:?}, of a later Portent"
            )));
        }
        self.passed = passed.and_then(|count| count.parse().ok()).or(self.passed);

        let damaged = || unusable("is damaged");
        let mut scan = |hash: &str, add: &mut dyn FnMut(String, Vec<u8>) -> bool| {
            let mut command = cmd("HSCAN");
            command.arg(hash).cursor_arg(0).arg(("COUNT", 1000));
            for stored in command.iter(&mut self.connection)? {
                let (name, record) = stored?;
                add(name, record).then_some(()).ok_or_else(damaged)?;
            }
            Ok::<_, Fault>(())
        };
        match engine.restore(header.as_deref()).map_err(|_| damaged())? {
            Some(mut restoring) => {
                scan(&keys, &mut |name, record| restoring.add_key(&name, &record))?;
                scan(&stream, &mut |name, record| {
                    restoring.add_to_stream(&name, &record)
                })?;
                restoring.finish();
            }
            None if header.is_some() => {
                tracing::warn!("the checkpoint's model recognises other events; keys start afresh");
            }
            None => {}
        }
        if let Some(outbox) = outbox {
            let records = self.connection.hgetall(&notices)?;
            (outbox.restore(records, listed.as_deref())).map_err(|_| damaged())?;
        }
        Ok(position)
    }

    /// A line that showed which columns the stream has.
    pub fn proof(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.connection.hget(&self.keys[1], "proof")?)
    }

    /// The commands that store what changed and acknowledge `ids`, whose outputs are all written.
    pub fn checkpoint(
        &self,
        snapshot: Snapshot,
        notices: Changes,
        proof: Option<Vec<u8>>,
        ids: &[String],
    ) -> Vec<Cmd> {
        let [_, state, hashes @ ..] = &self.keys;
        let mut store = cmd("HSET");
        store.arg((state, "format", FORMATS[1]));
        store.arg(snapshot.header.map(|header| ("header", header)));
        store.arg(proof.map(|line| ("proof", line)));
        store.arg(self.passed.map(|count| ("passed", count)));
        store.arg(ids.last().map(|id| ("position", id)));
        let mut commands = vec![store];
        commands.extend(notices.afresh.then(|| Cmd::hdel(state, "outbox")));

        for (hash, changes) in hashes.iter().zip([snapshot.keys, snapshot.stream, notices]) {
            commands.extend(changes.afresh.then(|| Cmd::unlink(hash)));
            for names in changes.removed.chunks(ITEMS_A_COMMAND) {
                commands.push(Cmd::hdel(hash, Vec::from_iter(names.iter().map(|n| &**n))));
            }
            for records in changes.changed.chunks(ITEMS_A_COMMAND) {
                let mut store = cmd("HSET");
                store.arg(hash).arg(records);
                commands.push(store);
            }
        }
        let acknowledge = |ids| Cmd::xack(&self.stream.name, self.name, ids);
        commands.extend(ids.chunks(ITEMS_A_COMMAND).map(acknowledge));
        commands
    }
}
