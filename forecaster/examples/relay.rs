//! The yardstick of the Redis benchmark: a bare loop that reads, adds and acknowledges entries.
//!
//! `relay URL FROM TO`

use std::error::Error;

use portent_live::Entry;
use redis::{Commands, cmd};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, url, from, to] = &Vec::from_iter(std::env::args())[..] else {
        return Err("usage: relay URL FROM TO".into());
    };
    let mut connection = redis::Client::open(&**url)?.get_connection()?;
    let () = connection.xgroup_create(from, to, 0)?;
    let mut read = cmd("XREADGROUP");
    read.arg((
        "GROUP", to, "relay", "COUNT", 1000, "BLOCK", 0, "STREAMS", from, ">",
    ));
    loop {
        let (entries, mut commands) = (Entry::list(read.query(&mut connection)?), redis::pipe());
        for entry in &entries {
            commands.cmd("XADD").arg((to, "*", &entry.fields));
        }
        commands.xack(from, to, &Vec::from_iter(entries.iter().map(|it| &it.id)));
        commands.exec(&mut connection)?;
    }
}
