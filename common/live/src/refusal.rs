//! A Redis server that answers, but takes no work for the time being.

use redis::{Arg, Cmd, RedisError};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Refusal {
    /// It has reached `maxmemory`.
    Full,
    /// It is loading its data, is a replica, lacks replicas, cannot save, or runs a long script.
    Busy,
}

impl Refusal {
    /// None for any other error.
    pub fn of(error: &RedisError) -> Option<Self> {
        // A pipeline's error holds one for each command that failed.
        let errors = error.clone().into_server_errors()?;
        errors.iter().find_map(|(_, error)| match error.code() {
            "OOM" => Some(Self::Full),
            "LOADING" | "READONLY" | "NOREPLICAS" | "MASTERDOWN" | "MISCONF" | "BUSY" => {
                Some(Self::Busy)
            }
            _ => None,
        })
    }
}

const SCRIPT: &str = "#!lua flags=allow-oom
if ARGV[1] ~= '' and (tonumber(redis.call('GET', KEYS[1])) or 0) > tonumber(ARGV[1]) then
    return false
end
local at, replies = 2, {}
while at <= #ARGV do
    local last = at + tonumber(ARGV[at])
    replies[#replies + 1] = redis.call(unpack(ARGV, at + 1, last))
    at = last + 1
end
return replies";

/// The commands as one script, which a full server runs though it refuses any transaction. With an
/// `owner`, it does nothing if `key` holds a higher number. A command may have 7,000 arguments.
pub fn past_the_limit<'a>(
    key: &str,
    owner: Option<u64>,
    commands: impl IntoIterator<Item = &'a Cmd>,
) -> Cmd {
    let mut script = redis::cmd("EVAL");
    script.arg((
        SCRIPT,
        1,
        key,
        owner.map(|n| n.to_string()).unwrap_or_default(),
    ));
    for command in commands {
        script.arg(command.args_iter().len());
        for argument in command.args_iter() {
            if let Arg::Simple(bytes) = argument {
                script.arg(bytes);
            }
        }
    }
    script
}
