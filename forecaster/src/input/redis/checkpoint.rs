//! A group's checkpoint, which lives in the same server and changes together with it.
//!
//! One transaction stores the records that changed and acknowledges the entries that changed them.
//! So the group's pending entries are exactly those that the stored state has not seen.
//!
//! | format | stores |
//! | --- | --- |
//! | 1 | a record for each key, and all waiting notices in one field |
//! | 2 | also what follows a key's first fields, and a hash for each further table of a partition |

use portent_failure::Failure;
use portent_model::engine::Changes;
use redis::{Cmd, Commands, cmd};

use super::group::{Fault, Group};
use crate::partition::{AddRecord, NOTICES, Partition};
use crate::rules::Outbox;

const FORMATS: [&str; 2] = ["1", "2"];
/// A script cannot pass a command many more arguments.
const ITEMS_A_COMMAND: usize = 2000;

impl Group<'_> {
    /// Gives the partition, and the outbox if any, their stored state. Returns the id of the last
    /// entry that it has seen.
    pub fn restore(
        &mut self,
        partition: &mut Partition,
        outbox: Option<&Outbox>,
    ) -> Result<Option<String>, Fault> {
        let (state, notices) = (self.keys[1].clone(), self.table(NOTICES));
        let stream = self.stream;
        let unusable = |cause: &str| {
            let help = format!("to go on without it, delete the Redis keys {state} and {notices}");
            let failure = Failure::run(format_args!("the checkpoint {cause}"));
            Fault::Fatal(failure.about(stream).help(help))
        };
        let fields = ["format", "position", "passed", "outbox"];
        let [format, position, passed, listed]: [Option<String>; 4] =
            self.connection.hmget(&state, &fields)?;
        if let Some(format) = format.filter(|format| !FORMATS.contains(&&**format)) {
            return Err(unusable(&format!(
                "has format {format:?}, of a later Portent"
            )));
        }
        self.passed = passed.and_then(|count| count.parse().ok()).or(self.passed);

        let damaged = || unusable("is damaged");
        let scan = |table: &str, add: AddRecord| {
            let mut command = cmd("HSCAN");
            command
                .arg(self.table(table))
                .cursor_arg(0)
                .arg(("COUNT", 1000));
            for stored in command.iter(&mut self.connection)? {
                let (name, record): (String, Vec<u8>) = stored?;
                add(&name, &record).then_some(()).ok_or_else(damaged)?;
            }
            Ok(())
        };
        partition.restore(scan, damaged)?;
        if let Some(outbox) = outbox {
            let records = self.connection.hgetall(&notices)?;
            (outbox.restore(records, listed.as_deref())).map_err(|_| damaged())?;
        }
        Ok(position)
    }

    fn table(&self, name: &str) -> String {
        self.stream.checkpoint_key(self.name, name)
    }

    /// A line that showed which columns the stream has.
    pub fn proof(&mut self) -> Result<Option<Vec<u8>>, Fault> {
        Ok(self.connection.hget(&self.keys[1], "proof")?)
    }

    /// The commands that store what changed and acknowledge `ids`, whose outputs are all written.
    pub fn checkpoint(
        &self,
        tables: Vec<(String, Changes)>,
        proof: Option<Vec<u8>>,
        ids: &[String],
    ) -> Vec<Cmd> {
        let state = &self.keys[1];
        let mut store = cmd("HSET");
        store.arg((state, "format", FORMATS[1]));
        store.arg(proof.map(|line| ("proof", line)));
        store.arg(self.passed.map(|count| ("passed", count)));
        store.arg(ids.last().map(|id| ("position", id)));
        let mut commands = vec![store];
        for (table, changes) in tables {
            let hash = &self.table(&table);
            commands
                .extend((table == NOTICES && changes.afresh).then(|| Cmd::hdel(state, "outbox")));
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
